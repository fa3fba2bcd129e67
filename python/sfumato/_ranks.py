"""The filters that pick one sample of a window: the median, and morphology."""

from typing import Any

from ._axes import LAST_IF_SHORT, Axes
from ._dispatch import call
from ._filters import Alpha, Border, ChannelOrder, Image, Light, NanRule, Pair, Region, register


@register
def median(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    percentile: float = 50,
    border: Border = "reflect",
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
    """The median of a window, or any percentile, as `scipy.ndimage.percentile_filter`.

    Give a radius, a size as one number or (height, width), or an array as the footprint. Results
    are exact.
    """
    return call("median", image, locals())


@register
def erode(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    border: Border = "reflect",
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
    """The least value in a window, as `scipy.ndimage.grey_erosion`. It is exact.

    Give a radius, a size as one number or (height, width), or an array as the footprint. A bool
    image gets binary morphology.
    """
    return call("erode", image, locals())


@register
def dilate(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    border: Border = "reflect",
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
    """The greatest value in a window, as `scipy.ndimage.grey_dilation`. It is exact.

    The window is that of `erode`, rotated 180°.
    """
    return call("dilate", image, locals())


@register
def opening(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    border: Border = "reflect",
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
    """`erode` and then `dilate`: removes bright details that the footprint does not fit into."""
    return call("opening", image, locals())


@register
def closing(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    border: Border = "reflect",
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
    """`dilate` and then `erode`: fills dark gaps that the footprint does not fit into."""
    return call("closing", image, locals())


@register
def tophat(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    dark: bool = False,
    border: Border = "reflect",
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
    """The image minus its `opening`: small bright details without their background.

    With `dark`, the `closing` minus the image.
    """
    return call("tophat", image, locals())
