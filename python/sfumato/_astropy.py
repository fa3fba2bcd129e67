"""Astropy's Quantity, Masked and NDData (such as CCDData) to arrays and back.

Only imported once one has been passed.
"""

import copy
from typing import Any

import numpy as np
from astropy.units import Quantity
from astropy.utils.masked import Masked

from ._libraries import Array, is_instance
from ._request import Request

# FITS keywords that describe the samples as they were before the filter.
_OUTDATED = ("DATAMIN", "DATAMAX", "DATASUM", "CHECKSUM")


def unwrap(value: Any) -> Array:
    """A NumPy array, which is masked if the value has a mask."""
    if _is_nddata(value):
        data = value.data
    else:
        data = np.asarray(value.unmasked if isinstance(value, Masked) else value)
    mask = getattr(value, "mask", None)
    if mask is None:
        return data
    if np.shape(mask) != data.shape:
        mask = np.broadcast_to(mask, data.shape).copy()
    return np.ma.masked_array(data, np.asarray(mask, bool))


def open_image(request: Request, image: Any) -> tuple[Request, Array]:
    return request, unwrap(image)


def close_image(request: Request, result: Array, image: Any, window: tuple[slice, ...]) -> Any:
    data, mask = result, None
    if np.ma.isMaskedArray(result):
        data, mask = result.data, np.ma.getmaskarray(result)
    if _is_nddata(image):
        # The uncertainty, the flags and the point-spread function no longer describe the samples.
        meta, wcs = _meta(image.meta, window), _wcs(image.wcs, window)
        return type(image)(data, mask=mask, unit=image.unit, meta=meta, wcs=wcs)
    if isinstance(image, Quantity):
        data = Quantity(data, image.unit, data.dtype, copy=False, subok=True)
    return data if mask is None else Masked(data, mask)


def _is_nddata(value: object) -> bool:
    return is_instance(value, "astropy.nddata", "NDData")


def _meta(original: Any, window: tuple[slice, ...]) -> Any:
    meta = copy.deepcopy(original)
    for keyword in _OUTDATED:
        meta.pop(keyword, None)
    for number, part in enumerate(reversed(window), 1):  # FITS counts axes from the last
        if part.start and f"CRPIX{number}" in meta:
            meta[f"CRPIX{number}"] -= part.start
    return meta


def _wcs(wcs: Any, window: tuple[slice, ...]) -> Any:
    if wcs is None or all(part == slice(None) for part in window):
        return copy.deepcopy(wcs)
    if is_instance(wcs, "astropy.wcs", "WCS"):
        return wcs[window[-wcs.naxis :]]
    from astropy.wcs.wcsapi import SlicedLowLevelWCS

    return SlicedLowLevelWCS(wcs.low_level_wcs, window)
