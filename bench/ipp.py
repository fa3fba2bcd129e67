"""Intel IPP as a peer, from PyPI's `ipp`. Its calls use one thread, and exist for x86-64 only."""

import ctypes
import functools
import importlib.metadata
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .cases import Case
from .edges import SIGMA_RANGE
from .images import Array

_REPLICATE = 1  # IppiBorderType
_ROUND_TO_NEAREST = 1  # IppRoundMode
_NON_TEMPORAL_STORE = 1
_GAUSS, _L1_NORM = 100, 2  # IppiFilterBilateralType, IppiDistanceMethodType
_TYPES = {"uint8": ("8u", 1), "uint16": ("16u", 5), "float32": ("32f", 13)}  # IppDataType


class _Size(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int))


class _LongSize(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int64), ("height", ctypes.c_int64))


class _Volume(ctypes.Structure):
    _fields_ = (("width", ctypes.c_int), ("height", ctypes.c_int), ("depth", ctypes.c_int))


def is_installed() -> bool:
    return any(importlib.metadata.distributions(name="ipp"))


@functools.cache
def _libraries() -> list[ctypes.CDLL]:
    """IPP looks beside itself for *.so.12.1, which the wheel calls *.so.12. Links give both."""
    with tempfile.TemporaryDirectory() as folder:
        for file in importlib.metadata.files("ipp") or ():
            if file.name.endswith(".so.12"):
                for name in (file.name, f"{file.name}.1"):
                    Path(folder, name).symlink_to(Path(file.locate()).resolve())
        return [ctypes.CDLL(f"{folder}/libipp{area}.so.12") for area in ("core", "s", "i", "cv")]


def _call(name: str, *arguments: Any) -> None:
    library = next(library for library in _libraries() if hasattr(library, name))
    status = getattr(library, name)(
        *(each.ctypes if isinstance(each, np.ndarray) else each for each in arguments)
    )
    if status < 0:
        raise RuntimeError(f"{name} failed with status {status}")


def _buffer(sizer: str, *arguments: Any) -> Array:
    size = np.zeros(1, np.int64)
    _call(sizer, *arguments, size)
    return np.ones(int(size[0]), np.uint8)


def ranked(case: Case, image: Array, out: Array) -> Callable[[], Array]:
    """The median of a square, or an erosion. Buffers are made beforehand."""
    height, width, channels = np.atleast_3d(image).shape
    suffix, data_type = _TYPES[image.dtype.name]
    variant, side = f"{suffix}_C{channels}R", 2 * case.extent + 1
    stride = ctypes.c_int64(image.strides[0])
    views = (image, stride, out, stride)
    sizes = (_Size(width, height), _Size(side, side))
    arguments: tuple[Any, ...]
    if case.filter == "median" or not case.option("footprint"):
        family = "ippiFilterMedianBorder" if case.filter == "median" else "ippiFilterMinBorder"
        buffer = _buffer(f"{family}GetBufferSize", *sizes, data_type, channels)
        unused = ctypes.c_float() if variant == "32f_C1R" else None  # the border's value
        arguments = (f"{family}_{variant}", *views, *sizes, _REPLICATE, unused, buffer)
    else:
        area, window = _LongSize(width, height), _LongSize(side, side)
        spec = _buffer("ippiErodeGetSpecSize_L", area, window)
        _call("ippiErodeInit_L", area, case.footprint(), window, spec)
        buffer = _buffer("ippiErodeGetBufferSize_L", area, window, data_type, channels)
        arguments = (f"ippiErode_{variant}_L", *views, area, _REPLICATE, np.zeros(4), spec, buffer)

    def call() -> Array:
        _call(*arguments)
        return out

    return call


