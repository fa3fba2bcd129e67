"""Filtering Dask arrays lazily. Only imported once one has been passed.

Every chunk runs the plan of the whole image and is told where it lies, so borders are found at the
image's edges only. The plan also says which input each chunk needs, however many chunks that spans.
"""

import bisect
import functools
import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _axes, _inputs, _masks
from ._inputs import Inputs
from ._job import ImageKind, Job, Rect, kind_of
from ._libraries import Array, library_of, type_of
from ._memory import JobSource
from ._request import Request
from ._volumes import job_of

Key = tuple[Any, ...]
Pieces = list[Any]  # arrays, in lists that are nested once for each filtered axis
_Part = tuple[int, int, int]  # a chunk's number along an axis, and a start and a stop within it


class _Rects(NamedTuple):
    """Where the arrays of one chunk's run lie."""

    source: Rect  # and the mask and the other inputs
    output: Rect


def filter_lazily(
    request: Request, job_for: JobSource, image: Array, inputs: Inputs, mask: Array | None
) -> Array:
    if any(math.isnan(side) for side in image.shape):
        raise ValueError("the chunks' sizes are unknown: call compute_chunk_sizes() first")
    layout = request.layout(image)
    source = layout.arrange(da, image)
    if mask is not None:
        layout.check_takes_mask()
    library = library_of(image._meta)
    job = job_for(request, kind_of(library, source, layout))
    meta = library.empty((0,) * source.ndim, job.result_type)
    if image.size == 0:
        shape = layout.with_size(image.shape, job.size)
        return da.from_array(library.empty(shape, job.result_type), chunks=-1)
    source = source.rechunk({source.ndim - 1: -1})
    inputs = _prepare(job, source, _arranged(request, inputs, source, image))
    if mask is not None:
        mask = layout.arrange_plane(da, _as_dask(mask), image.shape)
        mask = _planes("mask", _masks.read(mask, source.shape[:-3]), source)
        _masks.check_shape(mask, job.kind.size)
    result = _filter_chunks(job, source, inputs, mask, meta)
    return layout.restore(da, result)


def _as_dask(array: Array) -> Array:
    if isinstance(array, da.Array):
        return array
    library = library_of(array)
    return da.from_array(library.to_numpy(library.adopt(array)), asarray=False)


def _planes(name: str, array: Array, source: Array) -> Array:
    """A mask as a Dask array, cut along the stack as the image is."""
    array = _axes.as_planes(name, _as_dask(array), source.shape[:-3])
    return array.rechunk(dict(enumerate(source.chunks[: array.ndim - 2])))


def _arranged(request: Request, inputs: Inputs, source: Array, image: Array) -> Inputs:
    """The same for the other inputs, whose channels come last and in one chunk."""
    arranged = []
    for row, value in zip(_inputs.rows(request.name), inputs, strict=True):
        if _inputs.is_array(value):
            value = _inputs.arrange(da, row, _as_dask(value), source, request, image)
            stack = dict(enumerate(source.chunks[: value.ndim - 3]))
            value = value.rechunk(stack | {value.ndim - 1: -1})
        arranged.append(value)
    return tuple(arranged)


def _as_whole_planes(array: Array, row_axis: int) -> Array:
    return array.rechunk({row_axis: -1, row_axis + 1: -1})


def _prepare(job: Job, source: Array, inputs: Inputs) -> Inputs:
    """A preparation depends on whole images, so each image's is one task."""
    rows = _inputs.rows(job.request.name)
    if not any(row["is_prepared"] for row in rows):
        return inputs
    source = _as_whole_planes(source, source.ndim - 3)
    arrays = {
        i: _as_whole_planes(value, value.ndim - 3)
        for i, value in enumerate(inputs)
        if _inputs.is_array(value)
    }
    others = tuple(None if i in arrays else value for i, value in enumerate(inputs))
    token = tokenize(job.request, source, inputs)
    name = f"sfumato-prepare-{token}"
    prepare = functools.partial(_prepare_chunk, job.request, job.kind, others, tuple(arrays))
    stacks = list(np.ndindex(source.numblocks[:-3]))
    tasks: dict[Key, Any] = {
        (name, *stack): (
            prepare,
            *((a.name, *stack[: a.ndim - 3], 0, 0, 0) for a in (source, *arrays.values())),
        )
        for stack in stacks
    }
    results = list(inputs)
    for i, row in enumerate(rows):
        if row["is_prepared"]:
            part = f"sfumato-{row['name']}-{token}"
            picks = {(part, *s, 0, 0, 0): (operator.getitem, (name, *s), i) for s in stacks}
            graph = HighLevelGraph.from_collections(part, tasks | picks, [source, *arrays.values()])
            results[i] = da.Array(graph, part, (*source.chunks[:-1], (1,)), dtype=np.float32)
    return tuple(results)


