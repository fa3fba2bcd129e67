"""What a clip keeps beside its pixels, what is named as lost, and what is left out on purpose."""

import struct

import numpy as np
import pytest
from clips import PATTERN, SOUND, codecs, ffmpeg, lossless, needs_ffmpeg, probe, samples, shown
from PIL import Image

pytestmark = needs_ffmpeg

HIDE = ["gaussian", "--region", "0,0,16,16"]
PLACE = "+48.8584+002.2945/"


def cut_out():
    """Opaque red on the left, and clear green on the right."""
    frames = np.zeros((2, 32, 64, 4), np.uint8)
    frames[:, :, :32], frames[:, :, 32:] = (255, 0, 0, 255), (0, 255, 0, 0)
    return frames


def first_row(path):
    decoder = "-c:v libvpx-vp9" if codecs(path)[0] == "vp9" else ""  # no other reads its alpha
    data = ffmpeg(decoder, "-i", path, "-pix_fmt rgba -f rawvideo -")
    return np.frombuffer(data, np.uint8, 64 * 4).reshape(64, 4).astype(int)


@pytest.mark.parametrize(
    ("source", "encoding", "output", "codec"),
    [
        ("in.webm", "-c:v libvpx-vp9 -pix_fmt yuva420p", "out.webm", "vp9"),
        ("in.webm", "-c:v libvpx -auto-alt-ref 0 -pix_fmt yuva420p", "out.mov", "prores"),
        ("in.mov", "-c:v prores_ks -pix_fmt yuva444p10le", "out.mov", "prores"),
        ("in.mov", "-c:v qtrle", "out.mkv", "vp9"),
        ("in.mov", "-c:v png -pix_fmt rgba64be", "out.avi", "png"),
    ],
)
def test_alpha_is_kept(sfumato, tmp_path, source, encoding, output, codec):
    lossless(tmp_path / source, cut_out(), "rgba", encoding)
    assert "alpha" not in sfumato("gaussian", "-s", 2, source, output).stderr
    assert codecs(tmp_path / output) == [codec]
    row = first_row(tmp_path / output)
    assert row[8] == pytest.approx([255, 0, 0, 255], abs=24)
    assert 60 < row[32, 3] < 160
    assert row[56, 3] < 4


def test_without_alpha_hidden_colours_stay_hidden(sfumato, tmp_path):
    source = lossless(tmp_path / "in.mkv", cut_out(), "rgba")
    assert "left out: the alpha" in sfumato("convert", source, "out.mp4").stderr
    assert first_row(tmp_path / "out.mp4")[56] == pytest.approx(255, abs=3)


def test_an_opaque_gif_becomes_an_ordinary_clip(sfumato, tmp_path):
    ffmpeg(PATTERN, tmp_path / "in.gif")
    assert "alpha" not in sfumato("box", "in.gif", "out.mov").stderr
    kept = probe(tmp_path / "out.mov")["kept"]
    assert (kept["codec_name"], kept["pix_fmt"]) == ("h264", "yuv420p")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("mp4", "-vf setfield=tff -flags +ilme+ildct"),
        ("ts", "-vf setfield=bff -flags +ilme+ildct"),
        ("mov", "-vf setfield=bff -flags +ildct -c:v prores_ks"),
        ("mkv", "-vf setfield=tff -c:v ffv1"),
        ("y4m", "-vf setfield=bff"),
    ],
)
def test_the_field_order_is_kept(sfumato, tmp_path, name, encoding):
    ffmpeg(PATTERN, encoding, tmp_path / f"in.{name}")
    assert sfumato(*HIDE, f"in.{name}", f"out.{name}").stderr == ""
    said = shown(tmp_path / f"out.{name}")
    assert "interlaced_frame=1" in said
    assert f"top_field_first={int('tff' in encoding)}" in said


