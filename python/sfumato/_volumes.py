"""Filtering along three axes, through the library's plans for volumes."""

from typing import Any

import numpy as np

from . import _long, _native, _samples
from ._inputs import Inputs
from ._job import ImageKind, Job, Point, Rect
from ._libraries import Array, Library
from ._request import Request, choose, weights_keyword

# In the order in which the native module takes those for z.
_NUMBERS_FOR_EACH_AXIS = ("sigma", "size", "anchor", "order", "truncate")

_BORDERS: dict[str | None, int] = {None: 0} | next(
    row["choices"] for row in _native.filters()["box"] if row["name"] == "border"
)


def job_of(request: Request, kind: ImageKind) -> Job:
    if _long.is_too_long(kind):
        return _long.LongJob(request, kind)
    return (VolumeJob if len(kind.size) == 3 else Job)(request, kind)


class VolumeJob(Job):
    """Volumes are (..., depth, height, width, channels). Points and rectangles start with z."""

    def _create_plan(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        params = dict(self._params)
        if params["regions"] is not None or params["ellipse"] is not None:
            raise ValueError("a region or an ellipse cannot be used on a volume")
        numbers = [_split_off_z(params, name) for name in _NUMBERS_FOR_EACH_AXIS]
        border = choose("border", _BORDERS, _split_off_z(params, "border"))
        keyword = weights_keyword(params)
        is_named_shape = keyword == "footprint" and isinstance(params[keyword], str)
        weights = None if is_named_shape else params.pop(keyword, None)
        if weights is not None and np.ndim(weights) != 3:
            raise ValueError(f"with three axes to filter, the {keyword} must have three axes too")
        self._plan, self._description = _native.create_volume_plan(
            self._context,
            self.request.name,
            params,
            (*numbers, border, weights),
            shape,
            self._alpha,
            _samples.NATIVE[self._source_type],
            _samples.NATIVE[self._target_type],
        )
        return shape[:-1]

    def describe(self) -> str:
        return self._description

    def input_rect(self, output: Rect) -> Rect:
        return _native.input_cuboid(self._plan, output)

    def _run_stack(
        self,
        library: Library,
        source: Array,
        inputs: Inputs,
        mask: Array | None,
        target: Array,
        source_origin: Point,
        mask_origin: Point,
        destination_origin: Point,
    ) -> None:
        _native.run_volume(
            self._plan,
            self._order,
            self._alpha,
            library.export(source),
            library.export(target),
            source_origin,
            destination_origin,
            library.stream,
        )


def _split_off_z(params: dict[str, Any], name: str) -> Any:
    """Gives the parameter's value for z, and leaves that or those for y and x in its place."""
    value: Any = params.get(name)
    if np.ndim(value) == 0:
        return value
    values = np.asarray(value).ravel().tolist()
    if len(values) != 3:
        raise ValueError(f"{name} must be one value, or one for each of three axes, not {value!r}")
    params[name] = values[1:]
    return values[0]
