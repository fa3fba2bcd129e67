"""Binary morphology: grey morphology on zeros and ones, with a constant border."""

import operator
from typing import Any

import numpy as np

from .._libraries import Array
from . import _windows
from ._arguments import Axes, Integers, read_axes
from ._arrays import as_array, cast, is_array, is_complex, like, namespace, on_host
from ._run import run
from ._scipy import Unsupported, falls_back
from ._steps import Filter, Signature, ranking

# Each iteration here covers the whole array. SciPy's visit only what changed in the one before.
_MOST_ITERATIONS = 256


def generate_binary_structure(rank: int, connectivity: int) -> Array:
    """The middle of a cube of side 3, and the neighbours that differ along so many axes at most."""
    steps = np.abs(np.indices((3,) * max(rank, 0)) - 1).sum(axis=0)
    return np.asarray(steps <= max(connectivity, 1))


@falls_back
def binary_erosion(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Integers = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """True where the whole structure lies on samples that are not 0. By default it is a cross.

    Samples change only where `mask` is true. `brute_force` has no effect on the result.
    """
    return _run(("erode",), input, structure, iterations, mask, output, border_value, origin, axes)


@falls_back
def binary_dilation(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    mask: Any = None,
    output: Any = None,
    border_value: int = 0,
    origin: Integers = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Each sample that is not 0 grows into a copy of the structure."""
    return _run(("dilate",), input, structure, iterations, mask, output, border_value, origin, axes)


@falls_back
def binary_opening(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Integers = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Erosions and then as many dilations: removes what the structure does not fit into."""
    names = ("erode", "dilate")
    return _run(names, input, structure, iterations, mask, output, border_value, origin, axes)


@falls_back
def binary_closing(
    input: Any,
    structure: Any = None,
    iterations: int = 1,
    output: Any = None,
    origin: Integers = 0,
    mask: Any = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Axes = None,
) -> Array:
    """Dilations and then as many erosions: fills gaps that the structure does not fit into."""
    names = ("dilate", "erode")
    return _run(names, input, structure, iterations, mask, output, border_value, origin, axes)


def _run(
    names: tuple[str, ...],
    input: Any,
    structure: Any,
    iterations: int,
    mask: Any,
    output: Any,
    *options: Any,
) -> Array:
    structure = None if structure is None else on_host(structure)
    mask = None if mask is None else as_array(mask)
    output = output if is_array(output) else "bool"  # SciPy ignores a type here
    return run(_build, input, output, names, structure, iterations, mask, *options)


def _build(
    signature: Signature,
    names: tuple[str, ...],
    structure: Array | None,
    iterations: int,
    mask: Array | None,
    border_value: int,
    origin: Any,
    axes: Any,
) -> Filter:
    ndim, source, result = signature
    iterations, axes = operator.index(iterations), read_axes(axes, ndim)
    if is_complex(result):
        raise TypeError("binary morphology does not take complex numbers")
    structure = generate_binary_structure(len(axes), 1) if structure is None else structure
    window = _windows.shaped("structure", structure, "constant", origin, axes, ndim)
    if window.area == 0:
        raise Unsupported("the structure is all zeros")
    if not 1 <= iterations <= _MOST_ITERATIONS:
        raise Unsupported(f"iterations is not from 1 to {_MOST_ITERATIONS}")
    calls = {"erode": _windows.erosion(window), "dilate": _windows.dilation(window)}
    in_bytes = Signature(ndim, "uint8", "uint8")
    steps = [ranking(in_bytes, calls[name], bool(border_value)) for name in names]

    def iterate(array: Array, out: Array | None) -> Array:
        if mask is not None and tuple(mask.shape) != tuple(array.shape):
            raise RuntimeError(f"mask has the shape {mask.shape}, and the input {array.shape}")
        may_change = None if mask is None else like(array, mask) != 0
        array = cast(array if source == "bool" else array != 0, "uint8")
        for step in steps:
            for _ in range(iterations):
                changed = step(array, None)
                if may_change is not None:
                    changed = namespace(array).where(may_change, changed, array)
                array = changed
        return cast(array, result)

    return iterate
