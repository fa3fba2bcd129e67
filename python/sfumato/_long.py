"""Filtering along one axis of an array that is longer than the library's largest image.

One plan is made for the largest length. Each piece of the array runs at that plan's start or end if
it lies near the array's, so that it meets the border there, and otherwise in the middle.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from ._inputs import Inputs
from ._job import ImageKind, Job, Point, Rect
from ._libraries import Array, Library

MAX_SIDE = 1_000_000  # SFU_MAX_SIDE

# A piece in the middle leaves as much again on each side for its halo.
_PIECE = MAX_SIDE // 3


class _Piece(NamedTuple):
    """A span of the output along one axis, which lies `shift` further on than in the plan."""

    start: int
    length: int
    shift: int


def is_too_long(kind: ImageKind) -> bool:
    return kind.only_axis is not None and max(kind.size) > MAX_SIDE


class LongJob(Job):
    def _create_plan(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        planned = tuple(min(side, MAX_SIDE) for side in shape[:2])
        self._excess = tuple(side - min(side, MAX_SIDE) for side in shape[:2])
        size = super()._create_plan((*planned, shape[2]))
        reach = max(super().input_rect((size[0] // 2, size[1] // 2, 1, 1))[2:])
        if reach > _PIECE:
            raise ValueError(
                f"along an axis of more than {MAX_SIDE} samples, "
                f"the windows of all passes together may span at most {_PIECE}"
            )
        return size[0] + self._excess[0], size[1] + self._excess[1]

    def _pieces(self, axis: int, start: int, length: int) -> Iterator[_Piece]:
        excess = self._excess[axis]
        step = _PIECE if excess else length
        for first in range(start, start + length, step):
            shift = min(max(first - _PIECE, 0), excess)
            yield _Piece(first, min(step, start + length - first), shift)

    def _planned_input(self, y: _Piece, x: _Piece) -> Rect:
        return super().input_rect((y.start - y.shift, x.start - x.shift, y.length, x.length))

    def _blocks(self, output: Rect) -> Iterator[tuple[_Piece, _Piece]]:
        top, left, height, width = output
        return itertools.product(self._pieces(0, top, height), self._pieces(1, left, width))

    def input_rect(self, output: Rect) -> Rect:
        starts, ends = [], []
        for y, x in self._blocks(output):
            top, left, height, width = self._planned_input(y, x)
            starts.append((top + y.shift, left + x.shift))
            ends.append((top + y.shift + height, left + x.shift + width))
        top, left = map(min, zip(*starts, strict=True))
        bottom, right = map(max, zip(*ends, strict=True))
        return top, left, bottom - top, right - left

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
        if library.may_overlap(target, source):  # a piece would overwrite the next one's halo
            source = library.copy_as(source, self._source_type)
        for y, x in self._blocks((*destination_origin, *target.shape[-3:-1])):
            top, left, height, width = self._planned_input(y, x)
            part = _cut(library, source, -3, top + y.shift - source_origin[0], height)
            part = _cut(library, part, -2, left + x.shift - source_origin[1], width)
            result = _cut(library, target, -3, y.start - destination_origin[0], y.length)
            result = _cut(library, result, -2, x.start - destination_origin[1], x.length)
            origin = (y.start - y.shift, x.start - x.shift)
            super()._run_stack(library, part, inputs, mask, result, (top, left), origin, origin)


def _cut(library: Library, array: Array, axis: int, start: int, length: int) -> Array:
    """A view, unless the span wraps round an array that holds the whole axis."""

    def view(first: int, end: int) -> Array:
        return array[(..., slice(first, end), *(slice(None),) * (-1 - axis))]

    side = array.shape[axis]
    start %= side
    if start + length <= side:
        return view(start, start + length)
    return library.xp.concatenate([view(start, side), view(0, start + length - side)], axis)
