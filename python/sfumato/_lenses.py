"""The filters that blur as a lens does."""

from collections.abc import Sequence
from typing import Any, Literal

from ._axes import LAST_IF_SHORT, Axes
from ._dispatch import call
from ._filters import Alpha, Border, ChannelOrder, Image, Light, NanRule, Region, register


@register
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
    border_value: float = 0,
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


@register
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
    border_value: float = 0,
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
