"""Results: against SciPy, across strips, through chains, and under masks."""

import os
import shlex
import subprocess

import numpy as np
import pytest
from scipy import ndimage

SCIPY_MODES = {
    "reflect": "reflect",
    "mirror": "mirror",
    "nearest": "nearest",
    "wrap": "wrap",
    "zero": "constant",
}
BORDERS = [*SCIPY_MODES, "renormalize"]


def noise(shape, dtype=np.uint8, seed=0):
    rng = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.floating):
        return rng.random(shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(limits.min, limits.max, shape, dtype=dtype, endpoint=True)


def scipy_result(function, image, border, total=1.0):
    """`function(image, mode)` under one of our borders, for weights that sum to `total`."""
    image = image.astype(np.float64)
    if border != "renormalize":
        return function(image, SCIPY_MODES[border])
    return total * function(image, "constant") / function(np.ones_like(image), "constant")


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("method", ["auto", "direct", "separable", "fft"])
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_kernels_match_scipy(sfumato, name, method, border):
    image, kernel = noise((37, 45), np.float32), noise((6, 9), np.float64, 1)
    if method == "separable":
        kernel = np.outer(kernel[:, 0], kernel[0])
    np.save(sfumato.folder / "kernel.npy", kernel)
    result = sfumato.array(image, name, "-k", "kernel.npy", "--method", method, "--border", border)
    function = getattr(ndimage, name)
    expected = scipy_result(lambda a, m: function(a, kernel, mode=m), image, border, kernel.sum())
    assert result.dtype == np.float32
    assert np.abs(result - expected).max() <= 1e-5 * kernel.sum()


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("method", ["auto", "direct", "fft", "resample"])
def test_gaussian_matches_scipy(sfumato, method, border):
    image = noise((90, 101, 3))
    result = sfumato.array(image, "gaussian", "-s", "9,12", "--method", method, "--border", border)
    expected = scipy_result(
        lambda a, m: ndimage.gaussian_filter(a, (12, 9, 0), mode=m), image, border
    )
    assert np.abs(result - np.floor(expected + 0.5)).max() <= 1


@pytest.mark.parametrize("border", BORDERS)
def test_box_matches_scipy_across_strips(sfumato, border):
    image = noise((700, 1100), np.float64)
    result = sfumato.array(image, "box", "--size", "4x31", "--border", border)
    expected = scipy_result(lambda a, m: ndimage.uniform_filter(a, (31, 4), mode=m), image, border)
    assert np.abs(result - expected).max() <= 1e-12


@pytest.mark.parametrize("border", ["wrap,nearest", "constant,wrap", "mirror,constant", "constant"])
def test_derivative_with_a_border_for_each_axis(sfumato, border):
    image = noise((700, 1100), np.float32)
    options = ["-s", "2,3", "--order", "1,2", "--truncate", "3"]
    options += ["--border-value", "-2"] if "constant" in border else []
    result = sfumato.array(image, "gaussian", *options, "--border", border)
    # SciPy's own constant would surround the first axis's derivative, and not the image.
    modes = (border.split(",") * 2)[1::-1]
    expected = ndimage.gaussian_filter(image + 2, (3, 2), (2, 1), mode=modes, truncate=3)
    assert np.abs(result - expected).max() <= 1e-6


def test_a_border_value_needs_a_constant_border(sfumato):
    np.save(sfumato.folder / "in.npy", np.zeros((5, 6, 7), np.uint8))
    command = ["box", "--axes", "zyx", "--border-value", "9", "in.npy"]
    assert "without --border constant" in sfumato(*command, "out.npy", status=2).stderr
    sfumato(*command, "--try", "border=wrap,constant", "sheet.png")
    sfumato(*command, "--border", "wrap,wrap,constant", "out.npy")
    assert np.load(sfumato.folder / "out.npy")[:, 0, 0].tolist() == [3, 0, 0, 0, 3]


@pytest.fixture(scope="module")
def tall():
    """Three strips of a picture, with features of many sizes."""
    coarse = noise((150, 25, 3), seed=2).repeat(20, axis=0).repeat(20, axis=1)
    return coarse // 2 + noise(coarse.shape) // 2


def in_one_piece(sfumato, image, arguments):
    """A raw frame is filtered whole."""
    layout = f"{image.shape[1]}x{image.shape[0]}:rgb24"
    frame = sfumato(*arguments, "--raw", layout, "-", "-", input=image.tobytes()).stdout
    return np.frombuffer(frame, np.uint8)


@pytest.mark.parametrize(
    ("command", "tolerance"),
    [
        ("box -r 9 --passes 3", 0),
        ("box --size 3x1500", 0),
        ("box -r 20 --border wrap + box -r 3 --border wrap", 0),
        ("box -r 50 --region 100,1400,300,20", 0),
        ("box -r 50 --region 100,0,300,20 --border wrap", 0),
        ("kuwahara -r 7 + box -r 2 --mask mask.npy", 0),
        ("gaussian -s 20", 1),
        ("correlate -k '1 2; 3 4; 5 6' --normalize --valid --mask mask.npy", 1),
        ("defocus -r 2 --depth mask.npy --region 0,1200,60,400", 1),
    ],
)
def test_strips_equal_the_whole(sfumato, tall, command, tolerance):
    np.save(sfumato.folder / "mask.npy", noise((5, 5)))
    arguments = shlex.split(command)
    result = sfumato.array(tall, *arguments).ravel().astype(np.int16)
    assert np.abs(result - in_one_piece(sfumato, tall, arguments)).max() <= tolerance


@pytest.mark.parametrize("border", ["nearest", "wrap"])
def test_memory_does_not_follow_the_height(sfumato, border):
    """A picture of 200 MB, in which each row has one value."""
    width, height = 4000, 50_000
    column = noise(height)
    with (sfumato.folder / "in.raw").open("wb") as file:
        for part in np.split(column, 100):
            file.write(part.repeat(width))
    command = ["box", "--size", "1x41", "--border", border, "--raw", f"{width}x{height}:gray"]
    environment = {**os.environ, "TMPDIR": str(sfumato.folder)}
    process = sfumato.start(*command, "in.raw", "-", stdout=subprocess.PIPE, env=environment)
    result = []
    with process:
        for _ in range(99):
            result.append(
                np.frombuffer(process.stdout.read(width * 500), np.uint8)[7::width].copy()
            )
        with open(f"/proc/{process.pid}/status") as status:
            peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
        result.append(np.frombuffer(process.stdout.read(), np.uint8)[7::width])
    (sfumato.folder / "in.raw").unlink()

    expected = ndimage.uniform_filter1d(column.astype(float), 41, mode=border)
    assert process.returncode == 0
    assert np.array_equal(np.concatenate(result), np.floor(expected + 0.5))
    assert peak < 120 * 1024
    assert os.listdir(sfumato.folder) == []


STEPS = [
    ["kuwahara", "-r", "2"],
    ["correlate", "-k", "0 -1 0; -1 5 -1; 0 -1 0", "--valid"],
    ["gaussian", "-s", "1.5", "--border", "wrap"],
    ["bokeh", "-r", "2", "--region", "3,4,10,12"],
]


@pytest.mark.parametrize(
    ("dtype", "alpha"),
    [("u1", "straight"), ("u2", "none"), ("i2", "none"), ("f2", "none"), ("f4", "straight")],
)
def test_a_chain_equals_its_steps(sfumato, dtype, alpha):
    expected = image = noise((31, 27, 4), dtype)
    for step in STEPS:
        expected = sfumato.array(expected, *step, "--alpha", alpha)
    chain = [word for step in STEPS for word in ["+", *step]][1:]
    result = sfumato.array(image, *chain, "--alpha", alpha)
    assert result.dtype == dtype
    assert np.array_equal(result, expected, equal_nan=True)


def test_out_type_belongs_to_the_last_step(sfumato):
    image = noise((8, 9))
    result = sfumato.array(image, "box", "+", "correlate", "-k", "-0.5", "--out-type", "f64")
    assert result.dtype == np.float64
    assert np.array_equal(result, -0.5 * sfumato.array(image, "box"))


def test_convert_to_floats_keeps_the_scale(sfumato):
    image = noise((8, 9, 2), np.uint16)
    result = sfumato.array(image, "convert", "--out-type", "f32")
    assert result.dtype == np.float32
    assert np.array_equal(result, image)


def test_a_region_is_filtered_and_the_rest_is_kept(sfumato):
    image = noise((30, 40, 3))
    expected = image.copy()
    expected[5:15, 20:32] = sfumato.array(image, "box", "-r", 4)[5:15, 20:32]
    assert np.array_equal(sfumato.array(image, "box", "-r", 4, "--region", "20,5,12,10"), expected)


@pytest.mark.parametrize("mask_shape", [(700, 1100), (5, 7)])
def test_a_mask_is_stretched_and_mixes(sfumato, mask_shape):
    image, mask = noise((700, 1100), np.float64), noise(mask_shape, seed=3)
    np.save(sfumato.folder / "mask.npy", mask)
    zoom = np.divide(image.shape, mask_shape)
    share = ndimage.zoom(mask / 255, zoom, order=1, mode="nearest", grid_mode=True)
    expected = image + share * (sfumato.array(image, "sharpen") - image)
    result = sfumato.array(image, "sharpen", "--mask", "mask.npy")
    assert np.abs(result - expected).max() < 1e-6


def test_defocus_keeps_the_focused_half_sharp(sfumato):
    image = noise((60, 80, 3))
    np.save(sfumato.folder / "depth.npy", np.repeat([[255, 0]], 40, axis=1).repeat(60, axis=0))
    command = ["defocus", "--depth", "depth.npy", "-r", 4]
    near = sfumato.array(image, *command, "--focus-at", "5,30")
    assert np.array_equal(near[:, :30], image[:, :30])
    assert near[:, 50:].std() < image.std() / 3
    far = sfumato.array(image, *command, "--focus", 0)
    assert np.array_equal(far[:, 50:], image[:, 50:])


@pytest.mark.parametrize("dtype", [np.int8, np.uint32])
@pytest.mark.parametrize(
    "command",
    ["box --rounding down", "bokeh --highlights 2", "defocus --highlights 2 --depth in.npy"],
)
def test_unscaled_integers_refuse_what_floats_would_get_wrong(sfumato, dtype, command):
    np.save(sfumato.folder / "in.npy", noise((5, 6)).astype(dtype))
    words = command.split()
    assert f"{words[1]} " in sfumato(*words, "in.npy", "out.npy", status=1).stderr
    assert not (sfumato.folder / "out.npy").exists()
