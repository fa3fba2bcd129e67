"""An output shows the original's colours: by its label, or because its pixels were converted."""

import io
import struct

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from colours import (
    ADOBE,
    BT2020,
    HLG,
    P3,
    PQ,
    SRGB,
    XYZ,
    chrm,
    cicp,
    converted,
    gama,
    hlg_encode,
    iccp,
    png_chunks,
    pq_encode,
    profile,
    profile_of_curves,
    profile_of_tables,
    write_png,
)
from pictures import assert_same, decode, distance, ramps, srgb_decode, srgb_encode
from PIL import Image, ImageCms

pillow_heif.register_heif_opener()

PICTURE = ramps() // 2 + 64
VALUES = PICTURE / 255
# The chunks, and the picture's light in sRGB's primaries.
SPACES = {
    "profile": ({"iCCP": iccp(profile(1.8, ADOBE))}, converted(VALUES**1.8, ADOBE)),
    "gAMA and cHRM": ({"gAMA": gama(1.8), "cHRM": chrm(ADOBE)}, converted(VALUES**1.8, ADOBE)),
    "cICP": ({"cICP": cicp(12, 13)}, converted(srgb_decode(VALUES), P3)),
    "tables": ({"iCCP": iccp(profile_of_tables(2))}, VALUES[..., ::-1] ** 2),
}


def shown(path):
    """The sRGB levels that a viewer with colour management shows."""
    image = Image.open(path)
    icc = image.info.get("icc_profile")
    if path.suffix == ".avif" and not icc and nclx(path) == (12, 13):
        return 255 * srgb_encode(converted(srgb_decode(np.array(image) / 255), P3))
    if icc:
        source, screen = io.BytesIO(icc), ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image, source, screen, outputMode="RGB")
    return np.array(image.convert("RGB"))


def nclx(path):
    data = path.read_bytes()
    return struct.unpack_from(">HH", data, data.index(b"nclx") + 4)


def read_exr(path):
    """The colours, and their primaries."""
    with OpenEXR.File(str(path)) as exr:
        return exr.channels()["RGB"].pixels.copy(), exr.header().get("chromaticities", SRGB)


def write_exr(path, light, primaries):
    header = {"chromaticities": tuple(map(float, primaries))}
    OpenEXR.File(header, {"RGB": light.astype("f4")}).write(str(path))


@pytest.mark.parametrize("strip", [[], ["--strip"]])
@pytest.mark.parametrize("extension", ["jpg", "tif", "webp", "avif", "ppm", "bmp", "jp2"])
@pytest.mark.parametrize("space", SPACES)
def test_integers_show_the_same_colours(sfumato, space, extension, strip):
    chunks, light = SPACES[space]
    write_png(sfumato.folder / "in.png", PICTURE, **chunks)
    path = sfumato.folder / f"out.{extension}"
    notice = sfumato("convert", "--quality", 100, *strip, "in.png", path).stderr
    assert distance(shown(path), 255 * srgb_encode(light)).mean() < 1
    if extension in ("ppm", "bmp", "jp2"):
        assert "converted to sRGB" in notice
    else:
        assert notice == "" and distance(decode(sfumato, path), PICTURE).mean() < 1


@pytest.mark.parametrize("extension", ["exr", "hdr", "pfm"])
@pytest.mark.parametrize("space", SPACES)
def test_floats_hold_the_same_light(sfumato, space, extension):
    chunks, light = SPACES[space]
    write_png(sfumato.folder / "in.png", PICTURE, **chunks)
    path = sfumato.folder / f"out.{extension}"
    assert "linear" in sfumato("convert", "in.png", path).stderr
    written, primaries = read_exr(path) if extension == "exr" else (decode(sfumato, path), SRGB)
    if extension == "hdr":
        line = path.read_bytes().split(b"PRIMARIES=")[1].split(b"\n")[0]
        primaries = [float(number) for number in line.split()]
    assert distance(converted(written, primaries), light).max() < (
        0.006 if extension == "hdr" else 5e-4
    )
    sfumato("convert", "--bits", 8, path, "back.png")
    assert distance(shown(sfumato.folder / "back.png"), 255 * srgb_encode(light)).mean() < 1


@pytest.mark.parametrize("quality", [92, 100])
@pytest.mark.parametrize("space", SPACES)
def test_jpeg_xl_holds_the_same_colours(sfumato, space, quality):
    chunks, light = SPACES[space]
    write_png(sfumato.folder / "in.png", PICTURE, **chunks)
    sfumato("convert", "--quality", quality, "in.png", "out.jxl")
    sfumato("convert", "out.jxl", "out.png")
    assert distance(shown(sfumato.folder / "out.png"), 255 * srgb_encode(light)).mean() < 1.5


def test_jpeg_xl_leaves_out_a_damaged_profile(sfumato):
    damaged = profile_of_curves(*[srgb_decode] * 3, gTRC=b"junk")
    tifffile.imwrite(sfumato.folder / "in.tif", PICTURE, iccprofile=damaged)
    assert sfumato("convert", "in.tif", "out.jxl").stderr == ""
    assert distance(decode(sfumato, "out.jxl"), PICTURE).mean() < 1.5


