"""1080p frames through a pipe, and a whole clip, beside ffmpeg's own blurs."""

import functools
import subprocess
import tempfile
from pathlib import Path
from typing import IO

import numpy as np
from scipy import ndimage

from . import BUILD, images
from .cases import Case
from .checks import is_right, peer_agrees
from .images import Array
from .report import WRONG, Report, Table, number, verdict
from .settings import Settings
from .timing import best_times

HEIGHT, WIDTH, FRAMES = 1080, 1920, 40
# Planar, because ffmpeg's blurs would convert packed pixels to that and back.
FORMAT = "gbrp"
_RAW_INPUT = f"-f rawvideo -pixel_format {FORMAT} -video_size {WIDTH}x{HEIGHT} -i pipe:0"

FILTERS = [
    (Case("box", 8), "box -r 8", "boxblur=8:1"),
    (Case("gaussian", 3), "gaussian -s 3", "gblur=sigma=3"),
    (Case("gaussian", 20), "gaussian -s 20", "gblur=sigma=20"),
    (Case("kuwahara", 5), "kuwahara -r 5", None),
]

CLIP_SIGMA = 5
# The settings that sfumato encodes with by default.
ENCODER = "-c:v libx264 -preset fast -crf 18 -movflags +faststart"


def _sfumato(options: str) -> list[str]:
    raw = f"{WIDTH}x{HEIGHT}:{FORMAT}"
    return [str(BUILD / "sfumato"), *options.split(), "--raw", raw, "-", "-"]


def _ffmpeg(graph: str) -> list[str]:
    return f"ffmpeg -v error {_RAW_INPUT} -vf {graph} -f rawvideo pipe:1".split()


def _play(command: list[str], clip: IO[bytes]) -> None:
    clip.seek(0)
    subprocess.run(command, stdin=clip, stdout=subprocess.DEVNULL, check=True)


def _filtered(command: list[str], frame: Array) -> Array:
    planes = np.moveaxis(frame, 2, 0).tobytes()
    written = subprocess.run(command, input=planes, stdout=subprocess.PIPE, check=True).stdout
    return np.moveaxis(np.frombuffer(written, np.uint8).reshape(3, HEIGHT, WIDTH), 0, 2)


def _measure_raw(settings: Settings, frames: list[Array], clip: IO[bytes]) -> Table:
    table = Table(
        "Video",
        f"Frames a second for {FRAMES} raw 1080p `{FORMAT}` frames from standard input to standard "
        "output, start-up included, on all cores; best of three. `gblur` is a recursive "
        "approximation.",
        ["Filter", "sfumato", "ffmpeg's filter", "ffmpeg", "Ratio"],
    )
    for case, options, graph in FILTERS:
        if not settings.wants(options):
            continue
        commands = [_sfumato(options), *([_ffmpeg(graph)] if graph else [])]
        ours, *theirs = (_filtered(command, frames[0]) for command in commands)
        right = is_right(case, frames[0], ours) and all(peer_agrees(case, ours, t) for t in theirs)
        plays = {i: functools.partial(_play, command, clip) for i, command in enumerate(commands)}
        rates = [FRAMES / time for time in best_times(plays, 3).values()]
        peer = [f"`{graph}`", number(rates[-1]), number(rates[0] / rates[-1])]
        table.add(
            f"`{options}`", number(rates[0]) if right else WRONG, *(peer if graph else [""] * 3)
        )
    return table


def _last_luma(clip: Path) -> Array:
    command = ["ffmpeg", "-v", "error", "-i", str(clip), "-f", "rawvideo", "-"]
    frames = np.frombuffer(subprocess.check_output(command), np.uint8).reshape(FRAMES, -1, WIDTH)
    return np.ascontiguousarray(frames[-1, :HEIGHT])


def _measure_clip(settings: Settings, raw: IO[bytes], folder: Path) -> Table:
    table = Table(
        "A whole clip",
        f"Frames a second for {FRAMES} frames of 1080p H.264 in `yuv420p`, from file to file, "
        "start-up included, on all cores; best of three. Both decode and encode with the same "
        f"libraries, and with `{ENCODER}`. The target is to be faster.",
        ["Filter", "sfumato", "ffmpeg's filter", "ffmpeg", "Ratio", "Target"],
    )
    options, graph = f"gaussian -s {CLIP_SIGMA}", f"gblur=sigma={CLIP_SIGMA}"
    if not settings.wants(f"whole clip {options}"):
        return table
    source, ours, theirs = (folder / f"{name}.mp4" for name in ("source", "ours", "theirs"))
    make = f"ffmpeg -v error {_RAW_INPUT} -pix_fmt yuv420p {ENCODER}"
    _play([*make.split(), str(source)], raw)
    peer = ["ffmpeg", "-v", "error", "-nostdin", "-y", "-i", str(source), "-vf", graph]
    commands = [
        [str(BUILD / "sfumato"), *options.split(), str(source), str(ours)],
        [*peer, *ENCODER.split(), str(theirs)],
    ]
    runs = {i: functools.partial(subprocess.run, c, check=True) for i, c in enumerate(commands)}
    rates = [FRAMES / time for time in best_times(runs, 3).values()]

    # The encoder is lossy, so only the mean error can be held to a level.
    expected = ndimage.gaussian_filter(_last_luma(source).astype(float), CLIP_SIGMA)
    right = bool(np.abs(_last_luma(ours) - expected).mean() < 1)
    table.add(
        f"`{options}`",
        number(rates[0]),
        f"`{graph}`",
        number(rates[1]),
        number(rates[0] / rates[1]),
        verdict(rates[0] > rates[1], right),
    )
    return table


def measure(settings: Settings) -> Report:
    pan = images.load(settings.photo, "u8 RGB", (HEIGHT, WIDTH + FRAMES))
    frames = [pan[:, x : x + WIDTH] for x in range(FRAMES)]
    with tempfile.TemporaryFile(buffering=0) as clip, tempfile.TemporaryDirectory() as folder:
        for frame in frames:
            clip.write(np.moveaxis(frame, 2, 0).tobytes())
        return Report(
            [_measure_raw(settings, frames, clip), _measure_clip(settings, clip, Path(folder))]
        )
