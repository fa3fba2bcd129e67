"""Conversions and arithmetic that work alike on NumPy, CuPy, PyTorch and Dask arrays.

Types go by NumPy's names. Dask and CuPy implement NumPy's functions, so only tensors need others.
"""

import functools
import sys
from typing import Any

import numpy as np

from .. import _samples
from .._libraries import Array, is_instance, library_of, type_of


def is_dask(value: object) -> bool:
    return type(value) is not np.ndarray and is_instance(value, "dask.array", "Array")


def is_tensor(value: object) -> bool:
    return type(value) is not np.ndarray and is_instance(value, "torch", "Tensor")


def is_array(value: object) -> bool:
    is_numpy_like = isinstance(value, np.ndarray) or is_instance(value, "cupy", "ndarray")
    return is_numpy_like or is_dask(value) or is_tensor(value)


def as_array(value: Any) -> Array:
    """As in SciPy, lists, masked arrays and other wrappers become plain NumPy arrays."""
    return value if is_array(value) and not isinstance(value, np.ndarray) else np.asarray(value)


def on_host(value: Any) -> Array:
    """A NumPy array, which shares the value's memory if that is the host's."""
    if type(value) in (np.ndarray, list, tuple):
        return np.asarray(value)
    if is_tensor(value) and value.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise ValueError("no gradient reaches this argument: pass tensor.detach()")
    if is_tensor(value):
        value = value.detach().resolve_conj().resolve_neg()
    return np.asarray(library_of(value).to_numpy(value))


def like(array: Array, value: Array) -> Array:
    """The value, in the array's library and on its device. Dask takes any array as it is."""
    if is_tensor(array):
        given = value if is_tensor(value) else np.array(on_host(value))
        return sys.modules["torch"].as_tensor(given, device=array.device)
    return value if is_dask(array) else library_of(array).xp.asarray(value)


def namespace(array: Array) -> Any:
    return sys.modules["torch"] if is_tensor(array) else np


def dtype_name(dtype: Any) -> str:
    if is_instance(dtype, "torch", "dtype"):
        return str(dtype).removeprefix("torch.")
    name: str = np.dtype(dtype).name
    return name


def is_complex(dtype: str) -> bool:
    return dtype.startswith("complex")


def part_type(dtype: str) -> str:
    """The type of a number's real and imaginary parts."""
    return np.finfo(dtype).dtype.name if is_complex(dtype) else dtype


@functools.cache
def float_for(*dtypes: str) -> str:
    """The type in which to compute when reading or writing all of these."""
    is_double = any(_samples.float_for(part_type(dtype)) == "float64" for dtype in dtypes)
    if any(map(is_complex, dtypes)):
        return "complex128" if is_double else "complex64"
    return "float64" if is_double else "float32"


def cast(array: Array, dtype: str, *, copy: bool = False) -> Array:
    """For values that `dtype` holds."""
    if is_tensor(array):
        return array.to(getattr(sys.modules["torch"], dtype), copy=copy)
    return array.astype(dtype, copy=copy)


@functools.cache
def is_integer(dtype: str) -> bool:
    return not (_samples.is_float(dtype) or is_complex(dtype))


def convert(array: Array, dtype: str) -> Array:
    """As the library stores a result: halves round up, integers clamp, and NaN is 0 in them."""
    source = type_of(array)
    if source == dtype:
        return array
    if source == "bool" or not is_integer(dtype):
        return cast(array, dtype)
    values = cast(array, float_for(source, dtype))
    return cast(_samples.rounded(namespace(array), values, dtype), dtype)


def clamp(whole: Array, dtype: str) -> Array:
    """A quicker `convert` to an integer type, of floats that are whole. It may overwrite them."""
    limits = _samples.integer_range(dtype)
    is_numpy = type(whole) is np.ndarray
    return cast(whole.clip(*limits, out=whole) if is_numpy else whole.clip(*limits), dtype)


def round_sums(sums: Array, dtype: str) -> Array:
    """As `clamp`, for any finite floats. From 2**52 up, the result may be 1 too high."""
    sums += 0.5
    is_numpy = type(sums) is np.ndarray
    return clamp(np.floor(sums, out=sums) if is_numpy else namespace(sums).floor(sums), dtype)


def difference(first: Array, second: Array, dtype: str) -> Array:
    """first - second, clamped to `dtype`."""
    is_unsigned = type_of(first) == type_of(second) == dtype and dtype.startswith("uint")
    if is_unsigned and not is_tensor(first):  # PyTorch has little arithmetic on these
        return np.maximum(first, second) - second
    working = float_for(type_of(first), dtype)
    are_whole = all(map(is_integer, (type_of(first), type_of(second), dtype)))
    return (clamp if are_whole else convert)(cast(first, working) - cast(second, working), dtype)


def join_parts(real: Array, imaginary: Array, dtype: str) -> Array:
    """The complex array of two parts. `real + 1j * imaginary` would spread NaN between them."""
    if is_dask(real):
        meta = real._meta.astype(dtype)
        return real.map_blocks(join_parts, imaginary, dtype, meta=meta)
    if is_tensor(real):
        return sys.modules["torch"].complex(real, imaginary)
    result = real.astype(dtype)
    result.imag = imaginary
    return result
