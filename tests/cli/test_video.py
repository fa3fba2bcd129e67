"""Video: timing, colours, codecs, and runs that end badly."""

import os
import resource
import shutil
import signal
import time

import numpy as np
import pytest
from clips import BT709, PATTERN, SOUND, codecs, ffmpeg, lossless, needs_ffmpeg, probe, samples

pytestmark = needs_ffmpeg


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


PLAYLISTS = [
    "ffconcat version 1.0\nfile other.ts\n",
    "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{folder}/other.ts\n#EXT-X-ENDLIST\n",
]


@pytest.mark.parametrize("text", PLAYLISTS, ids=["concat", "hls"])
def test_a_playlist_is_not_followed(sfumato, tmp_path, clip, text):
    ffmpeg("-i", clip, "-c copy", tmp_path / "other.ts")
    (tmp_path / "list.mp4").write_text(text.format(folder=tmp_path))
    for command in (["list.mp4"], ["--mask", "list.mp4", clip]):
        assert "list.mp4: not a video file" in sfumato("box", *command, "out.mp4", status=1).stderr


def test_a_name_is_never_a_url(sfumato, tmp_path, clip):
    shutil.copy(clip, tmp_path / "other.mp4")
    for name in ["file:other.mp4", "concat:other.mp4|other.mp4"]:
        assert "No such file" in sfumato("box", name, "out.mp4", status=1).stderr


