"""Video, made and examined with ffmpeg."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")

PATTERN = "-f lavfi -i testsrc2=s=96x64:r=30000/1001:d=0.4"
SOUND = "-f lavfi -i sine=d=0.5"
BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
KEPT = [
    *["codec_name", "width", "height", "pix_fmt", "sample_aspect_ratio", "r_frame_rate"],
    *["color_range", "color_space", "color_primaries", "color_transfer", "side_data_list"],
]


def ffmpeg(*arguments):
    """Strings are cut at their spaces, and paths are not."""
    words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [f"file:{a}"])]
    command = ["ffmpeg", "-v", "error", "-nostdin", "-y", *words]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def probe(path):
    entries = "stream:format:packet=stream_index,pts_time,flags,data_hash"
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_data_hash", "md5"]
    report = json.loads(
        subprocess.check_output([*command, "-show_entries", entries, f"file:{path}"])
    )
    packets = report["packets"]
    # A frame marked D lies outside the edit list, and is never shown.
    shown = [p for p in packets if p["stream_index"] == 0 and "D" not in p["flags"]]
    report["times"] = sorted(float(p["pts_time"]) for p in shown)
    report["sound"] = [(p["pts_time"], p["data_hash"]) for p in packets if p["stream_index"] == 1]
    report["kept"] = {key: report["streams"][0].get(key) for key in KEPT}
    return report


def samples(path, pixel_format):
    data = ffmpeg("-i", path, f"-fps_mode:v passthrough -pix_fmt {pixel_format} -f rawvideo -")
    return np.frombuffer(data, "<u2" if pixel_format.endswith("le") else np.uint8).astype(int)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    ffmpeg(PATTERN, SOUND, "-pix_fmt yuv420p -vf setsar=4/3 -metadata title=Pier", BT709, path)
    return path


def test_a_clip_keeps_all_but_its_pixels(sfumato, tmp_path, clip):
    assert sfumato("kuwahara", "-r", 3, clip, "out.mp4").stderr == ""
    before, after = probe(clip), probe(tmp_path / "out.mp4")
    for key in ["kept", "times", "sound"]:
        assert after[key] == before[key]
    assert after["streams"][0]["duration"] == before["streams"][0]["duration"]
    assert after["format"]["tags"]["title"] == "Pier"


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
def test_a_variable_rate_and_a_late_start_are_kept(sfumato, tmp_path, extension):
    source, result = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    uneven = (
        "-vf settb=1/1000,setpts=N*N*7+N*20+120 -fps_mode:v passthrough -enc_time_base:v 1/1000"
    )
    ffmpeg(PATTERN, SOUND, uneven, source)
    sfumato("box", source, result)
    before, after = probe(source), probe(result)
    assert len(set(np.diff(before["times"]).round(3))) > 5
    assert after["times"] == pytest.approx(before["times"], abs=1e-3)
    assert after["sound"] == before["sound"]
    # ffmpeg 7.1 hides the source's last frame, and still counts the time up to it.
    if not any("D" in p["flags"] for p in before["packets"] if p["stream_index"] == 0):
        assert float(after["format"]["duration"]) == pytest.approx(
            float(before["format"]["duration"]), abs=0.04
        )


@pytest.mark.parametrize(
    ("pixel_format", "matrix", "colour_range", "tolerance"),
    [
        ("yuv420p", "bt709", "tv", 1),
        ("yuv422p", "smpte170m", "pc", 1),
        ("yuv420p10le", "bt2020nc", "tv", 2),
    ],
)
def test_colours_are_read_and_written_by_the_clips_matrix(
    sfumato, tmp_path, pixel_format, matrix, colour_range, tolerance
):
    """The filter halves the colour, which comes out right only in true RGB."""
    red, blue = {"bt709": (0.2126, 0.0722), "smpte170m": (0.299, 0.114)}.get(
        matrix, (0.2627, 0.0593)
    )
    scale = 4 if "10" in pixel_format else 1

    def yuv(rgb):
        r, g, b = np.divide(rgb, 255)
        y = red * r + (1 - red - blue) * g + blue * b
        u, v = (b - y) / (2 - 2 * blue), (r - y) / (2 - 2 * red)
        black, white, swing = (16, 235, 224) if colour_range == "tv" else (0, 255, 255)
        return np.multiply([black + (white - black) * y, 128 + swing * u, 128 + swing * v], scale)

    counts = [32 * 32, *[32 * 32 // (4 if "420" in pixel_format else 2)] * 2]
    planes = np.repeat(yuv((220, 60, 30)).round(), counts)
    (tmp_path / "in.yuv").write_bytes(planes.astype("<u2" if scale == 4 else "u1").tobytes())
    tags = f"-colorspace {matrix} -color_range {colour_range}"
    source, result = tmp_path / "in.mkv", tmp_path / "out.mkv"
    ffmpeg(
        f"-s 32x32 -pix_fmt {pixel_format}",
        tags,
        "-i",
        tmp_path / "in.yuv",
        "-c:v ffv1",
        tags,
        source,
    )

    frame = sfumato("convert", "--raw-out", "rgb24", source, "-").stdout
    assert np.abs(np.frombuffer(frame, np.uint8).reshape(-1, 3) - [220, 60, 30]).max() <= 1
    sfumato("correlate", "-k", 0.5, source, result)
    assert probe(result)["kept"] == probe(source)["kept"]
    expected = np.repeat(yuv((110, 30, 15)).round(), counts)
    assert np.abs(samples(result, pixel_format) - expected).max() <= tolerance


@pytest.mark.parametrize("pixel_format", ["gray", "bgra", "gbrp16le"])
def test_a_lossless_clip_is_filtered_exactly(sfumato, tmp_path, pixel_format):
    source, result = tmp_path / "in.mkv", tmp_path / "out.mkv"
    ffmpeg(PATTERN, f"-c:v ffv1 -pix_fmt {pixel_format}", source)
    sfumato("box", "-r", 2, source, result)
    frames = ffmpeg("-i", source, "-f rawvideo -")
    expected = sfumato("box", "-r", 2, "--raw", f"96x64:{pixel_format}", "-", "-", input=frames)
    assert ffmpeg("-i", result, "-f rawvideo -") == expected.stdout


@pytest.mark.parametrize(
    ("degrees", "output"), [(90, "out.mp4"), (180, "out.mov"), (270, "out.mp4"), (90, "out.mkv")]
)
def test_a_turned_clip_is_filtered_upright(sfumato, tmp_path, clip, degrees, output):
    # The matrix in the track's header, which ffmpeg's versions set in different ways.
    cosine, sine = {90: (0, 1), 180: (-1, 0), 270: (0, -1)}[degrees]
    data = clip.read_bytes()
    start = data.index(b"tkhd") + 44
    matrix = (np.array([cosine, sine, 0, -sine, cosine]) << 16).astype(">i4").tobytes()
    source = tmp_path / "in.mp4"
    source.write_bytes(data[:start] + matrix + data[start + 20 :])

    sfumato("correlate", "-k", 0, "--region", "0,0,16,32", "--crf", 1, source, output)
    shape = (12, 64, 96) if degrees == 180 else (12, 96, 64)
    expected = samples(source, "gray").reshape(shape)
    expected[:, :32, :16] = 0
    assert np.abs(samples(tmp_path / output, "gray").reshape(shape) - expected).mean() < 2
    if output != "out.mkv":
        assert probe(tmp_path / output)["kept"] == probe(source)["kept"]


def test_another_container_gets_codecs_that_it_holds(sfumato, tmp_path, clip):
    said = sfumato("box", clip, "out.webm", "--strip").stderr
    assert "the sound was encoded anew" in said
    report = probe(tmp_path / "out.webm")
    assert [stream["codec_name"] for stream in report["streams"]] == ["vp9", "opus"]
    assert len(report["times"]) == 12
    assert "title" not in report["format"]["tags"]


def test_an_odd_size_gets_full_colour(sfumato, tmp_path, clip):
    assert "yuv444p" in sfumato("convolve", "-k", "0.5 0.5", "--valid", clip, "out.mp4").stderr
    assert probe(tmp_path / "out.mp4")["kept"]["width"] == 95


def test_names_are_only_names_and_the_input_may_be_the_output(sfumato, tmp_path, clip):
    name = "-concat:a b%d[1]|é'$(x).mp4"
    shutil.copy(clip, tmp_path / name)
    sfumato("box", "--", name, name)
    assert os.listdir(tmp_path) == [name]
    assert len(probe(tmp_path / name)["times"]) == 12
    assert (tmp_path / name).read_bytes() != clip.read_bytes()


def test_a_clip_goes_through_pipes(sfumato, tmp_path, clip):
    result = sfumato("box", "--format", "mp4", "-", "-", input=clip.read_bytes())
    (tmp_path / "out.mp4").write_bytes(result.stdout)
    assert probe(tmp_path / "out.mp4")["times"] == probe(clip)["times"]


def test_a_picture_format_leaves_a_folders_clips_as_clips(sfumato, tmp_path, clip):
    sfumato("box", clip.parent, "--out-dir", "out", "--format", "jpg")
    assert os.listdir(tmp_path / "out") == ["clip.mp4"]


def test_a_playlist_is_not_followed(sfumato, tmp_path, clip):
    shutil.copy(clip, tmp_path / "other.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    assert "list.mp4: not a video file" in sfumato("box", "list.mp4", "out.mp4", status=1).stderr


@pytest.mark.parametrize("name", ["in.mp4", "in.mkv"])
def test_a_truncated_clip_is_an_error(sfumato, tmp_path, clip, name):
    source = tmp_path / name
    ffmpeg("-i", clip, "-c copy -movflags +faststart", source)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 3 // 4])
    assert name in sfumato("box", name, "out.mp4", status=1).stderr
    assert os.listdir(tmp_path) == [name]


def test_a_full_disk_leaves_the_old_clip(sfumato, tmp_path, clip):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    (tmp_path / "out.mp4").write_text("old")
    assert "out.mp4" in sfumato("box", clip, "out.mp4", status=1, preexec_fn=limit_files).stderr
    assert os.listdir(tmp_path) == ["out.mp4"]
    assert (tmp_path / "out.mp4").read_text() == "old"


def test_ctrl_c_leaves_the_old_clip(sfumato, tmp_path, clip):
    def heed_signal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    def is_writing():
        return len(os.listdir(tmp_path)) > 1

    (tmp_path / "out.mp4").write_text("old")
    slow = ["kuwahara", "--style", "anisotropic", "-r", 64, clip, "out.mp4"]
    with sfumato.start(*slow, start_new_session=True, preexec_fn=heed_signal) as process:
        while process.poll() is None and not is_writing():
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does, so ffmpeg gets it too
        assert process.wait(60) == -signal.SIGINT
    assert os.listdir(tmp_path) == ["out.mp4"]
    assert (tmp_path / "out.mp4").read_text() == "old"


def test_no_program_is_needed(sfumato, tmp_path, clip):
    sfumato("box", clip, "out.mp4", env={**os.environ, "PATH": str(tmp_path)})
    assert len(probe(tmp_path / "out.mp4")["times"]) == 12
