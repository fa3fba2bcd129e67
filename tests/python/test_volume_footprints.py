"""The median and morphology along three axes, against their definitions."""

import re

import dask.array as da
import numpy as np
import pytest
import sfumato
from scipy import ndimage

ZYX = (0, 1, 2)
PADDINGS = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap"}
BORDERS = [*PADDINGS, "zero", "constant", "renormalize"]
CONSTANT = 90
FILTERS = ["median", "erode", "dilate", "opening", "closing", "tophat"]
GPUS = [name for name in sfumato.devices() if not name.startswith("cpu")][:1]
CPUS = [name for name in sfumato.devices() if name.startswith("cpu:")]


def ball(radius):
    return ((np.indices([2 * radius + 1] * 3) - radius) ** 2).sum(0) <= radius**2


# Each shape's options, and its footprint. The last lies to one side of the output.
RAGGED = np.random.default_rng(2).random((4, 3, 5)) < 0.5
ASIDE = np.pad(np.ones((1, 2, 1), bool), [(0, 4), (0, 1), (2, 0)])
SHAPES = {
    "cube": ({}, np.ones((3, 3, 3), bool)),
    "box": ({"size": (4, 3, 2)}, np.ones((4, 3, 2), bool)),
    "line": ({"size": (5, 1, 1)}, np.ones((5, 1, 1), bool)),
    "flat": ({"size": (1, 3, 3)}, np.ones((1, 3, 3), bool)),
    "ball": ({"radius": 2, "footprint": "disc"}, ball(2)),
    "ragged": ({"footprint": RAGGED}, RAGGED),
    "aside": ({"footprint": ASIDE}, ASIDE),
}


def noise(shape, dtype, seed=0):
    return (np.random.default_rng(seed).random(shape) * 250).astype(dtype)


