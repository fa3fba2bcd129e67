"""Forwards to SciPy the names and the forms of a call that sfumato does not run."""

import functools
import importlib
from collections.abc import Callable
from typing import Any, ParamSpec

import numpy as np

from .._libraries import Array, is_instance, library_of
from ._arrays import dtype_name, is_dask, is_tensor, on_host

_Arguments = ParamSpec("_Arguments")


class Unsupported(Exception):
    """A call that SciPy takes and sfumato does not. The message says why."""


def falls_back(function: Callable[_Arguments, Array]) -> Callable[_Arguments, Array]:
    """Calls SciPy's function of the same name wherever this one raises Unsupported."""

    @functools.wraps(function)
    def wrapper(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Array:
        try:
            return function(*args, **kwargs)
        except Unsupported as error:
            reason = f"sfumato does not run this {function.__name__} ({error})"
        return _forward(function.__name__, reason, args, kwargs)

    return wrapper


@functools.cache
def function_named(name: str) -> Callable[..., Any]:
    """A function that only SciPy has, made to take tensors too."""
    missing = f"module 'sfumato.ndimage' has no attribute {name!r}"
    if name.startswith("_"):
        raise AttributeError(missing)
    try:
        original = getattr(importlib.import_module("scipy.ndimage"), name, None)
    except ModuleNotFoundError as error:
        raise AttributeError(f"{missing}, and other names need SciPy") from error
    if not callable(original):
        raise AttributeError(missing)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return _forward(name, f"sfumato has no {name}", args, kwargs)

    wrapper.__module__ = "sfumato.ndimage"  # where pickle looks for it
    return wrapper


def _forward(name: str, reason: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    values = (*args, *kwargs.values())
    if any(is_dask(value) or library_of(value).gpu for value in values):
        raise NotImplementedError(
            f"{reason}, and SciPy needs arrays in host memory: compute or copy them first"
        )
    try:
        function = getattr(importlib.import_module("scipy.ndimage"), name)
    except ModuleNotFoundError as error:
        raise NotImplementedError(f"{reason}, and SciPy is not installed") from error
    result = function(
        *map(_for_scipy, args), **{key: _for_scipy(value) for key, value in kwargs.items()}
    )
    tensor = next(filter(is_tensor, values), None)
    return result if tensor is None else _as_tensors(library_of(tensor).xp, result)


def _for_scipy(value: Any) -> Any:
    """A tensor becomes a view of its memory, so it can be an output too."""
    if is_instance(value, "torch", "dtype"):
        return np.dtype(dtype_name(value))
    return on_host(value) if is_tensor(value) else value


def _as_tensors(torch: Any, result: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(_as_tensors(torch, part) for part in result)
    return torch.from_numpy(result) if isinstance(result, np.ndarray) else result
