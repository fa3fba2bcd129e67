"""What is written, as other programs read it: pixels, conversions, metadata and animations."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from photos import xmp
from pictures import (
    assert_same,
    decode,
    distance,
    encode,
    noise,
    pillow_frames,
    ramps,
    srgb_decode,
    srgb_encode,
    visible,
)
from PIL import Image, ImageCms, ImageOps

pillow_heif.register_heif_opener()

ORIENTATION, MAKE, EXIF, GPS, ISO, MAKER_NOTE = 274, 271, 34665, 34853, 34855, 37500
PROFILE = imagecodecs.cms_profile(
    "rgb", whitepoint=(0.3127, 0.329), primaries=(0.68, 0.32, 0.265, 0.69, 0.15, 0.06), gamma=2.2
)


def read(path):
    if path.suffix == ".jxl":
        return imagecodecs.jpegxl_decode(path.read_bytes())
    if path.suffix == ".pam":
        return np.frombuffer(path.read_bytes().split(b"ENDHDR\n")[1], "u1").reshape(48, 64, -1)
    return np.array(Image.open(path))


@pytest.mark.parametrize("extension", ["png", "tif", "bmp", "jp2", "pam", "webp", "jxl"])
def test_lossless_with_alpha(sfumato, extension):
    path, notice = encode(
        sfumato, ramps(channels=4), f"out.{extension}", "--quality", 100, "--alpha", "straight"
    )
    assert notice == ""
    assert_same(read(path), ramps(channels=4))
    assert_same(decode(sfumato, path), ramps(channels=4))


@pytest.mark.parametrize("extension", ["jpg", "webp", "heic", "avif", "jxl", "gif"])
def test_lossy(sfumato, extension):
    path, _ = encode(sfumato, ramps(), f"out.{extension}")
    written = read(path) if extension == "jxl" else pillow_frames(path)[0][0, ..., :3]
    assert distance(written, ramps()).mean() < (8 if extension == "gif" else 2.5)
    assert distance(decode(sfumato, path)[..., :3], written).mean() < 1.5


@pytest.mark.parametrize("extension", ["heic", "avif"])
def test_deep_heif(sfumato, extension):
    samples = ramps(64, 64, 4).astype("u2") * 257
    path, notice = encode(sfumato, samples, f"out.{extension}")
    assert f"{10 if extension == 'heic' else 12} bits" in notice
    assert distance(decode(sfumato, path), samples).mean() < 600


@pytest.mark.parametrize("extension", ["png", "tif", "pgm", "jp2", "v", "csv"])
def test_sixteen_bits_are_kept(sfumato, extension):
    path, notice = encode(sfumato, np.full((40, 40), 1000, "u2"), f"in.{extension}")
    assert notice + sfumato("box", path, path).stderr == ""
    assert (decode(sfumato, path) == 1000).all()


def test_palette_colours_are_filtered(sfumato):
    image = Image.frombytes("P", (3, 1), bytes([0, 2, 0]))
    image.putpalette([0, 0, 0, 255, 255, 255, 255, 0, 0])
    for name in ("in.png", "in.tif", "in.gif", "in.bmp"):
        image.save(sfumato.folder / name)
        sfumato("box", "--size", "3x1", "--border", "nearest", name, "out.png")
        assert read(sfumato.folder / "out.png").tolist() == [[[85, 0, 0]] * 3], name


@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_cmyk_stays_cyan(sfumato, extension):
    Image.new("CMYK", (16, 16), (255, 0, 0, 0)).save(sfumato.folder / "in.jpg", quality=100)
    for name in ("box", "bokeh"):
        notice = sfumato(name, "in.jpg", f"out.{extension}").stderr
        written = Image.open(sfumato.folder / f"out.{extension}")
        assert (written.mode, "CMYK" in notice) == (
            ("RGB", True) if extension == "png" else ("CMYK", False)
        )
        assert distance(written.convert("RGBA").getpixel((8, 8)), (0, 255, 255, 255)).max() <= 1


def test_cmyk_light_spreads_as_light(sfumato):
    inks = np.zeros((1, 3, 4), "u1")
    inks[0, ::2, 3] = 255
    tifffile.imwrite(sfumato.folder / "in.tif", inks, photometric="separated")
    sfumato("box", "--light", "linear", "in.tif", "out.tif")
    assert tifffile.imread(sfumato.folder / "out.tif")[0, 1].tolist() == [0, 0, 0, 255 - 156]


def test_premultiplied_alpha(sfumato):
    samples = np.full((4, 4, 4), (100, 50, 0, 128), "u1")
    tifffile.imwrite(sfumato.folder / "in.tif", samples, photometric="rgb", extrasamples=[1])
    for name in ("out.tif", "out.png", "out.exr"):
        sfumato("box", "in.tif", name)
    with tifffile.TiffFile(sfumato.folder / "out.tif") as tiff:
        assert tiff.pages[0].extrasamples == (1,)
        assert_same(tiff.asarray(), samples)
    assert read(sfumato.folder / "out.png")[0, 0].tolist() == [199, 100, 0, 128]
    light = [*srgb_decode(np.array([100, 50, 0]) / 128), 1]
    np.testing.assert_allclose(decode(sfumato, "out.exr")[0, 0], np.array(light) * 128 / 255, 1e-5)


def test_alpha_is_flattened_with_one_line(sfumato):
    samples = np.array([[[0, 0, 0, 0], [0, 100, 200, 51]]], "u2") * 257
    path, notice = encode(sfumato, samples, "out.bmp")
    assert read(path)[0, 1].tolist() == [0, 100, 200, 51]
    path, notice = encode(sfumato, samples, "out.ppm", "--bits", 8)
    assert read(path).tolist() == [[[255, 255, 255], [204, 224, 244]]]
    _, notice = encode(sfumato, samples, "out.jpg")
    assert notice.count("\n") == 1 and all(
        word in notice for word in ("out.jpg", "alpha", "16-bit")
    )


def test_hdr_is_exposed_and_encoded(sfumato):
    light = np.array([[-1, 0, 0.001, 0.1, 0.4, 50, np.inf, np.nan]], "f4")
    for stops in (0, 1):
        path, notice = encode(sfumato, light, "out.png", "--exposure", stops)
        assert "sRGB" in notice
        assert (
            distance(
                read(path), srgb_encode(np.nan_to_num(light.astype("f8") * 2**stops)) * 65535
            ).max()
            < 0.52
        )
    levels = np.arange(256, dtype="u1").reshape(1, -1)
    path, notice = encode(sfumato, levels, "out.pfm")
    assert "linear" in notice
    np.testing.assert_allclose(read(path), srgb_decode(levels / 255), 1e-5)
    assert_same(decode(sfumato, path, "--bits", 8), levels)
    path, _ = encode(sfumato, ramps().astype("f4"), "out.hdr")
    assert distance(decode(sfumato, path), ramps()).max() <= 1


def test_integers_convert_by_full_scale(sfumato):
    assert sfumato.array(np.array([[0, 1, 255]], "u1"), "convert", "--bits", 16).tolist() == [
        [0, 257, 65535]
    ]
    assert sfumato.array(np.array([[128, 129, 65535]], "u2"), "convert", "--bits", 8).tolist() == [
        [0, 1, 255]
    ]
    path, notice = encode(sfumato, np.array([[-32768, 0, 32767]], "i2"), "out.png")
    assert read(path).tolist() == [[0, 32768, 65535]] and "signed" in notice
    path, notice = encode(sfumato, np.array([[0, 100]], "u1"), "out.png", "--out-type", "f32")
    assert read(path).tolist() == [[0, 100]] and "rounded" in notice
    path, notice = encode(sfumato, np.array([[0, 100, 200] * 3], "u1"), "out.pbm")
    assert read(path).tolist() == [[False, False, True] * 3] and "black or white" in notice


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turned_upright(sfumato, orientation):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    packet = xmp(f'xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="{orientation}"')
    image = Image.fromarray(noise((150, 70, 3)))
    image.save(sfumato.folder / "in.jpg", exif=exif, xmp=packet, dpi=(100, 200))
    sfumato("convert", "in.jpg", "out.png")
    written = Image.open(sfumato.folder / "out.png")
    assert (
        distance(written, ImageOps.exif_transpose(Image.open(sfumato.folder / "in.jpg"))).max() <= 1
    )
    assert written.getexif().get(ORIENTATION, 1) == 1
    assert written.info["dpi"] == pytest.approx((100, 200) if orientation < 5 else (200, 100), 1e-3)


def photo_with_metadata(folder):
    exif = Image.Exif()
    exif[MAKE] = "Camera"
    exif.get_ifd(EXIF).update({ISO: 400, MAKER_NOTE: b"SECRET preview"})
    exif.get_ifd(GPS)[2] = (48.0, 51.0, 30.5)
    packet = xmp(
        'xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="5"',
        "<xmp:Thumbnails><rdf:Alt><rdf:li>SECRET</rdf:li></rdf:Alt></xmp:Thumbnails>",
    )
    image = Image.new("RGB", (64, 64), (241, 0, 0))
    image.save(folder / "in.jpg", exif=exif, xmp=packet, icc_profile=PROFILE, dpi=(300, 300))


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp", "heic", "avif", "jxl"])
def test_metadata_is_kept_unless_stripped(sfumato, extension):
    photo_with_metadata(sfumato.folder)
    path = sfumato.folder / f"out.{extension}"
    assert sfumato("box", "in.jpg", path).stderr == ""
    assert b"SECRET" not in path.read_bytes() and b'xmp:Rating="5"' in path.read_bytes()
    sfumato("convert", path, "back.jpg")
    for name in [path, sfumato.folder / "back.jpg"][extension == "jxl" :]:
        with Image.open(name) as written:
            exif = written.getexif()
            assert (exif[MAKE], exif.get_ifd(EXIF)[ISO]) == ("Camera", 400)
            assert exif.get_ifd(GPS)[2] == (48, 51, 30.5)
            assert written.info["icc_profile"] == PROFILE or extension == "jxl"
            profile = ImageCms.ImageCmsProfile(io.BytesIO(written.info["icc_profile"])).profile
            assert profile.red_colorant[0][0] == pytest.approx(0.515, abs=0.002)
            assert distance(written.getpixel((9, 9)), (241, 0, 0)).max() <= (
                16 if extension == "jxl" else 5
            )
            if name.suffix in (".jpg", ".png", ".tif"):
                assert written.info["dpi"] == pytest.approx((300, 300), 1e-3)
    sfumato("box", "--strip", "in.jpg", path)
    assert b"Camera" not in path.read_bytes() and b"Rating" not in path.read_bytes()
    sfumato("convert", path, "back.png")
    assert "icc_profile" in Image.open(sfumato.folder / "back.png").info


def test_wide_gamut_pixels_are_untouched(sfumato):
    Image.new("RGB", (8, 8), (241, 0, 0)).save(sfumato.folder / "in.png", icc_profile=PROFILE)
    sfumato("gaussian", "in.png", "out.png")
    written = Image.open(sfumato.folder / "out.png")
    assert (written.getcolors(), written.info["icc_profile"]) == ([(64, (241, 0, 0))], PROFILE)
    assert "converted to sRGB" in sfumato("convert", "in.png", "out.ppm").stderr


def test_exif_thumbnail_is_dropped(sfumato):
    thumbnail = imagecodecs.jpeg8_encode(noise((8, 8, 3)))
    main = struct.pack("<HHHI4sI", 1, MAKE, 2, 4, b"Cam", 26)
    second = struct.pack("<HHHIIHHIII", 2, 513, 4, 1, 56, 514, 4, 1, len(thumbnail), 0)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + main + second + thumbnail
    Image.fromarray(ramps()).save(sfumato.folder / "in.jpg", exif=exif)
    assert thumbnail in (sfumato.folder / "in.jpg").read_bytes()
    sfumato("box", "in.jpg", "out.jpg")
    assert (sfumato.folder / "out.jpg").read_bytes().count(b"\xff\xd8") == 1
    assert Image.open(sfumato.folder / "out.jpg").getexif()[MAKE] == "Cam"


def animation(path, **options):
    frames = np.zeros((3, 20, 30, 4), "u1")
    for index, frame in enumerate(frames):
        frame[4:12, 5 * index : 5 * index + 9] = (255, 100 * index, 0, 255)
    first, *rest = map(Image.fromarray, frames)
    first.save(path, save_all=True, append_images=rest, duration=[40, 250, 100], loop=3, **options)


@pytest.mark.parametrize(
    ("extension", "options"),
    [
        ("gif", {"disposal": 2}),
        ("webp", {"lossless": True}),
        ("png", {}),
        ("png", {"disposal": 1, "blend": 1}),
    ],
)
def test_every_frame_is_filtered_in_time(sfumato, extension, options):
    source, result = (sfumato.folder / f"{name}.{extension}" for name in ("in", "out"))
    animation(source, **options)
    sfumato("correlate", "-k", "1; 0; 0", "--border", "wrap", "--quality", 100, source, result)
    frames, durations = pillow_frames(result)
    assert distance(visible(frames), np.roll(visible(pillow_frames(source)[0]), 1, 1)).max() <= 2
    assert (durations, Image.open(result).info["loop"]) == ([40, 250, 100], 3)


def test_apng_frame_that_is_taken_back(sfumato):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    def control(serial, width, x, dispose):
        return chunk(b"fcTL", struct.pack(">5I2H2B", serial, width, 1, x, 0, 1, 10, dispose, 1))

    (sfumato.folder / "in.png").write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">2I5B", 2, 1, 8, 4, 0, 0, 0))
        + chunk(b"acTL", struct.pack(">2I", 3, 0))
        + control(0, 2, 0, 0)
        + chunk(b"IDAT", zlib.compress(bytes([0, 10, 255, 20, 255])))
        + control(1, 1, 0, 2)
        + chunk(b"fdAT", struct.pack(">I", 2) + zlib.compress(bytes([0, 99, 255])))
        + control(3, 1, 1, 0)
        + chunk(b"fdAT", struct.pack(">I", 4) + zlib.compress(bytes([0, 120, 51])))
        + chunk(b"IEND", b"")
    )
    assert decode(sfumato, "in.png")[:, 0, :, 0].tolist() == [[10, 20], [99, 20], [10, 40]]


def test_frames_between_formats(sfumato):
    animation(sfumato.folder / "in.gif", disposal=2)
    expected = visible(pillow_frames(sfumato.folder / "in.gif")[0])
    sfumato("convert", "--quality", 100, "in.gif", "out.jxl")
    assert_same(visible(read(sfumato.folder / "out.jxl")), expected)
    sfumato("convert", "out.jxl", "out.webp")
    assert pillow_frames(sfumato.folder / "out.webp")[1] == [40, 250, 100]
    assert "timing" in sfumato("convert", "in.gif", "out.tif").stderr
    assert_same(visible(tifffile.imread(sfumato.folder / "out.tif")), expected)
    assert "first of 3 frames" in sfumato("convert", "in.gif", "out.png").stderr
    assert_same(visible(pillow_frames(sfumato.folder / "out.png")[0]), expected[:1])
