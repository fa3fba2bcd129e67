"""A filter as a chain of calls to the library, and the sample types between them."""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .. import _dispatch, _filters, _samples, _shortcut
from .._libraries import Array
from ._arguments import read_real
from ._arrays import (
    cast,
    clamp,
    convert,
    float_for,
    is_complex,
    is_integer,
    join_parts,
    part_type,
    round_sums,
)
from ._scipy import Unsupported

MOST_AXES = 3  # that one call filters
_SHORT_ROW = 16

# Takes the input, and an array that it may fill and return instead of a new one, or None.
Filter: TypeAlias = Callable[[Array, Array | None], Array]


class Signature(NamedTuple):
    """What a filter is built for."""

    ndim: int
    source: str
    result: str


class Call(NamedTuple):
    """One of sfumato's filters, with the options that define its window."""

    name: str
    axes: tuple[int, ...]  # in ascending order
    borders: tuple[str, ...]
    options: dict[str, Any]  # a tuple has a number for each of `axes`, and an array an axis

    def with_last_axis_first(self, ndim: int) -> "Call":
        """The same filter, for the array whose last axis has been moved to the front."""
        call = self._replace(axes=tuple((axis + 1) % ndim for axis in self.axes))
        if call.axes[-1] != 0:
            return call
        options = {key: _last_first(value) for key, value in call.options.items()}
        return Call(call.name, _last_first(call.axes), _last_first(call.borders), options)


