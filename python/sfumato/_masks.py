"""Masks, brought to the sample types and the size that a run takes."""

import numpy as np

from . import _native, _samples
from ._libraries import Array, library_of, type_of


def check_type(dtype: str) -> None:
    # Other integers have no agreed full scale: all of the filter could be 1 or 255.
    if dtype not in ("bool", "uint8", "uint16") and not _samples.is_float(dtype):
        raise TypeError(f"a mask must be bool, uint8, uint16 or float, not {dtype}")


def as_samples(mask: Array) -> Array:
    library, dtype = library_of(mask), type_of(mask)
    if library.marks_missing:
        return as_samples(mask.filled(0))
    check_type(dtype)
    if dtype == "bool":
        return library.copy_as(mask, "uint8") * 255
    return library.samples(mask, dtype if dtype in _samples.NATIVE else "float32")


def stretch(mask: Array, size: tuple[int, int], rect: tuple[int, int, int, int]) -> Array:
    """The part `rect` of the mask, stretched over an image of `size`."""
    library = library_of(mask)
    if library.gpu:
        raise ValueError(f"a mask on a GPU must have the size {size}, not {tuple(mask.shape[-2:])}")
    stack = tuple(mask.shape[:-2])
    resized = np.empty((*stack, *rect[2:]), np.float32)
    for index in np.ndindex(stack):
        _native.resize_mask(library.export(mask[index]), size, rect[:2], resized[index])
    return resized
