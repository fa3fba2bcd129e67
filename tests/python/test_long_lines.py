"""Arrays that are longer than the library's largest image, along the one axis that is filtered."""

import dask.array as da
import numpy as np
import pytest
import sfumato
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage


@pytest.mark.parametrize("length", [1_000_001, 1_700_000])
@pytest.mark.parametrize("border", ["reflect", "wrap", "constant"])
def test_pieces_are_seamless(rng, length, border):
    line = rng.integers(0, 256, length, np.uint8)
    value = 3 if border == "constant" else 0
    expected = ndimage.minimum_filter1d(line, 10, mode=border, cval=value)
    options = {"size": 10, "border": border, "border_value": value, "axes": 0}
    assert_array_equal(sfumato.erode(line, **options), expected)
    chunked = sfumato.erode(da.from_array(line, chunks=1_200_000), **options)
    assert_array_equal(chunked.compute(), expected)
    assert_array_equal(sfumato.erode(line, out=line, **options), expected)


def test_valid_and_renormalize(rng):
    line, kernel = rng.random(1_400_000), rng.random(8)
    assert_allclose(
        sfumato.convolve(line, kernel, valid=True, axes=0), np.convolve(line, kernel, "valid")
    )
    sums, counts = (np.convolve(a, np.ones(5), "same") for a in (line, np.ones_like(line)))
    assert_allclose(sfumato.box(line, 2, axes=0), sums / counts)


@pytest.mark.parametrize("axis", [0, 1])
def test_either_axis_may_be_the_long_one(rng, axis):
    table = rng.integers(0, 256, (1_000_100, 3), np.uint8)
    assert_array_equal(
        sfumato.dilate(table, size=3, border="wrap", axes=axis),
        ndimage.maximum_filter1d(table, 3, axis, mode="wrap"),
    )


def test_a_reach_beyond_the_pieces_is_refused():
    with pytest.raises(ValueError, match="may span at most"):
        sfumato.box(np.zeros(1_000_001, np.uint8), 10_000, passes=20, axes=0)
