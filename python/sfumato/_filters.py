"""The filters' signatures. A default of None depends on the other arguments, or on the image."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

from ._axes import LAST_IF_SHORT, Axes
from ._dispatch import call
from ._docstrings import document

Image = TypeVar("Image")
_Function = TypeVar("_Function", bound=Callable[..., Any])

Pair: TypeAlias = float | Sequence[float]  # one number for all axes, or one for each: (y, x)
Rectangle: TypeAlias = Sequence[int] | tuple[slice, slice]
Region: TypeAlias = Rectangle | Sequence[Rectangle]
Border: TypeAlias = Literal["renormalize", "reflect", "mirror", "nearest", "wrap", "zero"]
Light: TypeAlias = Literal["stored", "linear"]
NanRule: TypeAlias = Literal["propagate", "skip", "preserve"]
Alpha: TypeAlias = Literal["none", "straight", "premultiplied"]
ChannelOrder: TypeAlias = Literal["rgb", "bgr", "rgba", "bgra", "argb", "abgr"]

BY_NAME: dict[str, Callable[..., Any]] = {}


def _filter(function: _Function) -> _Function:
    document(function)
    BY_NAME[function.__name__] = function
    return function


@_filter
def box(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    passes: int = 1,
    rounding: Literal["nearest", "down"] = "nearest",
    border: Border = "renormalize",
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


@_filter
def gaussian(
    image: Image,
    sigma: Pair = 1,
    *,
    method: Literal["auto", "direct", "fft", "resample"] = "auto",
    border: Border = "renormalize",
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

    `sigma` is one number or (y, x); 0 leaves an axis alone.
    """
    return call("gaussian", image, locals())


@_filter
def sharpen(
    image: Image,
    sigma: Pair = 1,
    *,
    amount: float = 1,
    threshold: float = 0,
    border: Border = "renormalize",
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


@_filter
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


@_filter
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


@_filter
def bokeh(
    image: Image,
    radius: float | None = None,
    *,
    blades: int | None = None,
    rotation: float = 0,
    aperture: Any = None,
    highlights: float = 0,
    highlight_threshold: float = 0.95,
    correlate: bool = False,
    method: Literal["auto", "direct", "fft"] = "auto",
    border: Border = "renormalize",
    light: Light = "linear",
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
    """Lens blur: each point of light becomes the aperture.

    That is a disc, unless `blades` or `aperture` (a name, an array or a Pillow image) is given.
    """
    return call("bokeh", image, locals())


@_filter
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
    border: Border = "renormalize",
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


@_filter
def pixelate(
    image: Image,
    size: Pair | None = None,
    *,
    border: Border = "renormalize",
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


@_filter
def median(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    percentile: float = 50,
    border: Border = "reflect",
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


@_filter
def erode(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    border: Border = "reflect",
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


@_filter
def dilate(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    border: Border = "reflect",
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


@_filter
def opening(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    border: Border = "reflect",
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


@_filter
def closing(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    border: Border = "reflect",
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


@_filter
def tophat(
    image: Image,
    radius: int | None = None,
    *,
    size: Pair | None = None,
    footprint: Any = None,
    dark: bool = False,
    border: Border = "reflect",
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


@_filter
def bilateral(
    image: Image,
    sigma: float = 3,
    sigma_range: float = 0.1,
    *,
    radius: int | None = None,
    border: Border = "renormalize",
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


@_filter
def guided(
    image: Image,
    radius: int = 8,
    epsilon: float = 0.01,
    *,
    guide: Any = None,
    border: Border = "renormalize",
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


@_filter
def defocus(
    image: Image,
    depth: Any = None,
    radius: float | None = None,
    *,
    matte: Any = None,
    focus: float | None = None,
    focus_at: Sequence[float] | None = None,
    focus_range: float | None = None,
    depth_kind: Literal["disparity", "inverted", "distance"] = "disparity",
    blades: int | None = None,
    rotation: float = 0,
    aperture: Any = None,
    highlights: float = 0,
    highlight_threshold: float = 0.95,
    border: Border = "renormalize",
    light: Light = "linear",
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
    """Depth of field from a depth map or a subject's matte, as if through a wide lens.

    It finds the subject and keeps all of it sharp. To choose for yourself, give
    the focus as `focus`, from 0 (far) to 1 (near), or as the (y, x) of `focus_at`.
    """
    return call("defocus", image, locals())
