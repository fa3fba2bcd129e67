"""The filters that smooth and keep edges."""

from typing import Any, Literal

from ._axes import LAST_IF_SHORT, Axes
from ._dispatch import call
from ._filters import Alpha, Border, ChannelOrder, Image, Light, NanRule, Region, register


@register
def kuwahara(
    image: Image,
    radius: float | None = None,
    *,
    style: Literal["classic", "disjoint", "generalized", "anisotropic"] = "classic",
    size: int | None = None,
    guide: Literal["color", "value", "luma"] | None = None,
    sharpness: float | None = None,
    eccentricity: float | None = None,
    uniformity: float | None = None,
    method: Literal["auto", "direct"] = "auto",
    border: Border = "renormalize",
    border_value: float = 0,
    light: Light = "stored",
    nan: NanRule | None = None,
    nodata: float | None = None,
    mask: Any = None,
    invert_mask: bool = False,
    region: Region | None = None,
    ellipse: Region | None = None,
    feather: float = 0,
    alpha: Alpha | None = None,
    axes: Axes | None = None,
    channel_axis: int | None = LAST_IF_SHORT,
    channel_order: ChannelOrder = "rgb",
    out: Any = None,
    out_type: Any = None,
    device: str | None = None,
    threads: int | None = None,
    block_size: int | None = None,
) -> Image:
    """Smooths and keeps edges, like paint: each pixel takes the mean of its calmest side."""
    return call("kuwahara", image, locals())


@register
def bilateral(
    image: Image,
    sigma: float = 3,
    sigma_range: float = 0.1,
    *,
    radius: int | None = None,
    border: Border = "renormalize",
    border_value: float = 0,
    light: Light = "stored",
    nan: NanRule | None = None,
    nodata: float | None = None,
    mask: Any = None,
    invert_mask: bool = False,
    region: Region | None = None,
    ellipse: Region | None = None,
    feather: float = 0,
    alpha: Alpha | None = None,
    axes: Axes | None = None,
    channel_axis: int | None = LAST_IF_SHORT,
    channel_order: ChannelOrder = "rgb",
    out: Any = None,
    out_type: Any = None,
    device: str | None = None,
    threads: int | None = None,
    block_size: int | None = None,
) -> Image:
    """Denoises and keeps edges: each pixel takes the mean of its neighbours of like colour.

    `sigma_range` is on a scale of 0 to 1 for integers, and in the samples' own units for floats.
    """
    return call("bilateral", image, locals())


@register
def guided(
    image: Image,
    radius: int = 8,
    epsilon: float = 0.01,
    *,
    guide: Any = None,
    border: Border = "renormalize",
    border_value: float = 0,
    light: Light = "stored",
    nan: NanRule | None = None,
    nodata: float | None = None,
    mask: Any = None,
    invert_mask: bool = False,
    region: Region | None = None,
    ellipse: Region | None = None,
    feather: float = 0,
    alpha: Alpha | None = None,
    axes: Axes | None = None,
    channel_axis: int | None = LAST_IF_SHORT,
    channel_order: ChannelOrder = "rgb",
    out: Any = None,
    out_type: Any = None,
    device: str | None = None,
    threads: int | None = None,
    block_size: int | None = None,
) -> Image:
    """Smooths, and keeps the edges of the image or of a guide, at one cost for any radius.

    `epsilon` is a variance of the guide, whose integers count as 0 to 1 and floats as they are.
    """
    return call("guided", image, locals())