CONTAINERS = {
    "mp4": "-movflags +faststart",
    "fragments.mp4": "-movflags frag_keyframe+empty_moov",
    "mov": "-c:v png",
    "mkv": "-c:v ffv1",
    "webm": "-cpu-used 8",
    "avi": "-c:v ffv1",
    "y4m": "",
    "flv": "-g 1",
    "wmv": "-g 1",
    "gif": "",
    "ts": "-c:v libx264",
    "m2ts": "-c:v libx264",
    "ogv": "-g 1",
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_a_truncated_clip_is_an_error(sfumato, tmp_path, kind):
    source = tmp_path / f"in.{kind}"
    ffmpeg("-f lavfi -i testsrc2=s=64x48:r=10:d=2", CONTAINERS[kind], source)
    sfumato("convert", "--preset", "ultrafast", source, "out.mp4")
    whole, old = source.read_bytes(), (tmp_path / "out.mp4").read_bytes()
    starts = [int(packet["pos"]) for packet in probe(source)["packets"] if "pos" in packet]
    ends = [len(whole) * 3 // 4 + 1]
    # Where the header gives a length, a cut between two frames shows too.
    if kind not in ("y4m", "gif", "ts", "m2ts"):
        ends.append(sorted(starts)[12] - (8 if kind == "avi" else 0))
    for end in ends:
        source.write_bytes(whole[:end])
        assert source.name in sfumato("convert", source, "out.mp4", status=1).stderr
        assert sorted(os.listdir(tmp_path)) == [source.name, "out.mp4"]
        assert (tmp_path / "out.mp4").read_bytes() == old


@pytest.mark.parametrize(
    ("codec", "extension"),
    [
        *[("h264", "avi"), ("libx265", "ts"), ("vp9", "mp4"), ("av1", "webm"), ("prores", "mov")],
        *[("ffv1", "mkv"), ("huffyuv", "avi"), ("utvideo", "mkv"), ("qtrle", "mov")],
        *[("png", "avi"), ("rawvideo", "avi"), ("rawvideo", "y4m")],
    ],
)
def test_each_codec_shows_the_picture(sfumato, tmp_path, codec, extension):
    source, result = tmp_path / "in.mkv", tmp_path / f"out.{extension}"
    ffmpeg("-f lavfi -i gradients=s=96x64:d=0.2:seed=1:c0=red:c1=teal -pix_fmt yuv420p", source)
    sfumato("convert", "--codec", codec, "--preset", "ultrafast", source, result)
    assert codecs(result) == [codec.replace("libx265", "hevc")]
    assert np.abs(samples(result, "rgb24") - samples(source, "rgb24")).mean() < 3


@pytest.mark.parametrize("pixel_format", ["bgr24", "bgra", "uyvy422", "gray"])
def test_a_raw_avi_is_copied_exactly(sfumato, tmp_path, pixel_format):
    source = tmp_path / "in.avi"
    ffmpeg("-f lavfi -i testsrc=s=50x30:d=0.1 -c:v rawvideo -pix_fmt", pixel_format, source)
    assert sfumato("convert", source, "out.avi").stderr == ""
    assert np.array_equal(samples(tmp_path / "out.avi", "rgba"), samples(source, "rgba"))


def test_a_recording_may_start_between_key_frames(sfumato, tmp_path):
    whole = ffmpeg("-f lavfi -i testsrc2=s=96x64:d=1.2 -c:v libx264 -g 10 -bf 0 -f mpegts -")
    (tmp_path / "in.ts").write_bytes(whole[: 3 * 188] + whole[len(whole) // 188 // 5 * 188 :])
    sfumato("convert", "in.ts", "out.mp4")
    assert len(probe(tmp_path / "out.mp4")["times"]) == 20


def test_the_preset_reaches_the_encoder(sfumato, tmp_path, clip):
    """x264 writes its settings into the video."""
    for options, expected in [([], b"subme=6"), (["--preset", "veryfast"], b"subme=2")]:
        sfumato("box", *options, clip, "out.mp4")
        assert expected in (tmp_path / "out.mp4").read_bytes()


def test_a_codec_must_fit_the_output(sfumato, clip):
    assert "vp9 av1" in sfumato("box", "--codec", "h264", clip, "out.webm", status=2).stderr
    assert "there is no 'x'" in sfumato("box", "--codec", "x", clip, "out.mp4", status=2).stderr


def test_a_clip_that_changes_its_size_keeps_the_first(sfumato, tmp_path):
    parts = []
    for size in ["64x48", "96x64"]:
        parts.append(ffmpeg(f"-f lavfi -i color=gray:s={size}:d=0.2 -c:v libx264 -f h264 -"))
    (tmp_path / "in.ts").write_bytes(b"".join(parts))
    frames = sfumato("box", "--raw-out", "gray", "in.ts", "-").stdout
    assert frames == bytes([128]) * (10 * 64 * 48)


def test_linear_light_follows_an_hdr_curve(sfumato, tmp_path):
    """Halving the light of PQ's 1,000 cd/m², 0.7518 of full scale, gives 0.6766."""
    frames = np.full((1, 16, 16), round(0.7518 * 65535), "<u2")
    source = lossless(tmp_path / "in.mkv", frames, "gray16le", "-vf setparams=color_trc=smpte2084")
    sfumato("correlate", "-k", 0.5, "--light", "linear", source, "out.mkv")
    assert samples(tmp_path / "out.mkv", "gray16le") / 65535 == pytest.approx(0.6766, abs=1e-3)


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
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.wait(60) == -signal.SIGINT
    assert os.listdir(tmp_path) == ["out.mp4"]
    assert (tmp_path / "out.mp4").read_text() == "old"


def test_no_program_is_needed(sfumato, tmp_path, clip):
    sfumato("box", clip, "out.mp4", env={**os.environ, "PATH": str(tmp_path)})
    assert len(probe(tmp_path / "out.mp4")["times"]) == 12


@pytest.mark.parametrize("extension", ["mp4", "mov", "mkv", "avi", "y4m", "ts", "flv", "nut"])
def test_a_piped_clip_is_not_taken_for_a_bad_picture(sfumato, tmp_path, extension):
    ffmpeg(PATTERN, "-frames:v 1", tmp_path / f"in.{extension}")
    data = (tmp_path / f"in.{extension}").read_bytes()
    for options in [["--try", "r=1,2", "-", "sheet.png"], ["--raw-out", "gray", "-", "-"]]:
        said = sfumato("box", *options, input=data, status=1).stderr
        assert f"it is a video; give it as a file whose name ends in .{extension}" in said
