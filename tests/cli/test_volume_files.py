"""Filtering along z: arrays, TIFF stacks and hyperstacks, and FITS cubes."""

import os
import subprocess

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from scipy import ndimage


def noise(*shape, dtype="f8"):
    return (np.random.default_rng(0).random(shape) * 1000).astype(dtype)


def filter_array(sfumato, array, command):
    np.save(sfumato.folder / "in.npy", array)
    sfumato(*command.split(), "in.npy", "out.npy")
    return np.load(sfumato.folder / "out.npy")


def median(array, axes):
    """Of 3 x 3 x 3 along those of these letters that are x, y and z."""
    return ndimage.median_filter(array, [3 if name in "zyx" else 1 for name in axes.lower()])


@pytest.mark.parametrize("border", ["reflect", "wrap", "nearest"])
@pytest.mark.parametrize(("shape", "axes"), [((77, 6, 7), "zyx"), ((5, 6, 7, 2), "zyxc")])
def test_a_sigma_for_each_axis(sfumato, shape, axes, border):
    array = noise(*shape)
    result = filter_array(sfumato, array, f"gaussian -s 2,0.5,1 --border {border} --axes {axes}")
    expected = ndimage.gaussian_filter(array, (1, 0.5, 2), mode=border, axes=(0, 1, 2))
    np.testing.assert_allclose(result, expected, strict=True)


def test_a_border_an_order_and_a_truncate_for_each_axis(sfumato):
    array = noise(30, 6, 7)
    options = "--order 0,0,1 --truncate 4,4,2 --border nearest,mirror,wrap --axes zyx"
    expected = ndimage.gaussian_filter(
        array, 1, (1, 0, 0), mode=("wrap", "mirror", "nearest"), radius=(2, 4, 4)
    )
    np.testing.assert_allclose(filter_array(sfumato, array, f"gaussian {options}"), expected)


@pytest.mark.parametrize(("axes", "order"), [("tzyx", "C"), ("zcyx", "F"), ("tzcyx", "C")])
def test_the_other_axes_of_an_array_are_independent(sfumato, axes, order):
    array = noise(*({"z": 11, "t": 2, "c": 3}.get(name, 6) for name in axes), dtype="u2")
    result = filter_array(sfumato, array.copy(order), f"median --axes {axes}")
    np.testing.assert_array_equal(result, median(array, axes), strict=True)


@pytest.mark.parametrize("border", ["reflect", "wrap"])
def test_a_chain_with_a_flat_step(sfumato, border):
    stack = noise(61, 6, 7, dtype="i4")
    tifffile.imwrite(sfumato.folder / "in.tif", stack)
    steps = ["median --size 3x1x5", "box --size 3x3", "opening --size 2x3x4"]
    command = " + ".join(f"{step} --border {border}" for step in steps)
    assert "opening of a volume" in sfumato(*command.split(), "-v", "in.tif", "out.npy").stderr
    expected = ndimage.median_filter(stack, (5, 1, 3), mode=border)
    expected = ndimage.uniform_filter(1.0 * expected, (1, 3, 3), mode=border).round().astype("i4")
    expected = ndimage.grey_opening(expected, (4, 3, 2), mode=border)
    np.testing.assert_array_equal(np.load(sfumato.folder / "out.npy"), expected, strict=True)


@pytest.mark.parametrize("name", ["k.npy", "k.tif", "k.fits"])
def test_kernels_and_footprints_of_three_axes(sfumato, name):
    array, kernel = noise(20, 6, 7), noise(5, 2, 3) * (noise(5, 2, 3) > 300)
    np.save(sfumato.folder / "k.npy", kernel)
    tifffile.imwrite(sfumato.folder / "k.tif", kernel, photometric="minisblack")
    fits.writeto(sfumato.folder / "k.fits", kernel)
    result = filter_array(sfumato, array, f"correlate -k {name} --anchor 1,1,0 --axes zyx")
    np.testing.assert_allclose(result, ndimage.correlate(array, kernel, origin=(-2, 0, 0)))
    result = filter_array(sfumato, array, f"erode --footprint {name} --axes zyx")
    np.testing.assert_array_equal(result, ndimage.grey_erosion(array, footprint=kernel))


def test_a_kernel_whose_last_axis_is_1_is_flat_unless_z_is_named(sfumato):
    array, kernel = noise(8, 6, 7), noise(3, 2, 1)
    np.save(sfumato.folder / "k.npy", kernel)
    for axes, meant in [("zyx", kernel), ("tyx", kernel.reshape(1, 3, 2))]:
        result = filter_array(sfumato, array, f"correlate -k k.npy --axes {axes}")
        np.testing.assert_allclose(result, ndimage.correlate(array, meant))


