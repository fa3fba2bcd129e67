"""A short way to C for the commonest call, which spares a small image most of its overhead."""

import functools
from typing import Any

import numpy as np

from . import _axes, _native, _samples
from ._libraries import Array
from ._request import ALPHAS, ORDERS, Request, choose

_TYPES = {np.dtype(name): code for name, code in _samples.NATIVE.items()}
_CORNER = (0, 0)


@functools.lru_cache(maxsize=4, typed=True)
def _resolve(*options: Any) -> tuple["_native.Context", int, int] | None:
    request = Request("", {}, *options)
    if request.axes is not None or request.channel_axis != -1 or request.out_type is not None:
        return None
    order = choose("channel_order", ORDERS, request.channel_order)
    return request.context(None), order, choose("alpha", ALPHAS, request.alpha)


def filter_plain(request: Request, image: Array, out: Array | None) -> Array | None:
    """Filters one NumPy image that C can take as it is into its like, or else gives None."""
    dtype, shape, params = image.dtype, image.shape, request.params
    code = _TYPES.get(dtype)
    if not (code and 2 <= len(shape) <= 3 and image.size and image.flags.aligned):
        return None
    if len(shape) == 3 and not _axes.ends_in_channels(shape):
        return None
    has_regions = params["region"] is not None or params["ellipse"] is not None
    if has_regions or params.get("valid", False) is not False:
        return None
    if out is not None and not (
        type(out) is np.ndarray and out.dtype is dtype and out.shape == shape and out.flags.behaved
    ):
        return None
    try:
        resolved = _resolve(*request[2:])
    except TypeError:  # the long way says what is wrong
        return None
    if resolved is None:
        return None
    context, order, alpha = resolved
    plan, _ = _native.create_plan(context, request.name, params, (*shape, 1)[:3], alpha, code, code)
    if out is None:
        out = np.empty(shape, dtype)
    _native.run(plan, order, alpha, image, (), None, out, _CORNER, _CORNER, _CORNER, 0)
    return out
