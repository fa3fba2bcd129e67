"""xarray's DataArray to an array and back. Only imported once one has been passed.

The attributes that matter here are those of the CF conventions, and GDAL's.
"""

import math
from typing import Any

import numpy as np
import xarray as xr

from . import _axes
from ._libraries import Array
from ._request import Request

_MAP_DIMENSIONS = [{"y", "x"}, {"lat", "lon"}, {"latitude", "longitude"}]
_FILL_VALUES = ("_FillValue", "missing_value", "nodata")
# What takes the place of a fill value in the other inputs.
_HOLES = {"mask": 0, "matte": 0, "depth": math.nan}
# These describe the samples as they were. A reader would mask results outside a stale valid range.
_RANGES = ("actual_range", "valid_range", "valid_min", "valid_max")
# The rest of an encoding packs the former range of values, which the result may overflow.
_KEPT_ENCODING = ("_FillValue", "missing_value", "grid_mapping", "coordinates")


def unwrap(value: xr.DataArray) -> Array:
    return value.data


def open_image(request: Request, image: xr.DataArray) -> tuple[Request, Array]:
    if image.attrs.get("add_offset", 0) != 0 and not _keeps_level(request):
        raise ValueError(
            f"this {request.name} would make the image's add_offset untrue: "
            "unpack it first, by opening it with mask_and_scale=True"
        )
    request = _with_numbered_axes(request, image)
    if request.params["nodata"] is not None:
        return request, image.data
    if fills := _fill_values(image):
        if len(fills) > 1:
            image = image.where(~image.isin(fills[1:]), fills[0])
        return request.with_params(nodata=float(fills[0])), image.data
    if image.dtype.kind == "f":  # to xarray, NaN is missing data, whether or not a file marked it
        request = request.with_params(nodata=math.nan)
    return request, image.data


def close_image(
    request: Request, result: Array, image: xr.DataArray, window: tuple[slice, ...]
) -> xr.DataArray:
    wrapped = image[window].copy(deep=False, data=result)
    wrapped.attrs = _attributes(request, image, result)
    wrapped.encoding = {key: image.encoding[key] for key in _KEPT_ENCODING if key in image.encoding}
    return wrapped


def aligned(request: Request, image: xr.DataArray, name: str, value: xr.DataArray) -> Array:
    """Another input, with its dimensions and its coordinates in the image's order."""
    if value.dtype != bool and name in _HOLES and (fills := _fill_values(value)):
        value = value.where(~value.isin(fills), _HOLES[name])
    layout = request.layout(image)
    filtered = [image.dims[axis] for axis in layout.filtered]
    if not set(filtered) & set(value.dims):
        return value.data  # other names, so it goes by position
    value = _at_coordinates(image, name, value)
    planes = [dim for axis, dim in enumerate(image.dims) if axis != layout.channel]
    channels = [dim for dim in value.dims if dim not in planes]
    is_shared = len(planes) > len(filtered) and set(value.dims) <= {*filtered, *channels}
    dims = [*(filtered if is_shared else planes), *channels]
    if name != "mask" and set(dims) == set(image.dims):
        dims = list(image.dims)
    return value.variable.set_dims({d: value.sizes.get(d) or image.sizes[d] for d in dims}).data


def _at_coordinates(image: xr.DataArray, name: str, value: xr.DataArray) -> xr.DataArray:
    for dim in set(image.dims) & set(image.indexes) & set(value.indexes):
        if not value.indexes[dim].equals(image.indexes[dim]):
            try:
                value = value.sel({dim: image.indexes[dim].values})
            except KeyError:
                raise ValueError(
                    f"{name} lacks some of the image's coordinates along {dim!r}: "
                    "use interp_like, or pass its .data to go by position"
                ) from None
    return value


def _with_numbered_axes(request: Request, image: xr.DataArray) -> Request:
    def number(axis: Any) -> Any:
        if isinstance(axis, str) and axis not in image.dims:
            raise ValueError(f"{axis!r} is not among the image's dimensions, {image.dims}")
        return image.dims.index(axis) if isinstance(axis, str) else axis

    axes: Any = request.axes
    if axes is None and isinstance(request.channel_axis, type(_axes.LAST_IF_SHORT)):
        axes = _map_axes(image)
    if axes is not None:
        axes = tuple(map(number, axes if np.ndim(axes) else [axes]))
    return request._replace(axes=axes, channel_axis=number(request.channel_axis))


def _map_axes(image: xr.DataArray) -> list[int] | None:
    """The two dimensions whose names say that they span a map, unless it may be a volume."""
    names = [str(dim).lower() for dim in image.dims]
    for pair in _MAP_DIMENSIONS:
        if pair <= set(names) and "z" not in names:
            return sorted(map(names.index, pair))
    return None


def _fill_values(image: xr.DataArray) -> list[Any]:
    """The distinct marks of missing samples that the attributes give and the type can hold."""
    dtype, fills = image.dtype, []
    for key in _FILL_VALUES:
        values = np.ravel(image.attrs.get(key, []))
        if values.dtype.kind in "iuf":
            with np.errstate(invalid="ignore", over="ignore"):
                held = values.astype(dtype)
            fills += list(held if dtype.kind == "f" else held[held == values])
    return list(dict.fromkeys(fills))


def _keeps_level(request: Request) -> bool:
    """Whether the filter is known to leave a constant image as it is."""
    params = request.params
    if "kernel" not in params:
        return request.name != "tophat" and not np.any(request.orders)
    kernel = params["kernel"]
    sums_to_one = not isinstance(kernel, str) and math.isclose(kernel.sum(), 1, rel_tol=1e-6)
    return bool(params["normalize"] or sums_to_one) and not params["offset"]


def _attributes(request: Request, image: xr.DataArray, result: Array) -> dict[Any, Any]:
    outdated = {*_RANGES, *(key for key in image.attrs if str(key).startswith("STATISTICS_"))}
    if not _keeps_level(request):
        outdated.add("standard_name")  # the gradient of a temperature is no temperature
    if result.shape != image.shape:
        outdated.add("transform")  # it places the former corner
    attributes = {key: value for key, value in image.attrs.items() if key not in outdated}
    if (nodata := request.params["nodata"]) is not None:
        for key in attributes.keys() & _FILL_VALUES:
            attributes[key] = result.dtype.type(nodata)
    return attributes
