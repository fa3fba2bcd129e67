"""Halide as a peer for small kernels, compiled for this processor with a hand schedule."""

import functools
import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np

from .cases import Case
from .images import Array

_BLOCK_ROWS, _BLOCK_VECTORS, _STRIP_ROWS = 4, 2, 64


def is_installed() -> bool:
    return importlib.util.find_spec("halide") is not None


@functools.cache
def _compiled(case: Case, type_name: str, channels: int) -> Any:
    """Rows are flat, so a pixel's neighbour lies `channels` samples away. Weights are constants."""
    import halide as hl

    sample = {"uint8": hl.UInt(8), "uint16": hl.UInt(16), "float32": hl.Float(32)}[type_name]
    source, x, y = hl.ImageParam(sample, 2), hl.Var(), hl.Var()
    clamped = hl.BoundaryConditions.repeat_edge(source)
    weights = case.weights()
    reach = len(weights) // 2

    def total(terms: Any) -> Any:
        return functools.reduce(lambda a, b: a + b, terms)

    def mirrored_sum(term: Callable[[int], Any]) -> Any:
        line = weights.sum(0)[reach:]
        pairs = [term(0), *(term(-i) + term(i) for i in range(1, reach + 1))]
        return total(pair * hl.f32(float(weight)) for pair, weight in zip(pairs, line, strict=True))

    result, columns = hl.Func(), hl.Func()
    if case.filter == "gaussian":
        columns[x, y] = mirrored_sum(lambda i: hl.f32(clamped[x, y + i]))
        value = mirrored_sum(lambda i: columns[x + i * channels, y])
    else:
        value = total(
            hl.f32(clamped[x + (i - reach) * channels, y + j - reach]) * hl.f32(float(weight))
            for (j, i), weight in np.ndenumerate(weights)
        )
    result[x, y] = value if sample.is_float() else hl.cast(sample, value + 0.5)

    target = hl.get_jit_target_from_environment()
    width = _BLOCK_VECTORS * target.natural_vector_size(hl.Float(32))
    inner_x, inner_y, strip = hl.Var(), hl.Var(), hl.Var()
    result.tile(x, y, inner_x, inner_y, width, _BLOCK_ROWS).vectorize(inner_x).unroll(inner_y)
    result.split(y, strip, y, _STRIP_ROWS // _BLOCK_ROWS)
    if case.filter == "gaussian":
        columns.compute_at(result, y).store_at(result, y).reorder(y, x).unroll(y)
        columns.vectorize(x, width)
    return result.compile_to_callable([source], target)


def peer(case: Case, image: Array, out: Array) -> Callable[[], Array]:
    """On one thread. The time to compile is left out."""
    compiled = _compiled(case, image.dtype.name, np.atleast_3d(image).shape[2])
    source, target = (array.reshape(len(array), -1) for array in (image, out))

    def call() -> Array:
        compiled(source, target)
        return out

    return call
