"""Reads the arguments that SciPy's filters share, and refuses bad ones with its exception types.

Programs match some of SciPy's messages, so ours contain the same phrases.
"""

import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from .._libraries import Array

Axes: TypeAlias = int | Sequence[int] | None
Integers: TypeAlias = int | Sequence[int]  # one for all axes, or one for each
Numbers: TypeAlias = float | Sequence[float]
Modes: TypeAlias = str | Sequence[str]

_BORDERS = {
    **{name: name for name in ("reflect", "mirror", "nearest", "wrap", "constant")},
    **{"grid-mirror": "reflect", "grid-wrap": "wrap", "grid-constant": "constant"},
}


def read_axis(axis: int, ndim: int) -> int:
    if not -ndim <= operator.index(axis) < ndim:
        raise getattr(np, "exceptions", np).AxisError(axis, ndim)  # NumPy 1.25 moved it
    return operator.index(axis) % ndim


def read_axes(axes: Any, ndim: int) -> tuple[int, ...]:
    if axes is None:
        return tuple(range(ndim))
    given = [operator.index(axis) for axis in (axes if np.iterable(axes) else [axes])]
    for axis in given:
        if not -ndim <= axis < ndim:
            raise ValueError(f"axis {axis} is out of range for an array of {ndim} axes")
    positions = tuple(axis % ndim for axis in given)
    if len(set(positions)) < len(positions):
        raise ValueError(f"axes must be unique, not {given}")
    return positions


def is_sequence(value: object) -> bool:
    return not isinstance(value, str) and np.iterable(value)


def per_axis(name: str, value: Any, count: int) -> list[Any]:
    values = list(value) if is_sequence(value) else [value] * count
    if len(values) != count:
        raise RuntimeError(
            f"{name}: a sequence argument must have length equal to input rank, which is {count} "
            f"here, not {len(values)}"
        )
    return values


def read_border(mode: Any) -> str:
    """The library's name for a mode."""
    if is_sequence(mode):
        raise RuntimeError("only a separable filter takes a sequence of modes")
    if mode not in _BORDERS:
        raise RuntimeError(f"mode must be one of {list(_BORDERS)}, not {mode!r}")
    return _BORDERS[mode]


def read_borders(mode: Modes, count: int) -> list[str]:
    return [read_border(name) for name in per_axis("mode", mode, count)]


def read_origins(origin: Integers, count: int) -> list[int]:
    return [operator.index(value) for value in per_axis("origin", origin, count)]


def read_real(cval: Any) -> float:
    if np.iscomplexobj(cval):
        raise ValueError(f"cval is {cval}, but the input is real")
    return float(cval)


def check_origins(origins: Iterable[int], shape: Iterable[int]) -> None:
    for origin, side in zip(origins, shape, strict=True):
        if not 0 <= side // 2 + origin < side:
            raise ValueError(
                f"invalid origin {origin}: a window of {side} takes {-(side // 2)} to "
                f"{(side - 1) // 2}"
            )


def check_window(name: str, array: Array, axes: Sequence[int]) -> None:
    if array.ndim != len(axes):
        raise RuntimeError(f"{name}.ndim ({array.ndim}) must match len(axes) ({len(axes)})")
    if array.size == 0:
        raise RuntimeError(f"{name} must not be empty")


def check_line_size(size: int) -> None:
    if operator.index(size) < 1:
        raise RuntimeError(f"size must be at least 1, not {size}")


def in_window_order(values: list[Any], axes: Sequence[int], ndim: int) -> list[Any]:
    """Matches a value for each of `axes` to the axes of a kernel or a footprint.

    SciPy lays such an array along the axes in ascending order, however `axes` lists them. It sorts
    the origins with the axes, unless those are all the axes that there are.
    """
    return values if len(axes) == ndim else [values[axes.index(axis)] for axis in sorted(axes)]
