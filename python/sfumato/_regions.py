"""Regions and ellipses, from the forms that callers give to the lists that C takes."""

from collections.abc import Sized
from typing import Any


def as_lists(params: dict[str, Any], shape: tuple[int, ...]) -> dict[str, Any]:
    """The parameters with `regions` in place of `region`. What is malformed is for C to judge."""
    regions, ellipses = (_as_list(params[name], shape) for name in ("region", "ellipse"))
    lists = {"region": None, "regions": regions, "ellipse": ellipses}
    return params | lists | ({"feather": None} if are_empty(lists) else {})


def are_empty(params: dict[str, Any]) -> bool:
    """Whether only empty lists were given, as when a detector finds no face."""
    lists = (params["regions"], params["ellipse"])
    return lists != (None, None) and not any(lists)


def _as_list(value: Any, shape: tuple[int, ...]) -> list[Any] | None:
    if value is None:
        return None
    value = value.tolist() if hasattr(value, "tolist") else value
    is_list = isinstance(value, list | tuple) and all(map(_is_sequence, value))
    return [_as_rect(item, shape) for item in (value if is_list else [value])]


def _is_sequence(value: object) -> bool:
    return isinstance(value, Sized) and getattr(value, "ndim", 1) > 0


def _as_rect(region: Any, shape: tuple[int, ...]) -> Any:
    """Turns a pair of slices into (y, x, height, width)."""
    if not (isinstance(region, tuple) and [type(item) for item in region] == [slice, slice]):
        return region
    rows, columns = (range(*region[axis].indices(shape[axis])) for axis in (0, 1))
    if rows.step != 1 or columns.step != 1:
        raise ValueError(f"the slices of a region take no step: {region}")
    return rows.start, columns.start, len(rows), len(columns)