@pytest.mark.parametrize("dtype", ["u2", "i2"])
def test_a_tiff_stack_with_missing_data_is_rounded_once(sfumato, dtype):
    stack = np.random.default_rng(0).poisson(3, (21, 6, 7)).astype(dtype)
    tifffile.imwrite(sfumato.folder / "in.tif", stack, metadata=None)
    sfumato("box", "--nodata", "0", "--border", "wrap", "--size", "3x3x3", "in.tif", "out.tif")
    total, count = (ndimage.uniform_filter(1.0 * a, 3, mode="wrap") for a in (stack, stack > 0))
    expected = np.where(stack > 0, np.floor(total / count + 0.5 + 1e-9), 0).astype(dtype)
    result = tifffile.imread(sfumato.folder / "out.tif")
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("options", ["--size 3x3x3", "--axes zyx"])
@pytest.mark.parametrize(
    ("kind", "axes"),
    [
        ("imagej", "TZCYX"),
        ("imagej", "ZYXS"),
        ("ome", "TZCYX"),
        ("ome", "CZTYX"),
        ("ome", "TZYXS"),
        ("shaped", "ZTYX"),
    ],
)
def test_a_hyperstack_keeps_its_axes_and_metadata(sfumato, kind, axes, options):
    stack = noise(*({"Z": 11, "T": 2, "C": 3, "S": 3}.get(name, 6) for name in axes), dtype="u1")
    spacing = {"PhysicalSizeZ" if kind == "ome" else "spacing": 0.25}
    tifffile.imwrite(
        sfumato.folder / "in.tif",
        stack,
        photometric="rgb" if "S" in axes else "minisblack",
        metadata={"axes": axes} | spacing,
        **{kind: True},
    )
    sfumato("median", *options.split(), "in.tif", "out.tif")
    with tifffile.TiffFile(sfumato.folder / "out.tif") as file:
        assert file.series[0].axes == axes and "0.25" in file.pages[0].description
        np.testing.assert_array_equal(file.asarray(), median(stack, axes), strict=True)


@pytest.mark.parametrize("suffix", ["ome.tif", "tif"])
def test_each_series_of_a_tiff_is_a_volume_of_its_own(sfumato, suffix):
    series = [
        noise(5, 6, 7, dtype="u2"),
        noise(6, 6, 7, dtype="u2") + 1000,
        noise(7, 8, 9, dtype="f4"),
    ]
    with tifffile.TiffWriter(sfumato.folder / f"in.{suffix}") as file:
        for stack in series:
            file.write(stack, metadata={"axes": "ZYX"})
    sfumato("median", "--size", "3x3x3", f"in.{suffix}", f"out.{suffix}")
    for index, stack in enumerate(series):
        result = tifffile.imread(sfumato.folder / f"out.{suffix}", series=index)
        np.testing.assert_array_equal(result, median(stack, "zyx"), strict=True)


@pytest.mark.parametrize(
    ("shape", "options", "message", "axes"),
    [
        ((5, 6, 7), {"imagej": True, "metadata": {"axes": "TYX"}}, "no z axis", "zyx"),
        ((5, 6, 7), {"metadata": {"axes": "CYX"}}, "no z axis", "zyx"),
        ((2, 5, 6, 7), {"imagej": True, "metadata": {"axes": "TCYX"}}, "no z axis", "tzyx"),
        ((2, 5, 6, 7), {}, "--axes tzyx", "tzyx"),
        (
            (5, 6, 7),
            {
                "description": '<OME><Pixels DimensionOrder="XYCZT" SizeZ="9"/></OME>',
                "metadata": None,
            },
            "not those that its OME-XML describes",
            "zyx",
        ),
    ],
)
def test_a_tiff_whose_z_is_unclear_needs_axes(sfumato, shape, options, message, axes):
    stack = noise(*shape, dtype="u2")
    tifffile.imwrite(sfumato.folder / "in.tif", stack, **options)
    assert message in sfumato("median", "--size", "3x3x3", "in.tif", "out.npy", status=1).stderr
    sfumato("median", "--axes", axes, "in.tif", "out.npy")
    result = np.load(sfumato.folder / "out.npy").reshape(shape)
    np.testing.assert_array_equal(result, median(stack, axes))


@pytest.mark.parametrize("axes", ["zyx", "tzyx", "zcyx"])
def test_a_fits_cube_keeps_its_header_and_its_flags(sfumato, axes):
    cube = noise(*({"z": 11, "t": 2, "c": 1}.get(name, 6) for name in axes), dtype="f4")
    flags = (cube > 500).astype("i2")
    units = [fits.PrimaryHDU(cube, fits.Header({"CDELT3": 2.5})), fits.ImageHDU(flags, name="DQ")]
    fits.HDUList(units).writeto(sfumato.folder / "in.fits")
    sfumato("median", "--size", "3x3x3", "in.fits", "out.fits")
    with fits.open(sfumato.folder / "out.fits") as file:
        assert file[0].header["CDELT3"] == 2.5
        np.testing.assert_array_equal(file[0].data, median(cube, axes))
        np.testing.assert_array_equal(file["DQ"].data, flags)


