"""Between an array's own axes and the (..., height, width, channels) that the rest works in."""

import operator
from typing import Any

from ._libraries import Array


def _channel_position(rank: int, channel_axis: int | None) -> int | None:
    if rank < 2:
        raise ValueError(f"an image has at least 2 axes, not {rank}; for one row, pass row[None]")
    if rank == 2 or channel_axis is None:
        return None
    if not -rank <= operator.index(channel_axis) < rank:
        raise ValueError(f"channel_axis {channel_axis} is not among the image's {rank} axes")
    return channel_axis % rank


def channels_last(xp: Any, array: Array, channel_axis: int | None) -> Array:
    """A view of the array as (..., height, width, channels)."""
    position = _channel_position(array.ndim, channel_axis)
    if position is None:
        return array[..., None]
    return array if position == array.ndim - 1 else xp.moveaxis(array, position, -1)


def channels_back(xp: Any, array: Array, rank: int, channel_axis: int | None) -> Array:
    """Undoes `channels_last` for an array that had `rank` axes."""
    position = _channel_position(rank, channel_axis)
    return array[..., 0] if position is None else xp.moveaxis(array, -1, position)


def with_size(
    shape: tuple[int, ...], channel_axis: int | None, size: tuple[int, int]
) -> tuple[int, ...]:
    """The shape with another height and width."""
    position = _channel_position(len(shape), channel_axis)
    if position is None:
        return (*shape[:-2], *size)
    rest = (*(shape[:position] + shape[position + 1 :])[:-2], *size)
    return (*rest[:position], shape[position], *rest[position:])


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