def _filter_chunks(
    job: Job, source: Array, inputs: Inputs, mask: Array | None, meta: Array
) -> Array:
    name = f"sfumato-{job.request.name}-{tokenize(job.request, source, inputs, mask)}"
    table = _inputs.rows(job.request.name)
    first = source.ndim - len(job.kind.shape)  # of the filtered axes
    chunks = tuple(map(_trimmed, source.chunks[first:-1], job.size))
    whole_mask: Rect | None = None  # every chunk needs all of one that is to be stretched
    if mask is not None and mask.shape[-2:] != job.kind.size:
        mask = _as_whole_planes(mask, mask.ndim - 2)
        whole_mask = (0, 0, mask.shape[-2], mask.shape[-1])
    tasks: dict[Key, Any] = {}
    source_cutter = _Cutter(f"halo-{name}", tasks, source, first)
    input_cutters = [
        None if array is None else _Cutter(f"{row['name']}-{name}", tasks, array, array.ndim - 3)
        for row, array in zip(table, inputs, strict=True)
    ]
    mask_cutter = None if mask is None else _Cutter(f"mask-{name}", tasks, mask, mask.ndim - 2)

    blocks = np.ndindex(tuple(map(len, chunks)))
    for block, spans in zip(blocks, itertools.product(*map(_spans, chunks)), strict=True):
        output = _rect_of(spans)
        needed = _at_most_whole(job.input_rect(output), job.kind.size)
        rects = _Rects(needed, output)
        run = functools.partial(_filter_chunk, job.request, job.kind, rects, whole_mask is not None)
        for stack in np.ndindex(source.numblocks[:first]):
            tasks[(name, *stack, *block, 0)] = (
                run,
                source_cutter.cut(stack, needed),
                [cutter and cutter.cut(stack, needed) for cutter in input_cutters],
                mask_cutter and mask_cutter.cut(stack, whole_mask or needed),
            )
    arrays = [array for array in (source, *inputs, mask) if array is not None]
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=arrays)
    return da.Array(graph, name, (*source.chunks[:first], *chunks, source.chunks[-1]), meta=meta)


