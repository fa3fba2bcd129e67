"""Morphology against scipy.ndimage, to the last bit."""

import numpy as np
import pytest
import sfumato
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage

SCIPY = {
    "erode": ndimage.grey_erosion,
    "dilate": ndimage.grey_dilation,
    "opening": ndimage.grey_opening,
    "closing": ndimage.grey_closing,
}


def disc(radius):
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return x * x + y * y <= radius * radius


def assert_same(result, expected):
    np.testing.assert_array_equal(result, expected, strict=True)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    name=st.sampled_from(list(SCIPY)),
    dtype=st.sampled_from(["?", "u1", "i1", "u2", "i2", "i4", "f4", "f8"]),
    border=st.sampled_from(["reflect", "mirror", "nearest", "wrap", "zero"]),
    shape=st.tuples(st.integers(3, 30), st.integers(3, 300)),
    size=st.tuples(st.integers(1, 12), st.integers(1, 20)),
    density=st.sampled_from([0.1, 0.6, 1]),
    rng=st.integers(0, 2**32).map(np.random.default_rng),
)
def test_any_footprint(name, dtype, border, shape, size, density, rng):
    noise = rng.integers(-(2**15), 2**15, shape)
    image = noise > 30000 if dtype == "?" else noise.astype(dtype)
    footprint = rng.random(size) < density
    footprint.flat[rng.integers(footprint.size)] = True
    expected = SCIPY[name](image, footprint=footprint, mode=border.replace("zero", "constant"))
    assert_same(getattr(sfumato, name)(image, footprint=footprint, border=border), expected)


@pytest.mark.parametrize("radius", [0, 1, 2, 5, 25])
def test_disc_and_tophat(radius):
    image, shape = np.random.default_rng(radius).integers(0, 65536, (70, 140), "u2"), disc(radius)
    bright = sfumato.tophat(image, radius, footprint="disc")
    assert_same(bright, ndimage.white_tophat(image, footprint=shape))
    dark = sfumato.tophat(image, radius, footprint="disc", dark=True)
    assert_same(dark, ndimage.black_tophat(image, footprint=shape))


@pytest.mark.parametrize(("radius", "dtype"), [(100, "u1"), (600, "f4"), (2048, "f8")])
def test_a_point_dilates_to_the_footprint(radius, dtype):
    """The largest disc has too many rows for the method of the others."""
    y, x = np.ogrid[: radius + 3, :120]
    image = ((y == 0) & (x == 0)).astype(dtype)
    grown = sfumato.dilate(image, radius, footprint="disc", border="zero")
    assert_same(grown, (x * x + y * y <= radius * radius).astype(dtype))
    assert_same(sfumato.dilate(image, radius), ((x <= radius) & (y <= radius)).astype(dtype))


def test_bool_gives_binary_morphology():
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(60, 90)), 2) > 0
    opened = ndimage.binary_opening(image, disc(2))
    options = {"radius": 2, "footprint": "disc", "border": "zero"}
    assert_same(sfumato.opening(image, **options), opened)
    assert_same(sfumato.tophat(image, **options), image & ~opened)


def test_missing_samples():
    row = np.array([[5, np.nan, np.nan, np.nan, 3, -np.inf]])
    for rule, expected in {
        "propagate": [np.nan] * 5 + [3],
        "skip": [5, 5, np.nan, 3, 3, 3],
        "preserve": [5, np.nan, np.nan, np.nan, 3, 3],
    }.items():
        assert_same(sfumato.dilate(row, nan=rule), np.array([expected]))
    heights = np.array([[7, 0, 9, 8, 65535]], np.uint16)
    assert sfumato.erode(heights, nodata=0).tolist() == [[7, 0, 8, 8, 8]]


def test_invisible_colours_do_not_spread():
    pixels = np.array([[[255, 0], [255, 0], [10, 200], [20, 100]]], np.uint8)
    grown = sfumato.dilate(pixels, alpha="straight")
    assert grown.tolist() == [[[0, 0], [10, 200], [20, 200], [20, 200]]]
    assert_same(sfumato.tophat(pixels, alpha="straight")[..., 1], pixels[..., 1])


def test_a_picture_as_the_footprint():
    image = np.random.default_rng(0).random((20, 30))
    picture = Image.fromarray(disc(3)).convert("RGB")
    assert_same(sfumato.erode(image, footprint=picture), sfumato.erode(image, 3, footprint="disc"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"footprint": np.zeros((3, 3))}, "the footprint is empty"),
        ({"footprint": [[1, np.nan]]}, "NaN in row 1, column 2"),
        ({"footprint": np.ones((1, 4098))}, "the limit of each side is 4097"),
        ({"footprint": [[1]], "radius": 2}, "leave out the radius"),
        ({"footprint": "disk"}, "none of: square, disc"),
        ({"radius": 2049}, "from 0 to 2048"),
        ({"radius": 1, "size": 3}, "not both"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(ValueError, match=cause):
        sfumato.erode(np.zeros((4, 4)), **options)


@pytest.mark.parametrize("border", ["reflect", "wrap"])
def test_a_tall_window_on_wide_rows_is_cut_into_columns_without_a_seam(border):
    image = np.random.default_rng(0).random((30, 2500, 4))
    expected = ndimage.white_tophat(image, (201, 9, 1), mode=border)
    assert np.array_equal(sfumato.tophat(image, size=(201, 9), border=border), expected)
