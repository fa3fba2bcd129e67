"""Constant borders, a border for each axis, and the Gaussian's derivatives, beside SciPy."""

import itertools

import dask.array as da
import numpy as np
import pytest
import sfumato
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]


@pytest.mark.parametrize("modes", list(itertools.product(MODES, repeat=2)))
def test_a_border_for_each_axis(rng, modes):
    image = rng.random((23, 31))
    value = 2.5 if "constant" in modes else 0
    ours, theirs = {"border": modes, "border_value": value}, {"mode": modes, "cval": value}
    for name, other, size in [
        ("gaussian", ndimage.gaussian_filter, {"sigma": (9, 1.5)}),
        ("box", ndimage.uniform_filter, {"size": (4, 41)}),
        ("erode", ndimage.minimum_filter, {"size": (5, 3)}),
    ]:
        assert_allclose(
            getattr(sfumato, name)(image, **size, **ours), other(image, **size, **theirs)
        )


@pytest.mark.parametrize("order", [1, 2, (0, 3), (2, 1), (7, 0)])
@pytest.mark.parametrize("truncate", [4, 2.5])
def test_derivatives(rng, order, truncate):
    image = rng.random((40, 9))
    options = {"sigma": (1.5, 3), "order": order, "truncate": truncate}
    assert_allclose(
        sfumato.gaussian(image, **options), ndimage.gaussian_filter(image, **options), atol=1e-13
    )


@pytest.mark.parametrize(
    "modes", [("constant", "constant"), ("wrap", "constant"), ("mirror", "wrap")]
)
@pytest.mark.parametrize("shape", [(300, 6), (6, 300), (40, 50), (11, 6)])
@pytest.mark.parametrize("method", ["auto", "resample"])
def test_a_gaussian_wider_than_the_image(rng, modes, shape, method):
    image = rng.integers(0, 256, shape, np.uint8)
    value = 200 if "constant" in modes else 0
    result = sfumato.gaussian(image, 30, method=method, border=modes, border_value=value)
    expected = ndimage.gaussian_filter(image.astype(float), 30, mode=modes, cval=200)
    assert_allclose(result, expected.round(), atol=1)


def test_sequences_follow_the_axes(rng):
    image = rng.random((20, 30))
    assert_array_equal(
        sfumato.gaussian(image, 2, order=(1, 0), border=("wrap", "nearest"), axes=(1, 0)).round(12),
        sfumato.gaussian(image, 2, order=(0, 1), border=("nearest", "wrap")).round(12),
    )
    assert_allclose(
        sfumato.gaussian(
            image, 2, order=[1], truncate=3, border=["constant"], border_value=7, axes=0
        ),
        ndimage.gaussian_filter1d(image, 2, 0, 1, mode="constant", cval=7, truncate=3),
        atol=1e-13,
    )


@pytest.mark.parametrize("border", [("wrap", "renormalize"), ("constant", "wrap"), "constant"])
def test_chunks_and_strips_are_seamless(rng, border):
    image = rng.integers(0, 256, (1500, 1500), np.uint8)  # two strips
    value = 200 if "constant" in border else 0
    options = {"size": (7, 5), "passes": 2, "border": border, "border_value": value}
    chunked = sfumato.box(da.from_array(image, chunks=(700, 800)), **options)
    assert_array_equal(chunked.compute(), sfumato.box(image, **options))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("box", {"border": "constant", "border_value": 2.5}, "2.5 is not a value of the image's"),
        ("box", {"border_value": 2}, 'no effect without border="constant"'),
        ("box", {"border": ("wrap",) * 3}, "a name or a .y, x. pair"),
        ("box", {"border": ("wrap", "edge")}, "one of .* not 'edge'"),
        ("box", {"border": ("zero", "renormalize"), "nodata": 0}, "cannot be combined"),
        ("guided", {"border": ("wrap", "mirror")}, "one border for both axes"),
        ("correlate", {"kernel": "edge", "border": ("renormalize", "wrap")}, "negative weights"),
        ("gaussian", {"order": 1, "border": "renormalize"}, "with a derivative"),
        ("gaussian", {"order": 1, "nan": "skip"}, "cannot skip"),
        ("gaussian", {"sigma": 2000, "truncate": 6}, "limit is 10000"),
        ("gaussian", {"truncate": 2, "method": "resample"}, "order or truncate"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(sfumato, name)(np.zeros((8, 8), np.uint8), **options)