@pytest.mark.parametrize(
    ("output", "codec"), [("o.mp4", "hevc"), ("o.mkv", "h264"), ("o.webm", "vp9")]
)
def test_hdr10_data_is_kept(sfumato, tmp_path, output, codec):
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50)"
    options = f"-x265-params log-level=none:master-display={display}:max-cll=3000,300"
    labels = "-vf setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
    ffmpeg(PATTERN, "-c:v libx265 -pix_fmt yuv420p10le", labels, options, tmp_path / "in.mp4")
    assert "HDR" not in sfumato("box", "--codec", codec, "in.mp4", output).stderr
    fields = dict(line.partition("=")[::2] for line in shown(tmp_path / output).splitlines())
    fractions = [fields[key].split("/") for key in ["max_luminance", "red_x", "blue_y"]]
    assert [int(a) / int(b) for a, b in fractions] == pytest.approx([4000, 0.68, 0.06])
    assert (fields["max_content"], fields["color_transfer"]) == ("3000", "smpte2084")


def test_hdr10_data_is_written_into_h264_itself(sfumato, tmp_path):
    ffmpeg(
        PATTERN, "-c:v libx265 -x265-params log-level=none:max-cll=3000,300", tmp_path / "in.mp4"
    )
    assert "HDR" not in sfumato("box", "--codec", "h264", "in.mp4", "out.ts").stderr
    light_levels_message = struct.pack(">BBHH", 144, 4, 3000, 300)
    assert light_levels_message in ffmpeg("-i", tmp_path / "out.ts", "-c copy -f h264 -")


def add_to_video_track(path, box):
    """The file's last box is its header, so no sample moves."""
    data = bytearray(path.read_bytes())
    for name in (b"moov", b"trak"):
        start = data.rindex(name) - 4
        (size,) = struct.unpack_from(">I", data, start)
        struct.pack_into(">I", data, start, size + len(box) + 4)
    data[start + size : start + size] = struct.pack(">I", len(box) + 4) + box
    path.write_bytes(data)


@pytest.fixture
def sphere(tmp_path):
    fields = {"Spherical": "true", "Stitched": "true", "StitchingSoftware": "a"}
    fields |= {"ProjectionType": "equirectangular", "StereoMode": "top-bottom"}
    text = "".join(f"<GSpherical:{k}>{v}</GSpherical:{k}>" for k, v in fields.items())
    ffmpeg(PATTERN, tmp_path / "in.mp4")
    uuid = bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
    add_to_video_track(tmp_path / "in.mp4", b"uuid" + uuid + text.encode())
    return tmp_path / "in.mp4"


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_the_projection_and_stereo_mode_are_kept(sfumato, tmp_path, sphere, output):
    assert sfumato(*HIDE, "--strip", sphere, output).stderr == ""
    assert "equirectangular" in shown(tmp_path / output)
    if output == "out.mp4":  # FFmpeg 7.1 misreads the mode of any MP4 that it has written
        assert b"st3d\0\0\0\0\1" in (tmp_path / output).read_bytes()
    else:
        assert "top and bottom" in shown(tmp_path / output)


def test_what_a_container_cannot_hold_is_named(sfumato, tmp_path, sphere):
    said = sfumato("box", sphere, "out.y4m").stderr
    assert "left out: the 360-degree projection, the stereo mode" in said


@pytest.fixture
def phone(tmp_path):
    tags = {"com.apple.quicktime.location.ISO6709": PLACE, "com.apple.quicktime.model": "Phone"}
    tags |= {"location": PLACE, "comment": "At-home", "title": "Pier"}
    options = [f"-metadata {key}={value}" for key, value in tags.items()]
    options += ["-movflags use_metadata_tags -timecode 01:02:03:04"]
    ffmpeg(PATTERN, SOUND, *options, "-metadata:s:a language=fra", tmp_path / "in.mov")
    return tmp_path / "in.mov"


@pytest.mark.parametrize("output", ["in.mov", "out.mp4", "out.mkv"])
@pytest.mark.parametrize("command", [["box"], [*HIDE, "--keep-metadata"]])
def test_tags_and_the_timecode_are_kept(sfumato, tmp_path, phone, output, command):
    assert sfumato(*command, phone, output).stderr == ""
    said = shown(tmp_path / output).lower()
    for tag in [f"iso6709={PLACE}", "model=phone", "timecode=01:02:03:04", "language=fra"]:
        assert tag in said


