"""One call of each filter and style, for tests that should hold for all of them."""

import functools

import numpy as np
import pytest
import sfumato

BORDERS = ["renormalize", "reflect", "mirror", "nearest", "wrap", "zero"]
KERNEL = np.random.default_rng(1).random((4, 7)) / 14
DEPTH = np.add.outer(np.arange(9.0), np.arange(11.0) ** 1.5)

CALLS = {
    "box": functools.partial(sfumato.box, size=(4, 7)),
    "box-passes": functools.partial(sfumato.box, radius=2, passes=3),
    "gaussian": functools.partial(sfumato.gaussian, sigma=(1, 2)),
    "sharpen": functools.partial(sfumato.sharpen, sigma=1.5),
    "convolve": functools.partial(sfumato.convolve, kernel=KERNEL),
    "correlate": functools.partial(sfumato.correlate, kernel=KERNEL, anchor=(0, 5)),
    "bokeh": functools.partial(sfumato.bokeh, radius=4, blades=5),
    "kuwahara": functools.partial(sfumato.kuwahara, radius=4),
    "disjoint": functools.partial(sfumato.kuwahara, style="disjoint", size=6),
    "anisotropic": functools.partial(sfumato.kuwahara, radius=3, style="anisotropic"),
    "pixelate": functools.partial(sfumato.pixelate, size=(4, 7)),
    "median": functools.partial(sfumato.median, size=(4, 7), percentile=30),
    "dilate": functools.partial(sfumato.dilate, footprint=KERNEL > 0.04),
    "tophat": functools.partial(sfumato.tophat, radius=2, footprint="disc"),
    "bilateral": functools.partial(sfumato.bilateral, sigma=1.5, sigma_range=30),
    "guided": functools.partial(sfumato.guided, radius=2, epsilon=0.05),
    "defocus": functools.partial(sfumato.defocus, depth=DEPTH, radius=4, focus=0.3),
}
EXACT = {"box", "box-passes", "kuwahara", "disjoint", "median", "dilate", "tophat"}

each_filter = pytest.mark.parametrize("name", CALLS)


def assert_same(result, expected):
    np.testing.assert_array_equal(result, expected, strict=True)


def assert_agrees(name, result, expected):
    """For 8-bit results from other devices or other cuts, where only some filters are exact."""
    assert result.dtype == expected.dtype
    assert result.shape == expected.shape
    assert np.abs(result.astype(int) - expected).max() <= (0 if name in EXACT else 1)
