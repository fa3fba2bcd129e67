"""Filtering frames in their YUV planes, through --raw, which needs no FFmpeg."""

import numpy as np
import pytest
from clips import ffmpeg, needs_ffmpeg
from PIL import Image
from scipy import ndimage

HEIGHT, WIDTH = 48, 64
# The bits of each, and the rows and columns that share a chroma sample.
FORMATS = {
    "yuv420p": (8, (2, 2)),
    "yuv422p10le": (10, (1, 2)),
    "yuv444p12le": (12, (1, 1)),
    "yuv411p": (8, (1, 4)),
}
STEPS = [
    "gaussian -s 3",
    "box -r 4",
    "box -r 1 --border zero",
    "sharpen --amount 3",
    "convolve -k 1,2,3;3,2,1 --normalize --border wrap",
    "correlate -k sobel-x",
    "kuwahara -r 3",
    "bokeh -r 4",
    "opening -r 2",
]


def noise(name, size=(HEIGHT, WIDTH)):
    """Planes with every level, so most colours are outside RGB."""
    bits, step = FORMATS[name]
    chroma = -(-np.array(size) // step)
    rng = np.random.default_rng(1)
    return [rng.integers(0, 1 << bits, shape) for shape in (size, chroma, chroma)]


def run(sfumato, name, planes, *command):
    kind = "u1" if FORMATS[name][0] == 8 else "<u2"
    data = b"".join(plane.astype(kind).tobytes() for plane in planes)
    raw = f"{planes[0].shape[1]}x{planes[0].shape[0]}:{name}"
    out = np.frombuffer(sfumato(*command, "--raw", raw, "-", "-", input=data).stdout, kind)
    parts = np.split(out.astype(int), np.cumsum([plane.size for plane in planes])[:-1])
    return [part.reshape(plane.shape) for part, plane in zip(parts, planes, strict=True)]


def enlarged(plane, step):
    return plane.repeat(step[0], 0).repeat(step[1], 1)


def reduced(plane, step):
    return plane.reshape(-1, step[0], plane.shape[1] // step[1], step[1]).mean((1, 3))


@pytest.mark.parametrize("name", FORMATS)
def test_sigma_is_scaled_on_each_axis_of_chroma(sfumato, name):
    planes = noise(name)
    out = run(sfumato, name, planes, "gaussian", "-s", "4,2", "--border", "reflect")
    for plane, result, step in zip(planes, out, [(1, 1), *[FORMATS[name][1]] * 2], strict=True):
        expected = ndimage.gaussian_filter(plane.astype(float), np.divide((2, 4), step))
        assert np.abs(result - expected).max() <= 1


@pytest.mark.parametrize(
    ("name", "window"), [("yuv420p", (5, 5)), ("yuv422p10le", (9, 5)), ("yuv411p", (9, 3))]
)
def test_a_window_gets_the_nearest_odd_side(sfumato, name, window):
    planes = noise(name)
    out = run(sfumato, name, planes, "box", "-r", 4, "--border", "reflect")
    for plane, result, size in zip(planes, out, [9, window, window], strict=True):
        assert np.abs(result - ndimage.uniform_filter(plane.astype(float), size)).max() <= 0.5


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("step", ["box -r 1", "correlate -k 1,1,1;1,1,1;1,1,1 --normalize"])
def test_what_cannot_be_scaled_filters_chroma_at_full_size(sfumato, name, step):
    planes, sharing = noise(name), FORMATS[name][1]
    out = run(sfumato, name, planes, *step.split(), "--border", "reflect")
    assert np.abs(out[0] - ndimage.uniform_filter(planes[0].astype(float), 3)).max() <= 1
    expected = reduced(ndimage.uniform_filter(enlarged(planes[1], sharing) * 1.0, 3), sharing)
    assert np.abs(out[1] - expected).max() <= 1


@pytest.mark.parametrize("name", ["yuv420p", "yuv422p10le"])
@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize("limit", ["region", "mask"])
def test_samples_outside_a_region_or_mask_are_kept(sfumato, tmp_path, name, step, limit):
    size, sharing = (47, 63), FORMATS[name][1]
    planes = noise(name, size)
    inside = np.zeros(size, bool)
    inside[5:30, 1:42] = True
    Image.fromarray(inside).convert("L").save(tmp_path / "mask.png")
    option = ["--mask", "mask.png"] if limit == "mask" else ["--region", "1,5,41,25"]
    out = run(sfumato, name, planes, *step.split(), *option)
    everywhere = run(sfumato, name, planes, *step.split())

    padded = np.pad(inside, [(0, -n % k) for n, k in zip(size, sharing, strict=True)])
    chroma_inside = reduced(padded, sharing) == 1
    for i, where in enumerate([inside, chroma_inside, chroma_inside]):
        assert np.array_equal(out[i][~where], planes[i][~where])
        assert (out[i][where] != planes[i][where]).mean() > 0.6
        # A mask also decides which pixels lend their colour.
        if limit == "region":
            assert np.abs(out[i] - everywhere[i])[where].max() <= 1


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("step", ["gaussian -s 3", "box -r 1", "sharpen", "bokeh -r 4"])
def test_a_zero_border_is_black(sfumato, name, step):
    unit = 1 << (FORMATS[name][0] - 8)
    black = [np.full_like(p, v * unit) for p, v in zip(noise(name), (16, 128, 128), strict=True)]
    command = [*step.split(), "--border", "zero"]
    assert all(map(np.array_equal, run(sfumato, name, black, *command), black))
    luma, *chroma = run(sfumato, name, [black[0] + 100 * unit, *black[1:]], *command)
    assert luma[0, 0] != luma[24, 32] == 116 * unit
    assert all(map(np.array_equal, chroma, black[1:]))


@pytest.mark.parametrize("options", [[], ["--region", "0,0,64,47"], ["--border", "zero"]])
def test_ten_bits_are_clamped(sfumato, options):
    out = run(sfumato, "yuv422p10le", noise("yuv422p10le"), "sharpen", "--amount", 9, *options)
    assert [(plane.min(), plane.max()) for plane in out] == [(0, 1023)] * 3


def test_a_blur_keeps_levels_beyond_black_and_white(sfumato):
    planes = [np.full_like(p, v) for p, v in zip(noise("yuv420p"), (250, 3, 252), strict=True)]
    for step in ["gaussian -s 2", "box", "sharpen", "convolve -k sharpen", "bokeh --light stored"]:
        assert all(map(np.array_equal, run(sfumato, "yuv420p", planes, *step.split()), planes))


def test_other_filters_see_rgb(sfumato):
    rgb = np.random.default_rng(2).integers(0, 256, (HEIGHT, WIDTH, 3), dtype=np.uint8)
    size = f"{WIDTH}x{HEIGHT}"

    def through(source, target, *command):
        options = ["--raw", f"{size}:{source}", "--raw-out", target, "-", "-"]
        return lambda data: sfumato(*command, *options, input=data).stdout

    yuv = through("rgb24", "yuv444p", "convert")(rgb.tobytes())
    painted = through("yuv444p", "rgb24", "kuwahara")(yuv)
    expected = through("rgb24", "yuv444p", "convert")(painted)
    assert through("yuv444p", "yuv444p", "kuwahara")(yuv) == expected


def test_valid_crops_every_plane(sfumato):
    command = ["convolve", "-k", "identity", "--valid", "--raw", "8x6:yuv420p", "-", "-"]
    frame = bytes([90] * 48 + [100] * 12 + [150] * 12)
    assert sfumato(*command, input=frame).stdout == bytes([90] * 24 + [100] * 6 + [150] * 6)


def test_invisible_colours_stay_out_of_chroma(sfumato):
    """Red is opaque on the left, and green is clear on the right."""
    right = np.arange(16) >= 8
    rows = [np.where(right, g, r) for r, g in [(81, 145), (90, 54), (240, 34), (255, 0)]]
    sizes = [(8, 1), (4, 2), (4, 2), (8, 1)]
    frame = b"".join(bytes(row[::k].tolist()) * n for row, (n, k) in zip(rows, sizes, strict=True))
    out = sfumato("box", "-r", 1, "--raw", "16x8:yuva420p", "-", "-", input=frame).stdout
    assert list(out[-16:][6:10]) == [255, 170, 85, 0]
    assert list(out[160:165]) == [240] * 5


RAW_YUV = [
    *["yuv420p", "yuv422p", "yuv440p", "yuvj420p", "yuva420p", "yuv420p10le", "yuv444p16le"],
    *["yuva444p10le", "nv12", "nv21", "p010le", "yuyv422", "uyvy422"],
]


@needs_ffmpeg
@pytest.mark.parametrize("name", RAW_YUV)
def test_raw_yuv_means_what_it_means_to_ffmpeg(sfumato, tmp_path, name):
    y, x = np.mgrid[:35, :50]
    rgb = np.dstack([40 + 3 * x, 200 - 2 * y, 60 + x + y]).astype(np.uint8)
    Image.fromarray(rgb).save(tmp_path / "in.png")
    flags = "-sws_flags area+accurate_rnd+full_chroma_int+full_chroma_inp"
    theirs = ffmpeg("-i", tmp_path / "in.png", flags, f"-pix_fmt {name} -f rawvideo -")
    ours = sfumato("convert", "--raw-out", name, "in.png", "-").stdout
    kind = "<u2" if name.endswith("le") else "u1"
    level = 256 if name in ("p010le", "yuv444p16le") else 4 if "10" in name else 1
    assert np.abs(np.frombuffer(ours, kind) * 1.0 - np.frombuffer(theirs, kind)).max() <= 2 * level

    raw = ["--raw", f"50x35:{name}", "-", "-"]
    back = sfumato("convert", "--raw-out", "rgb24", *raw, input=theirs).stdout
    assert np.abs(np.frombuffer(back, "u1") * 1.0 - rgb.ravel()).max() <= 4
    assert sfumato("convert", *raw, input=ours * 2).stdout == ours * 2
    assert "ends inside frame 2" in sfumato("box", *raw, input=ours + b"x", status=1).stderr
