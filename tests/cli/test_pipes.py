"""Standard input and output, raw frames, the progress bar, and runs that end badly."""

import io
import os
import pty
import resource
import select
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

RGBA = np.random.default_rng(4).integers(0, 256, (3, 6, 7, 4), dtype=np.uint8)
RGB = RGBA[..., :3]

LAYOUTS = {
    **{name: name for name in ["rgb0", "bgr0", "0rgb", "0bgr", "rgba", "bgra", "argb", "abgr"]},
    **{"rgb24": "rgb", "bgr24": "bgr", "gbrp": "gbr", "gbrap": "gbra"},
}


def stored(frames, layout, padding=0):
    planes = [
        np.full(frames.shape[:-1], padding, frames.dtype)
        if letter == "0"
        else frames[..., "rgba".index(letter)]
        for letter in LAYOUTS[layout]
    ]
    return np.stack(planes, axis=1 if layout.startswith("gbr") else -1).tobytes()


def convert(sfumato, data, source, target, *options):
    command = ["convert", "--raw", f"7x6:{source}", "--raw-out", target, *options, "-", "-"]
    return sfumato(*command, input=data).stdout


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_filtered_frame_by_frame(sfumato, layout):
    alpha = "a" in LAYOUTS[layout]
    command = ["kuwahara", "-r", 2, "--guide", "luma", "--alpha", "straight" if alpha else "none"]
    expected = np.stack([sfumato.array(frame, *command) for frame in (RGBA if alpha else RGB)])
    result = sfumato(
        *command[:-2], "--raw", f"7x6:{layout}", "-", "-", input=stored(RGBA, layout, 9)
    )
    assert result.stdout == stored(expected, layout)


def test_convert_changes_layout_channels_and_depth(sfumato):
    assert convert(sfumato, stored(RGBA, "bgr0", 9), "bgr0", "gbrp") == stored(RGBA, "gbrp")
    assert convert(sfumato, RGBA.tobytes(), "rgba", "bgr0") == stored(RGBA, "bgr0")
    opaque = RGBA | np.uint8([0, 0, 0, 255])
    assert convert(sfumato, RGB.tobytes(), "rgb24", "argb") == stored(opaque, "argb")

    deep = (RGB.astype("<u2") * 257).tobytes()
    assert convert(sfumato, RGB.tobytes(), "rgb24", "rgb48le") == deep
    assert convert(sfumato, deep, "rgb48le", "rgb24") == RGB.tobytes()

    grey = RGB[..., :1]
    assert convert(sfumato, grey.tobytes(), "gray", "rgb24") == grey.repeat(3, -1).tobytes()
    luma = np.frombuffer(convert(sfumato, RGB.tobytes(), "rgb24", "gray"), np.uint8)
    assert np.abs(luma - (RGB @ [54, 183, 19]).ravel() / 256).max() <= 0.5


def test_float_frames_are_linear_light(sfumato):
    light = np.full((6, 7), 0.125, "<f4").tobytes()
    assert convert(sfumato, light, "grayf32le", "gray", "--exposure", 2) == bytes([188] * 42)
    assert convert(sfumato, bytes([99] * 42), "gray", "gray", "--exposure", 2) == bytes([187] * 42)
    back = np.frombuffer(convert(sfumato, bytes([188] * 42), "gray", "grayf32le"), "<f4")
    assert back == pytest.approx(0.50289, abs=1e-5)


def test_pictures_and_raw_frames_turn_into_each_other(sfumato, tmp_path):
    image = np.random.default_rng(5).integers(0, 256, (1500, 1000, 3), dtype=np.uint8)
    np.save(tmp_path / "in.npy", image)
    sfumato("convert", "--raw-out", "gbrp", "in.npy", "frame")
    assert (tmp_path / "frame").read_bytes() == stored(image[None], "gbrp")
    sfumato("convert", "--raw", "1000x1500:gbrp", "frame", "out.npy")
    assert np.array_equal(np.load(tmp_path / "out.npy"), image)
    said = sfumato("convert", "--raw", "1000x750:gbrp", "frame", "two.npy", status=1).stderr
    assert "holds one frame" in said


def test_a_partial_frame_is_an_error(sfumato, tmp_path):
    result = sfumato("box", "--raw", "7x6:rgb24", "-", "out", input=RGB.tobytes()[:-1], status=1)
    assert "ends inside frame 3" in result.stderr
    assert os.listdir(tmp_path) == []