@pytest.mark.parametrize("space", SPACES)
def test_raw_frames_get_the_numbers_or_the_light(sfumato, space):
    chunks, light = SPACES[space]
    write_png(sfumato.folder / "in.png", PICTURE, **chunks)
    assert sfumato("convert", "--raw-out", "rgb24", "in.png", "-").stdout == PICTURE.tobytes()
    planes = sfumato("convert", "--raw-out", "gbrpf32le", "in.png", "-").stdout
    green, blue, red = np.frombuffer(planes, "<f4").reshape(3, *PICTURE.shape[:2])
    assert distance(np.dstack([red, green, blue]), light).max() < 5e-4


def test_png_keeps_its_own_chunks(sfumato):
    chunks = {"gAMA": gama(1.8), "cHRM": chrm(ADOBE)}
    for options in ([], ["--strip"]):
        write_png(sfumato.folder / "in.png", PICTURE, **chunks)
        sfumato("box", *options, "in.png", "out.png")
        written = png_chunks(sfumato.folder / "out.png")
        assert written.items() >= chunks.items() and "iCCP" not in written


def test_strip_drops_a_label_that_says_srgb(sfumato):
    icc = profile_of_curves(*[srgb_decode] * 3)
    write_png(sfumato.folder / "in.png", PICTURE, iCCP=iccp(icc), gAMA=gama(2.2))
    sfumato("box", "in.png", "kept.png")
    sfumato("box", "--strip", "in.png", "bare.png")
    assert Image.open(sfumato.folder / "kept.png").info["icc_profile"] == icc
    assert set(png_chunks(sfumato.folder / "bare.png")) == {"IHDR", "IDAT", "IEND"}


def test_strip_keeps_the_profile_of_inks(sfumato):
    icc = profile(2.0).replace(b"RGB ", b"CMYK", 1)
    Image.new("CMYK", (8, 8)).save(sfumato.folder / "in.jpg", icc_profile=icc)
    sfumato("box", "--strip", "in.jpg", "out.jpg")
    assert Image.open(sfumato.folder / "out.jpg").info["icc_profile"] == icc


@pytest.mark.parametrize("extension", ["jpg", "webp", "pgm"])
def test_grey_keeps_its_curve(sfumato, extension):
    icc = profile_of_curves(lambda value: (value + value**3) / 2)
    Image.fromarray(PICTURE[..., 0]).save(sfumato.folder / "in.png", icc_profile=icc)
    path = sfumato.folder / f"out.{extension}"
    sfumato("convert", "--quality", 100, "in.png", path)
    assert distance(shown(path), shown(sfumato.folder / "in.png")).max() <= 2


def test_made_profiles_have_no_date(sfumato):
    write_png(sfumato.folder / "in.png", PICTURE, gAMA=gama(1.8))
    sfumato("convert", "in.png", "out.jpg")
    assert Image.open(sfumato.folder / "out.jpg").info["icc_profile"][24:26] == (2000).to_bytes(2)


def test_linear_integers_get_a_curve_for_8_bits(sfumato):
    write_png(sfumato.folder / "in.png", np.full((8, 8), 131, "u2"), gAMA=gama(1))
    assert "sRGB curve" in sfumato("convert", "in.png", "out.jpg").stderr
    written = Image.open(sfumato.folder / "out.jpg")
    assert written.getextrema() == (7, 7) and "icc_profile" not in written.info


def test_exposure_uses_the_curve(sfumato):
    write_png(sfumato.folder / "in.png", np.full((4, 4), 100, "u1"), gAMA=gama(3))
    assert (decode(sfumato, "in.png", "--exposure", 3) == 200).all()


@pytest.mark.parametrize("primaries", [XYZ, BT2020])
def test_exr_primaries(sfumato, primaries):
    light = converted(srgb_decode(VALUES), SRGB, primaries)
    write_exr(sfumato.folder / "in.exr", light, primaries)
    for name in ("out.png", "out.bmp"):
        sfumato("convert", "--bits", 8, "in.exr", name)
        assert distance(shown(sfumato.folder / name), PICTURE).mean() < 0.7
    sfumato("convert", "--strip", "in.exr", "out.exr")
    written, kept = read_exr(sfumato.folder / "out.exr")
    assert_same(written, light.astype("f4"))
    assert kept == pytest.approx(primaries)
    sfumato("convert", "in.exr", "out.tif")
    assert distance(decode(sfumato, "out.tif", "--bits", 8), PICTURE).max() <= 1


@pytest.mark.parametrize("has_curve", [False, True])
def test_tiff_colorimetry(sfumato, has_curve):
    fractions = [(round(number * 10000), 10000) for number in ADOBE]
    tags = [(319, 5, 6, sum(fractions[:6], ())), (318, 5, 2, sum(fractions[6:], ()))]
    if has_curve:
        table = np.rint(np.linspace(0, 1, 256) ** 1.8 * 65535).astype(int).tolist()
        tags.append((301, 3, 768, table * 3))
    tifffile.imwrite(sfumato.folder / "in.tif", PICTURE, extratags=tags)
    light = converted(VALUES**1.8 if has_curve else srgb_decode(VALUES), ADOBE)
    for name in ("out.tif", "out.ppm"):
        sfumato("convert", "in.tif", name)
        assert distance(shown(sfumato.folder / name), 255 * srgb_encode(light)).mean() < 1