def _spans(chunks: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    """The start and length of each chunk."""
    return zip(itertools.accumulate(chunks, initial=0), chunks, strict=False)


def _trimmed(chunks: tuple[int, ...], side: int) -> tuple[int, ...]:
    """The chunks of an output side, which `valid` makes shorter than the input's."""
    lengths = (min(length, side - start) for start, length in _spans(chunks))
    return tuple(length for length in lengths if length > 0)


def _rect_of(spans: Iterable[tuple[int, int]]) -> Rect:
    starts, lengths = zip(*spans, strict=True)
    return (*starts, *lengths)


def _spans_of(rect: Rect) -> Iterator[tuple[int, int]]:
    return zip(rect[: len(rect) // 2], rect[len(rect) // 2 :], strict=True)


def _at_most_whole(rect: Rect, size: tuple[int, ...]) -> Rect:
    """Where `wrap` goes all the way round, one copy of the axis serves."""
    return _rect_of(
        (0, side) if length >= side else (start, length)
        for (start, length), side in zip(_spans_of(rect), size, strict=True)
    )


class _Cutter:
    """Adds the tasks that cut a rectangle out of an array's chunks.

    Each piece is a task of its own, so that only halos travel between workers.
    """

    def __init__(self, name: str, tasks: dict[Key, Any], array: Array, first_axis: int) -> None:
        self._name, self._tasks, self._array, self._first_axis = name, tasks, array, first_axis
        self._chunks = array.chunks[first_axis:]
        self._edges = [list(itertools.accumulate(chunks, initial=0)) for chunks in self._chunks]

    def cut(self, stack: tuple[int, ...], rect: Rect) -> list[Any]:
        """The pieces' keys, nested as `Pieces` are."""
        parts = [self._parts(axis, *span) for axis, span in enumerate(_spans_of(rect))]

        def nest(*chosen: _Part) -> Any:
            if len(chosen) == len(parts):
                return self._piece(stack[: self._first_axis], chosen)
            return [nest(*chosen, part) for part in parts[len(chosen)]]

        return list(nest())

    def _parts(self, axis: int, start: int, length: int) -> list[_Part]:
        """The parts that make up a span, which may wrap round."""
        edges, parts = self._edges[axis], []
        while length > 0:
            start %= edges[-1]
            chunk = bisect.bisect_right(edges, start) - 1
            taken = min(length, edges[chunk + 1] - start)
            parts.append((chunk, start - edges[chunk], start - edges[chunk] + taken))
            start, length = start + taken, length - taken
        return parts

    def _piece(self, stack: Key, parts: tuple[_Part, ...]) -> Key:
        channel = (0,) * (len(self._chunks) - len(parts))
        chunk = (self._array.name, *stack, *(part[0] for part in parts), *channel)
        if all(part[1:] == (0, self._chunks[axis][part[0]]) for axis, part in enumerate(parts)):
            return chunk
        key = (self._name, *stack, *itertools.chain(*parts))
        index = (*(slice(None),) * self._first_axis, *(slice(*part[1:]) for part in parts))
        self._tasks[key] = (functools.partial(_copy_part, index), chunk)
        return key


# What follows runs on the workers.


def _copy_part(index: tuple[slice, ...], chunk: Array) -> Array:
    return chunk[index].copy()  # a view would keep the whole chunk in memory


def _first(pieces: Pieces | Array) -> Array:
    return _first(pieces[0]) if isinstance(pieces, list) else pieces


def _placed(pieces: Pieces | Array, axis: int) -> Iterator[tuple[tuple[slice, ...], Array]]:
    """Each piece, and where it lies along the axes from `axis` on."""
    if not isinstance(pieces, list):
        yield (), pieces
        return
    lengths = tuple(_first(part).shape[axis] for part in pieces)
    for part, (start, length) in zip(pieces, _spans(lengths), strict=True):
        for place, piece in _placed(part, axis + 1):
            yield (slice(start, start + length), *place), piece


def _join(pieces: Pieces, first_axis: int) -> Array:
    placed = list(_placed(pieces, first_axis))
    corner, last = placed[-1]
    if len(placed) == 1:
        return last
    stack = last.shape[:first_axis]
    shape = (*stack, *(span.stop for span in corner), *last.shape[len(stack) + len(corner) :])
    joined = library_of(last).empty(shape, type_of(last))
    for place, piece in placed:
        joined[(*(slice(None),) * len(stack), *place)] = piece
    return joined


def _worker_job(request: Request, kind: ImageKind) -> Job:
    # Dask already keeps every core busy with a chunk of its own.
    return job_of(request._replace(threads=1) if request.threads is None else request, kind)


def _prepare_chunk(
    request: Request,
    kind: ImageKind,
    others: Inputs,
    places: tuple[int, ...],
    source: Array,
    *arrays: Array,
) -> Inputs:
    """`others` are the inputs that are no arrays, and `places` says where the arrays go."""
    inputs = dict(enumerate(others)) | dict(zip(places, arrays, strict=True))
    library = library_of(source)
    with library.current():
        return _worker_job(request, kind).prepare(library, source, tuple(inputs.values()))


def _filter_chunk(
    request: Request,
    kind: ImageKind,
    rects: _Rects,
    stretches_mask: bool,
    source_pieces: Pieces,
    input_pieces: list[Pieces | None],
    mask_pieces: Pieces | None,
) -> Array:
    job = _worker_job(request, kind)
    rank, library = len(kind.size), library_of(_first(source_pieces))
    with library.current():
        source = _join(source_pieces, -1 - rank)
        inputs = tuple(_join(pieces, -3) if pieces else None for pieces in input_pieces)
        mask = _masks.as_samples(_join(mask_pieces, -2)) if mask_pieces else None
        if stretches_mask:
            mask = _masks.stretch(mask, kind.size, rects.source)
        shape = (*source.shape[: -1 - rank], *rects.output[rank:], source.shape[-1])
        result = library.new_result(_first(source_pieces), shape, job.result_type)
        job.run(
            library,
            source,
            inputs,
            mask,
            result,
            rects.source[:rank],
            rects.source[:rank],
            rects.output[:rank],
        )
    return result
