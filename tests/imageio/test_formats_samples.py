"""The sample files are read as independent readers read them."""

import re

import cv2
import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from astropy.io import fits
from pictures import assert_same, decode, distance, pillow_frames, visible
from PIL import Image, ImageOps


@pytest.fixture
def files(shared):
    def find(*patterns):
        found = sorted(path for pattern in patterns for path in (shared / "data").glob(pattern))
        assert found
        return found

    return find


def test_png(sfumato, files):
    for path in files("formats/pngsuite/*.png", "photos/*.png", "apertures/*.png"):
        expected = imagecodecs.png_decode(path.read_bytes())
        actual = decode(sfumato, path)
        assert actual.dtype == expected.dtype and np.array_equal(actual, expected), path.name


def test_jpeg(sfumato, files):
    for path in files("formats/jpeg/*", "formats/exif-orientation/*", "photos/*.jpg"):
        expected = np.array(ImageOps.exif_transpose(Image.open(path)))
        assert distance(decode(sfumato, path)[::5], expected[::5]).max() <= 1, path.name


def test_tiff(sfumato, files):
    for path in files("formats/tiff/*"):
        with tifffile.TiffFile(path) as tiff:
            first = tiff.pages[0]
            expected = np.stack([page.asarray() for page in tiff.pages])
            if first.planarconfig == tifffile.PLANARCONFIG.SEPARATE and expected.ndim == 4:
                expected = np.moveaxis(expected, 1, -1)
            if first.photometric == tifffile.PHOTOMETRIC.PALETTE:
                expected = (first.colormap.T[expected] >> 8).astype("u1")
            if first.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
                expected = np.where(expected, 0, 255).astype("u1")
        actual = decode(sfumato, path).squeeze()
        assert actual.dtype == expected.dtype, path.name
        assert distance(actual, expected.squeeze()).max() == 0, path.name


def test_bmp_webp_and_gif(sfumato, files):
    for path in files("formats/bmp/*", "formats/webp/*", "formats/gif/*"):
        actual = decode(sfumato, path)
        expected = pillow_frames(path)[0].reshape(*actual.shape[:-1], 4)
        if actual.shape[-1] == 4:
            actual, expected = visible(actual), visible(expected)
        assert distance(actual, expected[..., : actual.shape[-1]]).max() <= 1, path.name
        assert actual.shape[-1] == 4 or expected[..., 3].min() == 255, path.name


def test_netpbm_and_radiance(sfumato, files):
    for path in files("formats/pnm/*", "depth/*.pfm", "photos/*.hdr"):
        expected = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        expected = expected[..., ::-1] if expected.ndim == 3 else expected
        actual = decode(sfumato, path)
        if path.suffix == ".hdr":  # Radiance itself takes the middle of a step, OpenCV its start
            assert (distance(actual, expected) <= expected.max(-1, keepdims=True) / 255).all()
        else:
            assert_same(actual, expected)


def test_heic(sfumato, files):
    for path in files("formats/heic/*"):
        expected = np.array(pillow_heif.open_heif(path, convert_hdr_to_8bit=False))
        actual = decode(sfumato, path)
        assert actual.dtype == expected.dtype
        full = np.iinfo(actual.dtype).max
        assert distance(actual[::7], expected[::7]).mean() < full / 200, path.name


def test_avif(sfumato, files):
    for path in files("formats/avif/*"):
        expected = np.array(ImageOps.exif_transpose(Image.open(path)))
        actual = decode(sfumato, path, "--bits", 8)
        assert distance(actual[::7], expected[::7]).mean() < 1.5, path.name


def test_deep_alpha_is_scaled_not_shifted(sfumato, files):
    (path,) = files("formats/heic/RGBA_10*")
    stored = np.array(pillow_heif.open_heif(path, convert_hdr_to_8bit=False))[..., 3] >> 6
    assert_same(decode(sfumato, path)[..., 3], np.rint(stored / 1023 * 65535).astype("u2"))


def test_jpeg_xl(sfumato, files):
    for path in files("formats/jxl/*"):
        expected = imagecodecs.jpegxl_decode(path.read_bytes())
        actual = decode(sfumato, path)
        assert actual.dtype == expected.dtype
        assert distance(actual, expected).max() <= 1, path.name


def test_exr(sfumato, files):
    for path in files("formats/exr/data_window.exr", "formats/exr/overexposed_gradient.exr"):
        assert_same(decode(sfumato, path), OpenEXR.File(str(path)).channels()["RGBA"].pixels)
    (path,) = files("formats/exr/banana_flower.exr")
    channels = OpenEXR.File(str(path), separate_channels=True).channels()
    rgb = decode(sfumato, path).astype("f4")
    luminance = rgb @ [0.2126, 0.7152, 0.0722]
    np.testing.assert_allclose(luminance, channels["Y"].pixels, rtol=0.02, atol=1e-3)
    red = (rgb[..., 0] / luminance - 1)[::2, ::2]
    assert np.median(distance(red, channels["RY"].pixels)) < 0.01


def test_fits(sfumato, files):
    (path,) = files("formats/fits/*")
    assert_same(decode(sfumato, path), np.moveaxis(fits.getdata(path), 0, -1).astype("f4"))
    sfumato("box", "-r", 0, path, "out.fits")
    with fits.open(path) as before, fits.open(sfumato.folder / "out.fits") as after:
        after.verify("exception")
        assert len(after) == len(before)
        for old, new in zip(before, after, strict=True):
            assert new.data.tobytes() == old.data.tobytes()
            statistics = {"DATAMIN", "DATAMAX", "DATAMEAN", "GOODMIN", "GOODMAX", "MEDIAN"}
            kept = {str(card) for card in old.header.cards[7:] if card.keyword not in statistics}
            assert kept <= set(map(str, new.header.cards))


def test_ome_tiff_keeps_its_type_and_header(sfumato, files):
    (path,) = files("formats/tiff/*.ome.tif")
    sfumato("box", "-r", 1, path, "out.ome.tif")
    sfumato("box", "-r", 1, "--out-type", "f32", path, "float.ome.tif")
    with tifffile.TiffFile(path) as old, tifffile.TiffFile(sfumato.folder / "out.ome.tif") as new:
        names_of_files = r' UUID="[^"]*"|<UUID .*?</UUID>'
        assert new.ome_metadata == re.sub(names_of_files, "", old.ome_metadata)
        assert (new.series[0].shape, new.series[0].dtype) == (old.series[0].shape, "i1")
        rounded = new.asarray()
    with tifffile.TiffFile(sfumato.folder / "float.ome.tif") as floats:
        assert 'Type="float"' in floats.ome_metadata
        assert distance(floats.asarray(), rounded).max() <= 0.5


def test_a_photos_own_depth_is_used(sfumato, files):
    (photo,) = files("depth/pug.heic")
    region = ["-r", 12, "--region", "1000,1000,400,400"]
    sfumato("defocus", *region, photo, "own.npy")
    sfumato("defocus", *region, "--depth", *files("depth/pug_depth.png"), photo, "given.npy")
    own, given = (np.load(sfumato.folder / name)[1000:1400] for name in ("own.npy", "given.npy"))
    assert distance(own, given).mean() < 0.05
    result = sfumato("defocus", *files("formats/heic/RGBA*"), "out.png", status=None)
    assert result.returncode != 0 and "--depth" in result.stderr
