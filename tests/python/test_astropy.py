"""Astropy's arrays keep their units and coordinates, and their masks mark missing samples."""

import numpy as np
import pytest
import sfumato
from astropy import units
from astropy.nddata import CCDData, NDData, StdDevUncertainty
from astropy.utils.masked import Masked
from astropy.wcs import WCS

COUNTS = np.array([[10.0, 9999, 30, 9999, 9999, 9999, 70]])
HOT = COUNTS > 100
MEANS = [[10, 20, 30, 30, None, 70, 70]]


def listed(data, mask):
    return np.ma.masked_array(np.asarray(data), mask).tolist()


@pytest.mark.parametrize("unit", [units.Jy, units.ABmag])
def test_a_quantity_keeps_its_unit(unit):
    image = COUNTS * unit
    result = sfumato.box(image)
    assert (type(result), result.unit) == (type(image), unit)
    np.testing.assert_array_equal(result.value, sfumato.box(COUNTS))


@pytest.mark.parametrize("data", [COUNTS, COUNTS * units.Jy])
def test_masked_samples_are_missing(data):
    image = Masked(data.copy(), HOT.copy())
    for result in (sfumato.box(image), sfumato.plan("box", image)(image)):
        assert type(result) is type(image)
        assert getattr(result, "unit", None) == getattr(data, "unit", None)
        assert listed(result.unmasked, result.mask) == MEANS
    assert sfumato.box(image, out=image) is image
    assert listed(image.unmasked, image.mask) == MEANS


@pytest.mark.parametrize("kind", [CCDData, NDData])
@pytest.mark.parametrize("dtype", [">f4", "u2"])
def test_a_frame_keeps_what_is_still_true(kind, dtype):
    meta, error = {"OBJECT": "M31", "DATAMAX": 9999}, StdDevUncertainty(COUNTS)
    frame = kind(COUNTS.astype(dtype), mask=HOT.copy(), unit="adu", meta=meta, uncertainty=error)
    result = sfumato.box(frame)
    assert type(result) is kind
    assert listed(result.data, result.mask) == MEANS
    assert (result.unit, result.meta, result.uncertainty) == ("adu", {"OBJECT": "M31"}, None)
    assert "DATAMAX" in frame.meta
    np.testing.assert_array_equal(sfumato.box(frame, nan="preserve").mask, HOT)
    assert sfumato.box(frame, out=frame) is frame
    assert listed(frame.data, frame.mask) == MEANS


def test_valid_leaves_a_star_where_it_is():
    sky = np.zeros((12, 14))
    sky[6, 8] = 1
    frame = CCDData(sky, unit="adu", wcs=WCS(naxis=2), meta={"CRPIX1": 9, "CRPIX2": 7})
    result = sfumato.convolve(frame, np.pad([[1]], ((1, 1), (2, 2))), valid=True)
    ((y, x),) = np.argwhere(result.data > 0.5)
    assert result.wcs.pixel_to_world_values(x, y) == frame.wcs.pixel_to_world_values(8, 6)
    assert result.meta == {"CRPIX1": x + 1, "CRPIX2": y + 1}
    assert result.mask is None


def test_masked_weights_count_as_zero():
    kernel = Masked(np.array([[5.0, 1, 5]]), [[True, False, True]])
    np.testing.assert_array_equal(sfumato.correlate(COUNTS, kernel), COUNTS)


def test_out_must_have_the_unit():
    with pytest.raises(ValueError, match="out is in m"):
        sfumato.box(COUNTS * units.Jy, out=COUNTS * units.m)