def test_no_frames_give_no_frames(sfumato):
    assert sfumato("box", "--raw", "7x6:rgb24", "-", "-", input=b"").stdout == b""


@pytest.mark.parametrize(("options", "kind"), [([], "PNG"), (["--format", "tif"], "TIFF")])
def test_a_picture_goes_through_pipes(sfumato, options, kind):
    file = io.BytesIO()
    Image.fromarray(RGB[0]).save(file, "PNG")
    result = Image.open(
        io.BytesIO(sfumato("box", *options, "-", "-", input=file.getvalue()).stdout)
    )
    assert result.format == kind
    assert np.array_equal(result, sfumato.array(RGB[0], "box"))


def read_when_ready(descriptor):
    assert select.select([descriptor], [], [], 60)[0]
    return os.read(descriptor, 4096)


def start_on_frames(sfumato, output, *options, **streams):
    """A run that has been sent one frame, and waits for the next."""
    command = ["box", "-r", 0, "--raw", "7x6:rgb24", *options, "-", output]
    process = sfumato.start(*command, stdin=subprocess.PIPE, bufsize=0, **streams)
    process.stdin.write(RGB[0].tobytes())
    return process


def test_a_frame_leaves_before_the_next_arrives(sfumato):
    with start_on_frames(sfumato, "-", stdout=subprocess.PIPE) as process:
        assert read_when_ready(process.stdout.fileno()) == RGB[0].tobytes()


def test_a_closed_pipe_ends_the_run_while_the_input_is_open(sfumato):
    reader, writer = os.pipe()
    os.close(reader)
    with start_on_frames(sfumato, "-", stdout=writer, stderr=subprocess.PIPE) as process:
        os.close(writer)
        assert process.wait(60) == 1
        assert b"standard output: Broken pipe" in process.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_output_and_nothing_else(sfumato, tmp_path, number):
    (tmp_path / "out").write_text("old")

    def heed_signal():
        signal.signal(number, signal.SIG_DFL)

    with start_on_frames(sfumato, "out", preexec_fn=heed_signal) as process:
        # More than a pipe holds, so the run is under way once this returns.
        for _ in range(40):
            process.stdin.write(bytes(7 * 6 * 3 * 256))
        process.send_signal(number)
        assert process.wait(60) == -number
    assert os.listdir(tmp_path) == ["out"]
    assert (tmp_path / "out").read_text() == "old"


def limit_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize("output", ["out.npy", "out.png", "out.jpg", "out.tif", "out.raw"])
def test_a_full_disk_leaves_the_old_output_and_nothing_else(sfumato, tmp_path, output):
    np.save(tmp_path / "in.npy", np.random.default_rng(6).integers(0, 256, (300, 300), np.uint8))
    (tmp_path / output).write_text("old")
    options = ["--raw-out", "gray"] if output == "out.raw" else []
    result = sfumato("sharpen", *options, "in.npy", output, status=1, preexec_fn=limit_files)
    assert output in result.stderr
    assert sorted(os.listdir(tmp_path)) == ["in.npy", output]
    assert (tmp_path / output).read_text() == "old"


def test_a_full_standard_output_is_an_error(sfumato):
    np.save(sfumato.folder / "in.npy", RGB[0])
    with open("/dev/full", "wb") as full:
        for command in (["--help"], ["box", "in.npy", "-"]):
            assert "No space left" in sfumato(*command, stdout=full, status=1).stderr


def test_the_bar_shows_on_a_terminal_only_and_is_wiped(sfumato):
    (terminal, its_end), (quiet_terminal, quiet_end) = pty.openpty(), pty.openpty()
    with (
        start_on_frames(sfumato, "a", stderr=subprocess.PIPE) as piped,
        start_on_frames(sfumato, "b", "-q", stderr=quiet_end) as quiet,
        start_on_frames(sfumato, "c", stderr=its_end) as shown,
    ):
        assert b"frames" in read_when_ready(terminal)
        time.sleep(0.2)
        assert piped.communicate()[1] == b""
    assert shown.returncode == quiet.returncode == 0
    assert read_when_ready(terminal).endswith(b"\r\x1b[K")
    assert not select.select([quiet_terminal], [], [], 0)[0]
    for descriptor in (terminal, its_end, quiet_terminal, quiet_end):
        os.close(descriptor)