def median_of_volume(volume: Array, out: Array) -> Callable[[], None]:
    """3 × 3 × 3, on u16."""
    window, size, data_type = _Volume(3, 3, 3), _Volume(*volume.shape[::-1]), _TYPES["uint16"][1]
    sizes = np.zeros((2, 1), np.int32)
    _call("ipprFilterMedianGetSize", window, size, data_type, 1, *sizes)
    spec, buffer = (np.ones(size, np.uint8) for size in sizes)
    _call("ipprFilterMedianInit", window, data_type, 1, spec)
    views = (volume, *volume.strides[:2], out, *out.strides[:2])
    arguments = (*views, size, _REPLICATE, np.zeros(4), spec, buffer)
    return functools.partial(_call, "ipprFilterMedian_16u_C1V", *arguments)


def linear(case: Case, image: Array, out: Array) -> Callable[[], Array]:
    """A box, a Gaussian or any kernel."""
    height, width, channels = np.atleast_3d(image).shape
    suffix, data_type = _TYPES[image.dtype.name]
    weights, sizes = case.weights().astype(np.float32), np.zeros((2, 1), np.int32)
    area, window = _Size(width, height), _Size(*weights.shape)
    unused: Any = np.zeros(4)  # the border's value
    arguments: tuple[Any, ...]
    if case.filter == "box":
        family = "ippiFilterBoxBorder"
        buffer = _buffer(f"{family}GetBufferSize", area, window, data_type, channels)
        arguments = (window, _REPLICATE, unused, buffer)
    elif case.filter == "gaussian":
        family = "ippiFilterGaussianBorder"
        side = 2 * case.extent * (3 if image.dtype == np.uint8 else 4) + 1  # as OpenCV's
        _call("ippiFilterGaussianGetBufferSize", area, side, data_type, channels, *sizes)
        spec, buffer = (np.ones(size, np.uint8) for size in sizes)
        shape = (area, side, ctypes.c_float(case.extent), _REPLICATE)
        _call("ippiFilterGaussianInit", *shape, data_type, channels, spec, buffer)
        by_value = ctypes.c_float() if suffix == "32f" else 0
        arguments = (by_value if channels == 1 else unused, spec, buffer)
    else:
        family, kernel_type = "ippiFilterBorder", _TYPES["float32"][1]
        _call(f"{family}GetSize", window, area, data_type, kernel_type, channels, *sizes)
        spec, buffer = (np.ones(size, np.uint8) for size in sizes)
        _call(f"{family}Init_32f", weights, window, data_type, channels, _ROUND_TO_NEAREST, spec)
        arguments = (_REPLICATE, unused, spec, buffer)

    def call() -> Array:
        views = (image, image.strides[0], out, out.strides[0])
        _call(f"{family}_{suffix}_C{channels}R", *views, area, *arguments)
        return out

    return call


def copy(image: Array, out: Array) -> None:
    """With non-temporal stores, which do not read the destination into the cache first."""
    pitch = image.strides[0]
    area = _Size(pitch, len(image))
    _call("ippiCopyManaged_8u_C1R", image, pitch, out, pitch, area, _NON_TEMPORAL_STORE)


def bilateral(case: Case, image: Array, out: Array) -> Callable[[], Array]:
    """On u8 RGB. This call adds the channels' distances; IPP's Euclidean one is slower."""
    family, area = "ippiFilterBilateralBorder", _Size(image.shape[1], image.shape[0])
    settings = (_GAUSS, area, 2 * case.extent, _TYPES["uint8"][1], 3, _L1_NORM)
    sizes = np.zeros((2, 1), np.int32)
    _call(f"{family}GetBufferSize", *settings, *sizes)
    spec, buffer = (np.ones(size, np.uint8) for size in sizes)
    variances = (ctypes.c_float(sigma**2) for sigma in (255 * SIGMA_RANGE, case.extent))
    _call(f"{family}Init", *settings, *variances, spec)

    def call() -> Array:
        views = (image, image.strides[0], out, out.strides[0])
        _call(f"{family}_8u_C3R", *views, area, _REPLICATE, np.zeros(4), spec, buffer)
        return out

    return call
