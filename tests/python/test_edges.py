"""guided and bilateral: against OpenCV and SciPy, and on the data that is hard for them."""

import cv2
import dask.array as da
import numpy as np
import pytest
import sfumato
from filter_calls import BORDERS, assert_same
from scipy import ndimage

BOTH = pytest.mark.parametrize("smooth", [sfumato.guided, sfumato.bilateral])


def scene(rng, shape):
    """Noisy patches, from 0 to 1."""
    patches = rng.uniform(0.2, 0.8, (shape[0] // 16 + 1, shape[1] // 16 + 1, *shape[2:]))
    image = patches.repeat(16, 0).repeat(16, 1)[: shape[0], : shape[1]]
    return (image + rng.normal(0, 0.03, shape)).clip(0, 1).astype(np.float32)


def guided_by_scipy(image, guide, radius, epsilon, border="renormalize"):
    mode = "constant" if border in ("zero", "renormalize") else border
    image, guide = image.astype(float), guide.astype(float)

    def box(plane):
        return ndimage.uniform_filter(plane, 2 * radius + 1, mode=mode)

    def mean(plane):
        return box(plane) / (box(np.ones_like(plane)) if border == "renormalize" else 1)

    variance = mean(guide * guide) - mean(guide) ** 2
    a = (mean(guide * image) - mean(guide) * mean(image)) / (variance + epsilon)
    return mean(a) * guide + mean(mean(image) - a * mean(guide))


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("radius", "epsilon"), [(1, 1e-4), (8, 0.01), (8, 1e-7), (40, 1e-3)])
def test_guided_over_several_tiles(rng, border, radius, epsilon):
    image, guide = scene(rng, (420, 1300)), scene(rng, (420, 1300))
    for given in (None, guide):
        result = sfumato.guided(image, radius, epsilon, guide=given, border=border)
        wanted = guided_by_scipy(image, image if given is None else guide, radius, epsilon, border)
        np.testing.assert_allclose(result, wanted, 0, 1e-4)


@pytest.mark.skipif(not hasattr(cv2, "ximgproc"), reason="needs OpenCV's contrib build")
@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("guides", [None, 1, 3])
def test_guided_matches_opencv(rng, colours, guides):
    image = np.rint(255 * scene(rng, (50, 70, colours))).astype(np.uint8)
    guide = guides and np.rint(255 * scene(rng, (50, 70, guides))).astype(np.uint8)
    theirs = cv2.ximgproc.guidedFilter(guide if guides else image, image, 5, 0.02 * 255**2)
    ours = sfumato.guided(image, 5, 0.02, guide=guide, border="reflect")
    np.testing.assert_allclose(ours.astype(int), np.atleast_3d(theirs), 0, 1)


def test_bilateral_matches_opencv_in_grey(rng):
    """In colour, OpenCV adds up the channels' distances, and does not take the Euclidean one."""
    image = scene(rng, (50, 70))
    theirs = cv2.bilateralFilter(image, 13, 0.1, 3)
    np.testing.assert_allclose(sfumato.bilateral(image, border="mirror"), theirs, 0, 1e-4)


@BOTH
@pytest.mark.parametrize("device", [name for name in sfumato.devices() if ":" in name])
@pytest.mark.parametrize(("dtype", "constant"), [("f4", 1e4), ("f4", -1e6), ("f8", 1e11)])
def test_a_large_constant_changes_nothing(rng, smooth, device, dtype, constant):
    shifted = (scene(rng, (30, 40, 3)).astype(float) + constant).astype(dtype)
    wanted = smooth(shifted.astype(float) - constant)
    step = np.spacing(np.abs(shifted).max())
    result = smooth(shifted, device=device).astype(float) - constant
    np.testing.assert_allclose(result, wanted, 0, step + 1e-4)


@BOTH
@pytest.mark.parametrize("outlier", [1e5, -3e38, np.inf, np.nan])
def test_an_outlier_stays_in_its_window(rng, smooth, outlier):
    image = scene(rng, (80, 90))
    wanted = smooth(image, radius=3)
    image[10, 10], image[10, 40] = outlier, outlier * 1e-9
    result = smooth(image, radius=3)
    result[4:17, 4:17] = wanted[4:17, 4:17] = result[4:17, 34:47] = wanted[4:17, 34:47] = 0
    np.testing.assert_allclose(result, wanted, 0, 1e-4)


@BOTH
@pytest.mark.parametrize("level", [0, 1, 12345, 65535])
def test_flat_areas_stay_flat_below_detail(rng, smooth, level):
    image = rng.integers(0, 65536, (250, 700, 3), np.uint16)
    image[150:] = level
    assert_same(smooth(image)[170:], image[170:])


@BOTH
def test_alpha_is_copied_and_hidden_colours_count_for_nothing(rng, smooth):
    image = rng.integers(0, 256, (30, 40, 4), np.uint8)
    image[5:20, 10:30, 3] = 0
    result = smooth(image, alpha="straight")
    assert_same(result[..., 3], image[..., 3])
    image[5:20, 10:30, :3] = 255
    assert_same(smooth(image, alpha="straight"), result)


def test_a_guide_fills_holes_along_its_edges():
    guide = np.zeros((20, 20), np.uint8)
    guide[:, 10:] = 255
    whole = np.where(guide, 7, 2).astype(np.float32)
    holed = whole.copy()
    holed[8:12, 8:12] = np.nan
    filled = sfumato.guided(holed, 6, 1e-6, guide=guide, nan="skip")
    np.testing.assert_allclose(filled, whole, 0, 1e-3)


def test_a_guide_with_dask(rng):
    image, guide = scene(rng, (60, 70)), scene(rng, (60, 70, 3))
    lazy = sfumato.guided(da.from_array(image, 25), 3, guide=da.from_array(guide, (31, 20, 3)))
    np.testing.assert_allclose(lazy.compute(), sfumato.guided(image, 3, guide=guide), 0, 1e-4)


@pytest.mark.parametrize(("shape", "words"), [((23, 31, 2), "2 colours"), ((23, 30), "width")])
def test_a_guide_that_does_not_fit(photo, shape, words):
    with pytest.raises(ValueError, match=words):
        sfumato.guided(photo, guide=np.zeros(shape, np.uint8))
