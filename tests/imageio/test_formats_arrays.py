"""Scientific files keep their numbers: .npy, TIFF, FITS, EXR and Netpbm."""

import numpy as np
import OpenEXR
import pytest
import tifffile
from astropy.io import fits
from pictures import assert_same, decode, distance, encode, noise, ramps
from PIL import Image
from scipy import ndimage

TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]


@pytest.mark.parametrize("dtype", [*TYPES, "?"])
def test_npy_in_either_order_and_byte_order(sfumato, dtype):
    for shape, order, ends in [((5, 7), "F", ">"), ((5, 7, 2), "F", "<"), ((2, 5, 7, 3), "C", ">")]:
        samples = noise(shape, dtype)
        stored = samples.astype(samples.dtype.newbyteorder(ends), order=order)
        assert_same(sfumato.array(stored, "convert"), samples)


@pytest.mark.parametrize("shape", [(9,), (1, 1), (4, 6, 1), (1, 4, 6, 1), (3, 4, 6, 2)])
def test_npy_keeps_its_shape(sfumato, shape):
    samples = np.asfortranarray(noise(shape, "f4"))
    assert_same(sfumato.array(samples, "convert"), samples)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_npy_versions(sfumato, version):
    with open(sfumato.folder / "in.npy", "wb") as file:
        np.lib.format.write_array(file, noise((3, 4)), version)
    assert_same(decode(sfumato, "in.npy"), noise((3, 4)))


def test_every_half_float_survives(sfumato):
    halves = np.arange(65536, dtype="u2").view("f2").reshape(256, 256)
    assert_same(sfumato.array(halves, "convert"), halves)
    assert_same(sfumato.array(halves, "convert", "--out-type", "f32"), halves.astype("f4"))


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4"])
def test_other_integers_are_rounded_halves_up_and_clamped(sfumato, dtype):
    samples, info = noise((4, 50), dtype), np.iinfo(dtype)
    expected = np.clip(np.floor(samples * 1.5 + 0.5), info.min, info.max).astype(dtype)
    assert_same(sfumato.array(samples, "correlate", "-k", "1.5"), expected)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros((2, 2), "c8"), "complex"),
        (np.zeros((2, 2), [("a", "u1")]), "records"),
        (np.array([["a"]]), "<U1"),
        (np.zeros((1,) * 5), "axes"),
        (np.zeros((0, 3)), "empty"),
        (np.float32(1), "single number"),
    ],
)
def test_npy_that_is_no_picture(sfumato, samples, cause):
    np.save(sfumato.folder / "in.npy", samples)
    assert cause in sfumato("convert", "in.npy", "out.npy", status=1).stderr


@pytest.mark.parametrize("dtype", TYPES)
def test_tiff_types(sfumato, dtype):
    samples = noise((9, 11, 5), dtype)
    layout = {"photometric": "minisblack", "planarconfig": "contig", "byteorder": ">"}
    tifffile.imwrite(sfumato.folder / "in.tif", samples, **layout)
    assert sfumato("convert", "in.tif", "out.tif").stderr == ""
    assert_same(tifffile.imread(sfumato.folder / "out.tif"), samples)


@pytest.mark.parametrize(
    "storage",
    [
        {"tile": (32, 48), "compression": "zlib", "predictor": True},
        {"tile": (64, 64), "planarconfig": "separate", "compression": "zstd"},
        {"rowsperstrip": 7, "planarconfig": "separate", "compression": "lzw"},
        {"rowsperstrip": 7, "compression": "packbits", "bigtiff": True},
    ],
)
def test_tiff_storage_with_rows_out_of_order(sfumato, storage):
    samples = noise((270, 300, 3), "u2")
    stored = np.moveaxis(samples, -1, 0) if "planarconfig" in storage else samples
    tifffile.imwrite(sfumato.folder / "in.tif", stored, photometric="rgb", **storage)
    sfumato("correlate", "-k", "1; 0; 0", "--border", "wrap", "in.tif", "out.tif")
    assert_same(tifffile.imread(sfumato.folder / "out.tif"), np.roll(samples, 1, 0))


