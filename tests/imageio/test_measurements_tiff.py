"""A microscope's or a map's TIFF means after a filter what it meant before."""

import numpy as np
import pytest
import rasterio
import tifffile
from pictures import assert_same, decode, noise
from rasterio.control import GroundControlPoint
from rasterio.rpc import RPC
from rasterio.transform import Affine

RAMP = np.arange(256)
TABLE = np.array([RAMP, 255 - abs(2 * RAMP - 255), 255 - RAMP], "u2") * 256


def ome_xml(files, root=""):
    planes = "".join(
        f'<TiffData FirstT="{t}" IFD="{t}" PlaneCount="1"><UUID FileName="{name}">'
        f"urn:uuid:00000000-0000-4000-8000-00000000000{files.index(name)}</UUID></TiffData>"
        for t, name in enumerate(files)
    )
    return (
        f'<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"{root}>'
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT" Type="uint16" SizeX="8" '
        'SizeY="6" SizeC="1" SizeZ="1" SizeT="2" PhysicalSizeXUnit="&#181;m">'
        f'<Channel ID="Channel:0:0" SamplesPerPixel="1"/>{planes}</Pixels></Image></OME>'
    )


def write_ome(path, stack, xml):
    tifffile.imwrite(path, stack, description=xml, metadata=None, photometric="minisblack")


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u1", {"imagej": True}),
        ("u2", {"imagej": True}),
        ("f4", {"imagej": True, "byteorder": ">"}),
        ("u1", {"ome": True, "photometric": "palette"}),
        ("u2", {"photometric": "palette", "bigtiff": True}),
    ],
)
def test_a_display_table_is_kept_and_not_applied(sfumato, dtype, options):
    stack = noise((2, 6, 7), dtype)
    table = np.repeat(TABLE, 256, 1) if options.get("bigtiff") else TABLE
    tifffile.imwrite(sfumato.folder / "in.tif", stack, colormap=table, **options)
    assert sfumato("box", "in.tif", "out.tif").stderr == ""
    with (
        tifffile.TiffFile(sfumato.folder / "in.tif") as before,
        tifffile.TiffFile(sfumato.folder / "out.tif") as after,
    ):
        assert_same(after.asarray(), sfumato.array(stack[..., None], "box")[..., 0])
        assert_same(after.pages[0].colormap, table)
        assert after.pages[0].photometric == before.pages[0].photometric
        codes = [tag.code for tag in after.pages[0].tags]
        assert codes == sorted(codes)


def test_an_ordinary_palette_is_applied(sfumato):
    indices = noise((6, 7))
    tifffile.imwrite(sfumato.folder / "in.tif", indices, colormap=TABLE)
    assert_same(decode(sfumato, "in.tif"), (TABLE.T[indices] >> 8).astype("u1"))


@pytest.mark.parametrize("root", ["", ' UUID="urn:uuid:00000000-0000-4000-8000-000000000000"'])
def test_ome_no_longer_names_the_input(sfumato, root):
    stack = noise((2, 6, 8), "u2")
    write_ome(sfumato.folder / "in.ome.tif", stack, ome_xml(["in.ome.tif"] * 2, root))
    options = ["correlate", "-k", "identity", "--valid", "--out-type", "f32"]
    assert sfumato(*options, "in.ome.tif", "out.ome.tif").stderr == ""
    with tifffile.TiffFile(sfumato.folder / "out.ome.tif") as tiff:
        assert tiff.series[0].kind == "ome" and "UUID" not in tiff.ome_metadata
        assert "µm" in tiff.ome_metadata
        assert_same(tiff.asarray(), stack[:, 1:-1, 1:-1].astype("f4"))


def test_ome_in_several_files(sfumato):
    xml = ome_xml(["a.ome.tif", "b.ome.tif"])
    write_ome(sfumato.folder / "a.ome.tif", noise((6, 8), "u2"), xml)
    assert "OME-XML was left out" in sfumato("box", "a.ome.tif", "out.ome.tif").stderr
    assert b"a.ome.tif" not in (sfumato.folder / "out.ome.tif").read_bytes()
    sfumato("box", "a.ome.tif", "--out-dir", "set")
    assert tifffile.tiffcomment(sfumato.folder / "set/a.ome.tif") == xml


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"byteorder": ">"}])
def test_a_stack_with_one_directory(sfumato, options):
    stack = noise((5, 6, 7), "u2")
    tifffile.imwrite(sfumato.folder / "in.tif", stack, truncate=True, **options)
    sfumato("box", "in.tif", "out.tif")
    expected = sfumato.array(stack[..., None], "box")[..., 0]
    assert_same(tifffile.imread(sfumato.folder / "out.tif"), expected)
    path = sfumato.folder / "in.tif"
    path.write_bytes(path.read_bytes()[:-100])
    assert "truncated" in sfumato("box", "in.tif", "out.tif", status=1).stderr


