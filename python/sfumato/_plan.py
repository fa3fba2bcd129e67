"""Filters prepared once for many images."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _batches, _dispatch, _filters, _inputs, _samples, _shortcut, _wrappers
from ._job import ImageKind, Job, kind_of
from ._libraries import is_instance, library_of
from ._request import Request
from ._volumes import job_of

_Image = TypeVar("_Image")


class Plan:
    """A filter prepared for one shape and type of image, by `sfumato.plan`.

    It can be called from several threads at once, and pickled.
    """

    def __init__(self, asked: Request, planned: Request, kind: ImageKind, mask: Any) -> None:
        self._asked = asked  # before the image's mode or attributes had their say
        self._job = job_of(planned, kind)
        self._batch_job = self._job  # for the latest size of batch
        self._mask = mask
        self._shortcut = _shortcut.for_job(self._job) if planned is asked else None

    def __call__(
        self, image: _Image, depth: Any = None, *, mask: Any = None, out: Any = None, **inputs: Any
    ) -> _Image:
        """Filters an image, or a stack of them. `mask` replaces the plan's own.

        The filter's other inputs, such as `matte`, are given by name.
        """
        mask = self._mask if mask is None else mask
        shortcut = self._shortcut if mask is None and depth is None and not inputs else None
        if shortcut and shortcut.takes(image, out):
            result = shortcut.run(image, out)
            if result is not None:
                return cast(_Image, result)
        inputs["depth"] = depth
        if _dispatch.is_tensor(image):
            from . import _torch

            arguments = {"image": image, "mask": mask, "out": out, **inputs}
            if _torch.needs_operator(arguments):
                return _torch.call_planned(self._asked, image, arguments)
        return cast(_Image, _dispatch.apply(self._asked, self._job_for, image, inputs, mask, out))

    def describe(self) -> str:
        """One line on the filter, the method chosen and the device."""
        return self._job.describe()

    def __repr__(self) -> str:
        return f"<sfumato.Plan: {self.describe()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Plan, (self._asked, self._job.request, self._job.kind, self._mask)

    def _job_for(self, request: Request, kind: ImageKind) -> Job:
        job = self._job
        if (single := _batches.single_kind(kind)) != job.kind:
            raise ValueError(f"the plan is for {job.kind}, not for {single}")
        if _samples.result_type(kind.dtype, request.out_type) != job.result_type:
            raise ValueError(f"the plan gives {job.result_type}, and out holds {request.out_type}")
        if _meaning(request) != _meaning(job.request):
            raise ValueError("the plan is for images of another mode")
        fill, planned = request.params["nodata"], job.request.params["nodata"]
        if str(fill) != str(planned):  # as text, NaN equals itself
            raise ValueError(f"the plan is for the fill value {planned}, not for {fill}")
        if kind.batch > 1 and (job := self._batch_job).kind != kind:
            job = self._batch_job = job_of(job.request, kind)
        return job


def _meaning(request: Request) -> tuple[object, ...]:
    """The options that a Pillow image decides for itself."""
    return request.alpha, request.channel_order, request.params["light"]


def plan(filter: Callable[..., Any] | str, like: Any, **options: Any) -> Plan:
    """Prepares a filter for images of the shape, type and device of `like`.

    `filter` is a function such as `sfumato.convolve`, or its name, and `options` are its keywords.
    The plan keeps what does not depend on the pixels, such as a kernel's spectrum:

        blur = sfumato.plan(sfumato.convolve, like=frames[0], kernel=psf)
        blurred = [blur(frame) for frame in frames]
    """
    function = _filters.BY_NAME.get(filter) if isinstance(filter, str) else filter
    if function is None or function not in _filters.BY_NAME.values():
        raise ValueError(f"filter must be one of {list(_filters.BY_NAME)}, not {filter!r}")
    given_later = ["out", *(row["name"] for row in _inputs.rows(function.__name__))]
    for keyword in ("image", *given_later):
        if keyword in options:
            raise TypeError(f"{keyword} is given when the plan is called")
    arguments = inspect.signature(function).bind_partial(**options)
    arguments.apply_defaults()
    params = {key: value for key, value in arguments.arguments.items() if key not in given_later}
    mask = params.pop("mask")
    asked = request = _dispatch.make_request(function.__name__, params)

    if _dispatch.is_pillow(like):
        from . import _pillow

        request, like, _ = _pillow.open_image(request, like)
    while adapter := _wrappers.adapter_for(like):
        request, like = adapter.open_image(request, like)
    if is_instance(like, "dask.array", "Array"):
        library = library_of(like._meta)
    else:
        library = library_of(like)
        like = like.detach() if _dispatch.is_tensor(like) else like
        like = library.adopt(_dispatch.as_array(like))
    layout = request.layout(like)
    source = layout.arrange(library.xp, like)
    return Plan(asked, request, kind_of(library, source, layout), mask)
