"""Masks and depth maps that are clips."""

import numpy as np
import pytest
from clips import ffmpeg, lossless, needs_ffmpeg, samples
from PIL import Image

pytestmark = needs_ffmpeg

BOARD = (np.indices((32, 96)).sum(0) % 2 * 200 + 20).astype(np.uint8)


def thirds(values):
    """A frame for each row of values, each of which fills a third of it."""
    return np.array(values, np.uint8)[:, None].repeat(32, 1).repeat(32, 2)


def contrast(frames):
    """In the middle of each third of each frame."""
    return frames.reshape(-1, 32, 3, 32)[:, 8:-8, :, 8:-8].std(axis=(1, 3))


@pytest.fixture
def board(tmp_path):
    return lossless(tmp_path / "in.mkv", np.stack([BOARD] * 3), "gray")


@pytest.mark.parametrize("step", ["gaussian -s 3", "bokeh -r 5"])
@pytest.mark.parametrize(
    "encoding",
    ["-c:v ffv1", "-c:v libx264 -pix_fmt yuv420p -s 48x16", "-c:v ffv1 -pix_fmt gray16le"],
)
def test_a_mask_moves(sfumato, tmp_path, board, step, encoding):
    selected = np.array([[1, 0, 0], [0, 0, 0], [0, 1, 1]], bool)
    lossless(tmp_path / "drawn.mkv", thirds(selected * 255), "gray")
    ffmpeg("-i", tmp_path / "drawn.mkv", encoding, tmp_path / "mask.mkv")
    sfumato(*step.split(), "--mask", "mask.mkv", board, "out.mkv")
    found = contrast(samples(tmp_path / "out.mkv", "gray"))
    assert (found[selected] < 8).all()
    assert found[~selected] == pytest.approx(100, abs=1)


@pytest.mark.parametrize(
    ("pixels", "layout"),
    [
        (lambda chosen: chosen, "gray"),
        (lambda chosen: chosen[..., None] * np.uint8([0, 0, 90]), "rgb24"),
        (lambda chosen: chosen[..., None] * np.uint8([0, 0, 0, 255]), "rgba"),
    ],
    ids=["ones", "labels", "cut-out"],
)
@pytest.mark.parametrize("inverts", [False, True])
def test_a_clip_selects_as_a_picture_does(sfumato, tmp_path, board, pixels, layout, inverts):
    selected = np.array([[1, 0, 0], [0, 0, 0], [1, 1, 1]], bool)
    lossless(tmp_path / "mask.mkv", pixels(thirds(selected)), layout)
    sfumato(
        "gaussian", "-s", 3, "--mask", "mask.mkv", *["--invert-mask"] * inverts, board, "out.mkv"
    )
    assert ((contrast(samples(tmp_path / "out.mkv", "gray")) < 8) == (selected != inverts)).all()


@pytest.mark.parametrize("step", ["gaussian -s 6", "pixelate --size 8"])
@pytest.mark.parametrize(
    "limit",
    [
        "--region 0,0,32,32 --region 64,0,32,32",
        "--ellipse=-16,-16,48,64 --region 64,0,32,32 --feather 2",
        "--mask middle.png --invert-mask",
    ],
)
def test_every_selected_part_of_every_plane_is_filtered(sfumato, tmp_path, step, limit):
    Image.fromarray(thirds([[0, 255, 0]])[0]).save(tmp_path / "middle.png")
    lossless(
        tmp_path / "rgb.mkv",
        np.random.default_rng(0).integers(40, 200, (2, 32, 96, 3), "u1"),
        "rgb24",
    )
    ffmpeg("-i", tmp_path / "rgb.mkv", "-c:v ffv1 -pix_fmt yuv422p", tmp_path / "in.mkv")
    sfumato(*step.split(), *limit.split(), "in.mkv", "out.mkv")
    before, after = (samples(tmp_path / name, "yuv444p") for name in ("in.mkv", "out.mkv"))
    kept = contrast(after) / contrast(before)
    assert (kept[:, [0, 2]] < 0.4).all()
    assert (kept[:, 1] == 1).all()


