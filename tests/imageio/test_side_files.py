"""GDAL's side files are honoured, and never left to describe pixels that have gone."""

import shutil

import numpy as np
import pytest
import rasterio
from pictures import assert_same
from PIL import Image
from test_missing_data import HEIGHTS, VALID, assert_box, read_map, write_map

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

HOLED = np.where(VALID, HEIGHTS, 255).astype("u1")


def write_nodata(path, *values):
    bands = "".join(
        f'<PAMRasterBand band="{i + 1}"><NoDataValue>{value:E}</NoDataValue></PAMRasterBand>'
        for i, value in enumerate(values)
    )
    path.with_name(path.name + ".aux.xml").write_text(f"<PAMDataset>{bands}</PAMDataset>")


def write_with_side_mask(path):
    write_map(path, HOLED)
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open(path, "r+") as raster:
        raster.write_mask(VALID)
    assert path.with_name(path.name + ".msk").exists()


@pytest.mark.parametrize("name", ["in.tif", "in.png"])
def test_nodata_beside_the_file(sfumato, name):
    Image.fromarray(HOLED).save(sfumato.folder / name)
    write_nodata(sfumato.folder / name, 255)
    for output in ("out.tif", name):
        sfumato("box", name, output)
        assert_box(read_map(sfumato.folder / output)[0])


def test_a_jpeg_still_needs_its_side_file(sfumato):
    Image.fromarray(HOLED).save(sfumato.folder / "in.jpg")
    write_nodata(sfumato.folder / "in.jpg", 255)
    sfumato("box", "in.jpg", "in.jpg")
    assert "NoDataValue" in (sfumato.folder / "in.jpg.aux.xml").read_text()


@pytest.mark.parametrize("values", [(255,), (1, 2, 3)])
def test_nodata_that_differs_among_channels(sfumato, values):
    write_map(sfumato.folder / "in.tif", np.stack([HOLED] * 3))
    write_nodata(sfumato.folder / "in.tif", *values)
    assert ".aux.xml" in sfumato("box", "in.tif", "out.tif", status=1).stderr
    sfumato("box", "--nodata", 255, "in.tif", "out.tif")
    assert_box(read_map(sfumato.folder / "out.tif")[2])


@pytest.mark.parametrize("output", ["out.tif", "in.tif"])
def test_a_mask_beside_the_file(sfumato, output):
    write_with_side_mask(sfumato.folder / "in.tif")
    sfumato("box", "in.tif", output)
    assert_box(read_map(sfumato.folder / output)[0])
    assert (sfumato.folder / "in.tif.msk").exists() == (output != "in.tif")


def test_a_mask_of_another_size(sfumato):
    write_with_side_mask(sfumato.folder / "in.tif")
    write_map(sfumato.folder / "cut.tif", HOLED[1:])
    shutil.copy(sfumato.folder / "in.tif.msk", sfumato.folder / "cut.tif.msk")
    assert ".msk file" in sfumato("box", "cut.tif", "out.tif", status=1).stderr


def test_masked_bytes_as_raw_frames(sfumato):
    write_with_side_mask(sfumato.folder / "in.tif")
    frame = sfumato("convert", "--raw-out", "gray", "in.tif", "-").stdout
    assert frame == np.where(VALID, HEIGHTS, 0).astype("u1").tobytes()


def test_what_described_the_former_output_is_removed(sfumato):
    out = sfumato.folder / "out.tif"
    write_with_side_mask(out)
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(out, "r+") as raster:
        raster.build_overviews([2])
    with rasterio.open(out) as raster:
        raster.stats()
    side = sfumato.folder / "out.tif.aux.xml"
    assert "STATISTICS_" in side.read_text()
    side.write_text(side.read_text().replace("</Metadata>", '<MDI key="a">b</MDI></Metadata>'))

    write_map(sfumato.folder / "in.tif", HEIGHTS)
    assert "out of date" in sfumato("convert", "in.tif", "out.tif").stderr
    with rasterio.open(out) as raster:
        assert raster.tags(1) == {"a": "b"} and raster.overviews(1) == []
        assert_same(raster.read_masks(1), np.full_like(HEIGHTS, 255))


@pytest.mark.parametrize("side", ["in.pgw", "in.pngw", "in.wld", "in.png.aux.xml"])
def test_coordinates_beside_the_file_are_not_lost_in_silence(sfumato, side):
    Image.fromarray(HOLED).save(sfumato.folder / "in.png")
    assert sfumato("box", "in.png", "out.png").stderr == ""
    xml = "<PAMDataset><GeoTransform>5, 1, 0, 9, 0, -1</GeoTransform></PAMDataset>"
    (sfumato.folder / side).write_text(xml if side.endswith("xml") else "1\n0\n0\n-1\n5\n9\n")
    assert "were not copied" in sfumato("box", "in.png", "out.png").stderr
    assert sfumato("box", "in.png", "in.png").stderr == ""
    assert "the crop" in sfumato("convolve", "-k", "identity", "--valid", "in.png", "in.png").stderr
