"""The adjoint of a linear filter, which is its gradient, made of runs of the filter itself.

Under every border, the filter is D·K·E. E extends the image, K slides the kernel over the result,
and the diagonal D rescales the outputs of a `renormalize` border. So the adjoint is Eᵀ·Kᵀ·D:

- Kᵀ slides the kernel rotated by 180°. That equals flipping the image, sliding the kernel as it is,
  and flipping back, so the weights need not be known here.
- Eᵀ adds what falls outside the image onto the samples that the border had copied there.

A symmetric kernel needs less. Under `reflect` the filter is its own adjoint, and under `mirror` it
becomes so once the samples on the edges count half (these are the symmetries of the DCT-II and
the DCT-I).

The error bound is the filter's own, for each of the terms that Eᵀ adds up.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from . import _samples, _wrappers
from ._job import ImageKind
from ._libraries import memory_format, type_of
from ._memory import filter_array
from ._request import Request
from ._volumes import job_of

LINEAR = ("box", "gaussian", "convolve", "correlate", "bokeh")

# Options without a gradient, and the values that leave each of them off.
_OFF: dict[str, tuple[Any, ...]] = {
    "alpha": (None, "none"),
    "nan": (None, "propagate"),
    "nodata": (None,),
    "highlights": (None, 0),
    "mask": (None,),
    "region": (None,),
    "ellipse": (None,),
}

# Longer than any window.
_LONG_SIDE = 1 << 17
# A sum of weights below this share of the largest is the rounding error of an FFT.
_NO_WEIGHT = 1e-12


class _Reach(NamedTuple):
    """How far a window extends from its output along one axis."""

    before: int
    after: int


def check_is_linear(name: str, options: Mapping[str, Any]) -> None:
    if name not in LINEAR:
        raise ValueError(
            f"{name} has no gradient; only {', '.join(LINEAR)} have: pass tensor.detach()"
        )
    for key, off in _OFF.items():
        if options.get(key) not in off:
            raise ValueError(f"{name} has no gradient with {key}: pass tensor.detach()")


def without_constants(options: Mapping[str, Any]) -> dict[str, Any]:
    """The changes that leave only the linear part of a filter, in the type of its input."""
    return {"out_type": None} | {key: 0 for key in ("offset", "border_value") if options.get(key)}


def adjoint(request: Request, gradient: Tensor, shape: Sequence[int]) -> Tensor:
    """`shape` is that of the filter's input. The request names its axes."""
    if gradient.numel() == 0:
        return gradient.new_zeros(shape)
    result = gradient.to(getattr(torch, _samples.float_for(type_of(gradient))))
    if request.params.get("valid"):
        inside, result = result, result.new_zeros(shape)
        result[_wrappers.window(request, result, inside)] = inside
        request = request.with_params(valid=False, border="zero")
    passes = request.params.get("passes")
    if passes is not None:
        request = request.with_params(passes=1)
    for _ in range(int(passes or 1)):
        result = _adjoint_of_one_pass(request, result)
    return result.to(gradient.dtype)


def _adjoint_of_one_pass(request: Request, gradient: Tensor) -> Tensor:
    axes, borders = request.layout(gradient).axes, _borders(request, gradient)
    is_symmetric = _is_symmetric(request)
    # Under these borders, one run of the filter is the whole of Eᵀ·Kᵀ.
    direct = ("zero", "wrap", "reflect", "mirror") if is_symmetric else ("zero", "wrap")
    reaches = [] if all(border in direct for border in borders) else _reaches(request, gradient)
    mirrored = [axes[i] for i, border in enumerate(borders) if is_symmetric and border == "mirror"]

    kept = None
    if "renormalize" in borders:
        scale, keeps = _renormalization(request, gradient, reaches)
        kept = None if keeps is None else gradient.where(keeps, 0)
        if (form := memory_format(gradient)) != torch.contiguous_format:
            # PyTorch broadcasts slowly along a short innermost axis.
            scale = scale.expand(-1, *gradient.shape[1:]).contiguous(memory_format=form)
        gradient = gradient * scale
    if mirrored:
        gradient = _scale_edges(gradient.clone(), mirrored, 2)
    folds = [
        (axes[i], reaches[i], border)
        for i, border in enumerate(borders)
        if border not in (*direct, "renormalize")
    ]
    if folds:
        padding = {axis: reach for axis, reach, _ in folds}
        pairs = [padding.get(axis, (0, 0)) for axis in reversed(range(gradient.ndim))]
        gradient = torch.nn.functional.pad(gradient, [side for pair in pairs for side in pair])

    inner = [border if border in direct else "zero" for border in borders]
    if is_symmetric:
        result = _run(request, inner, gradient)
    else:
        result = _run(request, inner, gradient.flip(axes)).flip(axes)
    for fold in folds:
        result = _fold(result, *fold)
    result = _scale_edges(result, mirrored, 0.5)
    return result if kept is None else result + kept