def test_the_noise_round_a_lossy_label_selects_nothing(sfumato, tmp_path, board):
    y, x = np.mgrid[:32, :96]
    distance = np.stack([np.hypot(x - centre, y - 15) for centre in (15, 44, 77)])
    labels = (distance < 11)[..., None] * np.uint8([255, 0, 0])
    lossless(tmp_path / "mask.mp4", labels, "rgb24", "-c:v libx264 -pix_fmt yuv420p")
    sfumato("correlate", "-k", 0, "--mask", "mask.mp4", board, "out.mkv")
    selected = samples(tmp_path / "out.mkv", "gray").reshape(distance.shape) == 0
    assert selected[distance < 10].all()
    assert not selected[distance > 14].any()


def test_a_mask_moves_over_raw_frames_and_each_file_of_a_folder(sfumato, tmp_path, board):
    lossless(tmp_path / "mask.mkv", thirds(np.eye(3) * 255), "gray")
    command = ["gaussian", "-s", 3, "--mask", "mask.mkv"]
    frames = sfumato(*command, "--raw", "96x32:gray", "-", "-", input=BOARD.tobytes() * 3).stdout
    assert np.array_equal(contrast(np.frombuffer(frames, np.uint8)) < 8, np.eye(3))
    (tmp_path / "again.mkv").write_bytes(board.read_bytes())
    sfumato(*command, board, "again.mkv", "--out-dir", "out")
    for name in ["in.mkv", "again.mkv"]:
        assert samples(tmp_path / "out" / name, "gray").tolist() == list(frames)


@pytest.mark.parametrize("name", ["mask.gif", "mask.png"])
def test_an_animation_is_a_moving_mask(sfumato, tmp_path, board, name):
    first, *others = (Image.fromarray(frame) for frame in thirds(np.eye(3) * 255))
    first.save(tmp_path / name, save_all=True, append_images=others, duration=40)
    sfumato("gaussian", "-s", 3, "--mask", name, board, "out.mkv")
    assert np.array_equal(contrast(samples(tmp_path / "out.mkv", "gray")) < 8, np.eye(3))


def test_a_picture_takes_the_first_frame(sfumato, tmp_path):
    lossless(tmp_path / "mask.mkv", thirds(np.eye(3) * 255), "gray")
    Image.fromarray(BOARD).save(tmp_path / "in.png")
    sfumato("gaussian", "-s", 3, "--mask", "mask.mkv", "in.png", "out.png")
    assert (contrast(np.array(Image.open(tmp_path / "out.png"))) < 8).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize("step", ["box --mask", "defocus --depth"])
def test_a_clip_that_ends_early_is_an_error(sfumato, tmp_path, board, step):
    lossless(tmp_path / "short.mkv", thirds([[255, 0, 0]] * 2), "gray")
    said = sfumato(*step.split(), "short.mkv", board, "out.mkv", status=1).stderr
    assert f"{step.split()[1]}: short.mkv ends after 2 frames" in said
    assert not (tmp_path / "out.mkv").exists()


@pytest.mark.parametrize("options", ["--focus 1 --depth", "--matte"])
def test_a_depth_map_or_a_matte_moves(sfumato, tmp_path, board, options):
    lossless(tmp_path / "depth.mkv", thirds(np.eye(3) * 255), "gray")
    sfumato("defocus", "-r", 5, *options.split(), "depth.mkv", board, "out.mkv")
    assert np.array_equal(contrast(samples(tmp_path / "out.mkv", "gray")) > 90, np.eye(3))


@pytest.mark.parametrize(
    "options", ["", "--focus 0.9", "--focus-at 48,16", "--depth-kind distance --focus-at 48,16"]
)
def test_focus_and_depth_scale_hold_steady(sfumato, tmp_path, options):
    """After a flat frame, the middle third comes nearer than ever, and then goes far off."""
    depths = [[9, 9, 9], [80, 120, 100], [80, 250, 100], [80, 10, 100]]
    lossless(tmp_path / "depth.mkv", thirds(depths), "gray")
    stripes = np.tile(np.arange(96, dtype=np.uint8) // 4 % 2 * 200, (4, 32, 1))
    source = lossless(tmp_path / "in.mkv", stripes, "gray")
    sfumato("defocus", "-r", 4, *options.split(), "--depth", "depth.mkv", source, "out.mkv")
    first, *later = contrast(samples(tmp_path / "out.mkv", "gray"))[1:]
    assert np.ptp(first) > 20
    for frame in later:
        assert frame[::2] == pytest.approx(first[::2], abs=0.5)
        assert frame[1] < first[1] - 20
