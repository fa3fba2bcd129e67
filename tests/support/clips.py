"""Clips, made and examined with the ffmpeg and ffprobe programs."""

import json
import shutil
import subprocess

import numpy as np
import pytest

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")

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
    entries = "stream:format:packet=stream_index,pos,pts_time,flags,data_hash"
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


def shown(path):
    """All that ffprobe says of the file, its tracks and its first frame."""
    command = "ffprobe -v error -show_format -show_streams -show_chapters -show_frames"
    return subprocess.check_output(
        [*command.split(), "-read_intervals", "%+#4", f"file:{path}"], text=True
    )


def codecs(path):
    command = "ffprobe -v error -of json -show_entries stream=codec_name"
    report = json.loads(subprocess.check_output([*command.split(), f"file:{path}"]))
    return [stream.get("codec_name") for stream in report["streams"]]


def lossless(path, frames, pixel_format, *options):
    """Writes an array of frames, each of the shape (height, width) or (height, width, channels)."""
    raw = path.with_suffix(".raw")
    raw.write_bytes(np.ascontiguousarray(frames).tobytes())
    size = f"{frames.shape[2]}x{frames.shape[1]}"
    ffmpeg(f"-f rawvideo -s {size} -pix_fmt {pixel_format} -i", raw, "-c:v ffv1", *options, path)
    raw.unlink()
    return path
