"""The minimum, the maximum, the median and other ranks."""

import operator
from typing import Any

import numpy as np

from .._libraries import Array
from . import _windows
from ._arguments import (
    Axes,
    Integers,
    Modes,
    check_line_size,
    check_origins,
    is_sequence,
    per_axis,
    read_axes,
    read_axis,
    read_borders,
)
from ._run import run
from ._scipy import falls_back
from ._steps import Filter, Signature, ranking
from ._windows import Window, given_footprint

_LEAST, _GREATEST = 0, -1  # as ranks


@falls_back
def minimum_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least sample in a box of `size`, or under a footprint."""
    footprint = given_footprint(size, footprint)
    return run(_extreme, input, output, _LEAST, size, footprint, mode, cval, origin, axes)


@falls_back
def maximum_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest sample in a box of `size`, or under a footprint."""
    footprint = given_footprint(size, footprint)
    return run(_extreme, input, output, _GREATEST, size, footprint, mode, cval, origin, axes)


@falls_back
def minimum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """A moving minimum along one axis."""
    return run(_extreme_1d, input, output, _LEAST, size, mode, cval, origin, axis)


@falls_back
def maximum_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: int = 0,
) -> Array:
    """A moving maximum along one axis."""
    return run(_extreme_1d, input, output, _GREATEST, size, mode, cval, origin, axis)


@falls_back
def median_filter(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The middle sample of a window. Of an even number, it is the upper middle one."""
    footprint = given_footprint(size, footprint)
    return run(_percentile, input, output, 50, size, footprint, mode, cval, origin, axes)


@falls_back
def percentile_filter(
    input: Any,
    percentile: float,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The sample that lies `percentile` of the way up a window. A negative one counts from 100."""
    footprint = given_footprint(size, footprint)
    return run(_percentile, input, output, percentile, size, footprint, mode, cval, origin, axes)


@falls_back
def rank_filter(
    input: Any,
    rank: int,
    size: Integers | None = None,
    footprint: Any = None,
    output: Any = None,
    mode: str = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """A window's sample of that number in ascending order. -1 is the greatest."""
    footprint = given_footprint(size, footprint)
    return run(_rank, input, output, rank, size, footprint, mode, cval, origin, axes)


def extreme_window(
    ndim: int, size: Any, footprint: Array | None, mode: Modes, origin: Any, axes: Any
) -> Window:
    """The window of a minimum or a maximum, for which a full footprint counts as a size."""
    axes = read_axes(axes, ndim)
    if footprint is None:
        return _windows.box(_required(size), mode, origin, axes)
    if not footprint.any():
        raise ValueError("the footprint is all zeros")
    if footprint.all():
        return _windows.box(footprint.shape, mode, origin, axes)
    return _windows.shaped("footprint", footprint, mode, origin, axes, ndim)


def _required(size: Any) -> Any:
    if size is None:
        raise RuntimeError("give a size or a footprint")
    return size


def _at_rank(signature: Signature, window: Window, rank: int, cval: float) -> Filter:
    if not -window.area <= rank < window.area:
        raise RuntimeError(f"rank {rank} is not among the window's {window.area} samples")
    return ranking(signature, _windows.rank_of(window, rank % window.area), cval)


def _extreme(
    signature: Signature,
    rank: int,
    size: Any,
    footprint: Array | None,
    mode: Modes,
    cval: float,
    origin: Any,
    axes: Any,
) -> Filter:
    window = extreme_window(signature.ndim, size, footprint, mode, origin, axes)
    return _at_rank(signature, window, rank, cval)


def _extreme_1d(
    signature: Signature, rank: int, size: int, mode: str, cval: float, origin: int, axis: int
) -> Filter:
    axis = read_axis(axis, signature.ndim)
    check_line_size(size)
    check_origins([origin], [size])
    return _extreme(signature, rank, size, None, mode, cval, origin, axis)


def _rank_window(
    ndim: int, size: Any, footprint: Array | None, mode: Modes, origin: Any, axes: Any
) -> Window:
    """Here a size counts as a full footprint. Only its extremes take a mode for each axis."""
    axes = read_axes(axes, ndim)
    if footprint is None:
        footprint = np.broadcast_to(True, per_axis("size", _required(size), len(axes)))
    borders = read_borders(mode, len(axes))
    window = _windows.shaped("footprint", footprint, "reflect", origin, axes, ndim)
    return window._replace(borders=[borders[axes.index(axis)] for axis in window.axes])


def _rank(
    signature: Signature,
    rank: int,
    size: Any,
    footprint: Array | None,
    mode: Modes,
    cval: float,
    origin: Any,
    axes: Any,
) -> Filter:
    rank = operator.index(rank)
    window = _rank_window(signature.ndim, size, footprint, mode, origin, axes)
    is_extreme = rank in (0, -1, window.area - 1, -window.area)
    if is_sequence(mode) and not (is_extreme and window.footprint is None):
        raise RuntimeError("only a separable filter takes a sequence of modes")
    return _at_rank(signature, window, rank, cval)


def _percentile(
    signature: Signature,
    percentile: float,
    size: Any,
    footprint: Array | None,
    mode: Modes,
    cval: float,
    origin: Any,
    axes: Any,
) -> Filter:
    if not -100 <= percentile <= 100:
        raise RuntimeError(f"percentile must be from -100 to 100, not {percentile}")
    count = _rank_window(signature.ndim, size, footprint, mode, origin, axes).area
    share = percentile + 100 if percentile < 0 else percentile
    rank = min(int(float(count) * share / 100), count - 1)
    return _rank(signature, rank, size, footprint, mode, cval, origin, axes)
