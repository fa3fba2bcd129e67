"""Masks, read from pictures and labels, and brought to the types and the size that a run takes.

The rules are those of the command line (imageio/mask.h). They depend on the whole mask, so a Dask
array is reduced at once: within the graph, that would keep all of its chunks in memory.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from . import _native, _samples
from ._libraries import Array, library_of, type_of

_WHITE = {"uint8": 255, "uint16": 65535}

# Lossy compression tints a grey picture by less than this share of its brightest sample.
_MOST_GREY_TINT = 1 / 16


def read(mask: Array, stack: tuple[int, ...]) -> Array:
    """Gives a picture's selection as a plane, and integers with nothing above 1 as booleans."""
    if library_of(mask).marks_missing:
        mask = mask.filled(0)
    check_type(type_of(mask))
    shape = tuple(mask.shape)
    if 0 in shape:
        return mask
    has_channels = len(shape) > 2 and 2 <= shape[-1] <= 4 and shape[:-2] != stack
    if has_channels and shape[:-3] in ((), stack):
        return _from_picture(mask)
    if (dtype := type_of(mask)) not in _WHITE:
        return mask
    library = library_of(mask)
    if library.xp is not np:  # PyTorch has no arithmetic for uint16
        mask = library.copy_as(mask, "int32") if dtype == "uint16" else mask
    mask = _choose(mask.max() <= 1, lambda: mask * _WHITE[dtype], lambda: mask)
    return mask if type_of(mask) == dtype else library.copy_as(mask, dtype)


def _choose(condition: Any, then: Callable[[], Array], otherwise: Callable[[], Array]) -> Array:
    library = library_of(condition)
    if library.gpu:  # asking for the answer would wait for the device
        return library.xp.where(condition, then(), otherwise())
    return then() if condition else otherwise()


def _from_picture(picture: Array) -> Array:
    """Shares from 0 to 1, for grey or RGB, perhaps with alpha."""
    library, count = library_of(picture), picture.shape[-1]
    white = _WHITE.get(type_of(picture), 1)

    def channel(index: int) -> Array:
        return library.copy_as(picture[..., index], "float32")

    def as_shares(plane: Array) -> Array:
        return _choose(plane.max() <= 1, lambda: plane, lambda: plane / white)

    def by_colours() -> Array:
        if count == 2:
            return as_shares(channel(0))
        red, green, blue = map(channel, range(3))
        most = library.xp.maximum(library.xp.maximum(red, green), blue)
        least = library.xp.minimum(library.xp.minimum(red, green), blue)
        return _choose(
            (most - least).max() > _MOST_GREY_TINT * most.max(),
            lambda: library.copy_as(most > 0, "float32"),
            lambda: as_shares((54 * red + 183 * green + 19 * blue) / 256),
        )

    if count == 3:
        return by_colours()
    alpha = as_shares(channel(-1))
    varies = alpha.max() > alpha.min()
    return _choose(varies, lambda: alpha, lambda: by_colours() * alpha)


def check_type(dtype: str) -> None:
    if dtype != "bool" and "int" not in dtype and not _samples.is_float(dtype):
        raise TypeError(f"a mask must hold booleans, integers or floats, not {dtype}")


def check_shape(mask: Array, size: tuple[int, ...]) -> None:
    _native.check_aspect("mask", tuple(mask.shape[-2:]), size)


def as_samples(mask: Array) -> Array:
    """For a mask that has been read, or for a chunk of one."""
    library, dtype = library_of(mask), type_of(mask)
    if library.marks_missing:
        return as_samples(mask.filled(0))
    if dtype in _WHITE or _samples.is_float(dtype):
        return library.samples(mask, dtype if dtype in _samples.NATIVE else "float32")
    # Other integers have no agreed full scale: all of the filter could be 1 or 255.
    if dtype != "bool" and (mask > 1).any():
        raise TypeError(
            f"a mask of {dtype} may hold only 0 and 1: for labels pass mask > 0, "
            "and for shades uint8, uint16 or floats"
        )
    return library.copy_as(mask if dtype == "bool" else mask > 0, "uint8") * 255


def stretch(mask: Array, size: tuple[int, ...], rect: tuple[int, ...]) -> Array:
    """The part `rect` of the mask, stretched over an image of `size`. It may wrap round."""
    library = library_of(mask)
    if library.gpu:
        raise ValueError(f"a mask on a GPU must have the size {size}, not {tuple(mask.shape[-2:])}")
    stack = tuple(mask.shape[:-2])
    resized = np.empty((*stack, *rect[2:]), np.float32)
    for index, (y, rows), (x, columns) in itertools.product(
        np.ndindex(stack), _unwrap(rect[0], rect[2], size[0]), _unwrap(rect[1], rect[3], size[1])
    ):
        part = resized[index][rows, columns]
        _native.resize_mask(library.export(mask[index]), size, (y, x), part)
    return resized


def _unwrap(start: int, length: int, side: int) -> Iterator[tuple[int, slice]]:
    """Cuts a span at the image's edges. Gives each part's start in the image, and in the span."""
    done = 0
    while done < length:
        first = (start + done) % side
        taken = min(length - done, side - first)
        yield first, slice(done, done + taken)
        done += taken