def _scale_edges(image: Tensor, axes: list[int], factor: float) -> Tensor:
    """Multiplies the first and the last sample along each axis, in place."""
    for axis in axes:
        for end in {0, image.shape[axis] - 1}:
            image.select(axis, end).mul_(factor)
    return image


def _borders(request: Request, image: Tensor) -> list[str]:
    """One for each filtered axis. Without its value, a constant border is a zero one."""
    border = request.params["border"] or _default_border(request)
    names = [border] * len(request.layout(image).axes) if isinstance(border, str) else border
    return ["zero" if name == "constant" else name for name in names]


def _default_border(request: Request) -> str:
    return "reflect" if "kernel" in request.params or np.any(request.orders) else "renormalize"


def _run(request: Request, borders: list[str], image: Tensor) -> Tensor:
    border = borders[0] if len(set(borders)) == 1 else tuple(borders)
    return filter_array(request.with_params(border=border), job_of, image, (), None, None)


def _is_symmetric(request: Request) -> bool:
    """Whether flipping along any one axis is known to leave the kernel as it is."""
    params = request.params
    if request.name == "box":
        return params["size"] is None or bool(np.all(np.asarray(params["size"]) % 2 == 1))
    if request.name == "gaussian":
        return not np.any(request.orders % 2)
    return request.name == "bokeh" and params["blades"] is None and params["aperture"] is None


def _reaches(request: Request, image: Tensor) -> list[_Reach]:
    """Asks a plan which inputs one output needs, far from any edge."""
    layout, middle = request.layout(image), _LONG_SIDE // 2
    request = request._replace(device=None).with_params(border="zero")
    if "method" in request.params:
        request = request.with_params(method="direct")
    channels = 1 if layout.channel is None else image.shape[layout.channel]
    kind = ImageKind((*[_LONG_SIDE] * layout.rank, channels), "float32", None, False, layout.only)
    rect = job_of(request, kind).input_rect((middle,) * layout.rank + (1,) * layout.rank)
    reaches = [
        _Reach(max(middle - start, 0), max(start + length - 1 - middle, 0))
        for start, length in zip(rect[: layout.rank], rect[layout.rank :], strict=True)
    ]
    return reaches if layout.only is None else [reaches[layout.only]]


def _renormalization(
    request: Request, image: Tensor, reaches: list[_Reach]
) -> tuple[Tensor, Tensor | None]:
    """D, and the outputs that copy their input since no weight lies inside, if there are any.

    Both come from filtering ones, with and without renormalizing. All outputs that reach no edge
    are alike, so the ones need only be as large as a window.
    """
    layout, borders = request.layout(image), _borders(request, image)
    request = request._replace(device=None)
    shape = [1] * image.ndim
    for axis, reach in zip(layout.axes, reaches, strict=True):
        shape[axis] = min(image.shape[axis], reach.before + 1 + reach.after)
    if layout.channel is not None and np.ndim(request.params.get("aperture", 0)) == 3:
        shape[layout.channel] = image.shape[layout.channel]  # each colour has its own kernel
    ones = torch.ones(shape, dtype=torch.float64, device="cpu")
    scaled = _run(request, borders, ones)
    inside = _run(request, ["zero" if b == "renormalize" else b for b in borders], ones)
    has_weight = inside > _NO_WEIGHT * scaled.max()
    keeps = ~has_weight & (scaled > 0.5)

    def enlarged(values: Tensor) -> Tensor:
        values = values.to(image.device)
        for axis, reach in zip(layout.axes, reaches, strict=True):
            places = torch.arange(image.shape[axis], device=image.device)
            left_out = image.shape[axis] - shape[axis]
            values = values.index_select(axis, places - (places - reach.before).clamp(0, left_out))
        return values

    scale = (scaled / inside).where(has_weight, 0).to(image.dtype)
    return enlarged(scale), enlarged(keeps) if keeps.any() else None


def _fold(padded: Tensor, axis: int, reach: _Reach, border: str) -> Tensor:
    """Eᵀ along one axis, in place. Gives a view of the part inside."""
    length = padded.shape[axis] - reach.before - reach.after
    before, inside, after = padded.split([reach.before, length, reach.after], axis)
    places = torch.arange(-reach.before, length + reach.after, device=padded.device)
    places = torch.cat([places[: reach.before], places[reach.before + length :]])
    if border == "nearest" or length == 1:
        sources = places.clamp(0, length - 1)
    elif border == "reflect":
        places %= 2 * length
        sources = places.minimum(2 * length - 1 - places)
    else:  # mirror
        places %= 2 * length - 2
        sources = places.minimum(2 * length - 2 - places)
    return inside.index_add_(axis, sources, torch.cat([before, after], axis))
