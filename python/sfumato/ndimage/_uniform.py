"""The mean of a box. The library's box is centred, so an origin takes a kernel or padding."""

from typing import Any, NamedTuple

import numpy as np

from .._libraries import Array
from ._arguments import (
    Axes,
    Integers,
    Modes,
    check_line_size,
    check_origins,
    per_axis,
    read_axes,
    read_axis,
    read_borders,
    read_origins,
)
from ._arrays import is_integer
from ._linear import kernel_call
from ._run import run
from ._scipy import falls_back
from ._steps import Call, Filter, Signature, linear, separable_calls

_LONGEST_KERNEL = 32  # that is quicker than padding
_NUMPY_MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap"}


class _Side(NamedTuple):
    axis: int
    size: int
    origin: int
    border: str


@falls_back
def uniform_filter(
    input: Any,
    size: Integers = 3,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The mean of a box."""
    return run(_uniform, input, output, size, mode, cval, origin, axes)


@falls_back
def uniform_filter1d(
    input: Any,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """A moving average along one axis."""
    return run(_uniform_1d, input, output, size, mode, cval, origin, axis)


def _uniform(
    signature: Signature, size: Any, mode: Modes, cval: complex, origin: Integers, axes: Any
) -> Filter:
    axes = read_axes(axes, signature.ndim)
    sizes = map(int, per_axis("size", size, len(axes)))
    origins, borders = read_origins(origin, len(axes)), read_borders(mode, len(axes))
    sides = [side for side in map(_Side, axes, sizes, origins, borders) if side.size > 1]
    check_origins([side.origin for side in sides], [side.size for side in sides])
    shifted = [side for side in sides if side.origin]
    boxes = _boxes([side for side in sides if not side.origin])
    by_kernels = linear(signature, boxes + [_kernel(side) for side in shifted], cval)
    holds_cval = cval == 0 or "constant" not in borders or not is_integer(signature.source)
    if not holds_cval or all(side.size <= _LONGEST_KERNEL for side in shifted):
        return by_kernels
    centred = linear(signature, _boxes(sides), cval)

    def by_padding(array: Array, out: Array | None) -> Array:
        if type(array) is not np.ndarray or array.size == 0:
            return by_kernels(array, out)
        kept = [slice(None)] * array.ndim
        for side in shifted:
            kept[side.axis] = slice(side.size // 2, side.size // 2 + array.shape[side.axis])
            array = _padded(array, side, cval)
        return np.ascontiguousarray(centred(array, None)[tuple(kept)])

    return by_padding


def _uniform_1d(
    signature: Signature, size: int, mode: str, cval: complex, origin: int, axis: int
) -> Filter:
    axis = read_axis(axis, signature.ndim)
    check_line_size(size)
    check_origins([origin], [size])
    return _uniform(signature, size, mode, cval, origin, axis)


def _boxes(sides: list[_Side]) -> list[Call]:
    lines = {side.axis: {"size": side.size, "border": side.border} for side in sides}
    return separable_calls("box", lines)


def _kernel(side: _Side) -> Call:
    call = kernel_call("correlate", np.ones(side.size), [side.axis], [side.border], [side.origin])
    return call._replace(options=call.options | {"normalize": True})


def _padded(array: Array, side: _Side, cval: complex) -> Array:
    """With as much of the border as the windows reach."""
    before = side.size // 2 + side.origin
    widths = [(0, 0)] * array.ndim
    widths[side.axis] = (before, side.size - 1 - before)
    if side.border == "constant":
        return np.pad(array, widths, constant_values=cval)
    mode: Any = _NUMPY_MODES[side.border]
    return np.pad(array, widths, mode)
