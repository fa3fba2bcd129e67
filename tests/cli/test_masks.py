"""Masks, regions and pixelate, as users give them."""

import numpy as np
import pytest
from pictures import assert_same, distance, noise
from PIL import Image
from scipy import ndimage

BOARD = (np.indices((64, 96)).sum(0) % 2 * 255).astype("u1")
INSIDE = np.zeros(BOARD.shape, bool)
INSIDE[16:48, 32:64] = True


def save(sfumato, name, pixels):
    Image.fromarray(pixels).save(sfumato.folder / name)
    return name


def changed(sfumato, *options):
    """The pixels that a filter which changes every one is let change."""
    zeros = np.zeros(BOARD.shape, "u1")
    return sfumato.array(zeros, "correlate", "-k", "identity", "--offset", 255, *options)


def test_regions_and_ellipses_add_up(sfumato):
    shapes = ["--region", "8,8,24,24", "--region", "60,8,24,24", "--region", "90,60,20,20"]
    shapes += ["--ellipse", "10,36,31,20", "--ellipse=-9,-9,20,20"]
    y, x = np.indices(BOARD.shape) + 0.5
    expected = np.hypot((x - 25.5) / 15.5, (y - 46) / 10) <= 1
    expected |= np.hypot(x - 1, y - 1) <= 10
    expected[8:32, 8:32] = expected[8:32, 60:84] = expected[60:, 90:] = True
    assert_same(changed(sfumato, *shapes), expected * np.uint8(255))


def test_a_feather_lies_outside(sfumato):
    row = changed(sfumato, "--region", "32,16,32,32", "--feather", 4)[30]
    assert row[27:34].tolist() == [0, 11, 81, 174, 244, 255, 255]
    assert (row[32:64] == 255).all()


def labels():
    picture = Image.fromarray(INSIDE.astype("u1"))
    picture.putpalette([0, 0, 0, 128, 0, 0])
    return picture


def tinted_grey():
    return Image.fromarray(np.where(INSIDE[..., None], 255, [1, 0, 0]).astype("u1"))


MASKS = {
    "labels": labels,
    "cut-out": lambda: Image.fromarray(np.dstack([noise((64, 96, 3)), INSIDE * np.uint8(255)])),
    "black shape": lambda: Image.fromarray(np.dstack([0 * BOARD, INSIDE * np.uint8(255)])),
    "ones": lambda: Image.fromarray(INSIDE.astype("u1")),
    "16-bit ones": lambda: Image.fromarray(INSIDE.astype("u2")),
    "opaque grey": lambda: Image.fromarray(INSIDE).convert("RGBA"),
    "tinted grey": tinted_grey,
}


@pytest.mark.parametrize("kind", MASKS)
def test_what_a_picture_selects(sfumato, kind):
    MASKS[kind]().save(sfumato.folder / "mask.png")
    assert_same(changed(sfumato, "--mask", "mask.png"), INSIDE * np.uint8(255))
    assert_same(changed(sfumato, "--mask", "mask.png", "--invert-mask"), ~INSIDE * np.uint8(255))


def test_grey_mixes(sfumato):
    grey = noise(BOARD.shape)
    assert_same(changed(sfumato, "--mask", save(sfumato, "mask.png", np.dstack([grey] * 3))), grey)


@pytest.mark.parametrize("step", ["bokeh -r 8", "box -r 5 --passes 3", "gaussian -s 12"])
def test_a_subject_leaves_no_halo(sfumato, step):
    photo = np.where(INSIDE[..., None], (255, 0, 0), (0, 0, 255)).astype("u1")
    mask = save(sfumato, "mask.png", INSIDE)
    assert_same(sfumato.array(photo, *step.split(), "--mask", mask, "--invert-mask"), photo)


@pytest.mark.parametrize("border", ["reflect", "wrap"])
def test_a_stretched_mask_separates_across_strips(sfumato, border):
    image, small = noise((2400, 256), "f8"), noise((75, 8), "f8", seed=1).round()
    np.save(sfumato.folder / "mask.npy", small)
    share = ndimage.zoom(small, 32, order=1, mode="nearest", grid_mode=True)
    weight = ndimage.gaussian_filter(share, 2, mode=border)
    blurred = ndimage.gaussian_filter(share * image, 2, mode=border) / np.maximum(weight, 1e-30)
    options = ["--border", border, "--mask", "mask.npy", "--threads", 1]
    result = sfumato.array(image, "gaussian", "-s", 2, *options)
    assert distance(result, image + share * (blurred - image)).max() < 1e-6


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ("--size 5x3", (3, 5)),
        ("", (2, 2)),
        ("--region 0,0,96,64", (12, 12)),
        ("--size 999", (64, 96)),
    ],
)
def test_pixelate_takes_the_mean_of_each_block(sfumato, options, size):
    image = noise((64, 96, 3))
    expected = np.empty_like(image)
    for y in range(0, 64, size[0]):
        for x in range(0, 96, size[1]):
            block = np.s_[y : y + size[0], x : x + size[1]]
            expected[block] = np.floor(image[block].mean((0, 1)) + 0.5)
    assert_same(sfumato.array(image, "pixelate", *options.split()), expected)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--mask wide.png --mask wide.png", 2, "--mask is given twice"),
        ("--invert-mask", 2, "needs a --mask"),
        ("--mask wide.png --feather 3", 2, "feather needs a region"),
        ("--region 0,0,9,9 --region 96,0,9,9", 1, "region 96,0,9,9 lies outside"),
        ("--ellipse 0,64,9,9", 1, "ellipse 0,64,9,9 lies outside"),
        ("--mask tall.png", 1, "64 wide and 96 high"),
        ("--mask panorama.png", 1, "not the shape"),
    ],
)
def test_what_would_hide_the_wrong_part_is_refused(sfumato, options, status, message):
    for name, pixels in {"wide": BOARD, "tall": BOARD.T, "panorama": BOARD[:16]}.items():
        save(sfumato, f"{name}.png", pixels)
    assert message in sfumato("box", *options.split(), "wide.png", "out.png", status=status).stderr
    assert not (sfumato.folder / "out.png").exists()


@pytest.mark.parametrize("shape", [(32, 32), (1, 9), (9, 1), (3, 4), (36, 64)])
def test_squares_ramps_and_near_shapes_are_stretched(sfumato, shape):
    mask = save(sfumato, "mask.png", np.full(shape, 255, "u1"))
    assert (changed(sfumato, "--mask", mask) == 255).all()
