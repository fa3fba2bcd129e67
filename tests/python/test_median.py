"""The median against scipy.ndimage, to the last bit."""

import numpy as np
import pytest
import sfumato
from filter_calls import assert_same
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    dtype=st.sampled_from(["?", "u1", "i1", "u2", "i2", "i4", "f4", "f8"]),
    border=st.sampled_from(["reflect", "mirror", "nearest", "wrap", "zero"]),
    shape=st.tuples(st.integers(8, 70), st.integers(8, 90)),
    size=st.tuples(st.integers(1, 16), st.integers(1, 20)),
    density=st.sampled_from([0.1, 0.6, 1, 1]),
    percentile=st.sampled_from([50, 50, 0, 10, 33.3, 75, 100]),
    rng=st.integers(0, 2**32).map(np.random.default_rng),
)
def test_any_footprint(dtype, border, shape, size, density, percentile, rng):
    noise = rng.integers(-(2**15), 2**15, shape)
    image = noise > 0 if dtype == "?" else noise.astype(dtype)
    footprint = rng.random(size) < density
    footprint.flat[rng.integers(footprint.size)] = True
    mode = border.replace("zero", "constant")
    expected = ndimage.percentile_filter(image, percentile, footprint=footprint, mode=mode)
    result = sfumato.median(image, footprint=footprint, percentile=percentile, border=border)
    assert_same(result, expected)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
@pytest.mark.parametrize("radius", [0, 1, 2, 3, 4, 8, 17])
def test_squares_and_discs(radius, dtype):
    rng = np.random.default_rng(radius)
    image = (rng.normal(120, 30, (36, 70)) * (200 if dtype == "u2" else 1)).clip(0).astype(dtype)
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    assert_same(sfumato.median(image, radius), ndimage.median_filter(image, 2 * radius + 1))
    expected = ndimage.median_filter(image, footprint=x * x + y * y <= radius * radius)
    assert_same(sfumato.median(image, radius, footprint="disc"), expected)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("radius", [1, 2, 3, 6, 60, 255])
def test_rows_of_several_tiles(radius, dtype):
    """SciPy would be too slow for all windows, so this checks a few."""
    rng = np.random.default_rng(radius)
    shape = (140, 9000 if radius <= 3 else 2200 if radius < 255 else 900)
    image = (rng.random(shape) * np.linspace(50, 255, shape[1])).astype(dtype)
    result, padded = sfumato.median(image, radius), np.pad(image, radius, "symmetric")
    for y, x in rng.integers(0, shape, (40, 2)):
        assert result[y, x] == np.median(padded[y : y + 2 * radius + 1, x : x + 2 * radius + 1])


def test_missing_samples():
    row = np.array([[1, 9, np.nan, 2, 4, 8]])
    expected = {
        "propagate": [1, np.nan, np.nan, np.nan, 4, 8],
        "skip": [1, 9, 9, 4, 4, 8],
        "preserve": [1, 9, np.nan, 4, 4, 8],
    }
    for rule, samples in expected.items():
        assert_same(sfumato.median(row, size=(1, 3), nan=rule), np.array([samples], float))
    marked = np.array([[1, 9, 0, 2, 4, 8]], np.uint8)
    assert sfumato.median(marked, size=(1, 3), nodata=0).tolist() == [[1, 9, 0, 4, 4, 8]]


def test_invisible_colours_are_left_out():
    pixels = np.array([[[10, 255], [20, 255], [0, 0], [99, 0], [30, 255], [99, 0]]], np.uint8)
    result = sfumato.median(pixels, size=(1, 3), alpha="straight")
    assert result.tolist() == [[[10, 255], [20, 255], [0, 0], [0, 0], [0, 0], [0, 0]]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 256}, "radius"),
        ({"percentile": 101}, "percentile"),
        ({"footprint": np.zeros((3, 3))}, "empty"),
        ({"footprint": np.ones((1, 512))}, "511"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        sfumato.median(np.zeros((4, 4)), **options)
