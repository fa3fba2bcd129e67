"""A filter's keywords as the two arguments that its PyTorch operator takes: tensors, and a text.

The text is the Python literal of a dict. What has no literal is a dict of one item within it:
{"tensor": its place among the tensors}, {"slice": (start, stop, step)} or {"float": "nan"}.
Saved models hold these texts, so their form may only grow.
"""

import ast
import functools
import inspect
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from . import _axes, _dispatch, _filters, _inputs

WEIGHTS = ("kernel", "aperture", "footprint")


def encode(options: dict[str, Any]) -> tuple[list[torch.Tensor], str]:
    """torch.compile traces this function, and some versions cannot trace a union of types."""
    tensors: list[torch.Tensor] = []
    literals = {}
    for key, value in options.items():
        if key in WEIGHTS and not isinstance(value, (str, list, tuple, torch.Tensor, type(None))):
            is_symbol = type(value) is np.ndarray and torch.compiler.is_compiling()
            value = value if is_symbol else _dispatch.as_weights(key, value)
        if key == "out_type" and value is not None:
            value = value.__name__ if isinstance(value, type) else str(value)
        if not isinstance(value, type(_axes.LAST_IF_SHORT)):
            literals[key] = _literal(key, value, tensors)
    return tensors, repr(literals)


def _literal(key: str, value: Any, tensors: list[torch.Tensor]) -> Any:
    if type(value) is np.ndarray:
        value = torch.from_numpy(value.copy())  # a tensor can have no negative stride
    if isinstance(value, torch.Tensor):
        tensors.append(value)
        return {"tensor": len(tensors) - 1}
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, (int, float)):
        if torch.compiler.is_compiling():  # where a number may be a symbol
            value = torch.fx.experimental.symbolic_shapes.guard_scalar(value)
        return value if math.isfinite(value) else {"float": str(value)}
    if isinstance(value, slice):
        return {"slice": _literal(key, (value.start, value.stop, value.step), tensors)}
    if isinstance(value, (list, tuple, range)):
        return tuple([_literal(key, item, tensors) for item in value])
    raise TypeError(
        f"{key} cannot be a {type(value).__name__} where PyTorch differentiates, compiles or "
        "traces the call: pass numbers, a tensor or a NumPy array"
    )


@functools.lru_cache(maxsize=256)
def literals(name: str, text: str) -> Mapping[str, Any]:
    """All of the filter's keywords, without looking into the tensors."""
    parameters = inspect.signature(_filters.BY_NAME[name]).parameters
    defaults = {key: parameters[key].default for key in parameters if key not in ("image", "out")}
    given: dict[str, Any] = ast.literal_eval(text)
    for key in given.keys() - defaults.keys():
        raise TypeError(f"{name} takes no {key}")
    return defaults | given


@functools.lru_cache(maxsize=256)
def amended(text: str, **changes: Any) -> str:
    return repr(ast.literal_eval(text) | changes)


def images(name: str) -> list[str]:
    """The keywords of the images that the filter reads besides its source."""
    return ["mask", *(row["name"] for row in _inputs.rows(name))]


def decode(name: str, tensors: list[torch.Tensor], text: str) -> dict[str, Any]:
    """All of the filter's keywords. Weights and images stay tensors, and the rest are numbers."""
    arrays = {*WEIGHTS, *images(name)}
    return {
        key: _value(literal, tensors, key in arrays)
        for key, literal in literals(name, text).items()
    }


def _value(literal: Any, tensors: list[torch.Tensor], is_array: bool = False) -> Any:
    match literal:
        case {"tensor": index}:
            return tensors[index] if is_array else tensors[index].tolist()
        case {"slice": parts}:
            return slice(*_value(parts, tensors))
        case {"float": text}:
            return float(text)
        case tuple():
            return tuple(_value(item, tensors) for item in literal)
    return literal


def keyword_of(index: int, text: str) -> str:
    """The keyword that holds one of the tensors."""
    mark = repr({"tensor": index})
    given: dict[str, Any] = ast.literal_eval(text)
    return next(key for key, literal in given.items() if mark in repr(literal))