@pytest.mark.parametrize(
    ("shape", "options", "axes", "message"),
    [
        ((2, 5, 6, 7), {"imagej": True, "metadata": {"axes": "ZCYX"}}, "tzyx", "disagree"),
        ((2, 5, 6, 7), {"metadata": {"axes": "ZTYX"}}, "tzyx", "disagree"),
        ((5, 6, 7), {"imagej": True, "metadata": {"axes": "TYX"}}, "tzyx", "do not lie along"),
        ((5, 6, 7), {}, "tyx", "no z axis"),
        ((3, 6, 7), {"photometric": "rgb", "planarconfig": "separate"}, "zyx", "of 3 channels"),
    ],
)
def test_axes_that_do_not_fit_a_tiff_are_refused(sfumato, shape, options, axes, message):
    tifffile.imwrite(sfumato.folder / "in.tif", noise(*shape, dtype="u2"), **options)
    command = ["median", "--size", "3x3x3", "--axes", axes, "in.tif", "out.tif"]
    assert message in sfumato(*command, status=1).stderr


@pytest.mark.parametrize(
    ("third", "options", "axes"),
    [
        ("STOKES", "--size 3x3x3", "zcyx"),
        ("STOKES", "--axes zyx", "zcyx"),
        ("", "--axes zcyx", "zcyx"),
        ("FREQ", "--size 3x3x3", "czyx"),
    ],
)
def test_the_z_of_a_fits_image_of_four_axes(sfumato, third, options, axes):
    cube = noise(8, 4, 6, 7)
    fits.writeto(sfumato.folder / "in.fits", cube, fits.Header({"CTYPE3": third}))
    sfumato("median", *options.split(), "in.fits", "out.fits")
    np.testing.assert_array_equal(fits.getdata(sfumato.folder / "out.fits"), median(cube, axes))


@pytest.mark.parametrize(
    ("options", "sigma", "order"),
    [("-s 1,1", (0, 1, 1), 0), ("-s 2,1", (0, 1, 2), 0), ("-s 1 --order 1,1", 1, (0, 1, 1))],
)
def test_two_numbers_are_for_x_and_y_alone(sfumato, options, sigma, order):
    array = noise(9, 6, 7)
    result = filter_array(sfumato, array, f"gaussian {options} --border reflect --axes zyx")
    np.testing.assert_allclose(result, ndimage.gaussian_filter(array, sigma, order))


@pytest.mark.parametrize(("suffix", "read"), [("npy", np.load), ("fits", fits.getdata)])
@pytest.mark.parametrize("axes", ["ZYX", "TZCYX"])
def test_a_hyperstack_becomes_one_array_with_its_axes(sfumato, axes, suffix, read):
    stack = noise(*({"Z": 5, "T": 2, "C": 3}.get(name, 6) for name in axes), dtype="u2")
    tifffile.imwrite(sfumato.folder / "in.tif", stack, imagej=True, metadata={"axes": axes})
    sfumato("median", "--size", "3x3x3", "in.tif", f"out.{suffix}")
    np.testing.assert_array_equal(
        read(sfumato.folder / f"out.{suffix}"), median(stack, axes), strict=True
    )


def test_memory_does_not_follow_the_number_of_slices(sfumato):
    def peak_bytes(slices):
        np.lib.format.open_memmap(sfumato.folder / "in.npy", "w+", "u2", (slices, 256, 256))
        command = [
            "time",
            "-f",
            "%M",
            sfumato.program,
            "gaussian",
            "--axes",
            "zyx",
            "in.npy",
            "o.npy",
        ]
        options = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=1"
        environment = os.environ | {"ASAN_OPTIONS": options}
        result = subprocess.run(
            command, cwd=sfumato.folder, env=environment, capture_output=True, check=True
        )
        return int(result.stderr) * 1024

    assert peak_bytes(600) - peak_bytes(100) < 500 * 256 * 256 * 2 / 4


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("box --size 3x3x3 in.npy", 1, "--axes zyx for a volume"),
        ("box --size 3x3x3 --axes tyx in.npy", 1, "no z axis"),
        ("box --size 3x3x0 --axes zyx in.npy", 2, "below the limit"),
        ("kuwahara --axes zyx in.npy", 1, "kuwahara cannot be used on a volume"),
        ("box --size 3x3x3 + guided in.npy", 2, "guided cannot"),
        ("box --mask in.csv --axes zyx in.npy", 2, "--mask cannot"),
        ("box --light linear --axes zyx in.npy", 2, "--light linear cannot"),
        ("box --region 0,0,2,2 --axes zyx in.npy", 1, "a region"),
        ("box --size 3x5 --border wrap,wrap,wrap --axes zyx in.npy", 1, "one for z too"),
        ("convolve -k in.npy in.csv", 1, "the kernel or footprint has three axes"),
        ("box --axes zyx in.csv", 1, "only a .npy array,"),
    ],
)
def test_what_a_volume_cannot_take_is_named(sfumato, command, status, message):
    np.save(sfumato.folder / "in.npy", noise(5, 6, 7))
    (sfumato.folder / "in.csv").write_text("1,2\n3,4\n")
    assert message in sfumato(*command.split(), "out.npy", status=status).stderr
    assert not (sfumato.folder / "out.npy").exists()
