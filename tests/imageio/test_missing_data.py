"""A file's marks for missing data are honoured and written back, and a hole stays a hole."""

import numpy as np
import pytest
import rasterio
import tifffile
from astropy.io import fits
from pictures import assert_same, decode, distance, noise, srgb_decode, srgb_encode
from PIL import Image
from scipy import ndimage

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

VALID = noise((20, 24), "f4", 5) > 0.3
HEIGHTS = noise((20, 24)) // 2 + 10


def box_of_valid(samples, valid):
    """The 3 x 3 mean of the samples that exist, by normalized convolution."""
    window = np.ones((3, 3))
    total = ndimage.correlate(np.where(valid, samples, 0).astype("f8"), window, mode="constant")
    return total / np.maximum(ndimage.correlate(valid * 1.0, window, mode="constant"), 1)


def write_map(path, samples, mask=None, **options):
    bands = samples.reshape(-1, *samples.shape[-2:])
    count, height, width = bands.shape
    with (
        rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True),
        rasterio.open(
            path, "w", "GTiff", width, height, count, dtype=bands.dtype.name, **options
        ) as raster,
    ):
        raster.write(bands)
        if mask is not None:
            raster.write_mask(mask)


def write_holes(path, dtype="i2", nodata=-9999):
    samples = HEIGHTS.astype(dtype)
    samples[~VALID] = nodata
    write_map(path, samples, nodata=nodata)


def read_map(path):
    with rasterio.open(path) as raster:
        return raster.read(masked=True)


def assert_box(band, valid=VALID):
    assert_same(~np.ma.getmaskarray(band), valid)
    assert distance(band.data[valid], box_of_valid(HEIGHTS, valid)[valid]).max() <= 0.5001


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [
        ("u1", 0),
        ("u1", 255),
        ("u2", 65535),
        ("i2", -32768),
        ("u4", 2**32 - 1),
        ("f4", -9999.9),
        ("f4", float(np.finfo("f4").min)),
        ("f4", np.nan),
        ("f8", 1e300),
    ],
)
@pytest.mark.parametrize("options", [[], ["--strip"], ["--out-type", "f64"]])
def test_a_nodata_tag(sfumato, dtype, nodata, options):
    write_holes(sfumato.folder / "in.tif", dtype, nodata)
    assert sfumato("box", *options, "in.tif", "out.tif").stderr == ""
    assert_box(read_map(sfumato.folder / "out.tif")[0])


def test_the_largest_float_with_too_few_digits(sfumato):
    samples = np.where(VALID, HEIGHTS, np.finfo("f4").min).astype("f4")
    tifffile.imwrite(
        sfumato.folder / "in.tif", samples, extratags=[(42113, "s", 0, "-3.40282e+38")]
    )
    sfumato("box", "in.tif", "out.tif")
    assert_box(read_map(sfumato.folder / "out.tif")[0])


@pytest.mark.parametrize(("dtype", "nodata"), [("u1", 0), ("i2", -9999), ("f4", -9999)])
def test_a_chain_is_its_steps(sfumato, dtype, nodata):
    write_holes(sfumato.folder / "in.tif", dtype, nodata)
    sfumato("box", "+", "gaussian", "in.tif", "out.tif")
    sfumato("box", "in.tif", "half.tif")
    sfumato("gaussian", "half.tif", "whole.tif")
    assert_same(*(tifffile.imread(sfumato.folder / name) for name in ("out.tif", "whole.tif")))
    assert_same(~read_map(sfumato.folder / "out.tif").mask[0], VALID)


def test_each_file_of_a_folder_has_its_own_mark(sfumato):
    (sfumato.folder / "in").mkdir()
    for nodata in (0, 1, 255):
        write_holes(sfumato.folder / f"in/{nodata}.tif", "u1", nodata)
    write_map(sfumato.folder / "in/none.tif", HEIGHTS * VALID)
    sfumato("box", "in", "--out-dir", "out")
    for nodata in (0, 1, 255):
        assert_box(read_map(sfumato.folder / f"out/{nodata}.tif")[0])
    plain = tifffile.imread(sfumato.folder / "out/none.tif")
    assert_same(plain, sfumato.array(HEIGHTS * VALID, "box"))


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_other_policies(sfumato, dtype):
    write_holes(sfumato.folder / "in.tif", dtype, 0)
    window = np.ones((3, 3), bool)
    for options, expected in [
        (["box", "--nan", "skip"], ndimage.binary_dilation(VALID, window)),
        (["box", "--nan", "propagate"], ndimage.binary_erosion(VALID, window, border_value=1)),
        (["correlate", "-k", "-1 1", "--border", "wrap"], VALID & np.roll(VALID, 1, 1)),
    ]:
        sfumato(*options, "in.tif", "out.tif")
        assert_same(~np.ma.getmaskarray(read_map(sfumato.folder / "out.tif"))[0], expected)