@pytest.mark.parametrize(("planes", "compression"), [(2, None), (1, "lzw")])
def test_tiff_strips_too_large_to_hold(sfumato, planes, compression):
    samples = np.tile(noise((planes, 2100, 8), "u2"), (1, 1, 512))
    storage = {"planarconfig": "separate"} if planes > 1 else {"compression": compression}
    tifffile.imwrite(
        sfumato.folder / "in.tif", samples.squeeze(), rowsperstrip=2100, byteorder=">", **storage
    )
    sfumato("correlate", "-k", "1; 0; 0", "--border", "wrap", "in.tif", "out.npy")
    expected = np.roll(np.moveaxis(samples, 0, -1).squeeze(), 1, 0)
    assert np.array_equal(np.load(sfumato.folder / "out.npy"), expected)


def test_tiff_pages_differ_and_previews_go(sfumato):
    pages = [noise((6, 8)), noise((5, 3, 3), "f4")]
    with tifffile.TiffWriter(sfumato.folder / "in.tif") as tiff:
        tiff.write(pages[0], metadata=None)
        tiff.write(pages[0][::2, ::2], subfiletype=1, metadata=None)
        tiff.write(pages[1], photometric="rgb", metadata=None)
    sfumato("convert", "in.tif", "out.tif")
    with tifffile.TiffFile(sfumato.folder / "out.tif") as tiff:
        for page, expected in zip(tiff.pages, pages, strict=True):
            assert_same(page.asarray(), expected)
    assert "first of 2 unlike pages" in sfumato("convert", "in.tif", "out.npy").stderr


def test_imagej_and_geotiff_tags_are_kept(sfumato):
    stack, labels = noise((2, 3, 5, 6), "u2"), list("abcdef")
    tifffile.imwrite(
        sfumato.folder / "in.tif",
        stack,
        imagej=True,
        byteorder=">",
        resolution=(2.5, 4),
        metadata={"axes": "ZCYX", "unit": "um", "Labels": labels},
        extratags=[(33550, "d", 3, (30.0, 30.5, 0.0)), (42113, "s", 0, "-9999")],
    )
    sfumato("convert", "in.tif", "out.tif")
    with tifffile.TiffFile(sfumato.folder / "out.tif") as tiff:
        assert_same(tiff.asarray(), stack)
        assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["Labels"]) == ("um", labels)
        assert (tiff.pages[0].resolution, tiff.pages[0].resolutionunit) == ((2.5, 4), 1)
        tags = tiff.pages[0].tags
        assert (tags[33550].value, tags[42113].value) == ((30.0, 30.5, 0.0), "-9999")


def test_tiff_in_other_colour_spaces(sfumato):
    Image.fromarray(ramps()).convert("YCbCr").save(sfumato.folder / "in.tif", tiffinfo={278: 10})
    assert distance(decode(sfumato, "in.tif"), ramps()).max() <= 3
    lab = np.array([[[128, 0, 0], [128, 40, 30]]], "u1")
    tifffile.imwrite(sfumato.folder / "in.tif", lab, photometric="cielab")
    grey, reddish = decode(sfumato, "in.tif", "--bits", 8)[0]
    assert distance(grey, [119] * 3).max() <= 1 and distance(reddish, [192, 88, 70]).max() <= 5


def test_camera_raw_is_not_taken_for_its_preview(sfumato):
    tifffile.imwrite(
        sfumato.folder / "in.dng", noise((8, 8)), extratags=[(50706, "B", 4, b"\1\4\0\0")]
    )
    assert "raw" in sfumato("convert", "in.dng", "out.png", status=1).stderr


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8"])
def test_fits_types(sfumato, dtype):
    samples = noise((4, 5, 7), dtype)
    if samples.dtype.kind == "f":
        samples[0, 0, :2] = np.nan, np.inf
    fits.writeto(sfumato.folder / "in.fits", samples)
    assert_same(decode(sfumato, "in.fits"), np.moveaxis(samples, 0, -1))
    for source in ("in.fits", "decoded.npy"):
        sfumato("convert", source, "out.fits")
        assert_same(fits.getdata(sfumato.folder / "out.fits").astype(dtype), samples)


def test_gzipped_fits(sfumato):
    path = sfumato.folder / "in.fits.gz"
    fits.writeto(path, noise((300, 200), "i2"))
    assert_same(decode(sfumato, path), noise((300, 200), "i2"))
    path.write_bytes(path.read_bytes()[:-6])
    assert "truncated" in sfumato("convert", path, "out.fits", status=1).stderr


def test_a_fourth_band_after_rgb_is_not_alpha(sfumato):
    samples = noise((6, 7, 4))
    tifffile.imwrite(sfumato.folder / "in.tif", samples, photometric="rgb", extrasamples=[0])
    sfumato("box", "in.tif", "out.tif")
    with tifffile.TiffFile(sfumato.folder / "out.tif") as tiff:
        assert (tiff.pages[0].photometric, tiff.pages[0].extrasamples) == (2, (0,))
        assert_same(tiff.asarray(), sfumato.array(samples, "box"))


