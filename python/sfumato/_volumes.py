"""Filtering along three axes, through the library's plans for volumes."""

from typing import Any

import numpy as np

from . import _native, _samples
from ._inputs import Inputs
from ._job import ImageKind, Job, Point, Rect
from ._libraries import Array, Library
from ._request import Request


def job_of(request: Request, kind: ImageKind) -> Job:
    return (VolumeJob if len(kind.size) == 3 else Job)(request, kind)


class VolumeJob(Job):
    """Volumes are (..., depth, height, width, channels). Points and rectangles start with z."""

    def _create_plan(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        params = dict(self._params)
        if params["regions"] is not None or params["ellipse"] is not None:
            raise ValueError("a region or an ellipse cannot be used on a volume")
        sigma, size, anchor = (_split_off_z(params, name) for name in ("sigma", "size", "anchor"))
        kernel = params.pop("kernel", None)
        if kernel is not None and np.ndim(kernel) != 3:
            raise ValueError("with three axes to filter, the kernel must have three axes too")
        self._plan, self._description = _native.create_volume_plan(
            self._context,
            self.request.name,
            params,
            (sigma, size, anchor, kernel),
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
    """Gives the parameter's number for z, and leaves that or those for y and x in its place."""
    value: Any = params.get(name)
    if np.ndim(value) == 0:
        return value
    numbers = list(np.asarray(value).flat)
    if len(numbers) != 3:
        raise ValueError(f"{name} must be a number, or one for each of three axes, not {value!r}")
    params[name] = numbers[1:]
    return numbers[0]