@pytest.mark.parametrize(
    ("dtype", "nodata", "offset", "expected"),
    [
        ("i2", 0, -6.9, 1),
        ("i2", 0, -7.1, 1),
        ("i4", 0, -7.1, -1),
        ("i2", -32768, -1e5, -32767),
        ("f4", 0, -7, 1e-45),
    ],
)
def test_a_valid_result_never_equals_the_mark(sfumato, dtype, nodata, offset, expected):
    write_map(sfumato.folder / "in.tif", np.full((3, 4), 7, dtype), nodata=nodata)
    sfumato("correlate", "-k", 1, f"--offset={offset}", "in.tif", "out.tif")
    assert_same(tifffile.imread(sfumato.folder / "out.tif"), np.full((3, 4), expected, dtype))


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4"])
@pytest.mark.parametrize("options", [[], ["+", "box", "-r", 0], ["--out-type", "f32"]])
def test_a_mask_page(sfumato, dtype, options):
    write_map(sfumato.folder / "in.tif", np.stack([HEIGHTS.astype(dtype)] * 3), VALID)
    assert sfumato("box", *options, "in.tif", "out.tif").stderr == ""
    for band in read_map(sfumato.folder / "out.tif"):
        assert_box(band)


def test_under_a_mask_every_value_is_valid(sfumato):
    samples = np.tile(np.arange(256, dtype="u1"), (300, 2))
    valid = noise(samples.shape, "?")
    write_map(sfumato.folder / "in.tif", samples, valid, tiled=True, compress="lzw")
    sfumato("box", "-r", 0, "in.tif", "out.tif")
    band = read_map(sfumato.folder / "out.tif")[0]
    assert_same(~band.mask, valid)
    assert_same(band.data[valid], samples[valid])


def test_a_mask_is_turned_with_its_picture(sfumato):
    with tifffile.TiffWriter(sfumato.folder / "in.tif") as tiff:
        tiff.write(HEIGHTS.T, extratags=[(274, "H", 1, 5)], metadata=None)
        tiff.write(VALID.T, photometric="mask", subfiletype=4, metadata=None)
    sfumato("box", "in.tif", "out.tif")
    assert_box(read_map(sfumato.folder / "out.tif")[0])


@pytest.mark.parametrize("mark", [{"mask": VALID}, {"nodata": 0}])
def test_linear_light_around_holes(sfumato, mark):
    write_map(sfumato.folder / "in.tif", HEIGHTS * VALID, **mark)
    sfumato("box", "--light", "linear", "in.tif", "out.tif")
    band = read_map(sfumato.folder / "out.tif")[0]
    expected = 255 * srgb_encode(box_of_valid(srgb_decode(HEIGHTS / 255), VALID))
    assert_same(~band.mask, VALID)
    assert distance(band.data, expected)[VALID].max() < 0.6


def test_nodata_in_a_palette(sfumato):
    greys = np.stack([np.arange(256, dtype="u2") * 257] * 3)
    tags = [(42113, "s", 0, "0")]
    tifffile.imwrite(sfumato.folder / "in.tif", HEIGHTS * VALID, colormap=greys, extratags=tags)
    sfumato("box", "in.tif", "out.tif")
    assert_box(read_map(sfumato.folder / "out.tif")[1])


@pytest.mark.parametrize("layout", [{"tiled": True}, {"tiled": True, "interleave": "band"}, {}])
@pytest.mark.parametrize("nodata", [-9999, None])
def test_absent_tiles(sfumato, layout, nodata):
    samples = np.full((2, 600, 520), nodata or 0, "i2")
    samples[:, :100, :100] = 500
    write_map(sfumato.folder / "in.tif", samples, nodata=nodata, sparse_ok=True, **layout)
    assert_same(decode(sfumato, "in.tif"), np.moveaxis(samples, 0, -1))
    sfumato("box", "-r", 1 if nodata else 0, "in.tif", "out.tif")
    assert_same(read_map(sfumato.folder / "out.tif").data, samples)
    for name in ("in.tif", "out.tif"):
        with tifffile.TiffFile(sfumato.folder / name) as tiff:
            assert 0 in tiff.pages[0].databytecounts


def fits_holes(path):
    return np.ma.masked_invalid(fits.getdata(path, uint=False))


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
def test_fits_blank(sfumato, kind):
    unit = kind(np.where(VALID, HEIGHTS, np.int16(-32768)))
    unit.header["BLANK"] = -32768
    fits.HDUList([fits.PrimaryHDU(), unit]).writeto(sfumato.folder / "in.fits")
    for name, read in [("out.fits", fits_holes), ("out.tif", lambda path: read_map(path)[0])]:
        assert sfumato("box", "in.fits", name).stderr == ""
        assert_box(read(sfumato.folder / name))
    sfumato("correlate", "--kernel=-9999", "in.fits", "out.fits")
    assert_same(~fits_holes(sfumato.folder / "out.fits").mask, VALID)


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("u1", 255), ("u2", 0), ("i2", -9999), ("f4", -9999)]
)
def test_from_tiff_to_fits(sfumato, dtype, nodata):
    write_holes(sfumato.folder / "in.tif", dtype, nodata)
    assert sfumato("box", "in.tif", "out.fits").stderr == ""
    assert_box(fits_holes(sfumato.folder / "out.fits"))


