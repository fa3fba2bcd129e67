"""Which sample types the library filters as they are, and in which floats the others go."""

import functools
import math
from typing import Any

import numpy as np

# Types go by NumPy's names, which other array libraries share. The values are sfu_type's.
NATIVE = {"uint8": 1, "uint16": 2, "float32": 3, "float64": 4, "int16": 5, "float16": 6}

_FITS_FLOAT32 = {"bool", "int8", "uint8", "int16", "uint16", "float16", "bfloat16", "float32"}
_NEEDS_FLOAT64 = {"int32", "uint32", "int64", "uint64", "float64", np.dtype(np.longdouble).name}
_SHORT_NAMES = {
    "u8": "uint8",
    "u16": "uint16",
    "i16": "int16",
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
}


def float_for(dtype: str) -> str:
    """The float type in which samples of `dtype` are computed."""
    if dtype in _FITS_FLOAT32:
        return "float32"
    if dtype in _NEEDS_FLOAT64:
        return "float64"
    raise TypeError(f"samples must be real numbers, not {dtype}")


def is_float(dtype: str) -> bool:
    return "float" in dtype


def result_type(dtype: str, out_type: Any) -> str:
    """The type of the result, given the image's and what was asked for."""
    if out_type is None:
        return dtype
    wanted = str(out_type).removeprefix("torch.")
    if isinstance(out_type, type | np.dtype):
        wanted = np.dtype(out_type).name
    wanted = _SHORT_NAMES.get(wanted, wanted)
    if wanted not in (dtype, "float32", "float64"):
        raise ValueError(
            f"out_type and out must be float32, float64 or the image's {dtype}, not {wanted}"
        )
    return wanted


def rounded(xp: Any, values: Any, dtype: str) -> Any:
    """Floats as integers of `dtype` hold them: halves round up, the rest clamp, and NaN is 0."""
    values = xp.where(xp.isnan(values), 0, values).clip(*integer_range(dtype))
    whole = xp.floor(values)
    whole += values - whole >= 0.5  # adding a half first would round again from 2**52 up
    return whole


@functools.cache
def integer_range(dtype: str) -> tuple[float, float]:
    """The least and the greatest float that convert to `dtype` without overflow."""
    if dtype == "bool":
        return 0.0, 1.0
    limits = np.iinfo(dtype)
    top = float(limits.max)
    return float(limits.min), top if int(top) == limits.max else float(np.nextafter(top, 0))


def mark_in(dtype: str, nodata: float) -> float:
    """`nodata` as a sample of `dtype` holds it."""
    if dtype == "float16":
        return float(np.float16(nodata))
    if not is_float(dtype) and not math.isnan(nodata):
        low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not low <= nodata <= high or nodata != int(nodata):
            raise ValueError(f"nodata {nodata} is not a value of the image's type, {dtype}")
    return nodata


def next_value(dtype: str, value: float) -> float:
    """The next value that `dtype` holds: the one above, or the one below its largest."""
    if dtype == "bfloat16":
        return value + max(abs(value) / 128, 2.0**-126)
    if is_float(dtype):
        towards = np.inf if value < np.finfo(dtype).max else 0
        return float(np.nextafter(*np.array([value, towards], dtype)))
    return int(value) + (1 if value < integer_range(dtype)[1] else -1)
