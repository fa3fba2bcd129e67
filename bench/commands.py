"""Whole commands, JPEG to JPEG, beside vips, ImageMagick and G'MIC."""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from . import BUILD, images
from .cases import Case
from .images import FULL, Size
from .report import Report, Table, number, verdict
from .settings import CORES, Settings
from .timing import best_times, seconds

MAGICK = "magick" if shutil.which("magick") else "convert"
CROP: Size = (750, 1000)
TINY: Size = (64, 64)
# A peer that the crop says needs longer than this is not run on the whole photo.
PATIENCE_SECONDS = 2.5

# The case and its options, the limit over `vips copy`, and each peer's quickest way to the like.
COMMANDS = [
    (
        Case("box", 1),
        "box",
        1.5,
        {
            "ImageMagick": "-define convolve:scale=! -morphology Convolve Square:1",
            "G'MIC": "boxfilter 3",
        },
    ),
    (
        Case("gaussian", 10),
        "gaussian -s 10",
        1.5,
        {"vips": "gaussblur 10 --min-ampl 0.01", "ImageMagick": "-blur 0x10", "G'MIC": "blur 10"},
    ),
    (
        Case("kuwahara", 6),
        "kuwahara -r 6",
        1.5,
        {"ImageMagick": "-kuwahara 6", "G'MIC": "kuwahara 7"},
    ),
    (
        Case("bokeh", 25),
        "bokeh -r 25",
        2.5,
        {
            "ImageMagick": "-define convolve:scale=! -morphology Convolve Disk:25",
            "G'MIC": "shape_circle 51 normalize_sum. convolve_fft.. . rm.",
        },
    ),
]


def _command(program: str, options: str, source: Path, out: Path) -> list[str | Path]:
    """All write quality 92, which is sfumato's default."""
    words = options.split()
    if program == "vips":
        return ["vips", words[0], source, f"{out}[Q=92]", *words[1:]]
    if program == "ImageMagick":
        return [MAGICK, source, *words, "-quality", "92", out]
    if program == "G'MIC":
        return ["gmic", source, *words, "output", f"{out},92"]
    return [BUILD / "sfumato", *words, source, out]


class _Folder:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.photos = {size: path / f"{size[1]}.jpg" for size in (FULL, CROP, TINY)}
        self.out = path / "out.jpg"
        for size, photo in self.photos.items():
            Image.fromarray(images.load(settings.photo, "u8 RGB", size)).save(photo, quality=92)

    def run(self, program: str, options: str, size: Size = FULL) -> None:
        command = _command(program, options, self.photos[size], self.out)
        subprocess.run(command, check=True, capture_output=True)

    def difference(self, case: Case, size: Size) -> float:
        """The mean distance in levels from the last output to the library's result."""
        expected = case.call(np.asarray(Image.open(self.photos[size])), None, threads=CORES)()
        written = np.asarray(Image.open(self.out))
        return float(np.abs(written[::3, ::3].astype(np.int16) - expected[::3, ::3]).mean())


def _peer_cell(folder: _Folder, case: Case, program: str, options: str) -> str:
    run = functools.partial(folder.run, program, options)
    start_up = seconds(functools.partial(run, TINY))
    on_crop = seconds(functools.partial(run, CROP))
    if folder.difference(case, CROP) > 6:  # borders, light and definitions differ a little
        return "another result"
    estimate = start_up + (on_crop - start_up) * (FULL[0] * FULL[1]) / (CROP[0] * CROP[1])
    return f"~{number(estimate)}" if estimate > PATIENCE_SECONDS else number(seconds(run))


def measure(settings: Settings) -> Report:
    programs = ["vips", "ImageMagick", "G'MIC"]
    table = Table(
        "Whole commands",
        "Seconds from a 12 MP JPEG to a JPEG of quality 92, on all cores. The ratio is to `vips "
        "copy` with the same libvips, best of five. The other programs run once; ~ marks a time "
        "scaled up from a sixteenth of the photo, with start-up counted once.",
        ["Command", "sfumato", "vips copy", "Ratio", "At most", "", *programs],
    )
    with tempfile.TemporaryDirectory() as path:
        folder = _Folder(Path(path), settings)
        for case, options, limit, others in COMMANDS:
            if not settings.wants(options):
                continue
            runs = [("vips", "copy"), ("sfumato", options)]
            calls = {run: functools.partial(folder.run, *run) for run in runs}
            copy, ours = best_times(calls, min(5, settings.rounds)).values()
            result = verdict(ours <= limit * copy, folder.difference(case, FULL) < 1.5)
            cells = [
                _peer_cell(folder, case, program, others[program])
                if program in others and not settings.quick
                else ""
                for program in programs
            ]
            times = map(number, (ours, copy, ours / copy))
            table.add(f"`{options}`", *times, str(limit), result, *cells)
    return Report([table])
