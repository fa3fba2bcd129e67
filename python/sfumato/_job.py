"""A request prepared for one kind of image, and run over stacks of whole images or of chunks."""

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from . import _inputs, _lines, _native, _regions, _samples
from ._axes import Layout
from ._inputs import Inputs
from ._libraries import Array, Library, library_of, type_of
from ._request import ALPHAS, ORDERS, Request, choose

Point = tuple[int, ...]
Rect = tuple[int, ...]  # the start along each axis, and then the length along each


class ImageKind(NamedTuple):
    """What a native plan depends on."""

    shape: tuple[int, ...]  # (height, width, channels) of the whole image; a volume's depth first
    dtype: str
    gpu: str | None
    marks_missing: bool
    only_axis: int | None  # of the two, if the other is left alone
    batch: int = 1  # images whose channels `shape` counts together (see _batches)

    @property
    def size(self) -> tuple[int, ...]:
        return self.shape[:-1]

    def __str__(self) -> str:
        masked = "masked " if self.marks_missing else ""
        place = f" on {self.gpu}" if self.gpu else ""
        return f"{' × '.join(map(str, self.shape))} {masked}{self.dtype}{place}"


def kind_of(library: Library, source: Array, layout: Layout) -> ImageKind:
    shape = tuple(source.shape[-1 - layout.rank :])
    return ImageKind(shape, type_of(source), library.gpu, library.marks_missing, layout.only)


