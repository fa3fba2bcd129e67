"""defocus's own options: where the depth comes from, and what is reported."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

BOARD = (np.indices((60, 90)).sum(0) % 2 * 255).astype(np.uint8)
SUBJECT = np.s_[15:45, 30:60]


@pytest.fixture
def folder(sfumato):
    Image.fromarray(BOARD).save(sfumato.folder / "in.png")
    depth = np.full(BOARD.shape, 40, np.uint8)
    depth[SUBJECT] = 200
    Image.fromarray(depth).save(sfumato.folder / "depth.png")
    return sfumato.folder


def test_a_cut_out_is_a_matte(sfumato, folder):
    cut_out = np.zeros((*BOARD.shape, 4), np.uint8)
    cut_out[SUBJECT] = 255
    Image.fromarray(cut_out).save(folder / "matte.png")
    result = sfumato.array(BOARD, "defocus", "-r", 5, "--matte", "matte.png")
    assert np.array_equal(result[SUBJECT], BOARD[SUBJECT])
    assert result[:, :30].std() < 10


def test_the_saved_depth_gives_the_same_picture(sfumato, folder):
    command = ["defocus", "-r", 5, "--focus", 0.2]
    first = sfumato.array(BOARD, *command, "--depth", "tilt", "--save-depth", "d.png")
    saved = np.asarray(Image.open(folder / "d.png"))
    assert np.abs(saved - np.linspace(0, 65535, 60)[:, None]).max() <= 0.51
    again = sfumato.array(BOARD, *command, "--depth", "d.png")
    assert np.abs(first.astype(int) - again).max() <= 1


def test_verbose_prints_the_focus_and_its_range(sfumato, folder):
    done = sfumato("defocus", "-v", "--depth", "depth.png", "in.png", "out.png")
    assert "focus 1.000, focus-range 0.000" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("in.png out.png", 1, ["--matte", "--depth tilt", "depth model"]),
        ("--depth depth.png --save-depth depth.png in.png out.png", 2, ["--save-depth"]),
        ("--depth tilt --save-depth in.png in.png out.png", 2, ["--save-depth"]),
        ("--depth tilt --save-depth out.png in.png out.png", 2, ["--save-depth"]),
        ("--depth tilt --save-depth d.xyz in.png out.png", 2, ["format"]),
        ("--depth tilt --save-depth d.png --out-dir o in.png depth.png", 2, ["one input"]),
    ],
)
def test_refusals(sfumato, folder, arguments, status, words):
    before = {file: file.read_bytes() for file in folder.glob("*.png")}
    message = sfumato("defocus", *arguments.split(), status=status).stderr
    assert all(word in message for word in words)
    assert {file: file.read_bytes() for file in folder.rglob("*.png")} == before


def test_a_portrait_keeps_its_subject_and_loses_its_background(sfumato, shared):
    photo = shared / "data/depth/pug.heic"
    sfumato("defocus", photo, "out.npy")
    sfumato("convert", photo, "in.npy")
    pictures = [np.load(sfumato.folder / name, mmap_mode="r") for name in ("in.npy", "out.npy")]

    def detail_kept(x, y):
        crops = (picture[y : y + 128, x : x + 128, 1].astype(float) for picture in pictures)
        before, after = ((crop - ndimage.gaussian_filter(crop, 2)).std() for crop in crops)
        return after / before

    eye, forehead, chest = (2380, 1780), (2280, 1600), (1850, 2450)
    assert min(detail_kept(*place) for place in (eye, forehead, chest)) > 0.99
    # What is left of these is the rounding to 8 bits.
    wall, basket = (500, 500), (3850, 2400)
    assert max(detail_kept(*place) for place in (wall, basket)) < 0.4
