"""Drawn images, kernels and options against scipy.ndimage, within the documented bounds."""

import numpy as np
import sfumato
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

seeded = settings(max_examples=120, derandomize=True, deadline=None, database=None)

borders = st.sampled_from(["reflect", "mirror", "nearest", "wrap", "zero", "renormalize"])
seeds = st.integers(0, 2**32).map(np.random.default_rng)


@st.composite
def images(draw):
    # SciPy's own reflection goes wrong past 8 times a side, so no kernel here is over 24.
    shape = (draw(st.integers(3, 40)), draw(st.integers(3, 70)), draw(st.integers(1, 5)))
    dtype, rng = np.dtype(draw(st.sampled_from(["u1", "u2", "f4", "f8", "i2"]))), draw(seeds)
    if dtype.kind == "f":
        image = rng.normal(0, 100, shape).astype(dtype)
    else:
        image = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return image[:: draw(st.sampled_from([1, -1])), :: draw(st.sampled_from([1, -1]))]


def by_scipy(apply, image, border):
    """`apply` takes an image and a mode, and has weights that sum to 1."""
    if border == "renormalize":
        return apply(image.astype(float), "constant") / apply(np.ones(image.shape), "constant")
    return apply(image.astype(float), "constant" if border == "zero" else border)


def assert_within_bounds(result, exact, image, weight=1.0):
    assert result.dtype == image.dtype
    if image.dtype.kind == "f":
        bound = (1e-5 if image.itemsize == 4 else 1e-12) * weight * np.abs(image).max()
    else:
        exact = np.floor(exact + 0.5).clip(np.iinfo(image.dtype).min, np.iinfo(image.dtype).max)
        bound = image.itemsize * max(1, weight / 10)
    np.testing.assert_allclose(result, exact, rtol=0, atol=bound)


@seeded
@given(images(), st.tuples(st.integers(1, 24), st.integers(1, 24)), borders)
def test_box(image, size, border):
    exact = by_scipy(
        lambda a, mode: ndimage.uniform_filter(a, (*size, 1), mode=mode), image, border
    )
    result = sfumato.box(image, size=size, border=border, channel_axis=-1)
    assert_within_bounds(result, exact, image)
    if image.dtype.kind == "u":
        np.testing.assert_array_equal(result, np.floor(exact + 0.5 + 1e-7))


@seeded
@given(images(), st.tuples(st.floats(0, 2.8), st.floats(0, 2.8)), borders, st.floats(0, 3))
def test_gaussian_and_sharpen(image, sigma, border, amount):
    blur = by_scipy(
        lambda a, mode: ndimage.gaussian_filter(a, (*sigma, 0), mode=mode), image, border
    )
    assert_within_bounds(
        sfumato.gaussian(image, sigma, border=border, channel_axis=-1), blur, image
    )
    sharp = sfumato.sharpen(image, sigma, amount=amount, border=border, channel_axis=-1)
    assert_within_bounds(sharp, image + amount * (image - blur), image, 1 + 2 * amount)


@seeded
@given(
    images(),
    st.sampled_from(["convolve", "correlate"]),
    st.tuples(st.integers(1, 13), st.integers(1, 13)),
    st.sampled_from(["auto", "direct", "separable", "fft"]),
    borders,
    seeds,
)
def test_kernels(image, name, shape, method, border, rng):
    low = 0.1 if border == "renormalize" else -1
    kernel = rng.uniform(low, 1, shape)
    if method == "separable":
        kernel = np.outer(kernel[:, 0], kernel[0])
    kernel /= kernel.sum() if border == "renormalize" else np.abs(kernel).sum()
    anchor = rng.integers(0, shape)
    origin = (*(anchor - np.array(shape) // 2), 0)

    def apply(array, mode):
        return getattr(ndimage, name)(array, kernel[..., None], mode=mode, origin=origin)

    result = getattr(sfumato, name)(
        image, kernel, anchor=anchor, border=border, channel_axis=-1, method=method
    )
    assert_within_bounds(result, by_scipy(apply, image, border), image)


@seeded
@given(images(), st.floats(0, 9), borders)
def test_bokeh(image, radius, border):
    span = slice(-round(radius), round(radius) + 1)
    disc = np.clip(radius + 0.5 - np.hypot(*np.ogrid[span, span]), 0, 1)[..., None]
    exact = by_scipy(
        lambda a, mode: ndimage.convolve(a, disc / disc.sum(), mode=mode), image, border
    )
    assert_within_bounds(
        sfumato.bokeh(image, radius, border=border, channel_axis=-1, light="stored"), exact, image
    )


@seeded
@given(st.integers(1, 4), st.integers(1, 4), st.sampled_from(["u1", "f4", "f8"]), borders, seeds)
def test_a_box_far_larger_than_the_image(height, width, dtype, border, rng):
    image = rng.uniform(0, 255, (height, width, 5)).astype(dtype)
    radius = int(rng.integers(5, 60))
    pads = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge"}

    def apply(array, mode):
        padded = np.pad(array, [(radius, radius)] * 2 + [(0, 0)], pads.get(mode, mode))
        means = ndimage.uniform_filter(padded, 2 * radius + 1, axes=(0, 1))
        return means[radius:-radius, radius:-radius]

    result = sfumato.box(image, radius, border=border, channel_axis=-1)
    assert_within_bounds(result, by_scipy(apply, image, border), image)
