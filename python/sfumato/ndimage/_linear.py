"""Correlation, convolution, and the Gaussian with its derivatives."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._libraries import Array
from ._arguments import (
    Axes,
    Integers,
    Modes,
    Numbers,
    check_origins,
    check_window,
    in_window_order,
    per_axis,
    read_axes,
    read_axis,
    read_border,
    read_borders,
    read_origins,
    read_real,
)
from ._arrays import is_complex, join_parts, on_host, part_type
from ._run import run
from ._scipy import Unsupported, falls_back
from ._steps import Call, Filter, Signature, linear, long_axes, separable_calls

_LEAST_SIGMA = 1e-15  # below which SciPy leaves an axis alone


@falls_back
def correlate(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """The sum of each neighbourhood times the weights, or times their conjugates if complex."""
    weights = on_host(weights)
    options = ("correlate", weights, mode, cval, origin, axes)
    return run(_weighted_sum, input, output, *options, to_complex=weights.dtype.kind == "c")


@falls_back
def convolve(
    input: Any,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: Integers = 0,
    *,
    axes: Axes = None,
) -> Array:
    """Convolution: a single bright sample becomes a copy of the weights."""
    weights = on_host(weights)
    options = ("convolve", weights, mode, cval, origin, axes)
    return run(_weighted_sum, input, output, *options, to_complex=weights.dtype.kind == "c")


@falls_back
def correlate1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """`correlate` along one axis."""
    weights = on_host(weights)
    options = ("correlate", weights, mode, cval, origin, axis)
    return run(_weighted_sum_1d, input, output, *options, to_complex=weights.dtype.kind == "c")


@falls_back
def convolve1d(
    input: Any,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    origin: int = 0,
) -> Array:
    """`convolve` along one axis."""
    weights = on_host(weights)
    options = ("convolve", weights, mode, cval, origin, axis)
    return run(_weighted_sum_1d, input, output, *options, to_complex=weights.dtype.kind == "c")


@falls_back
def gaussian_filter(
    input: Any,
    sigma: Numbers,
    order: Integers = 0,
    output: Any = None,
    mode: Modes = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: Integers | None = None,
    axes: Axes = None,
) -> Array:
    """A Gaussian blur, or with `order` one of its derivatives.

    The weights end at `radius` samples, or else at `truncate` times sigma.
    """
    return run(gaussian, input, output, sigma, order, mode, cval, truncate, radius, axes)


@falls_back
def gaussian_filter1d(
    input: Any,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: complex = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """`gaussian_filter` along one axis."""
    return run(_gaussian_1d, input, output, sigma, order, mode, cval, truncate, radius, axis)


def kernel_call(
    name: str, kernel: Array, axes: Sequence[int], borders: Sequence[str], origins: Sequence[int]
) -> Call:
    """The kernel has one axis for each of `axes`."""
    places = long_axes(kernel.shape)
    options = {
        "kernel": kernel.astype(np.float64).reshape([kernel.shape[i] for i in places]),
        "anchor": tuple(kernel.shape[i] // 2 + origins[i] for i in places),
    }
    return Call(name, tuple(axes[i] for i in places), tuple(borders[i] for i in places), options)


def _weighted_sum(
    signature: Signature, name: str, weights: Array, mode: str, cval: Any, origin: Any, axes: Any
) -> Filter:
    ndim = signature.ndim
    cval = cval if is_complex(signature.source) else read_real(cval)
    axes = read_axes(axes, ndim)
    origins = in_window_order(read_origins(origin, len(axes)), axes, ndim)
    check_window("weights", weights, axes)
    check_origins(origins, weights.shape)
    if not axes:
        raise Unsupported("there is no axis to filter")
    borders = [read_border(mode)] * len(axes)

    def with_kernel(signature: Signature, kernel: Array) -> Filter:
        return linear(signature, [kernel_call(name, kernel, sorted(axes), borders, origins)], cval)

    if weights.dtype.kind != "c":
        return with_kernel(signature, weights)
    weights = weights.conj() if name == "correlate" else weights
    result = signature.result
    if not is_complex(signature.source):
        signature = signature._replace(result=part_type(result))
    real, imaginary = with_kernel(signature, weights.real), with_kernel(signature, weights.imag)

    def by_parts(array: Array, out: Array | None) -> Array:
        a, b = real(array, None), imaginary(array, None)
        if is_complex(signature.source):
            a, b = a.real - b.imag, a.imag + b.real
        return join_parts(a, b, result)

    return by_parts


def _weighted_sum_1d(
    signature: Signature, name: str, weights: Array, mode: str, cval: Any, origin: int, axis: int
) -> Filter:
    axis = read_axis(axis, signature.ndim)
    return _weighted_sum(signature, name, weights, mode, cval, origin, axis)


def gaussian(
    signature: Signature,
    sigma: Any,
    order: Any,
    mode: Modes,
    cval: complex,
    truncate: float = 4.0,
    radius: Any = None,
    axes: Any = None,
) -> Filter:
    axes = read_axes(axes, signature.ndim)
    sigmas, orders = per_axis("sigma", sigma, len(axes)), per_axis("order", order, len(axes))
    borders, radii = read_borders(mode, len(axes)), per_axis("radius", radius, len(axes))
    lines = {
        axis: _gaussian_line(float(sigmas[i]), orders[i], truncate, radii[i], borders[i])
        for i, axis in enumerate(axes)
        if sigmas[i] > _LEAST_SIGMA
    }
    if any(orders) and pads_each_pass(borders, cval):
        calls = [separable_calls("gaussian", {axis: lines[axis]})[0] for axis in lines]
    else:
        calls = separable_calls("gaussian", lines)
    return linear(signature, calls, cval)


def pads_each_pass(borders: Sequence[str], cval: complex) -> bool:
    """Whether a separable derivative must go one axis at a time.

    SciPy puts `cval` around the input of each axis's pass. That is the same as putting it around
    the array once only if it is 0, or if each pass's weights add up to 1.
    """
    return "constant" in borders and cval != 0


def _gaussian_line(
    sigma: float, order: int, truncate: float, radius: Any, border: str
) -> dict[str, Any]:
    radius = int(truncate * sigma + 0.5) if radius is None else radius
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"the radius must be a whole number, and not negative, but is {radius}")
    if order < 0:
        raise ValueError(f"order must not be negative, but is {order}")
    return {"sigma": sigma, "order": order, "truncate": int(radius) / sigma, "border": border}


def _gaussian_1d(
    signature: Signature,
    sigma: float,
    order: int,
    mode: str,
    cval: complex,
    truncate: float,
    radius: int | None,
    axis: int,
) -> Filter:
    if float(sigma) < 0:
        raise ValueError(f"sigma must not be negative, but is {sigma}")
    axis = read_axis(axis, signature.ndim)
    return gaussian(signature, sigma, order, mode, cval, truncate, radius, axis)