class Job:
    """Images and other inputs are (..., height, width, channels), masks (..., height, width)."""

    def __init__(self, request: Request, kind: ImageKind) -> None:
        self.request = request
        self.kind = kind
        self.result_type = _samples.result_type(kind.dtype, request.out_type)
        self._source_type, self._target_type = kind.dtype, self.result_type
        params = request.params
        if kind.only_axis is not None:
            params = _lines.as_image_params(request, kind.only_axis)
        self._params = {key: _aligned(value) for key, value in params.items()}
        if self._takes_bools_as_bytes():
            self._source_type = self._target_type = "uint8"
        elif kind.marks_missing or kind.dtype not in _samples.NATIVE:
            self._compute_in_floats()
        self._params = _regions.as_lists(self._params, kind.shape)
        self._order = choose("channel_order", ORDERS, request.channel_order)
        self._alpha = choose("alpha", ALPHAS, request.alpha)
        self._context = request.context(kind.gpu)
        is_empty = 0 in kind.shape
        # The options of an empty image are checked all the same.
        shape = tuple(max(side, 1) for side in kind.shape) if is_empty else kind.shape
        size = self._create_plan(shape)
        self.size = tuple(map(min, size, kind.size)) if is_empty else size

    def _create_plan(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        """Gives the size of the output."""
        self._plan, size = _native.create_plan(
            self._context,
            self.request.name,
            self._params,
            shape,
            self._alpha,
            _samples.NATIVE[self._source_type],
            _samples.NATIVE[self._target_type],
        )
        return size

    def _takes_bools_as_bytes(self) -> bool:
        """A filter with a footprint picks one of its samples, so 0 and 1 need no floats."""
        params = self._params
        return (
            self.kind.dtype == self.result_type == "bool"
            and "footprint" in params
            and not self.kind.marks_missing
            and (params["nodata"], params["light"]) == (None, "stored")
            and self.request.alpha in (None, "none")
        )

    def _compute_in_floats(self) -> None:
        dtype, params = self.kind.dtype, self._params
        self._source_type = _samples.float_for(dtype)
        if self.result_type == "float64":
            self._source_type = "float64"
        self._target_type = self._source_type
        if self.kind.marks_missing and params["nan"] is None and params["nodata"] is None:
            self._params = params | {"nan": "skip"}
        if params["nodata"] is not None:
            self._params = params | {"nodata": _samples.mark_in(dtype, params["nodata"])}
        if params.get("rounding") == "down" and not _samples.is_float(dtype):
            raise ValueError(f"rounding='down' needs plain uint8, uint16 or int16, not {self.kind}")
        if params.get("highlights") and "int" in dtype and dtype not in ("uint8", "uint16"):
            raise ValueError(f"highlights needs uint8, uint16 or floats: {dtype} has no white")
        needs_full_scale = params["light"] == "linear" or params.get("highlights")
        if needs_full_scale and dtype in ("uint8", "uint16"):
            raise ValueError(f"a masked {dtype} image needs light='stored' and no highlights")

    @property
    def plan(self) -> "_native.Plan":
        return self._plan

    def describe(self) -> str:
        return _native.describe(self._plan)

    def input_rect(self, output: Rect) -> Rect:
        return _native.input_rect(self._plan, output)

    def prepare(self, library: Library, source: Array, inputs: Inputs) -> Inputs:
        """Replaces the inputs that need preparation, for which `source` holds whole images.

        The results stay in host memory, where they are made and where a run can look into them.
        """
        rows = _inputs.rows(self.request.name)
        if not any(row["is_prepared"] for row in rows):
            return inputs
        source = library.samples(source, self._source_type)
        given = self._as_samples(inputs)
        shape = (*source.shape[:-1], 1)
        results = [np.empty(shape, np.float32) if row["is_prepared"] else None for row in rows]
        library.synchronize()  # the call below takes no stream
        for index in _indices(source):
            _native.prepare_inputs(
                self._context,
                self.request.name,
                self._params,
                self._order,
                self._alpha,
                library.export(source[index]),
                tuple(
                    (_export(_member(raw, index)), _export(_member(result, index)))
                    for raw, result in zip(given, results, strict=True)
                ),
            )
        return tuple(raw if new is None else new for raw, new in zip(inputs, results, strict=True))

    def _as_samples(self, inputs: Inputs) -> Inputs:
        return tuple(
            _inputs.as_samples(row, value) if _inputs.is_array(value) else value
            for row, value in zip(_inputs.rows(self.request.name), inputs, strict=True)
        )

    def run(
        self,
        library: Library,
        source: Array,
        inputs: Inputs,
        mask: Array | None,
        destination: Array,
        source_origin: Point | None = None,
        mask_origin: Point | None = None,
        destination_origin: Point | None = None,
    ) -> None:
        """An input lies where the source does if it needs the halo, and else where the mask does.

        The mask lies over the source, as `valid` shows. Origins default to the image's corner.
        """
        corner = (0,) * len(self.size)
        origins = (source_origin or corner, mask_origin or corner, destination_origin or corner)
        source = library.samples(source, self._source_type)
        target = destination
        if not library.is_usable(destination, self._target_type):
            target = library.new_samples(destination.shape, self._target_type)
        self._run_stack(library, source, inputs, mask, target, *origins)
        if target is not destination:
            self._store(library, target, destination)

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
        inputs = self._as_samples(inputs)
        rows = _inputs.rows(self.request.name)
        origins = [source_origin if row["needs_halo"] else mask_origin for row in rows]
        if _regions.are_empty(self._params):  # to C that would mean everywhere
            unselected = np.uint8(255 if self._params["invert_mask"] else 0)
            mask, mask_origin = np.broadcast_to(unselected, source.shape[-3:-1]), source_origin
        _native.run(
            self._plan,
            self._order,
            self._alpha,
            library.export(source),
            tuple(zip(map(_export, inputs), origins, strict=True)),
            None if mask is None else _export(mask[..., None]),
            library.export(target),
            source_origin,
            mask_origin,
            destination_origin,
            library.stream,
        )

    def _store(self, library: Library, values: Array, destination: Array) -> None:
        """Rounds floats to the result's type, where only missing samples may equal `nodata`."""
        nodata = self._params["nodata"]
        if nodata is None or math.isnan(nodata):
            library.store(values, destination)
            return
        missing = values == nodata
        library.store(values, destination)
        if self._target_type != self.result_type:
            collided = (destination == nodata) & ~missing
            destination[collided] = _samples.next_value(self.result_type, nodata)
        if library.marks_missing:
            destination[missing] = np.ma.masked


def _aligned(value: Any) -> Any:
    """An array that came from another process may be a view of the message, at any offset."""
    return value.copy() if isinstance(value, np.ndarray) and not value.flags.aligned else value


def _indices(images: Array) -> Iterable[tuple[int, ...]]:
    return itertools.product(*map(range, images.shape[:-3]))


def _member(value: Any, index: tuple[int, ...]) -> Any:
    """The part of an input for one image of a stack. One with only three axes serves them all."""
    return value[index] if _inputs.is_array(value) and value.ndim > 3 else value


def _export(value: Any) -> object:
    return library_of(value).export(value) if _inputs.is_array(value) else value
