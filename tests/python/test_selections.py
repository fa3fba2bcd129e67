"""How masks are read, lists of regions, and pixelate."""

import dask.array as da
import numpy as np
import pytest
import sfumato
from filter_calls import BORDERS, assert_same
from PIL import Image
from scipy import ndimage

INSIDE = np.zeros((24, 36), bool)
INSIDE[6:18, 12:24] = True
WHITE = INSIDE * np.uint8(255)
ZEROS = np.zeros_like(WHITE)
COLOURS = np.random.default_rng(0).integers(0, 256, (24, 36, 3), "u1")


def changed(image=ZEROS, **options):
    """The pixels that a filter which changes every one is let change."""
    return np.asarray(sfumato.correlate(image, "identity", offset=255, **options))


MASKS = {
    "ones": INSIDE.astype("u1"),
    "16-bit ones": INSIDE.astype("u2"),
    "wide ones": INSIDE.astype(int),
    "labels": INSIDE[..., None] * np.uint8([0, 0, 7]),
    "grey in RGB": np.dstack([WHITE] * 3),
    "opaque grey": np.dstack([WHITE] * 3 + [ZEROS + 255]),
    "cut-out": np.dstack([COLOURS, WHITE]),
    "black shape": np.dstack([ZEROS, WHITE]),
    "float cut-out": np.dstack([COLOURS, WHITE]) / 255,
}


@pytest.mark.parametrize("kind", MASKS)
def test_what_an_array_selects(kind):
    mask = MASKS[kind]
    assert_same(changed(mask=mask), WHITE)
    assert_same(changed(mask=mask, invert_mask=True), ~WHITE)
    assert_same(changed(da.from_array(ZEROS, chunks=12), mask=da.from_array(mask, chunks=9)), WHITE)
    if mask.dtype == np.uint8:
        assert_same(changed(mask=Image.fromarray(mask)), WHITE)


def test_a_palette_holds_labels():
    labels = Image.fromarray(INSIDE.astype("u1"))
    labels.putpalette([0, 0, 0, 128, 0, 0])
    assert_same(changed(mask=labels), WHITE)


def test_the_whole_mask_decides_whether_it_is_boolean():
    mask = INSIDE.astype("u1")
    mask[0, 0] = 200
    assert_same(changed(da.from_array(ZEROS, chunks=12), mask=mask), mask)


@pytest.mark.parametrize("lazy", [False, True])
def test_a_mask_of_another_shape_is_refused(lazy):
    with pytest.raises(ValueError, match="not the shape"):
        sfumato.box(da.from_array(ZEROS) if lazy else ZEROS, mask=INSIDE.T)


def test_one_region_or_a_list():
    expected = WHITE.copy()
    expected[:2, :3] = 255
    both = [(6, 12, 12, 12), (0, 0, 2, 3)]
    for region in (both, tuple(both), np.array(both), [both[0], np.s_[:2, :3]]):
        assert_same(changed(region=region), expected)
    y, x = np.indices(ZEROS.shape) + 0.5
    oval = np.hypot((y - 12) / 6, (x - 17) / 5) <= 1
    assert_same(changed(ellipse=(6, 12, 12, 10)), oval * np.uint8(255))
    assert_same(changed(ellipse=[np.s_[6:18, 12:22]], region=[]), oval * np.uint8(255))


@pytest.mark.parametrize("options", [{"region": []}, {"ellipse": np.empty((0, 4)), "feather": 3}])
def test_an_empty_list_filters_nothing(options):
    assert_same(sfumato.gaussian(COLOURS, 3, **options), COLOURS)
    assert_same(sfumato.pixelate(da.from_array(COLOURS, (9, 9, 3)), **options).compute(), COLOURS)


def test_a_mask_separates(rng):
    image, share = rng.random((2, 40, 50))
    blurred = ndimage.gaussian_filter(share * image, 2) / ndimage.gaussian_filter(share, 2)
    result = sfumato.gaussian(image, 2, border="reflect", mask=share)
    np.testing.assert_allclose(result, image + share * (blurred - image), atol=1e-12)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("mask_shape", [(40, 50), (4, 5)])
def test_chunks_agree_with_the_whole(rng, border, mask_shape):
    image = rng.random((40, 50))
    options = {"border": border, "mask": rng.random(mask_shape), "feather": 3}
    options |= {"region": [(0, 0, 9, 30), (35, 40, 9, 30)], "ellipse": (12, 5, 20, 31)}
    for call in (sfumato.box, sfumato.pixelate):
        lazy = call(da.from_array(image, chunks=16), size=7, **options)
        np.testing.assert_allclose(lazy.compute(), call(image, size=7, **options), atol=1e-12)
