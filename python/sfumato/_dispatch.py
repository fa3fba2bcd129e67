"""Sends each kind of image its way, and brings kernels, masks and other inputs to arrays."""

import os
import sys
from typing import Any, TypeVar, cast

import numpy as np

from . import _inputs, _native, _samples, _shortcut, _wrappers
from ._libraries import NUMPY, Array, is_instance, library_of, type_of
from ._memory import JobSource, filter_array
from ._request import Request, weights_keyword
from ._volumes import job_of

_Image = TypeVar("_Image")

_RUN_OPTIONS = Request._fields[2:]
_DLPACK_HOST_MEMORY = (1, 3)  # plain, and pinned by CUDA


def call(name: str, image: _Image, arguments: dict[str, Any]) -> _Image:
    """Runs a filter, given all the arguments of its function."""
    if type(image) is not np.ndarray and is_tensor(image):
        from . import _torch

        if _torch.needs_operator(arguments):
            return _torch.call(name, image, arguments)
    params = arguments.copy()  # they are a frame's locals, which a debugger may refill
    del params["image"]
    mask, out = params.pop("mask"), params.pop("out")
    rows = _inputs.rows(name)
    if mask is None and not rows and _shortcut.takes_arrays(image, out):
        slot = _shortcut.slot_for(name, params, image, out)
        shortcut = slot[0] if slot else None
        if shortcut is None:
            shortcut = _shortcut.find(make_request(name, params.copy()), image, out)
            # Options that come only once, such as a random sigma, are not worth checking to keep.
            slot[:] = [shortcut if slot and _shortcut.may_keep(params) else None]
        if shortcut and (result := shortcut.run(image, out)) is not None:
            return cast(_Image, result)
    given = {row["name"]: params.pop(row["name"]) for row in rows}
    return cast(_Image, apply(make_request(name, params), job_of, image, given, mask, out))


def make_request(name: str, params: dict[str, Any]) -> Request:
    """Takes over `params`, which holds every argument but the images."""
    _check_border_value(params.get("border"), params.get("border_value"))
    keyword = weights_keyword(params)
    weights = params.get(keyword)
    if weights is not None and not isinstance(weights, str):
        params[keyword] = as_weights(keyword, weights)
    return Request(name, params, *map(params.pop, _RUN_OPTIONS))


def _check_border_value(border: Any, value: Any) -> None:
    borders = border if isinstance(border, tuple | list) else [border]
    if isinstance(value, int | float | np.number) and value != 0 and "constant" not in borders:
        raise ValueError(f'border_value is {value}, which has no effect without border="constant"')


def apply(
    request: Request, job_for: JobSource, image: Any, given: dict[str, Any], mask: Any, out: Any
) -> Any:
    """`given` holds the filter's other inputs by name."""
    if adapter := _wrappers.adapter_for(image):
        request, array = adapter.open_image(request, image)
        given = {name: _wrappers.aligned(request, image, name, given[name]) for name in given}
        mask = _wrappers.aligned(request, image, "mask", mask)
        result = apply(request, job_for, array, given, mask, _wrappers.target(out, image))
        if out is not None:
            return out
        return adapter.close_image(request, result, image, _wrappers.window(request, array, result))
    inputs = tuple(map(_input, _inputs.rows(request.name), _inputs.in_order(request.name, given)))
    mask = None if mask is None else _mask(mask)
    if type(image) is np.ndarray:
        return filter_array(request, job_for, image, inputs, mask, out)
    if is_instance(image, "dask.array", "Array"):
        from . import _dask

        if out is not None:
            raise TypeError("a Dask array takes no out: store the result instead")
        return _dask.filter_lazily(request, job_for, image, inputs, mask)
    if is_pillow(image):
        from . import _pillow

        if out is not None:
            raise TypeError("a Pillow image takes no out")
        request, pixels, mode = _pillow.open_image(request, image)
        result = filter_array(request, job_for, pixels, inputs, mask, None)
        parts = (mask, request.params.get("region"), request.params.get("ellipse"))
        return _pillow.close_image(result, mode, image, any(part is not None for part in parts))
    if isinstance(image, str | os.PathLike):
        raise TypeError("image must hold pixels, not a file name: open it with Pillow, say")
    if _is_foreign(image):
        target = None if out is None else as_array(out)
        result = filter_array(request, job_for, as_array(image), inputs, mask, target)
        return _as_kind_of(image, result) if out is None else out
    return filter_array(request, job_for, image, inputs, mask, out)


