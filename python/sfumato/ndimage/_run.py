"""What every function does around its filter: takes the input, and delivers the output.

Each function has a builder, which checks the options and makes a Filter of them. Building takes
longer than filtering a small array, so the latest filters for small arrays are kept.
"""

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._libraries import Array, library_of, type_of
from ._arrays import as_array, dtype_name, float_for, is_array, is_complex, is_dask, is_tensor
from ._steps import Filter, Signature

_MOST_SAMPLES = 2**18  # in an input whose filter is kept
_MOST_WEIGHTS = 2**12  # in one of its options
_CONSTANT_TYPES = frozenset({type(None), bool, int, float, complex, str})


def run(
    build: Callable[..., Filter], input: Any, output: Any, *options: Any, to_complex: bool = False
) -> Array:
    """Filters with `build(signature, *options)`. `to_complex` asks for a complex result."""
    if type(input) is not np.ndarray:
        input = as_array(input)
    wanted = target = out = None
    if output is not None:
        wanted, target = _read_output(output, input, to_complex or is_complex(type_of(input)))
        out = target if type(target) is type(input) and _is_native(target) else None
    frozen = _frozen(options) if type(input) is np.ndarray and input.size <= _MOST_SAMPLES else None
    builder, options = (_build, options) if frozen is None else (_build_once, frozen)
    filter = builder(build, input.ndim, input.dtype, wanted, to_complex, *options)
    result = filter(input, out)
    if target is None:
        return result
    if result is not target:
        target[...] = result
    return target


def _build(
    build: Callable[..., Filter],
    ndim: int,
    dtype: Any,
    result: str | None,
    to_complex: bool,
    *options: Any,
) -> Filter:
    source = dtype_name(dtype)
    try:
        result = result or (float_for(source, "complex64") if to_complex else source)
        float_for(source, result)
    except TypeError as error:
        raise RuntimeError(f"data type not supported: {error}") from None
    return build(Signature(ndim, source, result), *map(_thawed, options))


_build_once = functools.lru_cache(maxsize=64, typed=True)(_build)


def _read_output(output: Any, input: Array, must_be_complex: bool) -> tuple[str, Array | None]:
    """The result's type, and the array to fill if there is one."""
    is_target = is_array(output) or isinstance(output, list)
    target = as_array(output) if is_target else None
    dtype = dtype_name(output) if target is None else type_of(target)
    if target is not None:
        _check_target(target, input)
    if must_be_complex and not is_complex(dtype):
        if is_target or isinstance(output, str):
            raise RuntimeError(f"output must have complex dtype, not {dtype}")
        warnings.warn("promoting specified output dtype to complex", stacklevel=5)
        dtype = float_for(dtype, "complex64")
    return dtype, target


def _check_target(target: Array, input: Array) -> None:
    if type(target) is not np.ndarray or type(input) is not np.ndarray:
        if is_dask(input) or is_dask(target):
            raise TypeError("with a Dask array, output must be a type: store the result instead")
        home, library = library_of(target), library_of(input)
        if (type(home), home.gpu) != (type(library), library.gpu):
            raise TypeError("output must be an array of the input's library, and on its device")
    if target.shape != input.shape:
        raise RuntimeError(
            f"output has the shape {tuple(target.shape)}, and the input {tuple(input.shape)}"
        )


def _is_native(array: Array) -> bool:
    return is_tensor(array) or bool(array.dtype.isnative)


class _FrozenArray(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    data: bytes


def _frozen(values: tuple[Any, ...] | list[Any]) -> tuple[Any, ...] | None:
    """Copies that cannot change, and so can be a cache's key. None if there are no such copies."""
    if _CONSTANT_TYPES.issuperset(map(type, values)):
        return tuple(values)
    copies = []
    for value in values:
        if type(value) in _CONSTANT_TYPES or isinstance(value, np.number):
            copies.append(value)
        elif type(value) is np.ndarray and value.size <= _MOST_WEIGHTS and value.dtype.kind != "O":
            copies.append(_FrozenArray(value.dtype, value.shape, value.tobytes()))
        elif type(value) in (tuple, list) and (copy := _frozen(value)) is not None:
            copies.append(copy)
        else:
            return None
    return tuple(copies)


def _thawed(value: Any) -> Any:
    if isinstance(value, _FrozenArray):
        return np.frombuffer(value.data, value.dtype, math.prod(value.shape)).reshape(value.shape)
    return tuple(map(_thawed, value)) if type(value) is tuple else value
