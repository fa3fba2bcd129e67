"""Filtering along one axis, as an image whose window is one pixel wide along the other."""

from typing import Any

import numpy as np

from ._request import Request

# The value of each pair along the axis that is left alone.
_IDLE = {"sigma": 0, "size": 1, "anchor": 0, "order": 0, "truncate": 4}

_FILTERS = {"box", "gaussian", "sharpen", "convolve", "correlate"}


def as_image_params(request: Request, axis: int) -> dict[str, Any]:
    """The parameters for an image that is to be filtered along `axis`, 0 or 1, alone."""
    params = dict(request.params)
    if request.name not in _FILTERS and "footprint" not in params:
        raise ValueError(f"{request.name} cannot be used along one axis")
    if params["region"] is not None or params["ellipse"] is not None:
        raise ValueError("a region or an ellipse cannot be used along one axis")
    has_picture = isinstance(params.get("footprint"), np.ndarray)
    if "radius" in params and params["size"] is None and not has_picture:
        radius = 1 if params["radius"] is None else params["radius"]
        if radius != int(radius) or radius < 0:
            raise ValueError(f"radius {radius} must be a whole number, and not negative")
        params |= {"radius": None, "size": 2 * radius + 1}
    for name, idle in _IDLE.items():
        if params.get(name) is not None:
            if np.size(params[name]) != 1:
                raise ValueError(f"{name} must be one number for one axis, not {params[name]!r}")
            number = np.asarray(params[name]).item()
            params[name] = (idle, number) if axis else (number, idle)
    if isinstance(params["border"], tuple | list):
        if len(params["border"]) != 1:
            raise ValueError(f"border must be one name for one axis, not {params['border']!r}")
        params["border"] = params["border"][0]
    for name in ("kernel", "footprint") if has_picture else ("kernel",):
        if params.get(name) is not None:
            if np.shape(params[name])[:-1] != (1,):
                raise ValueError(f"with one axis to filter, the {name} must be a row")
            params[name] = params[name] if axis else params[name].T
    return params
