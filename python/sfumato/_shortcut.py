"""A short way to C for the commonest call: one NumPy image that C takes as it is.

Reading the options and planning take longer than filtering a small image. So both are kept for the
latest sets of options, and a call that repeats one goes straight to its plan.
"""

import functools
from typing import Any, TypeAlias

import numpy as np

from . import _axes, _inputs, _lines, _native, _samples
from ._job import Job
from ._libraries import Array, type_of
from ._request import ALPHAS, ORDERS, Request, choose, weights_keyword

DType: TypeAlias = np.dtype[Any]

_TYPES = {np.dtype(name): code for name, code in _samples.NATIVE.items()}
_CORNER = (0, 0)
_LONGEST_SIDE = 1_000_000  # SFU_MAX_SIDE
_LAYOUTS = {1: _axes.Layout((0,), None), 2: _axes.Layout((0, 1), None), 3: _axes.Layout((0, 1), 2)}

# Plans with wider windows hold large tables, and their fixed cost does not matter.
_WIDEST_KEPT = 64
_MOST_KEPT_WEIGHTS = _WIDEST_KEPT**2

_NUMBERS = (int, float, np.integer, np.floating)
_CONSTANT_TYPES = {type(None), bool, int, float, str, type(_axes.LAST_IF_SHORT)}


class Shortcut:
    """A request, ready for images of one type. It keeps the plan for the latest shape.

    Given a job, it runs that job's plan, and makes none of its own.
    """

    def __init__(
        self, request: Request, dtype: DType, result_type: DType, job: Job | None = None
    ) -> None:
        self._request, self._dtype, self._result_type, self._job = request, dtype, result_type, job
        self._order = choose("channel_order", ORDERS, request.channel_order)
        self._alpha = choose("alpha", ALPHAS, request.alpha)
        self._latest: tuple[object, _native.Plan | None] = (None, None)

    def takes(self, image: Any, out: Any) -> bool:
        has_types = takes_arrays(image, out) and image.dtype == self._dtype
        return has_types and (out is None or out.dtype == self._result_type)

    def run(self, image: Array, out: Array | None) -> Array | None:
        """Gives None if an array of this shape must go the long way."""
        shape = image.shape
        planned, plan = self._latest  # in one step, as another thread may replace it
        if shape != planned:
            plan = self._plan_for(shape)
            self._latest = shape, plan
        if plan is None:
            return None
        target = out = np.empty(shape, self._result_type) if out is None else out
        if len(shape) == 1:
            image, target = image[None], out[None]
        order, alpha = self._order, self._alpha
        _native.run(plan, order, alpha, image, (), None, target, _CORNER, _CORNER, _CORNER, 0)
        return out

    def _plan_for(self, shape: tuple[int, ...]) -> "_native.Plan | None":
        request = self._request
        layout = _image_layout(request, shape)
        if layout is None:
            return None
        shape = (1, *shape, 1) if len(shape) == 1 else (*shape, 1)[:3]
        if job := self._job:
            return (
                job.plan if (shape, layout.only) == (job.kind.shape, job.kind.only_axis) else None
            )
        params = request.params
        if layout.only is not None:
            params = _lines.as_image_params(request, layout.only)
        types = _TYPES[self._dtype], _TYPES[self._result_type]
        context = request.context(None)
        return _native.create_plan(context, request.name, params, shape, self._alpha, *types)[0]


def _image_layout(request: Request, shape: tuple[int, ...]) -> _axes.Layout | None:
    """The layout of an array that is one row or one image in C's order of axes, or else None."""
    if not 1 <= len(shape) <= 3 or 0 in shape or max(shape) > _LONGEST_SIDE:
        return None
    usual = _LAYOUTS[len(shape)]
    if request.axes is None and request.channel_axis is _axes.LAST_IF_SHORT:
        is_image = len(shape) == 2 or (len(shape) == 3 and _axes.ends_in_channels(shape))
        return usual if is_image else None
    layout = _axes.layout_of(shape, request.axes, request.channel_axis)
    return layout if layout[:2] == usual[:2] else None


def takes_arrays(image: Any, out: Any) -> bool:
    if type(image) is not np.ndarray or not image.flags.aligned or image.dtype not in _TYPES:
        return False
    return out is None or (
        type(out) is np.ndarray and out.shape == image.shape and out.flags.behaved
    )


def find(request: Request, image: Array, out: Array | None) -> Shortcut | None:
    """Gives None if the request must go the long way."""
    if not _covers_image(request.params):
        return None
    result_type = image.dtype
    if request.out_type is not None or (out is not None and out.dtype != result_type):
        wanted = type_of(out) if request.out_type is None else request.out_type
        result_type = np.dtype(_samples.result_type(type_of(image), wanted))
    if out is not None and out.dtype != result_type:
        return None
    return Shortcut(request, image.dtype, result_type)


def for_job(job: Job) -> Shortcut | None:
    kind = job.kind
    is_plain = kind.dtype in _samples.NATIVE and not (kind.gpu or kind.marks_missing)
    if not (is_plain and _covers_image(job.request.params)) or _inputs.rows(job.request.name):
        return None
    return Shortcut(job.request, np.dtype(kind.dtype), np.dtype(job.result_type), job)


def _covers_image(params: dict[str, Any]) -> bool:
    has_regions = params["region"] is not None or params["ellipse"] is not None
    return not has_regions and params.get("valid", False) is False


@functools.lru_cache(maxsize=64, typed=True)
def _slot(*key: object) -> list[Shortcut | None]:
    return []


def slot_for(
    name: str, options: dict[str, Any], image: Array, out: Array | None
) -> list[Shortcut | None]:
    """A list that all calls with these options and types share, for what `find` gives."""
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
