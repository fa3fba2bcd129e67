"""Wide sector windows, which weigh blocks of pixels unless the method is direct."""

import numpy as np
import pytest
import sfumato
from PIL import Image


@pytest.mark.parametrize(("name", "radius"), [("city_night.png", 13), ("dog.png", 24)])
def test_blocks_are_close_to_the_exact_window(shared, name, radius):
    photo = np.asarray(Image.open(shared / "data/photos" / name).convert("RGB"))
    by_blocks = sfumato.kuwahara(photo, radius, style="anisotropic")
    exact = sfumato.kuwahara(photo, radius, style="anisotropic", method="direct")
    error = np.mean((by_blocks - exact.astype(float)) ** 2)
    assert error > 0
    assert 10 * np.log10(255**2 / error) >= 44


@pytest.mark.parametrize(
    ("style", "radius"), [("classic", 20), ("generalized", 16), ("anisotropic", 12)]
)
def test_the_method_changes_nothing_in_small_windows(style, radius):
    noise = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    direct = sfumato.kuwahara(noise, radius, style=style, method="direct")
    assert np.array_equal(sfumato.kuwahara(noise, radius, style=style), direct)
