"""A contiguous batch of float planes on a GPU runs as one image with many channels.

The fused kernels take any number of channels, so the whole batch is then one launch.
"""

import math
from typing import Any

from ._axes import Layout
from ._job import ImageKind
from ._libraries import Array, Library, type_of
from ._request import Request

_FILTERS = ("box", "gaussian", "convolve", "correlate")
_MOST_CHANNELS = 1_000_000


def can_merge(
    request: Request, library: Library, layout: Layout, image: Array, out: Array | None
) -> bool:
    """Whether the filter treats all channels alike, and the planes lie one after another."""
    return (
        library.gpu is not None
        and request.name in _FILTERS
        and request.alpha in (None, "none")
        and request.channel_order in ("rgb", "rgba")
        and getattr(request.params.get("kernel"), "ndim", 2) == 2
        and layout.axes == (image.ndim - 2, image.ndim - 1)
        and 1 < math.prod(image.shape[:-2]) <= _MOST_CHANNELS
        and 0 not in image.shape
        and type_of(image) == "float32"
        and library.is_contiguous(image)
        and (out is None or library.is_contiguous(out))
    )


def merged_kind(kind: ImageKind, image: Array) -> ImageKind:
    planes = math.prod(image.shape[:-2])
    return kind._replace(shape=(*kind.size, planes), batch=planes // kind.shape[-1])


def single_kind(kind: ImageKind) -> ImageKind:
    return kind._replace(shape=(*kind.size, kind.shape[-1] // kind.batch), batch=1)


def merged(xp: Any, array: Array) -> Array:
    """A view of the array as (height, width, planes)."""
    return xp.moveaxis(array.reshape(-1, *array.shape[-2:]), 0, -1)