@pytest.mark.parametrize("output", ["in.mov", "out.mp4", "out.mkv"])
def test_hiding_leaves_out_the_position(sfumato, tmp_path, phone, output):
    assert "hides something: the tag" in sfumato(*HIDE, phone, output).stderr
    said = shown(tmp_path / output)
    assert [word in said for word in ["48.85", "At-home", "Phone", "Pier"]] == [0, 0, 1, 1]
    assert b"48.85" not in (tmp_path / output).read_bytes()


def subtitles(path, text):
    path.write_text(
        f"1\n00:00:00,000 --> 00:00:00,100\nHello\n\n2\n00:00:00,100 --> 00:00:00,300\n{text}\n"
    )
    return path


@pytest.mark.parametrize("extension", ["mp4", "mkv"])
@pytest.mark.parametrize(
    "text", ["F/2.8, GPS (2.29, 48.85, 19)", "[latitude: 48.85] [rel_alt: 3]", "N48.8584 E2.2945"]
)
def test_hiding_leaves_out_subtitles_that_tell_the_position(sfumato, tmp_path, extension, text):
    tracks = [subtitles(tmp_path / f"{i}.srt", t) for i, t in enumerate([text, "Late, 5 km on"])]
    options = "-map 0 -map 1 -map 2 -c:s " + ("mov_text" if extension == "mp4" else "srt")
    source, result = tmp_path / f"in.{extension}", tmp_path / f"out.{extension}"
    ffmpeg(PATTERN, "-i", tracks[0], "-i", tracks[1], options, source)
    assert "subtitles that tell the position" in sfumato(*HIDE, source, result).stderr
    assert b"48.85" not in result.read_bytes()
    assert b"Late, 5 km on" in result.read_bytes()
    assert sfumato("box", source, result).stderr == ""
    assert b"48.85" in result.read_bytes()


@pytest.mark.parametrize("output", ["out.mp4", "out.webm"])
def test_subtitles_are_converted(sfumato, tmp_path, output):
    ffmpeg(PATTERN, "-i", subtitles(tmp_path / "in.srt", "Café"), tmp_path / "in.mkv")
    assert "subtitles were converted" in sfumato("box", "in.mkv", output).stderr
    text = ffmpeg("-i", tmp_path / output, "-f srt -").decode()
    assert "00:00:00,100 --> 00:00:00,300" in text
    assert "Café" in text


def with_data_track(tmp_path, tag):
    """Turns a track of subtitles into one of data."""
    source = tmp_path / "in.mp4"
    ffmpeg(PATTERN, "-i", subtitles(tmp_path / "in.srt", "GPS5 data"), "-c:s mov_text", source)
    source.write_bytes(source.read_bytes().replace(b"sbtl", b"meta").replace(b"tx3g", tag))
    return source


def test_a_data_track_is_kept_unless_the_run_hides_something(sfumato, tmp_path):
    source, result = with_data_track(tmp_path, b"gpmd"), tmp_path / "out.mp4"
    assert sfumato("box", source, result).stderr == ""
    assert probe(result)["streams"][1]["codec_tag_string"] == "gpmd"
    assert b"GPS5" in result.read_bytes()
    assert "a data track (gpmd) that may tell the position" in sfumato(*HIDE, source, result).stderr
    assert b"GPS5" not in result.read_bytes()


def test_an_input_is_not_replaced_at_a_loss(sfumato, tmp_path):
    track = with_data_track(tmp_path, b"mebx")
    alpha = lossless(tmp_path / "in.mkv", cut_out(), "rgba")
    for source, loss in [(track, "a data track (mebx)"), (alpha, "the alpha")]:
        before = source.read_bytes()
        said = sfumato("box", "--codec", "h264", source, source, status=1).stderr
        assert f"replacing it would lose {loss}" in said
        assert source.read_bytes() == before


