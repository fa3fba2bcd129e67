"""A short way to C for the commonest call: one NumPy image that C takes as it is.

Reading the options and planning take longer than filtering a small image. So both are kept for the
latest sets of options, and a call that repeats one goes straight to its plan.
"""

import functools
from typing import Any

import numpy as np

from . import _axes, _lines, _native, _samples
from ._libraries import Array, type_of
from ._request import ALPHAS, ORDERS, Request, choose, weights_keyword

_TYPES = {np.dtype(name): code for name, code in _samples.NATIVE.items()}
_CORNER = (0, 0)
_LONGEST_ROW = 1_000_000  # SFU_MAX_SIDE
_IMAGE_LAYOUTS = {2: _axes.Layout((0, 1), None), 3: _axes.Layout((0, 1), 2)}

# Plans with wider windows hold large tables, and their fixed cost does not matter.
_WIDEST_KEPT = 64
_MOST_KEPT_WEIGHTS = _WIDEST_KEPT**2

_NUMBERS = (int, float, np.integer, np.floating)
_CONSTANT_TYPES = {type(None), bool, int, float, str, type(_axes.LAST_IF_SHORT)}


class Shortcut:
    """A request, ready for images of one type. It keeps the plan for the latest shape."""

    def __init__(self, request: Request, dtype: np.dtype[Any], result_type: np.dtype[Any]) -> None:
        self._request, self._result_type = request, result_type
        self._context = request.context(None)
        self._order = choose("channel_order", ORDERS, request.channel_order)
        self._alpha = choose("alpha", ALPHAS, request.alpha)
        self._types = _TYPES[dtype], _TYPES[result_type]
        self._latest: tuple[object, _native.Plan | None] = (None, None)

    def run(self, image: Array, out: Array | None) -> Array | None:
        """Gives None if an array of this shape must go the long way."""
        shape = image.shape
        planned, plan = self._latest  # in one step, as another thread may replace it
        if shape != planned:
            plan = self._plan_for(image)
            self._latest = shape, plan
        if plan is None:
            return None
        target = out = np.empty(shape, self._result_type) if out is None else out
        if len(shape) == 1:
            image, target = image[None], out[None]
        order, alpha = self._order, self._alpha
        _native.run(plan, order, alpha, image, (), None, target, _CORNER, _CORNER, _CORNER, 0)
        return out

    def _plan_for(self, image: Array) -> "_native.Plan | None":
        request, shape = self._request, image.shape
        params = request.params
        if not image.size:
            return None
        if len(shape) != 2 or request.axes is not None:
            layout = request.layout(image)
            if len(shape) == 1 and image.size <= _LONGEST_ROW:
                params, shape = _lines.as_image_params(request, 1), (1, *shape)
            elif layout != _IMAGE_LAYOUTS.get(len(shape)):
                return None
        return _native.create_plan(
            self._context, request.name, params, (*shape, 1)[:3], self._alpha, *self._types
        )[0]


def takes_arrays(image: Any, out: Any) -> bool:
    if type(image) is not np.ndarray or not image.flags.aligned or image.dtype not in _TYPES:
        return False
    return out is None or (
        type(out) is np.ndarray and out.shape == image.shape and out.flags.behaved
    )


def find(request: Request, image: Array, out: Array | None) -> Shortcut | None:
    """Gives None if the request must go the long way."""
    params, result_type = request.params, image.dtype
    has_regions = params["region"] is not None or params["ellipse"] is not None
    if has_regions or params.get("valid", False) is not False:
        return None
    if request.out_type is not None or (out is not None and out.dtype != result_type):
        wanted = type_of(out) if request.out_type is None else request.out_type
        result_type = np.dtype(_samples.result_type(type_of(image), wanted))
    if out is not None and out.dtype != result_type:
        return None
    return Shortcut(request, image.dtype, result_type)


@functools.lru_cache(maxsize=64, typed=True)
def _slot(*key: object) -> list[Shortcut | None]:
    return []


def slot_for(
    name: str, options: dict[str, Any], image: Array, out: Array | None
) -> list[Shortcut | None]:
    """A list that all calls with these options and types share. It may hold what `find` gave."""
    keyword = weights_keyword(options)
    weights = options.get(keyword)
    if type(weights) is np.ndarray and weights.size <= _MOST_KEPT_WEIGHTS:
        options = options | {keyword: (weights.dtype, weights.shape, weights.tobytes())}
    elif weights is not None and type(weights) is not str:
        return []  # as part of a key, a tensor would stay in memory
    try:
        return _slot(name, image.dtype, None if out is None else out.dtype, *options.values())
    except TypeError:  # a list cannot be part of a key
        return []


def may_keep(options: dict[str, Any]) -> bool:
    """Whether the options cannot change, and the plan is small and holds no GPU's memory."""
    values = options.values()
    if not _CONSTANT_TYPES.issuperset(map(type, values)):
        weights = options.get(weights_keyword(options))
        copied = weights if type(weights) is np.ndarray else None  # into the key
        if not all(type(v) in _CONSTANT_TYPES or v is copied or _is_constant(v) for v in values):
            return False
    for name in ("radius", "sigma", "size"):
        sides = options.get(name)
        for side in sides if isinstance(sides, tuple) else (sides,):
            if isinstance(side, _NUMBERS) and side > _WIDEST_KEPT:
                return False
    return options["device"] in (None, "cpu")


def _is_constant(value: object) -> bool:
    """A tensor can be part of a key too, but may hold other numbers at the next call."""
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, (*_NUMBERS, str, type, np.dtype))
