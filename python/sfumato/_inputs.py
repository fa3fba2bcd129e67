"""The images that a filter reads besides its source and a mask. Its table lists them.

They travel as a tuple in the table's order. Each is None, the name of a built-in one, or an array.
"""

import functools
from typing import Any

from . import _axes, _masks, _native, _samples
from ._libraries import Array, library_of, type_of
from ._request import Request

Inputs = tuple[Any, ...]

rows = functools.cache(_native.inputs)


def is_array(value: object) -> bool:
    return value is not None and not isinstance(value, str)


def in_order(filter: str, given: dict[str, Any]) -> Inputs:
    """Checks the names, and that the filter has something to work with."""
    table = rows(filter)
    given = {name: value for name, value in given.items() if value is not None}
    for name in given.keys() - {row["name"] for row in table}:
        raise TypeError(f"{filter} takes no {name}")
    if not given and any(row["is_required"] for row in table):
        raise TypeError(f"{filter} needs " + "; or ".join(map(describe_with_name, table)))
    return tuple(given.get(row["name"]) for row in table)


def describe(row: "_native.Input") -> str:
    return ", or ".join([row["help"], *map(repr, row["built_ins"])])


def describe_with_name(row: "_native.Input") -> str:
    return f"{row['name']}: {describe(row)}"


def arrange(
    xp: Any, row: "_native.Input", array: Array, source: Array, request: Request, image: Array
) -> Array:
    """A view as (height, width, channels) for the whole stack, or with the stack's axes first."""
    name, stack = row["name"], tuple(source.shape[:-3])
    if row["channels"] == 1:
        array = request.layout(image).arrange_plane(xp, array, image.shape)
    if row["kind"] == "mask":
        array = _masks.read(array, stack)
    if row["channels"] == 1:
        array = _axes.as_planes(name, array, stack)[..., None]
    else:
        is_alike = array.ndim == image.ndim
        layout = request.layout(image) if is_alike else request._replace(axes=None).layout(array)
        array = layout.arrange(xp, array)
        if tuple(array.shape[:-3]) not in ((), stack):
            raise ValueError(f"{name} must be one image, or one for each image of the stack")
    size, wanted = tuple(array.shape[-3:-1]), tuple(source.shape[-3:-1])
    if not row["is_prepared"] and size != wanted:
        raise ValueError(f"{name} must have the image's height and width {wanted}, not {size}")
    return array


def as_samples(row: "_native.Input", array: Array) -> Array:
    """The array in a type that the library takes."""
    if row["kind"] == "mask":
        return _masks.as_samples(array)
    library, dtype = library_of(array), type_of(array)
    if library.marks_missing or dtype not in _samples.NATIVE:
        dtype = _samples.float_for(dtype)
    return library.samples(array, dtype)