@pytest.mark.parametrize(
    ("dtype", "nodata"), [("u1", 0), ("u2", 65535), ("i2", -9999), ("f4", np.nan)]
)
def test_holes_in_a_picture_are_transparent(sfumato, dtype, nodata):
    write_holes(sfumato.folder / "in.tif", dtype, nodata)
    sfumato("box", "in.tif", "out.png")
    assert_box(read_map(sfumato.folder / "out.png")[0])
    assert "transparent" in sfumato("box", "in.tif", "out.webp").stderr
    assert_same(np.asarray(Image.open(sfumato.folder / "out.webp"))[..., 3], VALID * np.uint8(255))


def test_a_rescaled_map_gets_another_mark(sfumato):
    write_holes(sfumato.folder / "in.tif")
    sfumato("convert", "--range", "50,100", "--bits", 8, "in.tif", "out.tif")
    band = read_map(sfumato.folder / "out.tif")[0]
    assert_same(~band.mask, VALID)
    assert (band.min(), band.max()) == (1, 255)


def test_a_format_without_marks_says_so(sfumato):
    write_holes(sfumato.folder / "in.tif")
    assert "written as -9999" in sfumato("box", "in.tif", "out.npy").stderr
    assert_box(np.ma.masked_equal(np.load(sfumato.folder / "out.npy"), -9999))
    assert "written as 0" in sfumato("box", "in.tif", "out.jpg").stderr
    np.save(sfumato.folder / "in.npy", np.where(VALID, 0.5, np.nan))
    assert "NaN was written as 0" in sfumato("convert", "in.npy", "out.png").stderr


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.png", lambda path: np.ma.masked_equal(Image.open(path), 0)),
        ("out.npy", lambda path: np.ma.masked_equal(np.load(path), 0)),
        ("out.tif", lambda path: read_map(path)[0]),
        ("out.fits", fits_holes),
    ],
)
def test_a_given_value_holds_for_the_chain_and_the_output(sfumato, name, read):
    Image.fromarray(HEIGHTS.astype("u2") * VALID).save(sfumato.folder / "in.png")
    assert sfumato("box", "-r", 0, "--nodata", 0, "+", "box", "in.png", name).stderr == ""
    assert_box(read(sfumato.folder / name))


def test_a_given_value_replaces_the_files_own(sfumato):
    write_map(sfumato.folder / "in.tif", HEIGHTS * VALID, nodata=50)
    assert "own nodata" in sfumato("box", "--nodata", 0, "in.tif", "out.tif").stderr
    assert_box(read_map(sfumato.folder / "out.tif")[0])
    sfumato("box", "--nodata", "nan", "in.tif", "out.tif")
    assert_same(
        read_map(sfumato.folder / "out.tif")[0].filled(), sfumato.array(HEIGHTS * VALID, "box")
    )
    assert "no value of" in sfumato("box", "--nodata=-1", "in.tif", "out.tif", status=1).stderr
    sfumato("box", "--nodata", 0, "+", "box", "--nodata", 1, "in.tif", "out.tif", status=2)


@pytest.mark.parametrize("mark", [{"mask": VALID}, {"nodata": 255}])
def test_holes_in_masks_and_depth_maps(sfumato, mark):
    write_map(sfumato.folder / "holes.tif", np.where(VALID, HEIGHTS, 255).astype("u1"), **mark)
    np.save(sfumato.folder / "mask.npy", HEIGHTS * VALID)
    np.save(sfumato.folder / "depth.npy", np.where(VALID, HEIGHTS, np.nan).astype("f4"))
    photo = noise((20, 24, 3))
    for command, name in [(["box", "--mask"], "mask"), (["defocus", "-r", 3, "--depth"], "depth")]:
        expected = sfumato.array(photo, *command, f"{name}.npy")
        assert_same(sfumato.array(photo, *command, "holes.tif"), expected)


def test_an_ascii_grid(sfumato):
    title = "ncols 24\nnrows 20\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -9999"
    samples = np.where(VALID, HEIGHTS, np.int16(-9999))
    np.savetxt(sfumato.folder / "in.txt", samples, "%d", header=title, comments="")
    sfumato("box", "in.txt", "out.tif")
    assert_box(read_map(sfumato.folder / "out.tif")[0])


@pytest.mark.parametrize("name", ["goes", "rgb-byte-tenth", "float_raster_with_nodata"])
@pytest.mark.parametrize("command", ["gaussian", "bokeh", "kuwahara"])
def test_real_maps(sfumato, shared, name, command):
    path = shared / f"data/field/{name}.tif"
    sfumato(command, path, "out.tif")
    before, after = read_map(path), read_map(sfumato.folder / "out.tif")
    assert_same(after.mask, before.mask)
    assert before.min() <= after.min() and after.max() <= before.max()
