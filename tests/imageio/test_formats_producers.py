"""Files with the habits of the programs that saved them."""

import shutil
import subprocess

import cv2
import numpy as np
import pytest
import tifffile
from pictures import assert_same, decode, distance, noise, ramps
from PIL import Image


def test_a_fourth_tiff_sample_is_alpha_unless_the_file_says_otherwise(sfumato):
    rgba = noise((5, 7, 4))
    cv2.imwrite(str(sfumato.folder / "opencv.tif"), rgba[..., [2, 1, 0, 3]])
    assert sfumato("convert", "opencv.tif", "out.png").stderr == ""
    assert_same(np.array(Image.open(sfumato.folder / "out.png")), rgba)

    tifffile.imwrite(sfumato.folder / "bands.tif", rgba, photometric="rgb", extrasamples=[0])
    assert "first 3 of 4" in sfumato("convert", "bands.tif", "out.png").stderr


@pytest.fixture
def save_psd(sfumato):
    if not shutil.which("convert"):
        pytest.skip("ImageMagick is not installed")
    Image.fromarray(ramps()).save(sfumato.folder / "in.png")
    return lambda *words: subprocess.run(
        ["convert", *words, "in.psd"], cwd=sfumato.folder, check=True
    )


def test_photoshop_layers_are_no_pages(sfumato, save_psd):
    save_psd("in.png", "in.png", "(", "in.png", "-flop", ")")
    assert_same(decode(sfumato, "in.psd"), ramps())


def test_a_cmyk_photoshop_file_is_never_black(sfumato, save_psd):
    save_psd("in.png", "-colorspace", "CMYK")
    result = sfumato("convert", "in.psd", "out.png", status=None)
    if result.returncode == 0:
        assert distance(Image.open(sfumato.folder / "out.png"), ramps()).max() <= 2
    else:
        assert "misreads CMYK" in result.stderr
