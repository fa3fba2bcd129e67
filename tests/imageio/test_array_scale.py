"""An array never becomes a blank picture."""

import numpy as np
import OpenEXR
import pytest
import tifffile
from astropy.io import fits
from pictures import assert_same, distance, encode, noise, srgb_encode
from PIL import Image

RAMP = np.arange(256).reshape(16, 16)

SAVERS = {
    "npy": np.save,
    "csv": lambda path, array: np.savetxt(path, array, "%d", ","),
    "tif": tifffile.imwrite,
    "fits": fits.writeto,
}


def picture(sfumato, name="out.png"):
    return np.asarray(Image.open(sfumato.folder / name))


@pytest.mark.parametrize("dtype", ["i2", "u4", "i8", "f4"])
@pytest.mark.parametrize("extension", SAVERS)
def test_whole_numbers_keep_their_values(sfumato, extension, dtype):
    for step, expected in [(1, "u1"), (100, "u2")]:
        SAVERS[extension](sfumato.folder / f"{step}.{extension}", (RAMP * step).astype(dtype))
        assert sfumato("convert", f"{step}.{extension}", "out.png").stderr == ""
        assert_same(picture(sfumato), (RAMP * step).astype(expected))


def test_the_scale_is_that_of_the_input(sfumato):
    samples = noise((9, 8, 4))
    np.save(sfumato.folder / "wide.npy", samples.astype("i8"))
    sfumato("correlate", "-k", "2 -0.25", "wide.npy", "out.png")
    assert_same(picture(sfumato), sfumato.array(samples, "correlate", "-k", "2 -0.25"))


def test_small_16_bit_numbers_in_an_8_bit_format(sfumato):
    encode(sfumato, RAMP.astype("u2"), "out.bmp")
    assert_same(np.asarray(Image.open(sfumato.folder / "out.bmp").convert("L")), RAMP.astype("u1"))


def test_a_format_of_floats_holds_any_integer(sfumato):
    path, _ = encode(sfumato, (RAMP - 100).astype("i2"), "out.exr")
    assert_same(OpenEXR.File(str(path)).channels()["Y"].pixels, (RAMP - 100).astype("f4"))


@pytest.mark.parametrize(
    ("samples", "name"),
    [
        (RAMP - 100, "out.png"),
        (RAMP * 1000, "out.png"),
        (RAMP * 16, "out.jpg"),
        ((RAMP * 16).astype("u2"), "out.jpg"),
        (RAMP + 0.5, "out.png"),
        (RAMP * 1e-9, "out.png"),
    ],
)
def test_an_unclear_scale_is_refused_until_it_is_given(sfumato, samples, name):
    np.save(sfumato.folder / "in.npy", samples)
    message = sfumato("convert", "in.npy", name, status=1).stderr
    assert not (sfumato.folder / name).exists()
    sfumato("convert", *message.split()[-2:], "--bits", 8, "in.npy", name)
    assert distance(picture(sfumato, name), RAMP).max() <= (2 if name == "out.jpg" else 0)


def test_range_clips_inverts_and_spares_alpha(sfumato):
    samples = np.dstack([RAMP, RAMP.T]).astype("u1")
    Image.fromarray(samples).save(sfumato.folder / "in.png")
    sfumato("convert", "--range", "85,0", "--bits", 8, "in.png", "out.png")
    assert_same(picture(sfumato), np.dstack([np.clip(255 - 3 * RAMP, 0, 255), RAMP.T]).astype("u1"))


@pytest.mark.parametrize("samples", [RAMP / 255, RAMP / 100, RAMP // 128 * 1.0, RAMP * 0.0])
def test_floats_near_0_to_1_are_light(sfumato, samples):
    encode(sfumato, samples, "out.png", "--bits", 8)
    assert distance(picture(sfumato), srgb_encode(samples) * 255).max() <= 0.51


def raw(sfumato, layout, name, *options):
    return sfumato("convert", "--raw-out", layout, *options, name, "-").stdout


@pytest.mark.parametrize("dtype", ["i8", "f4"])
@pytest.mark.parametrize("extension", SAVERS)
def test_raw_frames_keep_whole_numbers(sfumato, extension, dtype):
    name = f"in.{extension}"
    SAVERS[extension](sfumato.folder / name, RAMP.astype(dtype))
    for layout, stored in [("gray", "u1"), ("gray16le", "<u2"), ("grayf32le", "<f4")]:
        assert raw(sfumato, layout, name) == RAMP.astype(stored).tobytes()


def test_raw_frames_need_a_clear_scale(sfumato):
    np.save(sfumato.folder / "in.npy", RAMP * 2.5)
    assert "--range" in sfumato("convert", "--raw-out", "gray", "in.npy", "-", status=1).stderr
    assert raw(sfumato, "gray", "in.npy", "--range", 637.5) == RAMP.astype("u1").tobytes()
