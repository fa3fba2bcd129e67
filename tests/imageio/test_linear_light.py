"""A filter in linear light goes by the file's own transfer curve."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from colours import (
    ADOBE,
    HLG,
    P3,
    PQ,
    chrm,
    cicp,
    gama,
    hlg_encode,
    iccp,
    pq_encode,
    profile,
    profile_of_curves,
    profile_of_tables,
    write_png,
)
from pictures import assert_same, decode, distance, noise, srgb_decode, srgb_encode
from PIL import Image

STRIPES = np.tile(np.array([0, 1])[:, None], (16, 16, 3))
AVERAGE = ("box", "--size", "2x1", "--border", "wrap", "--light", "linear")


def power(gamma):
    return lambda value: value**gamma


LABELS = {
    "none": ({}, srgb_encode(0.5)),
    "linear profile": ({"iCCP": iccp(profile(1.0))}, 0.5),
    "power profile": ({"iCCP": iccp(profile(1.8, ADOBE))}, 0.5 ** (1 / 1.8)),
    "a curve for each colour": (
        {"iCCP": iccp(profile_of_curves(power(1.5), power(2), power(3)))},
        0.5 ** (1 / np.array([1.5, 2, 3])),
    ),
    "look-up tables": ({"iCCP": iccp(profile_of_tables(1.5))}, 0.5 ** (1 / 1.5)),
    "damaged profile": ({"iCCP": iccp(profile_of_curves(*[power(3)] * 3, gTRC=b"junk"))}, 0.73536),
    "linear gAMA": ({"gAMA": gama(1)}, 0.5),
    "gAMA": ({"gAMA": gama(0.4)}, 0.5**2.5),
    "gAMA of sRGB": ({"gAMA": gama(2.2)}, srgb_encode(0.5)),
    "gAMA of Adobe RGB": ({"gAMA": gama(2.2), "cHRM": chrm(ADOBE)}, 0.5 ** (1 / 2.2)),
    "gAMA of 0": ({"gAMA": bytes(4), "cHRM": bytes(32)}, srgb_encode(0.5)),
    "sRGB before gAMA": ({"gAMA": gama(1), "sRGB": b"\0"}, srgb_encode(0.5)),
    "profile before gAMA": ({"iCCP": iccp(profile(3.0)), "gAMA": gama(1)}, 0.5 ** (1 / 3)),
    "cICP before profile": ({"cICP": cicp(1, 8), "iCCP": iccp(profile(3.0))}, 0.5),
    "BT.709": ({"cICP": cicp(1, 1)}, 1.0993 * 0.5**0.45 - 0.0993),
    "PQ": ({"cICP": cicp(9, PQ)}, pq_encode(5000)),
    "HLG": ({"cICP": cicp(9, HLG)}, hlg_encode(0.5)),
    "PQ in a profile": (
        {"iCCP": iccp(profile_of_curves(*[power(3)] * 3, cicp=b"cicp" + bytes(4) + cicp(9, PQ)))},
        pq_encode(5000),
    ),
}


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("label", LABELS)
def test_black_and_white_make_half_the_light(sfumato, label, dtype):
    chunks, half = LABELS[label]
    white = np.iinfo(dtype).max
    write_png(sfumato.folder / "in.png", (STRIPES * white).astype(dtype), **chunks)
    assert sfumato(*AVERAGE, "in.png", "out.png").stderr == ""
    written = imagecodecs.png_decode((sfumato.folder / "out.png").read_bytes())
    assert np.abs(written - half * white).max() <= (0.51 if dtype == "u1" else 3)


@pytest.mark.parametrize("extension", ["jpg", "tif", "webp", "heic", "avif", "jxl", "v"])
@pytest.mark.parametrize("chunks", [{"gAMA": gama(1.4)}, {"iCCP": iccp(profile(1.4))}])
def test_every_format_carries_the_curve(sfumato, extension, chunks):
    halves = np.repeat(STRIPES[:, :2] * 255, 32, 1).astype("u1")
    write_png(sfumato.folder / "in.png", halves, **chunks)
    sfumato("convert", "--quality", 100, "in.png", f"in.{extension}")
    sfumato(*AVERAGE, "--size", "64x1", f"in.{extension}", "out.npy")
    assert np.abs(np.load(sfumato.folder / "out.npy") - 255 * 0.5 ** (1 / 1.4)).max() < 2


def test_grey_profile(sfumato):
    curve = profile_of_curves(lambda value: (value + value**3) / 2)
    Image.fromarray((STRIPES[..., 0] * 255).astype("u1")).save(
        sfumato.folder / "in.png", icc_profile=curve
    )
    sfumato(*AVERAGE, "in.png", "out.png")
    written = Image.open(sfumato.folder / "out.png")
    assert (written.getextrema(), written.info["icc_profile"]) == ((174, 174), curve)


def test_camera_adobe_rgb_without_a_profile(sfumato):
    exif = Image.Exif()
    exif.get_ifd(34665).update({40961: 0xFFFF, 40965: {1: "R03"}})
    Image.new("RGB", (8, 8), (30, 30, 30)).save(sfumato.folder / "in.jpg", exif=exif)
    sfumato("convert", "in.jpg", "out.pfm")
    np.testing.assert_allclose(decode(sfumato, "out.pfm"), (30 / 255) ** 2.1992, 1e-3)


def test_floats_with_a_curve(sfumato):
    samples = (STRIPES * 3 - 1).astype("f4")
    tifffile.imwrite(sfumato.folder / "in.tif", samples, photometric="rgb", iccprofile=profile(2.0))
    sfumato(*AVERAGE, "in.tif", "out.tif")
    np.testing.assert_allclose(tifffile.imread(sfumato.folder / "out.tif"), 1.5**0.5, 1e-4)


def test_pages_and_frames_have_their_own_curves(sfumato):
    stripes = (STRIPES * 255).astype("u1")
    with tifffile.TiffWriter(sfumato.folder / "in.tif") as tiff:
        for icc in (profile(3.0), None, profile(1.0)):
            tiff.write(stripes, iccprofile=icc, metadata=None)
    sfumato(*AVERAGE, "in.tif", "out.npy")
    assert np.load(sfumato.folder / "out.npy")[:, 0, 0, 0].tolist() == [202, 188, 128]
    # An animation has one label, so later pages are converted to the first one's space.
    sfumato(*AVERAGE, "--quality", 100, "in.tif", "out.jxl")
    assert np.abs(decode(sfumato, "out.jxl") - 202.5).max() < 1

    first, second = Image.fromarray(stripes), Image.fromarray(255 - stripes)
    first.save(
        sfumato.folder / "in.png", save_all=True, append_images=[second], icc_profile=profile(3.0)
    )
    sfumato(*AVERAGE, "in.png", "out.npy")
    assert (np.load(sfumato.folder / "out.npy")[..., :3] == 202).all()


def test_a_folder_of_mixed_curves(sfumato):
    for gamma in (1, 2, 3):
        write_png(sfumato.folder / f"{gamma}.png", (STRIPES * 255).astype("u1"), gAMA=gama(gamma))
    sfumato(*AVERAGE, "--format", "npy", "--out-dir", "out", "1.png", "2.png", "3.png")
    results = [np.load(sfumato.folder / f"out/{gamma}.npy").max() for gamma in (1, 2, 3)]
    assert results == [128, 180, 202]


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("label", ["power profile", "a curve for each colour", "PQ", "narrow"])
def test_every_level_outside_a_region_is_kept(sfumato, label, dtype):
    chunks = {"cICP": cicp(9, HLG, 0)} if label == "narrow" else LABELS[label][0]
    levels = np.arange(65536).astype(dtype).reshape(256, 256)
    samples = np.dstack([levels, levels, levels, levels.T])
    samples = np.vstack([samples[:4], samples])
    write_png(sfumato.folder / "in.png", samples, **chunks)
    sfumato("bokeh", "-r", 2, "--region", "0,0,4,4", "in.png", "out.png")
    assert_same(decode(sfumato, "out.png")[4:], samples[4:])


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("gamma", [0.4, 1.8, 3])
def test_rounded_results_match_the_formula(sfumato, gamma, dtype):
    white = np.iinfo(dtype).max
    samples = noise((64, 256, 4), dtype) >> np.arange(64, dtype=dtype)[:, None, None] // 10
    write_png(sfumato.folder / "in.png", samples, gAMA=gama(gamma))
    stated = 100000 / round(100000 / gamma)
    alpha = samples[..., 3:] / white
    light = np.dstack([(samples[..., :3] / white) ** stated * alpha, alpha])
    light = (light + np.roll(light, 1, 1)) / 2
    visible = light[..., 3] > 0
    expected = white * (light[visible][:, :3] / light[visible][:, 3:]) ** (1 / stated)
    for options in ([], ["--out-type", "f32"]):
        sfumato(*AVERAGE, *options, "in.png", "out.npy")
        written = np.load(sfumato.folder / "out.npy")
        kept = written[visible][:, 3] > 0
        assert distance(written[visible][kept, :3], expected[kept]).max() < (
            0.3 if options else 0.8
        )
        assert distance(written[..., 3], light[..., 3] * white).max() < 0.51


def test_srgb_curves_stay_with_the_integers(sfumato):
    """Even a rough table of the curve gives the very bytes of a picture without a label."""
    rough = profile_of_curves(
        *[lambda value: srgb_decode(value + np.sin(19 * np.pi * value) / 400)] * 3
    )
    samples = noise((20, 30, 3))
    expected = sfumato.array(samples, "bokeh", "-r", 2)
    for chunks in ({"cICP": cicp(12, 13)}, {"iCCP": iccp(rough)}):
        write_png(sfumato.folder / "in.png", samples, **chunks, cHRM=chrm(P3))
        sfumato("bokeh", "-r", 2, "in.png", "out.npy")
        assert_same(np.load(sfumato.folder / "out.npy"), expected)


STEPS = [
    "bokeh -r 5 --highlights 8",
    "defocus -r 5 --highlights 8 --depth depth.npy",
    "bokeh -r 3 --mask depth.npy",
    "sharpen --light linear --threshold 40",
    "correlate -k 0.25,0.25 --light linear --offset 100 --valid",
    "gaussian -s 4 --light linear --method resample",
    "gaussian --light linear --out-type f32",
    "box -r 1 + bokeh -r 2 + correlate -k 1 --offset 9",
]


@pytest.mark.parametrize("alpha", [None, "assocalpha", "unassalpha"])
@pytest.mark.parametrize("steps", STEPS)
def test_options_mean_what_they_do_for_srgb(sfumato, steps, alpha):
    """Blue has another curve, so red and green go through floats and must agree with plain sRGB."""
    samples = noise((24, 32, 4))
    samples[..., 2] = 0
    samples[..., 3] |= 128
    samples[::5, ::7] = (255, 255, 0, 255)
    samples[..., :3] //= np.where(samples[..., 3:] < 255, 2, 1).astype("u1")
    np.save(sfumato.folder / "depth.npy", np.tile(np.linspace(0, 1, 32, dtype="f4"), (24, 1)))
    results = []
    for icc in (None, profile_of_curves(srgb_decode, srgb_decode, power(3))):
        tifffile.imwrite(
            sfumato.folder / "in.tif",
            samples if alpha else samples[..., :3],
            photometric="rgb",
            extrasamples=[alpha] if alpha else None,
            iccprofile=icc,
        )
        sfumato(*steps.split(), "in.tif", "out.npy")
        results.append(np.delete(np.load(sfumato.folder / "out.npy"), 2, 2))
    assert distance(*results).max() <= 1


def test_offset_under_a_region_is_refused(sfumato):
    write_png(sfumato.folder / "in.png", noise((8, 8, 3)), gAMA=gama(3))
    steps = ("correlate", "-k", 1, "--light", "linear", "--offset", 9, "--region", "0,0,2,2")
    assert "--offset" in sfumato(*steps, "in.png", "out.png", status=1).stderr
