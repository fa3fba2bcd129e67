"""Missing data that a value marks."""

import dask.array as da
import numpy as np
import pytest
import sfumato
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("dtype", ["u1", "u2", "i1", "i2", "i4", "i8", "f2", "f4", "f8"])
def test_holes_are_skipped_and_kept(dtype):
    row = np.array([[90, 90, 7, 60, 30]], dtype)
    assert_array_equal(sfumato.box(row, nodata=7), [[90, 90, 7, 45, 45]])
    assert_array_equal(sfumato.box(row, nodata=7, nan="skip"), [[90, 90, 75, 45, 45]])
    assert_array_equal(sfumato.box(row, nodata=7, nan="propagate"), [[90, 7, 7, 7, 45]])


@pytest.mark.parametrize(
    ("dtype", "following"), [("u1", 3), ("i2", 3), ("i8", 3), ("f2", 2 + 2**-9), ("f4", 2 + 2**-22)]
)
def test_a_valid_result_never_equals_the_mark(dtype, following):
    result = sfumato.box(np.array([[1, 3]], dtype), nodata=2)
    assert result.dtype == dtype
    assert_array_equal(result, [[following, following]])


def test_nan_is_preserved():
    row = np.array([[1, np.nan, 3, 5]])
    for options in ({"nan": "preserve"}, {"nodata": np.nan}):
        assert_array_equal(sfumato.box(row, **options), [[1, np.nan, 4, 4]])


def test_a_masked_array_masks_its_marked_samples():
    row = np.ma.masked_array([[5, -1, 3, 100, 7]], [[0, 0, 0, 1, 0]], "i2")
    assert sfumato.box(row, nodata=-1).tolist() == [[5, None, 3, None, 7]]


def test_chunks_agree_with_the_whole():
    heights = np.full((40, 40), 500, "i2")
    heights[10:25, 15:22] = -9999
    lazy = sfumato.gaussian(da.from_array(heights, 16), 3, nodata=-9999)
    assert_array_equal(lazy.compute(), heights)


@pytest.mark.parametrize(("dtype", "nodata"), [("u1", -9999), ("i1", -9999), ("i2", 0.5)])
def test_a_mark_that_the_type_cannot_hold_is_refused(dtype, nodata):
    with pytest.raises(ValueError, match=r"nodata .* is not a value"):
        sfumato.box(np.zeros((2, 2), dtype), nodata=nodata)


@pytest.mark.parametrize("out_type", [None, "f64"])
@pytest.mark.parametrize("dtype", ["i2", "f4"])
def test_a_masked_array_keeps_its_fill_value(dtype, out_type):
    row = np.ma.masked_equal(np.array([[4, -9999, -9999, -9999, 8]], dtype), -9999)
    lazy = sfumato.box(da.from_array(row, 2, asarray=False), out_type=out_type)
    for result in (sfumato.box(row, out_type=out_type), lazy.compute()):
        assert result.filled().tolist() == [[4, 4, -9999, 8, 8]]
