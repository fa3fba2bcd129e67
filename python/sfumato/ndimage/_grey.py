"""Grey morphology with flat structures, whose heights are all the same."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._libraries import Array, type_of
from ._arguments import Axes, Integers, Modes
from ._arrays import cast, convert, difference, float_for, is_array, on_host
from ._rank import extreme_window
from ._run import run
from ._scipy import Unsupported, falls_back
from ._steps import Call, Filter, Signature, ranking
from ._windows import dilation, erosion, given_footprint


class _Stage(NamedTuple):
    """An erosion or a dilation."""

    calls: list[Call]
    offset: float  # added to its result, for the structure's height


@falls_back
def grey_erosion(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The least sample in a box of `size`, or under a footprint."""
    shape = _flat(size, given_footprint(size, footprint), structure)
    return run(_build, input, output, "erosion", *shape, mode, cval, origin, axes)


@falls_back
def grey_dilation(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The greatest sample under `grey_erosion`'s window, rotated 180°."""
    shape = _flat(size, given_footprint(size, footprint), structure)
    return run(_build, input, output, "dilation", *shape, mode, cval, origin, axes)


@falls_back
def grey_opening(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Erosion and then dilation: removes bright details that the window does not fit into."""
    shape = _flat(size, given_footprint(size, footprint), structure)
    return run(_build, input, output, "opening", *shape, mode, cval, origin, axes)


@falls_back
def grey_closing(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Dilation and then erosion: fills dark gaps that the window does not fit into."""
    shape = _flat(size, given_footprint(size, footprint), structure)
    return run(_build, input, output, "closing", *shape, mode, cval, origin, axes)


@falls_back
def white_tophat(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The input minus its opening: small bright details without their background."""
    shape = _flat(size, given_footprint(size, footprint), structure)
    return run(_build, input, output, "white_tophat", *shape, mode, cval, origin, axes)


@falls_back
def black_tophat(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The closing minus the input: small dark details, made bright."""
    shape = _flat(size, given_footprint(size, footprint), structure)
    return run(_build, input, output, "black_tophat", *shape, mode, cval, origin, axes)


@falls_back
def morphological_gradient(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation minus the erosion: the range of each window."""
    shape = _flat(size, given_footprint(size, footprint), structure)
    output = output if is_array(output) else None  # SciPy ignores a type here
    return run(_build, input, output, "gradient", *shape, mode, cval, origin, axes)


@falls_back
def morphological_laplace(
    input: Any,
    size: Integers | None = None,
    footprint: Any = None,
    structure: Any = None,
    output: Any = None,
    mode: Modes = "reflect",
    cval: float = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The dilation plus the erosion, minus twice the input."""
    shape = _flat(size, given_footprint(size, footprint), structure)
    output = output if is_array(output) else None  # SciPy ignores a type here
    return run(_build, input, output, "laplace", *shape, mode, cval, origin, axes)


def _flat(size: Any, footprint: Array | None, structure: Any) -> tuple[Any, Array | None, float]:
    """The size, the footprint and the one height of a flat structure."""
    if structure is None:
        return size, footprint, 0.0
    heights = on_host(structure)
    footprint = np.ones(heights.shape, bool) if footprint is None else footprint
    if footprint.shape != heights.shape:
        raise RuntimeError(f"structure has the shape {heights.shape}, footprint {footprint.shape}")
    levels = np.unique(heights[footprint != 0])
    if len(levels) != 1:
        raise Unsupported("the structure is not flat")
    return None, footprint, float(levels[0])


def _build(
    signature: Signature,
    operation: str,
    size: Any,
    footprint: Array | None,
    height: float,
    mode: Modes,
    cval: float,
    origin: Any,
    axes: Any,
) -> Filter:
    if size is None and footprint is None:
        raise ValueError("give a size, a footprint or a structure")
    window = extreme_window(signature.ndim, size, footprint, mode, origin, axes)
    erode, dilate = _Stage(erosion(window), -height), _Stage(dilation(window), height)
    _, source, result = signature

    def term(*stages: _Stage) -> Callable[[Array], Array]:
        exact = float_for(source, result) if height else source
        chain = _in_turn(signature._replace(result=exact), stages, cval)
        return lambda array: chain(array, None)

    match operation:
        case "white_tophat":
            opened = term(erode, dilate)
            return lambda array, out: difference(array, opened(array), result)
        case "black_tophat":
            closed = term(dilate, erode)
            return lambda array, out: difference(closed(array), array, result)
        case "gradient":
            low, high = term(erode), term(dilate)
            return lambda array, out: difference(high(array), low(array), result)
        case "laplace":
            low, high = term(erode), term(dilate)
            return lambda array, out: _second_difference(low(array), array, high(array), result)
    chains = {
        "erosion": [erode],
        "dilation": [dilate],
        "opening": [erode, dilate],
        "closing": [dilate, erode],
    }
    return _in_turn(signature, chains[operation], cval)


def _in_turn(signature: Signature, stages: Sequence[_Stage], cval: float) -> Filter:
    if not any(stage.offset for stage in stages):
        return ranking(signature, [call for stage in stages for call in stage.calls], cval)
    working = float_for(signature.source, signature.result)
    in_floats = Signature(signature.ndim, working, working)
    steps = [(ranking(in_floats, calls, cval), offset) for calls, offset in stages]

    def with_offsets(array: Array, out: Array | None) -> Array:
        array = cast(array, working)
        for step, offset in steps:
            array = step(array, None) + offset
        return convert(array, signature.result)

    return with_offsets


def _second_difference(low: Array, middle: Array, high: Array, dtype: str) -> Array:
    working = float_for(type_of(middle), dtype)
    middle = cast(middle, working)
    return convert(cast(high, working) + cast(low, working) - middle - middle, dtype)
