"""The filters that add up weighted neighbours."""

from typing import Any, Literal

from ._axes import LAST_IF_SHORT, Axes
from ._dispatch import call
from ._filters import Alpha, Border, ChannelOrder, Image, Light, NanRule, Pair, Region, register


@register
def box(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    passes: int = 1,
    rounding: Literal["nearest", "down"] = "nearest",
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
    """The mean of a window, at the same cost for any size.

    Give a radius, or a size as one number or (height, width). Integer results are exact.
    """
    return call("box", image, locals())


@register
def gaussian(
    image: Image,
    sigma: Pair = 1,
    *,
    order: Pair = 0,
    truncate: Pair = 4,
    method: Literal["auto", "direct", "fft", "resample"] = "auto",
    border: Border | None = None,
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
    """A Gaussian blur, with the weights of `scipy.ndimage.gaussian_filter`.

    `sigma`, `order` and `truncate` are one number or (y, x); a sigma of 0 leaves an axis alone.
    A derivative of an unsigned image needs `out_type="f32"` to keep its negative values.
    """
    return call("gaussian", image, locals())


@register
def sharpen(
    image: Image,
    sigma: Pair = 1,
    *,
    amount: float = 1,
    threshold: float = 0,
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
    """The unsharp mask: adds `amount` times the difference from a Gaussian blur.

    `sigma` is one number or (y, x), and `threshold` is in the units of the samples.
    """
    return call("sharpen", image, locals())


@register
def convolve(
    image: Image,
    kernel: Any,
    *,
    anchor: Pair | None = None,
    valid: bool = False,
    normalize: bool = False,
    offset: float = 0,
    method: Literal["auto", "direct", "separable", "fft"] = "auto",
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
    """Convolution, equal to `scipy.ndimage.convolve`: a point of light becomes the kernel.

    `kernel` is a matrix, a row or a name, and `anchor` a (y, x) inside it.
    """
    return call("convolve", image, locals())


@register
def correlate(
    image: Image,
    kernel: Any,
    *,
    anchor: Pair | None = None,
    valid: bool = False,
    normalize: bool = False,
    offset: float = 0,
    method: Literal["auto", "direct", "separable", "fft"] = "auto",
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
    """Correlation, equal to `scipy.ndimage.correlate`: the kernel is laid on the image unturned.

    `kernel` is a matrix, a row or a name, and `anchor` a (y, x) inside it.
    """
    return call("correlate", image, locals())


@register
def pixelate(
    image: Image,
    size: Pair | None = None,
    *,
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
    """Flat blocks, each the mean of its pixels, on a grid from the image's corner.

    The size is one number or (height, width). By default it suits the regions.
    """
    return call("pixelate", image, locals())
