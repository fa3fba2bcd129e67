"""Morphology on the command line: footprints from files and text, and chains."""

import numpy as np
from PIL import Image
from scipy import ndimage

SHAPE = np.array([[1, 1, 0, 0], [0, 0, 1, 0], [1, 0, 0, 1]], np.uint8)


def test_a_footprint_from_a_picture_an_array_or_text(sfumato):
    image = np.random.default_rng(0).integers(0, 65536, (40, 50), np.uint16)
    Image.fromarray(SHAPE * 255).save(sfumato.folder / "shape.png")
    np.save(sfumato.folder / "shape.npy", SHAPE != 0)
    for footprint in "shape.png", "shape.npy", "1 1 0 0; 0 0 1 0; 1 0 0 1":
        result = sfumato.array(image, "dilate", "--footprint", footprint)
        np.testing.assert_array_equal(result, ndimage.grey_dilation(image, footprint=SHAPE))


def test_a_tall_picture_goes_through_in_strips(sfumato):
    image = np.random.default_rng(1).integers(0, 256, (9000, 500), np.uint8)
    opened = ndimage.grey_opening(image, (6, 3))
    chain = sfumato.array(image, "erode", "--size", "3x6", "+", "dilate", "--size", "3x6")
    np.testing.assert_array_equal(chain, opened)
    np.testing.assert_array_equal(sfumato.array(image, "tophat", "--size", "3x6"), image - opened)