def test_a_picture_in_a_subdirectory(sfumato):
    pages = noise((2, 6, 8))
    with tifffile.TiffWriter(sfumato.folder / "in.tif") as tiff:
        tiff.write(pages[0], subifds=2, metadata=None)
        tiff.write(pages[0][::2, ::2], subfiletype=1, metadata=None)
        tiff.write(pages[1], metadata=None)
    assert_same(decode(sfumato, "in.tif")[..., 0], pages)


def write_map(path, **options):
    profile = {"width": 12, "height": 10, "count": 1, "dtype": "float32", "crs": "EPSG:32633"}
    with rasterio.open(path, "w", **profile, **options) as raster:
        raster.write(noise((10, 12), "f4"), 1)
        raster.update_tags(1, STATISTICS_MAXIMUM=1, SENSOR="a & b")


# Each kernel moves nothing, so a pixel must keep its place on the map.
@pytest.mark.parametrize(
    ("options", "corner"),
    [
        (["correlate", "-k", "identity"], (1, 1)),
        (["correlate", "-k", "0 0 0 0; 0 0 1 0"], (2, 1)),
        (["convolve", "-k", "0 0 0 0; 0 0 1 0"], (1, 0)),
        (["convolve", "-k", "1 0 0; 0 0 0", "--anchor", "0,0"], (2, 1)),
        (["convolve", "-k", "identity", "--valid", "+", "correlate", "-k", "0 1 0"], (2, 1)),
    ],
)
@pytest.mark.parametrize("shear", [0, 4])
def test_valid_keeps_pixels_in_place(sfumato, options, corner, shear):
    transform = Affine(30, shear, 500000, shear, -20, 4000000)
    write_map(sfumato.folder / "in.tif", transform=transform)
    assert sfumato(*options, "--valid", "in.tif", "out.tif").stderr == ""
    with rasterio.open(sfumato.folder / "out.tif") as raster:
        assert raster.read(1)[0, 0] == noise((10, 12), "f4")[corner[::-1]]
        x, y = corner
        moved = (500000 + 30 * x + shear * y, 4000000 + shear * x - 20 * y)
        assert raster.transform == Affine(30, shear, moved[0], shear, -20, moved[1])
        assert raster.crs == "EPSG:32633"
        assert raster.tags(1) == {"SENSOR": "a & b"}


def test_valid_moves_control_points_and_rpcs(sfumato):
    points = [
        GroundControlPoint(row, col, col * 3, row * 2) for row, col in [(0, 0), (9, 1), (4, 7)]
    ]
    terms = {f"{a}_{b}_coeff": [1.0] * 20 for a in ("line", "samp") for b in ("num", "den")}
    axes = ["height", "lat", "long", "line", "samp"]
    terms.update({f"{axis}_{part}": 5.0 for axis in axes for part in ("off", "scale")})
    write_map(sfumato.folder / "in.tif", gcps=points, rpcs=RPC(**terms))
    sfumato("correlate", "-k", "0 0 0 0; 0 0 1 0", "--valid", "in.tif", "out.tif")
    with rasterio.open(sfumato.folder / "out.tif") as raster:
        found = [(point.row + 1, point.col + 2, point.x) for point in raster.gcps[0]]
        assert found == [(point.row, point.col, point.x) for point in points]
        assert (raster.rpcs.line_off, raster.rpcs.samp_off) == (4, 3)


def test_statistics_stay_while_they_are_true(sfumato):
    write_map(sfumato.folder / "in.tif", transform=Affine.scale(30, -30))
    sfumato("convert", "in.tif", "out.tif")
    with rasterio.open(sfumato.folder / "out.tif") as raster:
        assert raster.tags(1)["STATISTICS_MAXIMUM"] == "1"


def test_imagej_keeps_its_tables_and_origin_after_valid(sfumato):
    tables = [(TABLE >> 8).astype("u1")] * 2
    metadata = {"axes": "CYX", "LUTs": tables, "xorigin": 4, "min": 0, "max": 900}
    tifffile.imwrite(
        sfumato.folder / "in.tif", noise((2, 6, 7), "u2"), imagej=True, metadata=metadata
    )
    sfumato("convolve", "-k", "identity", "--valid", "--bits", 8, "in.tif", "out.tif")
    with tifffile.TiffFile(sfumato.folder / "out.tif") as tiff:
        assert_same(tiff.imagej_metadata["LUTs"], tables)
        assert tiff.imagej_metadata["xorigin"] == 3 and "max" not in tiff.imagej_metadata