def windows(values, footprint, borders, zero, constant, rotates):
    """The samples under the footprint, on a last axis. Those left out are infinite."""
    values = values.astype(float)
    for axis, (side, border) in enumerate(zip(footprint.shape, borders, strict=True)):
        margins = [(0, 0)] * 3
        margins[axis] = (side // 2, (side - 1) // 2)[:: -1 if rotates else 1]
        fill = {"zero": zero, "constant": constant, "renormalize": np.inf}.get(border)
        more = {} if fill is None else {"constant_values": fill}
        values = np.pad(values, margins, PADDINGS.get(border, "constant"), **more)
    footprint = footprint[::-1, ::-1, ::-1] if rotates else footprint
    return np.lib.stride_tricks.sliding_window_view(values, footprint.shape)[..., footprint]


def rank(volume, footprint, percentile, borders, nan, rotates, alpha=None):
    """One channel. `alpha` is None unless the channel is a colour beside one."""

    def under(values, zero, constant):
        return windows(values, footprint, borders, zero, constant, rotates)

    samples = under(volume, 0, CONSTANT)
    is_outside = np.isinf(samples).all(-1)
    if alpha is not None:
        samples[under(alpha, 0, 1) == 0] = np.inf
    spreads = np.isnan(samples).any(-1) & (nan == "propagate")
    samples = np.sort(np.where(np.isnan(samples), np.inf, samples))
    count = np.isfinite(samples).sum(-1, keepdims=True)
    number = np.minimum(count - 1, count * percentile // 100)
    result = np.take_along_axis(samples, number, -1)[..., 0]
    result[spreads | (count[..., 0] == 0) | (np.isnan(volume) & (nan == "preserve"))] = np.nan
    return np.where(is_outside, volume, result)


def define(name, volume, footprint, borders, nan="propagate", percentile=50):
    def then(*names):
        result = volume
        for each in names:
            result = define(each, result, footprint, borders, nan)
        return result

    if name in ("opening", "closing"):
        return then("erode", "dilate") if name == "opening" else then("dilate", "erode")
    if name == "tophat":
        return volume - then("opening")
    percentile = {"erode": 0, "dilate": 100}.get(name, percentile)
    return rank(volume, footprint, percentile, borders, nan, name == "dilate")


def run(name, volume, borders, **options):
    if "constant" in borders:
        options["border_value"] = CONSTANT
    return np.asarray(getattr(sfumato, name)(volume, axes=ZYX, border=borders, **options))


@pytest.mark.parametrize("device", ["cpu", *GPUS])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("name", FILTERS)
def test_random_borders_types_and_holes(name, shape, device):
    options, footprint = SHAPES[shape]
    random = np.random.default_rng([FILTERS.index(name), list(SHAPES).index(shape)])
    for trial, z_border in enumerate(BORDERS):
        y_border = random.choice(BORDERS) if trial % 2 else z_border
        x_border = random.choice([y_border, *PADDINGS]) if trial % 2 else z_border
        borders = (z_border, str(y_border), str(x_border))
        if len({"zero", "constant", "renormalize"} & set(borders)) > 1:
            borders = (z_border, "wrap", "mirror")  # which of them has the corners is left open
        dtype = random.choice(["u1", "u2", "i2", "f2", "f4", "f8"])
        nan = str(random.choice(["propagate", "skip", "preserve"]))
        volume = noise(random.integers(1, (9, 9, 40)), dtype, trial)
        volume -= np.array(100 * (dtype[0] != "u"), dtype)
        holes = random.random(volume.shape) < random.choice([0, 0.01, 0.5])
        expected = define(
            name, np.where(holes, np.nan, volume.astype(float)), footprint, borders, nan
        )
        more = {"nan": nan, "device": device}
        if dtype[0] != "f":
            volume[holes], more["nodata"] = 255, 255
            expected = np.nan_to_num(expected.clip(np.iinfo(dtype).min), nan=255)
            if not holes.any():
                del more["nodata"]
        else:
            volume[holes] = np.nan
        result = run(name, volume, borders, **options, **more)
        np.testing.assert_array_equal(result, expected.astype(dtype), f"{borders} {more}")


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f2", "f4", "f8"])
@pytest.mark.parametrize(
    ("size", "depth", "method"),
    [(3, 6, "compiled"), ((3, 4, 5), 6, "steps"), ((13, 11, 9), 2, "ordinal|histograms")],
)
def test_each_method_of_the_median_on_each_device(size, depth, method, dtype):
    volume = noise((depth, 35, 70), dtype) - np.array(100 * (dtype[0] != "u"), dtype)
    expected = define("median", volume, np.ones(np.broadcast_to(size, 3), bool), ["reflect"] * 3)
    for device in CPUS + GPUS:
        plan = sfumato.plan("median", volume, size=size, axes=ZYX, device=device)
        assert device in GPUS or re.search(method, plan.describe())
        np.testing.assert_array_equal(plan(volume), expected)


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("border", BORDERS)
def test_the_cube_on_rows_long_enough_to_read_in_place(border, dtype):
    for shape in [(3, 1, 65), (1, 2, 66), (2, 5, 131), (2, 4, 3300)]:
        volume, borders = noise(shape, dtype), (border,) * 3
        expected = define("median", volume, SHAPES["cube"][1], borders)
        for device in CPUS:
            np.testing.assert_array_equal(run("median", volume, borders, device=device), expected)
        chunked = da.from_array(volume, chunks=(2, 3, max(shape[2] // 3, 70)))
        np.testing.assert_array_equal(run("median", chunked, borders), expected)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("footprint", [np.ones((11, 9, 11), bool), ball(6)], ids=["box", "ball"])
def test_large_windows_with_gaps(footprint, dtype):
    volume, borders = noise((4, 9, 40), dtype), ("renormalize",) * 3
    holes = volume < 30
    expected = define("median", np.where(holes, np.nan, volume), footprint, borders, "skip", 30)
    options = {"footprint": footprint, "percentile": 30, "nodata": 255, "nan": "skip"}
    result = run("median", np.where(holes, 255, volume), borders, **options)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("device", ["cpu", *GPUS])
@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("shape", ["cube", "ball"])
@pytest.mark.parametrize(("name", "percentile"), [("median", 50), ("erode", 0), ("dilate", 100)])
def test_alpha(name, percentile, shape, dtype, device):
    options, footprint = SHAPES[shape]
    volume = noise((6, 7, 20, 4), dtype)
    alpha = volume[..., 3]
    alpha[(alpha < 5) | (np.arange(20) > 14)] = 0
    for borders in [(border,) * 3 for border in ("reflect", "zero", "renormalize")]:
        arguments = (footprint, percentile, borders, "propagate", name == "dilate")
        opacity = rank(alpha, *arguments)
        colours = [rank(volume[..., c], *arguments, alpha) for c in range(3)]
        expected = np.stack([*np.where(opacity == 0, 0, colours), opacity], -1)
        result = run(name, volume, borders, alpha="straight", device=device, **options)
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("name", ["median", "dilate", "tophat"])
def test_chunks_leave_no_seams(name, border):
    volume = noise((13, 8, 9), "f4")
    volume[5, 4, 4] = np.nan
    chunked = da.from_array(volume, chunks=((1, 2, 7, 3), 5, 6))
    for shape, borders in [("box", (border,) * 3), ("ragged", (border, "wrap", "mirror"))]:
        options = SHAPES[shape][0] | {"nan": "preserve"}
        expected = run(name, volume, borders, **options)
        np.testing.assert_array_equal(run(name, chunked, borders, **options), expected)


@pytest.mark.parametrize("name", ["median", "opening"])
def test_channels_and_layouts_in_place(name):
    volume = noise((7, 9, 40, 3), "u2")
    function, scipy_function = {
        "median": (sfumato.median, ndimage.median_filter),
        "opening": (sfumato.opening, ndimage.grey_opening),
    }[name]
    expected = scipy_function(volume, (3, 3, 3, 1))
    np.testing.assert_array_equal(function(np.asfortranarray(volume), axes=ZYX), expected)
    np.testing.assert_array_equal(function(volume, axes=ZYX, out_type="float32"), expected)
    np.testing.assert_array_equal(function(volume, axes=ZYX, out=volume), expected)


def test_binary_morphology():
    volume = noise((8, 9, 10), "u1") > 20
    result = sfumato.opening(volume, 1, footprint="disc", axes=ZYX, border="zero")
    np.testing.assert_array_equal(result, ndimage.binary_opening(volume), strict=True)


def test_a_window_far_deeper_than_the_volume():
    volume = noise((3, 4, 5), "u2")
    assert (sfumato.erode(volume, 2048, axes=ZYX) == volume.min()).all()
    result = sfumato.median(volume, size=(511, 31, 1), axes=ZYX, border="renormalize")
    assert (result == np.sort(volume.reshape(12, 5), 0)[6]).all()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("median", {"radius": 51}, "103x103x103; a median's may have"),
        ("median", {"size": (512, 1, 1)}, "size 512 along z"),
        ("erode", {"radius": 300, "footprint": "disc"}, "601x601x601; the limit"),
        ("erode", {"footprint": np.ones((3, 3))}, "three axes"),
        ("erode", {"footprint": np.zeros((3, 3, 3))}, "empty"),
        ("erode", {"footprint": RAGGED, "size": 3}, "leave out the size"),
        ("erode", {"border": ("up", "wrap", "wrap")}, "border must be one of"),
        ("erode", {"border": ("constant", "wrap", "wrap"), "border_value": -1}, "border-value -1"),
    ],
)
def test_mistakes_are_named(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(sfumato, name)(noise((5, 6, 7), "u1"), axes=ZYX, **options)
