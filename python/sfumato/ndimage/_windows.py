"""The flat windows of the rank filters and of morphology, and the library's calls for them."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from .._libraries import Array
from ._arguments import (
    Modes,
    check_origins,
    check_window,
    in_window_order,
    per_axis,
    read_border,
    read_borders,
    read_origins,
)
from ._arrays import on_host
from ._steps import MOST_AXES, Call, long_axes


class Window(NamedTuple):
    """Each list has an entry for each of the window's axes."""

    axes: list[int]  # the input's, in ascending order
    shape: list[int]
    origins: list[int]  # the output lies under number side // 2 + origin
    borders: list[str]
    footprint: Array | None  # None where it is a whole box

    @property
    def area(self) -> int:
        """The number of samples under it."""
        return math.prod(self.shape) if self.footprint is None else int(self.footprint.sum())

    def rotated(self) -> "Window":
        """Rotated 180° about the output."""
        pairs = zip(self.origins, self.shape, strict=True)
        return self._replace(
            origins=[-origin - (side % 2 == 0) for origin, side in pairs],
            footprint=None if self.footprint is None else np.flip(self.footprint),
        )

    def along(self, places: list[int]) -> "Window":
        """Some of a box's axes, or all of a footprint's that are longer than 1."""
        axes, shape, origins = ([numbers[i] for i in places] for numbers in self[:3])
        footprint = None if self.footprint is None else self.footprint.reshape(shape)
        return Window(axes, shape, origins, [self.borders[i] for i in places], footprint)


def given_footprint(size: Any, footprint: Any) -> Array | None:
    """The footprint in host memory. A public function calls this, for the warning's sake."""
    if footprint is None:
        return None
    if size is not None:
        warnings.warn("ignoring size because footprint is set", stacklevel=4)
    return on_host(footprint)


def box(size: Any, mode: Modes, origin: Any, axes: tuple[int, ...]) -> Window:
    """A box, with its sizes, modes and origins in the order of `axes`. Short sides are left out."""
    sizes = [int(side) for side in per_axis("size", size, len(axes))]
    origins, borders = read_origins(origin, len(axes)), read_borders(mode, len(axes))
    places = [axes.index(axis) for axis in sorted(axes)]
    window = Window(list(axes), sizes, origins, borders, None)
    window = window.along([i for i in places if sizes[i] > 1])
    check_origins(window.origins, window.shape)
    return window


def shaped(
    name: str, footprint: Array, mode: Modes, origin: Any, axes: tuple[int, ...], ndim: int
) -> Window:
    """The samples of an array that are not 0."""
    check_window(name, footprint, axes)
    origins = in_window_order(read_origins(origin, len(axes)), axes, ndim)
    check_origins(origins, footprint.shape)
    borders = [read_border(mode)] * len(axes)
    selected = None if footprint.all() else footprint != 0
    return Window(sorted(axes), list(footprint.shape), origins, borders, selected)


def erosion(window: Window) -> list[Call]:
    """The calls for the least sample under the window."""
    return [_call("erode", part) for part in _separated(window)]


def dilation(window: Window) -> list[Call]:
    """The calls for the greatest sample under the window rotated 180°."""
    return [_call("dilate", part) for part in _separated(window)]


def rank_of(window: Window, rank: int) -> list[Call]:
    """The calls for the sample of that number, from 0, in ascending order."""
    if rank == 0:
        return erosion(window)
    if rank == window.area - 1:
        return dilation(window.rotated())
    percentile = 100 * (rank + 0.5) / window.area  # halfway to the next, so safe from rounding
    return [_call("median", window, percentile=percentile)]


def _separated(window: Window) -> list[Window]:
    """An extreme over a box can be taken along a few axes at a time."""
    places = [i for i, side in enumerate(window.shape) if side > 1]
    if window.footprint is not None:
        return [window]
    ends = range(len(places), 0, -MOST_AXES)
    return [window.along(places[max(end - MOST_AXES, 0) : end]) for end in ends]


def _call(name: str, window: Window, **options: Any) -> Call:
    window = window.along(long_axes(window.shape))
    if window.footprint is None and not any(window.origins):
        options["size"] = tuple(window.shape)
    else:
        options["footprint"] = _centred(window)
    return Call(name, tuple(window.axes), tuple(window.borders), options)


def _centred(window: Window) -> Array:
    """The footprint, with zeros on one side that bring its origin to the middle."""
    footprint = np.ones(window.shape, bool) if window.footprint is None else window.footprint
    padding = []
    for side, origin in zip(window.shape, window.origins, strict=True):
        before = side // 2 + origin
        after = side - 1 - before
        padding.append((max(after - before, 0), max(before - after - 1, 0)))
    return np.pad(footprint.astype(np.uint8), padding)
