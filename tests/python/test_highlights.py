"""Highlights brighten lamps, and nothing wide."""

import dask.array as da
import numpy as np
import pytest
import sfumato

RADIUS = 10


def bokeh(image, **options):
    return sfumato.bokeh(image, RADIUS, **options)


def defocus(image, **options):
    return sfumato.defocus(image, np.zeros(image.shape[:2]), RADIUS, focus=1, **options)


each_lens = pytest.mark.parametrize("lens", [bokeh, defocus])
Y, X = np.indices((90, 100))
WIDE = {
    "sky": Y < 40,
    "slope": Y < X,
    "horizon": abs(Y - 40) < RADIUS / 2,
    "wall": (abs(X - 50) < 20) & (abs(Y - 45) < 20),
    "corner": (X < 15) & (Y < 15),
}


@each_lens
@pytest.mark.parametrize("border", ["renormalize", "zero", "wrap"])
@pytest.mark.parametrize("area", WIDE)
def test_a_wide_area_gets_no_gain(area, border, lens):
    image = np.where(WIDE[area][..., None], np.uint8([250, 150, 60]), np.uint8(40))
    gained = lens(image, highlights=8, border=border).astype(int)
    assert abs(gained - lens(image, border=border)).max() <= 1


@each_lens
def test_specks_in_a_sky_near_the_threshold_get_no_gain(lens):
    sky = np.random.default_rng(0).normal(230, 8, (60, 60)).clip(0, 255).astype("u1")
    assert abs(lens(sky, highlights=8).astype(int) - lens(sky)).max() <= 1


@each_lens
@pytest.mark.parametrize("side", [1, 3, 8])
def test_a_lamp_gets_the_whole_gain(side, lens):
    night = np.full((60, 60), 0.1, "f4")
    night[26 : 26 + side, 26 : 26 + side] = 1
    wanted = lens(np.where(night == 1, np.float32(9), night))
    np.testing.assert_allclose(lens(night, highlights=8), wanted, atol=1e-4)


@pytest.mark.parametrize("border", ["renormalize", "mirror", "wrap"])
def test_chunks_agree(border):
    image = (np.random.default_rng(2).random(X.shape) < X / 400).astype("f4")
    lazy = bokeh(da.from_array(image, chunks=(31, 17)), highlights=8, border=border)
    whole = bokeh(image, highlights=8, border=border)
    np.testing.assert_allclose(lazy.compute(scheduler="synchronous"), whole, atol=1e-4)
