"""1080p frames through a pipe, beside ffmpeg's own blurs."""

import functools
import subprocess
import tempfile
from typing import IO

import numpy as np

from . import BUILD, images
from .cases import Case
from .checks import is_right, peer_agrees
from .images import Array
from .report import WRONG, Report, Table, number
from .settings import Settings
from .timing import best_times

HEIGHT, WIDTH, FRAMES = 1080, 1920, 40
# Planar, because ffmpeg's blurs would convert packed pixels to that and back.
FORMAT = "gbrp"

FILTERS = [
    (Case("box", 8), "box -r 8", "boxblur=8:1"),
    (Case("gaussian", 3), "gaussian -s 3", "gblur=sigma=3"),
    (Case("gaussian", 20), "gaussian -s 20", "gblur=sigma=20"),
    (Case("kuwahara", 5), "kuwahara -r 5", None),
]


def _sfumato(options: str) -> list[str]:
    raw = f"{WIDTH}x{HEIGHT}:{FORMAT}"
    return [str(BUILD / "sfumato"), *options.split(), "--raw", raw, "-", "-"]


def _ffmpeg(graph: str) -> list[str]:
    source = f"-f rawvideo -pixel_format {FORMAT} -video_size {WIDTH}x{HEIGHT} -i pipe:0"
    return f"ffmpeg -v error {source} -vf {graph} -f rawvideo pipe:1".split()


def _play(command: list[str], clip: IO[bytes]) -> None:
    clip.seek(0)
    subprocess.run(command, stdin=clip, stdout=subprocess.DEVNULL, check=True)


def _filtered(command: list[str], frame: Array) -> Array:
    planes = np.moveaxis(frame, 2, 0).tobytes()
    written = subprocess.run(command, input=planes, stdout=subprocess.PIPE, check=True).stdout
    return np.moveaxis(np.frombuffer(written, np.uint8).reshape(3, HEIGHT, WIDTH), 0, 2)


def measure(settings: Settings) -> Report:
    table = Table(
        "Video",
        f"Frames a second for {FRAMES} raw 1080p `{FORMAT}` frames from standard input to standard "
        "output, start-up included, on all cores; best of three. `gblur` is a recursive "
        "approximation.",
        ["Filter", "sfumato", "ffmpeg's filter", "ffmpeg", "Ratio"],
    )
    pan = images.load(settings.photo, "u8 RGB", (HEIGHT, WIDTH + FRAMES))
    frames = [pan[:, x : x + WIDTH] for x in range(FRAMES)]
    with tempfile.TemporaryFile(buffering=0) as clip:
        for frame in frames:
            clip.write(np.moveaxis(frame, 2, 0).tobytes())
        for case, options, graph in FILTERS:
            if not settings.wants(options):
                continue
            commands = [_sfumato(options), *([_ffmpeg(graph)] if graph else [])]
            ours, *theirs = (_filtered(command, frames[0]) for command in commands)
            right = is_right(case, frames[0], ours) and all(
                peer_agrees(case, ours, t) for t in theirs
            )
            plays = {
                i: functools.partial(_play, command, clip) for i, command in enumerate(commands)
            }
            rates = [FRAMES / time for time in best_times(plays, 3).values()]
            peer = [f"`{graph}`", number(rates[-1]), number(rates[0] / rates[-1])]
            table.add(
                f"`{options}`", number(rates[0]) if right else WRONG, *(peer if graph else [""] * 3)
            )
    return Report([table])