def test_bright_floats_with_a_linear_profile_are_a_picture(sfumato):
    light = np.full((4, 4, 3), 300, "f4")
    light[0, 0] = 0.18
    tifffile.imwrite(sfumato.folder / "in.tif", light, photometric="rgb", iccprofile=profile(1.0))
    sfumato("convert", "--bits", 8, "in.tif", "out.png")
    assert shown(sfumato.folder / "out.png")[0, :2, 0].tolist() == [118, 255]


def test_aces_white_stays_white(sfumato):
    aces = (0.7347, 0.2653, 0, 1, 0.0001, -0.077, 0.32168, 0.33767)
    write_exr(sfumato.folder / "in.exr", np.full((4, 4, 3), 0.18), aces)
    sfumato("convert", "--bits", 8, "in.exr", "out.png")
    written = Image.open(sfumato.folder / "out.png")
    assert (np.array(written) == 118).all() and "icc_profile" not in written.info


def test_radiance_xyz(sfumato):
    header = b"#?RADIANCE\nFORMAT=32-bit_rle_xyze\n\n-Y 1 +X 1\n"
    (sfumato.folder / "in.hdr").write_bytes(header + bytes([200, 128, 40, 127]))
    sfumato("convert", "in.hdr", "out.pfm")
    expected = converted(np.array([200.5, 128.5, 40.5]) / 512, XYZ)
    np.testing.assert_allclose(decode(sfumato, "out.pfm")[0, 0], expected, atol=1e-3)


NITS = np.array([0, 5, 50, 100, 203, 400, 1000])


def hdr_png(folder, transfer, **chunks):
    """Grey bars of NITS, each 16 pixels wide."""
    values = pq_encode(NITS) if transfer == PQ else hlg_encode((NITS / 1000) ** (1 / 1.2))
    samples = np.tile(np.rint(np.repeat(values, 16) * 65535).astype("u2")[:, None], (32, 1, 3))
    write_png(folder / "in.png", samples, cICP=cicp(9, transfer), **chunks)
    return samples


@pytest.mark.parametrize("extension", ["avif", "heic", "jxl", "png"])
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_keeps_its_label(sfumato, transfer, extension):
    samples = hdr_png(sfumato.folder, transfer)
    path = sfumato.folder / f"out.{extension}"
    sfumato("convert", "--strip", "in.png", path)
    assert extension in ("jxl", "png") or nclx(path) == (9, transfer)
    sfumato("convert", path, "back.png")
    chunks = png_chunks(sfumato.folder / "back.png")
    assert chunks["cICP"] == cicp(9, transfer) and "iCCP" not in chunks
    assert distance(decode(sfumato, "back.png"), samples)[:, 24::16].max() < 400


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_as_floats_has_diffuse_white_at_1(sfumato, transfer):
    hdr_png(sfumato.folder, transfer)
    sfumato("convert", "in.png", "out.exr")
    light, primaries = read_exr(sfumato.folder / "out.exr")
    np.testing.assert_allclose(light[0, ::16, 1], NITS / 203, 1e-3, 1e-6)
    assert primaries == pytest.approx(BT2020)


@pytest.mark.parametrize("output", ["out.jpg", "out.gif", "--bits 8 out.png", "out.tif"])
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_is_tone_mapped(sfumato, transfer, output):
    hdr_png(sfumato.folder, transfer, cLLI=struct.pack(">II", 10**7, 10**6))
    *options, name = output.split()
    assert "tone-mapped" in sfumato("convert", *options, "in.png", name).stderr
    path = sfumato.folder / name
    written = tifffile.imread(path) / 257 if name == "out.tif" else shown(path)
    bars = written[8, 8::16, 1].astype(float)
    assert distance(bars[:4], 255 * srgb_encode(NITS[:4] / 203)).max() <= 1.5
    assert 220 < bars[4] < 230 and bars[4] + 8 < bars[5] < bars[6] - 4
    assert not any(label in path.read_bytes() for label in (b"cICP", b"cLLI", b"acsp", b"iCCP"))


def test_narrow_range_is_expanded(sfumato):
    write_png(sfumato.folder / "in.png", np.array([[16, 235]], "u2") * 256, cICP=cicp(1, 13, 0))
    sfumato("convert", "in.png", "out.tif")
    assert tifffile.imread(sfumato.folder / "out.tif").tolist() == [[0, 65535]]


def test_xyz_sample_file(sfumato, shared):
    sfumato("convert", "--bits", 8, shared / "data/field/XYZ.exr", "out.png")
    picture = imagecodecs.png_decode((sfumato.folder / "out.png").read_bytes())
    assert np.ptp(picture, axis=2).mean() == pytest.approx(66, abs=1)