def is_pillow(value: object) -> bool:
    return is_instance(value, "PIL.Image", "Image")


def is_tensor(value: object) -> bool:
    """Whether this is PyTorch's tensor, or the proxy that torch.fx passes in place of one."""
    return is_instance(value, "torch", "Tensor") or is_instance(value, "torch.fx", "Proxy")


def _is_foreign(value: object) -> bool:
    """Whether this is a DLPack or CUDA array of a library that has no class in _libraries."""
    is_known = isinstance(value, np.ndarray) or library_of(value) is not NUMPY
    return not is_known and (
        hasattr(value, "__dlpack__") or hasattr(value, "__cuda_array_interface__")
    )


def as_array(value: Any) -> Array:
    """The array inside a wrapper, or a NumPy view of a foreign one. Anything else is left alone."""
    value = _wrappers.unwrap(value)
    if not _is_foreign(value):
        return value
    if not hasattr(value, "__dlpack__") or value.__dlpack_device__()[0] not in _DLPACK_HOST_MEMORY:
        raise TypeError(
            f"an array on a GPU must be PyTorch's or CuPy's, not a {type(value).__name__}: "
            "their from_dlpack or asarray converts without a copy"
        )
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"cannot read this {type(value).__name__}: {error}") from error


def _as_kind_of(original: Any, result: Array) -> Any:
    if hasattr(original, "__array_namespace__"):
        namespace = original.__array_namespace__()
    else:
        namespace = sys.modules.get(type(original).__module__.partition(".")[0])
    return getattr(namespace, "from_dlpack", np.asarray)(result)


def _input(row: "_native.Input", value: Any) -> Any:
    if isinstance(value, str) and value not in row["built_ins"]:
        names = "".join(f" or be {name!r}" for name in row["built_ins"])
        raise TypeError(f"{row['name']} must hold pixels{names}, not {value!r}")
    if not _inputs.is_array(value):
        return value
    if row["kind"] == "colours" and is_pillow(value):
        from . import _pillow

        return _pillow.colours(value)
    return _mask(value) if row["kind"] == "mask" else _plane(value)


def _mask(value: Any) -> Array:
    if is_pillow(value):
        from . import _pillow

        return _pillow.mask(value)
    return as_array(value)


def _plane(value: Any) -> Array:
    if is_pillow(value):
        from . import _pillow

        return _pillow.plane(value)
    return as_array(value)


def as_weights(keyword: str, value: Any) -> Array:
    """A copy in host memory, since a plan or a Dask graph outlives the call."""
    if is_pillow(value):
        from . import _pillow

        value = _pillow.plane(value) if keyword == "footprint" else _pillow.weights(value)
    value = _wrappers.unwrap(value)
    library = library_of(value)
    try:
        array = np.ma.filled(value, 0) if library.marks_missing else library.adopt(as_array(value))
    except ValueError as error:
        fault = "is not a rectangle of numbers" if library is NUMPY else "cannot be used"
        raise ValueError(f"{keyword} {fault}: {error}") from None
    array = library.to_numpy(array)
    dtype = type_of(array)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{keyword} must be a name or hold real numbers, not {dtype}")
    if not 1 <= array.ndim <= 3 or array.size == 0:
        raise ValueError(f"{keyword} must have one to three axes, not of the shape {array.shape}")
    return np.array(array, dtype if dtype in _samples.NATIVE else "float64", ndmin=2)