def test_fits_planes_are_not_alpha(sfumato):
    samples = noise((4, 6, 7), "f4")
    fits.writeto(sfumato.folder / "in.fits", samples)
    sfumato("box", "--border", "nearest", "in.fits", "out.fits")
    expected = ndimage.uniform_filter(samples, (1, 3, 3), mode="nearest")
    assert distance(fits.getdata(sfumato.folder / "out.fits"), expected).max() < 1e-5
    assert "first 3 of 4 channels" in sfumato("convert", "in.fits", "out.png").stderr


def test_fits_units_scaling_and_compression(sfumato):
    scaled = fits.ImageHDU(np.array([[1, -99, 3]], "i2"), name="SCALED")
    scaled.header.update(BSCALE=0.5, BZERO=10, BLANK=-99, BUNIT="K")
    table = fits.BinTableHDU.from_columns([fits.Column("x", "J", array=[4, 5])], name="TABLE")
    packed, cube = noise((20, 30), "u2"), noise((2, 3, 4, 5), "f4")
    units = [fits.PrimaryHDU(), scaled, table, fits.CompImageHDU(packed, name="PACKED")]
    fits.HDUList([*units, fits.ImageHDU(cube)]).writeto(sfumato.folder / "in.fits", checksum=True)
    assert_same(decode(sfumato, "in.fits"), np.array([[10.5, np.nan, 11.5]]))
    sfumato("convert", "in.fits", "out.fits")
    with fits.open(sfumato.folder / "out.fits") as written:
        written.verify("exception")
        assert (written["SCALED"].header["BITPIX"], written["SCALED"].header["BUNIT"]) == (16, "K")
        np.testing.assert_array_equal(written["SCALED"].data, [[10.5, np.nan, 11.5]])
        assert list(written["TABLE"].data["x"]) == [4, 5]
        assert_same(written["PACKED"].data, packed)
        assert_same(written[4].data.astype("f4"), cube)


@pytest.mark.parametrize("compression", ["NO", "RLE", "ZIPS", "ZIP", "PIZ"])
@pytest.mark.parametrize("tiled", [False, True])
def test_exr_channels_and_windows(sfumato, compression, tiled):
    smooth = np.add.outer(np.arange(70), np.arange(45)) / 8
    types = {"R": "f2", "G": "f2", "B": "f2", "A": "f2", "Z": "f4"}
    planes = {name: (smooth + ord(name) / 7).astype(dtype) for name, dtype in types.items()}
    window = (np.array([-3, 5], "i4"), np.array([41, 74], "i4"))
    header = {"compression": getattr(OpenEXR, f"{compression}_COMPRESSION"), "dataWindow": window}
    if tiled:
        header.update(type=OpenEXR.tiledimage, tiles=OpenEXR.TileDescription())
    OpenEXR.File(header, dict(planes)).write(str(sfumato.folder / "in.exr"))
    sfumato("convert", "in.exr", "out.exr")
    written = OpenEXR.File(str(sfumato.folder / "out.exr"), separate_channels=True)
    np.testing.assert_array_equal(written.header()["dataWindow"], window)
    for name, plane in planes.items():
        assert_same(written.channels()[name].pixels, plane)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("shape", [(37, 21), (37, 21, 3)])
def test_exr_of_noise(sfumato, shape, dtype):
    path, _ = encode(sfumato, noise(shape, dtype), "out.exr")
    (channel,) = OpenEXR.File(str(path)).channels().values()
    assert_same(channel.pixels, noise(shape, dtype))
    assert_same(decode(sfumato, path), noise(shape, dtype))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"P1\n# bits\n3 1\n011", [[255, 0, 0]]),
        (b"P2 2 2 15\n0 5\n10 15\n", [[0, 85], [170, 255]]),
        (b"P3\r\n1 1\r\n1000\r\n0 500 1000", [[[0, 32768, 65535]]]),
        (b"P5\n2 1\n255\n\n ", [[10, 32]]),
        (b"Pf\n1 2\n1.0\n" + np.array([1, 2], ">f4").tobytes(), [[2], [1]]),
    ],
)
def test_netpbm(sfumato, content, expected):
    (sfumato.folder / "in.pnm").write_bytes(content)
    assert decode(sfumato, "in.pnm").tolist() == expected
