"""Between an array's own axes and the (..., height, width, channels) that the rest works in."""

import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from ._libraries import Array

Axes: TypeAlias = int | Sequence[int]

_USUAL_CHANNELS = 4
_MOST_GUESSED_CHANNELS = 16


class _Default(int):
    """A default that can be told from the same number when a caller gives it."""


LAST_IF_SHORT = _Default(-1)


class Layout(NamedTuple):
    """Which of an array's axes are filtered, and which holds channels. The rest are a stack."""

    filtered: tuple[int, ...]
    channel: int | None

    # Where only one axis is to be filtered, its place in the images that it is filtered in: 0 or 1.
    # `filtered` then holds another axis too, if the array has one.
    only: int | None = None

    @property
    def axes(self) -> tuple[int, ...]:
        """The axes along which the filter acts."""
        is_paired = self.only is not None and len(self.filtered) == 2
        return (self.filtered[self.only or 0],) if is_paired else self.filtered

    @property
    def _moved(self) -> tuple[int, ...]:
        return self.filtered if self.channel is None else (*self.filtered, self.channel)

    @property
    def rank(self) -> int:
        """2 if the array is arranged as images, and 3 if as volumes."""
        return max(len(self.filtered), 2)

    def check_takes_mask(self) -> None:
        if self.rank == 3 or self.only is not None:
            raise ValueError("a mask needs two axes to filter, not one or three")

    def arrange(self, xp: Any, array: Array) -> Array:
        """A view of the array as (..., the filtered axes, channels)."""
        last = tuple(range(array.ndim - len(self._moved), array.ndim))
        array = array if self._moved == last else xp.moveaxis(array, self._moved, last)
        array = array[..., None] if self.channel is None else array
        return array[None] if len(self.filtered) == 1 else array

    def restore(self, xp: Any, array: Array) -> Array:
        """Undoes `arrange`."""
        array = array[0] if len(self.filtered) == 1 else array
        array = array[..., 0] if self.channel is None else array
        return xp.moveaxis(array, tuple(range(-len(self._moved), 0)), self._moved)

    def with_size(self, shape: tuple[int, ...], size: tuple[int, ...]) -> tuple[int, ...]:
        """The shape with other lengths along the filtered axes."""
        lengths = dict(zip(self.filtered, size[-len(self.filtered) :], strict=True))
        return tuple(lengths.get(axis, length) for axis, length in enumerate(shape))

    def arrange_plane(self, xp: Any, array: Array, shape: tuple[int, ...]) -> Array:
        """Arranges a mask or a map that has the image's `shape`, but for its channels."""
        axes = [axis for axis in range(len(shape)) if axis != self.channel]
        if tuple(getattr(array, "shape", ())) != tuple(shape[axis] for axis in axes):
            return array
        return Layout(tuple(map(axes.index, self.filtered)), None).arrange(xp, array)[..., 0]


def ends_in_channels(shape: tuple[int, ...]) -> bool:
    """Whether the last of three or more axes is short enough to be taken for channels."""
    *_, height, width, last = shape
    return last <= _USUAL_CHANNELS or last <= min(_MOST_GUESSED_CHANNELS, height - 1, width - 1)


def layout_of(shape: tuple[int, ...], axes: Axes | None, channel_axis: int | None) -> Layout:
    rank, is_told = len(shape), not isinstance(channel_axis, _Default)
    if axes is None:
        if rank < 2:
            raise ValueError(f"an image has at least 2 axes, not {rank}; for one row, pass axes=0")
        if rank > 2 and not is_told and not ends_in_channels(shape):
            raise ValueError(_ambiguity(tuple(shape)))
        has_channels = rank > 2 and channel_axis is not None
        channel = _position("channel_axis", channel_axis, rank) if has_channels else None
        return Layout(tuple(axis for axis in range(rank) if axis != channel)[-2:], channel)

    filtered = _positions(axes, rank)
    if not is_told:
        has_channels = rank > 2 and rank - 1 not in filtered and ends_in_channels(shape)
        channel_axis = -1 if has_channels else None
    channel = None if channel_axis is None else _position("channel_axis", channel_axis, rank)
    if channel in filtered:
        raise ValueError(f"channel_axis {channel_axis} is also among the axes to filter, {axes}")
    if len(filtered) > 1:
        return Layout(filtered, channel)
    others = [axis for axis in range(rank) if axis not in (*filtered, channel)]
    pair = tuple(sorted((*filtered, *others[-1:])))
    return Layout(pair, channel, only=int(pair[-1] == filtered[0]))


def _position(name: str, axis: Any, rank: int) -> int:
    if not -rank <= operator.index(axis) < rank:
        raise ValueError(f"{name} {axis} is not among the image's {rank} axes")
    return operator.index(axis) % rank


def _positions(axes: Any, rank: int) -> tuple[int, ...]:
    given = axes if hasattr(axes, "__len__") else (axes,)
    positions = tuple(_position("axis", axis, rank) for axis in given)
    if len(set(positions)) != len(positions):
        raise ValueError(f"axes names an axis twice: {axes}")
    if not 1 <= len(positions) <= 3:
        raise ValueError(f"axes must name one, two or three axes, not {len(positions)}")
    return positions


def _ambiguity(shape: tuple[int, ...]) -> str:
    return (
        f"the axes of the shape {shape} are ambiguous: the last is too long to be taken for "
        "channels. Pass axes=(-3, -2, -1) for a volume, axes=(-2, -1) for a stack (..., H, W), "
        "channel_axis=-3 for (..., C, H, W), or channel_axis=-1 for (..., H, W, C)"
    )


def as_planes(name: str, array: Array, stack: tuple[int, ...]) -> Array:
    """A mask or depth map as (height, width) for the whole stack, or (..., height, width)."""
    shape = tuple(array.shape)
    if 0 in shape[-2:]:
        raise ValueError(f"{name} is empty")
    if len(shape) >= 2 and shape[:-2] in ((), stack):
        return array
    if len(shape) >= 3 and shape[-1] == 1 and shape[:-3] in ((), stack):
        return array[..., 0]
    if len(shape) == 3 and shape[0] == 1:
        return array[0]
    for_each = f" or {(*stack, 'height', 'width')}".replace("'", "") if stack else ""
    raise ValueError(f"{name} must have the shape (height, width){for_each}, not {shape}")
