"""Objects that wrap an array, and say what it means: its coordinates, unit or missing samples.

Each library has a module with the same three functions, which is imported only when needed.
"""

from typing import Any, Protocol

import numpy as np

from ._libraries import Array, is_instance
from ._request import Request

_ASTROPY_TYPES = [
    ("astropy.nddata", "NDData"),
    ("astropy.units", "Quantity"),
    ("astropy.utils.masked", "Masked"),
]


class Adapter(Protocol):
    def unwrap(self, value: Any) -> Array:
        """The array inside, without a copy."""

    def open_image(self, request: Request, image: Any) -> tuple[Request, Array]:
        """The request as the image's metadata completes it, and the array to filter."""

    def close_image(
        self, request: Request, result: Array, image: Any, window: tuple[slice, ...]
    ) -> Any:
        """Wraps the result as the image was. `window` is the part of the image that it covers."""


def adapter_for(value: object) -> Adapter | None:
    if type(value) is np.ndarray:
        return None
    if is_instance(value, "xarray", "DataArray"):
        from . import _xarray

        return _xarray
    if any(is_instance(value, *name) for name in _ASTROPY_TYPES):
        from . import _astropy

        return _astropy
    return None


def unwrap(value: Any) -> Any:
    """The array inside any number of wrappers. Anything else comes back as it is."""
    while adapter := adapter_for(value):
        value = adapter.unwrap(value)
    return value


def aligned(request: Request, image: Any, name: str, value: Any) -> Any:
    """A mask or another input, matched to the image by its labels if both have some."""
    if not all(is_instance(array, "xarray", "DataArray") for array in (image, value)):
        return value
    from . import _xarray

    return _xarray.aligned(request, image, name, value)


def window(request: Request, array: Array, result: Array) -> tuple[slice, ...]:
    """The samples on which the outputs lie. With `valid`, that depends on the kernel's anchor."""
    slices = [slice(None)] * array.ndim
    if array.shape == result.shape:
        return tuple(slices)
    axes = request.layout(array).filtered
    anchors = np.broadcast_to(np.array(request.params["anchor"], object), len(axes))
    for axis, anchor in zip(axes, anchors, strict=True):
        taps = array.shape[axis] - result.shape[axis] + 1
        start = taps // 2 if anchor is None or taps == 1 else int(anchor)
        if request.name == "convolve":  # which rotates the kernel by 180°
            start = taps - 1 - start
        slices[axis] = slice(start, start + result.shape[axis])
    return tuple(slices)


def target(out: Any, image: Any) -> Any:
    """The array to fill for an `out` that may be wrapped."""
    unit, wanted = getattr(out, "unit", None), getattr(image, "unit", None)
    if None not in (unit, wanted) and unit != wanted:
        raise ValueError(f"out is in {unit}, and the image in {wanted}")
    array = unwrap(out)
    if is_instance(out, "astropy.nddata", "NDData") and np.ma.isMaskedArray(array):
        out.mask = array.mask  # its own may have been a single bool, or integers
    return array
