"""Gradients and Laplacians. Their terms stay floats until they are combined."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._libraries import Array
from ._arguments import Axes, Modes, Numbers, per_axis, read_axes, read_axis, read_borders
from ._arrays import convert, float_for, namespace
from ._linear import gaussian, kernel_call, pads_each_pass
from ._run import run
from ._scipy import falls_back
from ._steps import MOST_AXES, Call, Filter, Signature, linear

_FIRST_DIFFERENCE = (-1, 0, 1)
_SECOND_DIFFERENCE = (1, -2, 1)


@falls_back
def sobel(
    input: Any, axis: int = -1, output: Any = None, mode: Modes = "reflect", cval: complex = 0.0
) -> Array:
    """The central difference along `axis`, smoothed by [1, 2, 1] along all the others."""
    return run(_smoothed_difference, input, output, 2, axis, mode, cval)


@falls_back
def prewitt(
    input: Any, axis: int = -1, output: Any = None, mode: Modes = "reflect", cval: complex = 0.0
) -> Array:
    """The central difference along `axis`, smoothed by [1, 1, 1] along all the others."""
    return run(_smoothed_difference, input, output, 1, axis, mode, cval)


@falls_back
def laplace(
    input: Any,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of the second differences, [1, -2, 1], along each axis."""
    return run(_laplace, input, output, mode, cval, axes)


@falls_back
def gaussian_laplace(
    input: Any,
    sigma: Numbers,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """The Laplacian of a Gaussian blur. It also takes `truncate` and `radius`."""
    return run(_gaussian_laplace, input, output, sigma, mode, cval, axes, *_reach(**kwargs))


@falls_back
def gaussian_gradient_magnitude(
    input: Any,
    sigma: Numbers,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    *,
    axes: Axes = None,
    **kwargs: Any,
) -> Array:
    """The length of a Gaussian blur's gradient. It also takes `truncate` and `radius`.

    As in SciPy, `axes` chooses the gradient's components, and `sigma` is for all the input's axes.
    """
    return run(_gradient_magnitude, input, output, sigma, mode, cval, axes, *_reach(**kwargs))


def _reach(truncate: float = 4.0, radius: Any = None) -> tuple[float, Any]:
    return truncate, radius


def _centred(kernel: Any, axes: Sequence[int], borders: Sequence[str]) -> Call:
    return kernel_call("correlate", np.asarray(kernel), axes, borders, [0] * len(axes))


def _smoothed_difference(
    signature: Signature, middle: int, axis: int, mode: Modes, cval: complex
) -> Filter:
    axes = range(signature.ndim)
    axis, borders = read_axis(axis, len(axes)), read_borders(mode, len(axes))
    lines = [np.array(_FIRST_DIFFERENCE if each == axis else (1, middle, 1)) for each in axes]
    if len(axes) <= MOST_AXES and not pads_each_pass(borders, cval):
        calls = [_centred(functools.reduce(np.multiply.outer, lines), axes, borders)]
    else:
        order = [axis, *(each for each in axes if each != axis)]
        calls = [_centred(lines[each], [each], [borders[each]]) for each in order]
    return linear(signature, calls, cval)


def _laplace(signature: Signature, mode: Modes, cval: complex, axes: Any) -> Filter:
    axes = read_axes(axes, signature.ndim)
    borders = dict(zip(axes, read_borders(mode, len(axes)), strict=True))
    if 0 < len(axes) <= MOST_AXES:
        kernel = np.zeros((3,) * len(axes))
        for place in range(len(axes)):
            np.moveaxis(kernel, place, -1)[(1,) * (len(axes) - 1)] += _SECOND_DIFFERENCE
        call = _centred(kernel, sorted(axes), [borders[axis] for axis in sorted(axes)])
        return linear(signature, [call], cval)
    calls = [_centred(_SECOND_DIFFERENCE, [axis], [borders[axis]]) for axis in axes]
    return _sum(signature, [linear(_in_floats(signature), [call], cval) for call in calls])


def _gaussian_laplace(
    signature: Signature, sigma: Any, mode: Modes, cval: complex, axes: Any, *reach: Any
) -> Filter:
    axes = read_axes(axes, signature.ndim)
    sigmas = per_axis("sigma", sigma, len(axes))
    if len(axes) < signature.ndim:
        by_axis = dict(zip(axes, sigmas, strict=True))
        sigmas = [by_axis.get(axis, 0) for axis in range(signature.ndim)]
    return _sum(signature, _gaussian_derivatives(signature, 2, sigmas, mode, cval, axes, *reach))


def _gradient_magnitude(
    signature: Signature, sigma: Any, mode: Modes, cval: complex, axes: Any, *reach: Any
) -> Filter:
    axes = read_axes(axes, signature.ndim)
    terms = _gaussian_derivatives(signature, 1, sigma, mode, cval, axes, *reach)

    def magnitude(array: Array, out: Array | None) -> Array:
        total = terms[0](array, None) ** 2
        for term in terms[1:]:
            total += term(array, None) ** 2
        return convert(namespace(total).sqrt(total), signature.result)

    return magnitude if terms else linear(signature, [], 0)


def _gaussian_derivatives(
    signature: Signature, order: int, sigma: Any, mode: Modes, cval: complex, axes: Any, *reach: Any
) -> list[Filter]:
    """One for each of `axes`. As in SciPy, each has that axis's mode along every axis."""
    terms = []
    for axis, border in zip(axes, read_borders(mode, len(axes)), strict=True):
        orders = [order * (each == axis) for each in range(signature.ndim)]
        terms.append(gaussian(_in_floats(signature), sigma, orders, border, cval, *reach))
    return terms


def _in_floats(signature: Signature) -> Signature:
    return signature._replace(result=float_for(signature.source, signature.result))


def _sum(signature: Signature, terms: list[Filter]) -> Filter:
    """With no terms, SciPy gives the input."""

    def add_up(array: Array, out: Array | None) -> Array:
        total = terms[0](array, None)
        for term in terms[1:]:
            total += term(array, None)
        return convert(total, signature.result)

    return add_up if terms else linear(signature, [], 0)