@pytest.mark.parametrize("output", ["out.mp4", "out.mkv"])
def test_other_pictures_are_kept_unless_the_run_hides_something(sfumato, tmp_path, output):
    Image.new("RGB", (16, 16)).save(tmp_path / "cover.png")
    (tmp_path / "chapters.txt").write_text(
        ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=300\ntitle=Dawn\n"
    )
    inputs = [PATTERN, "-i", tmp_path / "cover.png", "-i", tmp_path / "chapters.txt"]
    options = "-map 0 -map 0 -map 1 -c:v:2 copy -disposition:v:2 attached_pic"
    ffmpeg(*inputs, options, tmp_path / "in.mp4")
    said = sfumato("box", "in.mp4", output).stderr
    assert said == f"sfumato: {output}: only the first video track was filtered\n"
    assert [c for c in codecs(tmp_path / output) if c != "bin_data"] == ["h264", "h264", "png"]
    assert "title=Dawn" in shown(tmp_path / output)

    said = sfumato(*HIDE, "--keep-metadata", "in.mp4", output).stderr
    assert "cover art" in said
    assert "another video track" in said
    assert [c for c in codecs(tmp_path / output) if c != "bin_data"] == ["h264"]


@pytest.mark.parametrize(
    ("sound", "output", "codec"),
    [
        ("-c:a pcm_s24le -ac 6 -ar 96000", "out.webm", "opus"),
        ("-c:a flac -ar 22050", "out.ts", "ac3"),
        ("-c:a pcm_u8", "out.mp4", "aac"),
        ("-c:a libopus", "out.avi", "pcm_s16le"),
    ],
)
def test_new_sound_keeps_its_pitch_and_length(sfumato, tmp_path, sound, output, codec):
    ffmpeg(PATTERN, SOUND, sound, tmp_path / "in.mkv")
    sfumato("convert", "--preset", "ultrafast", "in.mkv", output)
    assert codecs(tmp_path / output)[1] == codec
    wave = np.frombuffer(ffmpeg("-i", tmp_path / output, "-ac 1 -ar 8000 -f f32le -"), "<f4")
    assert len(wave) / 8000 == pytest.approx(0.5, abs=0.04)
    assert np.abs(np.fft.rfft(wave, 8000)).argmax() == 440


@pytest.mark.parametrize(
    "pixel_format", ["yuv420p", "yuv410p", "yuva422p10le", "gray12le", "gbrp10le", "ya8"]
)
def test_a_lossless_clip_is_untouched_outside_a_region(sfumato, tmp_path, pixel_format):
    source, result = tmp_path / "in.mkv", tmp_path / "out.mkv"
    frames = "-f lavfi -i testsrc=s=64x48:d=0.1,format=yuva444p,noise=alls=100:allf=u"
    ffmpeg(frames, f"-c:v ffv1 -pix_fmt {pixel_format}", source)
    sfumato("kuwahara", "--region", "0,0,8,8", "+", "box", "--region", "0,0,8,8", source, result)
    before, after = (samples(path, pixel_format) for path in (source, result))
    assert 0 < (before != after).mean() <= 64 / (64 * 48)


@pytest.mark.parametrize(
    ("kind", "content", "in_user_data", "loss"),
    [
        (b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac"), False, "the XMP"),
        (b"uuid", bytes(range(20)), False, "the manufacturer's private data"),
        (b"XMP_", b"<x:xmpmeta/>", True, "the XMP"),
        (b"NCDT", b"", True, "the manufacturer's private data"),
    ],
)
def test_boxes_that_ffmpeg_skips_are_named(sfumato, tmp_path, kind, content, in_user_data, loss):
    source = tmp_path / "in.mp4"
    ffmpeg(PATTERN, source)
    data = bytearray(source.read_bytes())
    box = struct.pack(">I", 8 + len(content)) + kind + content
    for parent in (b"moov", b"udta") if in_user_data else ():  # both end where the file does
        at = data.rindex(parent) - 4
        struct.pack_into(">I", data, at, len(data) - at + len(box))
    source.write_bytes(data + box)

    assert loss in sfumato("box", source, "out.mp4").stderr
    assert f"replacing it would lose {loss}" in sfumato("box", source, source, status=1).stderr
    assert source.read_bytes() == data + box
    assert sfumato("box", "--strip", source, source).stderr == ""