def _last_first(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.moveaxis(value, -1, 0)
    return value[-1:] + value[:-1] if isinstance(value, tuple) else value


def separable_calls(name: str, lines: dict[int, dict[str, Any]]) -> list[Call]:
    """The fewest calls for a separable filter. `lines` holds each axis's border and options."""
    axes, calls = sorted(lines), []
    while axes:
        axes, group = axes[:-MOST_AXES], tuple(axes[-MOST_AXES:])
        options = {key: tuple(lines[axis][key] for axis in group) for key in lines[group[0]]}
        calls.append(Call(name, group, options.pop("border"), options))
    return calls


def long_axes(shape: Sequence[int]) -> list[int]:
    """Which of a window's axes to give to the library: those longer than 1, or else the last."""
    places = [place for place, side in enumerate(shape) if side > 1]
    if len(places) > MOST_AXES:
        raise Unsupported("the window is not separable, and has more than three axes")
    return places or list(range(len(shape)))[-1:]


def linear(signature: Signature, calls: Sequence[Call], cval: complex) -> Filter:
    """Weighted sums, one after another. Values stay floats until the last."""
    ndim, source, result = signature
    if is_complex(source):
        return _by_parts(signature, calls, cval)
    if is_complex(result):
        real = linear(Signature(ndim, source, part_type(result)), calls, cval)
        return lambda array, out: cast(real(array, None), result)
    cval = read_real(cval)
    are_finite = is_integer(source) and is_integer(result) and math.isfinite(cval)
    store = round_sums if are_finite else convert
    return _chain(signature, calls, float_for(source, result), cval, store)


def ranking(signature: Signature, calls: Sequence[Call], cval: float) -> Filter:
    """Filters that pick one of their samples, one after another. They need no wider type."""
    _, source, result = signature
    if is_complex(source) or is_complex(result):
        raise TypeError("complex numbers have no order, so this filter does not take them")
    cval = read_real(cval)
    are_whole = source == result and is_integer(source) and not math.isnan(cval)
    if are_whole:
        # Rounding and clamping keep the order of values, so they may as well come first.
        cval = float(convert(np.array([cval]), source)[0])
    exact = "uint8" if source == "bool" else source
    is_enough = exact in _samples.NATIVE and all(_holds(exact, call, cval) for call in calls)
    between = exact if is_enough else float_for(source, result)
    # As floats, the largest 64-bit integers round up to one that is too large.
    restore = clamp if source in ("int64", "uint64") else cast
    return _chain(signature, calls, between, cval, restore if are_whole else convert)


def _holds(dtype: str, call: Call, cval: float) -> bool:
    """Whether the type holds what lies beyond the call's borders."""
    if "constant" not in call.borders or _samples.is_float(dtype):
        return True
    low, high = _samples.integer_range(dtype)
    return low <= cval <= high and cval.is_integer()


def _by_parts(signature: Signature, calls: Sequence[Call], cval: complex) -> Filter:
    ndim, source, result = signature
    parts = Signature(ndim, part_type(source), part_type(result))
    real, imaginary = linear(parts, calls, cval.real), linear(parts, calls, cval.imag)
    return lambda array, out: join_parts(
        real(array.real, None), imaginary(array.imag, None), result
    )


def _chain(
    signature: Signature,
    calls: Sequence[Call],
    between: str,
    cval: float,
    store: Callable[[Array, str], Array],
) -> Filter:
    """`between` is the type of the values between calls, and `store` converts the last of them."""
    _, source, result = signature
    if not calls:
        return lambda array, out: convert(cast(array, source, copy=True), result)
    is_usable = source in _samples.NATIVE and _holds(source, calls[0], cval)
    first = source if is_usable else between
    before_last = first if len(calls) == 1 else between
    last = result if result in (before_last, "float32", "float64") else between
    types = [first, *[between] * (len(calls) - 1), last]
    steps = [_Step(call, cval, *types[i : i + 2]).run for i, call in enumerate(calls)]
    if types == [source, result]:
        return steps[0]

    def run(array: Array, out: Array | None) -> Array:
        array = array if first == source else cast(array, first)
        for step in steps[:-1]:
            array = step(array, None)
        return steps[-1](array, out) if last == result else store(steps[-1](array, None), result)

    return run


class _Step:
    """One call, for one type of input and result. It keeps its plan for NumPy images."""

    def __init__(self, call: Call, cval: float, source: str, result: str) -> None:
        self._call, self._cval, self._source, self._result = call, cval, source, result

    def run(self, array: Array, out: Array | None) -> Array:
        try:
            if type(array) is np.ndarray and _has_short_rows(array.shape, self._call.axes):
                return self._run_last_axis_first(array, out)
            result = self._shortcut.run(array, out) if _shortcut.takes_arrays(array, out) else None
            return self._run(self._call, array, out) if result is None else result
        except ValueError as error:
            # The arguments have passed SciPy's checks, so they are past one of our limits.
            raise Unsupported(error) from None

    def _run(self, call: Call, array: Array, out: Array | None) -> Array:
        return _filters.BY_NAME[call.name](array, out=out, **self._keywords(call))

    def _run_last_axis_first(self, array: Array, out: Array | None) -> Array:
        out = np.empty(array.shape, self._result) if out is None else out
        call = self._call.with_last_axis_first(array.ndim)
        self._run(call, np.moveaxis(array, -1, 0), np.moveaxis(out, -1, 0))
        return out

    @functools.cached_property
    def _shortcut(self) -> _shortcut.Shortcut:
        name = self._call.name
        request = _dispatch.make_request(name, _defaults(name) | self._keywords(self._call))
        return _shortcut.Shortcut(request, np.dtype(self._source), np.dtype(self._result))

    def _keywords(self, call: Call) -> dict[str, Any]:
        return call.options | {
            "axes": call.axes,
            "border": call.borders,
            "out_type": None if self._result == self._source else self._result,
            **({"border_value": self._cval} if "constant" in call.borders else {}),
        }


def _has_short_rows(shape: tuple[int, ...], axes: tuple[int, ...]) -> bool:
    """Whether the library's fixed cost for each row would outweigh the row's samples.

    An image's last axis makes no rows unless it is filtered, since it is taken for channels.
    """
    is_short = shape[-1] <= _SHORT_ROW and len(shape) > 1 and shape[-2] > 4 * _SHORT_ROW
    return is_short and (len(shape) == 2 or axes[-1] == len(shape) - 1)


@functools.cache
def _defaults(name: str) -> dict[str, Any]:
    parameters = inspect.signature(_filters.BY_NAME[name]).parameters
    return {key: parameters[key].default for key in parameters.keys() - {"image", "mask", "out"}}
