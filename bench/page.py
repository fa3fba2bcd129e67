"""Keeps each section's results, and builds docs/performance.md from all that are kept."""

import dataclasses
import datetime
import importlib.metadata
import json
import math
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

import sfumato

from . import ROOT
from .report import MET, MISSED, WRONG, Plot, Report, Table
from .settings import CORES, Settings

PAGE = ROOT / "docs" / "performance.md"
RESULTS = ROOT / "docs" / "performance"

_PACKAGES = ["opencv-contrib-python-headless", "scipy", "pykuwahara", "dask", "dask-image"]
_PROGRAMS = {"vips": "--version", "convert": "-version", "gmic": "version", "ffmpeg": "-version"}
_NAMES = {
    "opencv-contrib-python-headless": "OpenCV",
    "vips": "the vips command",
    "convert": "ImageMagick",
}

_METHOD = """\
The image is 4000 × 3000 and in memory, with the output allocated beforehand; "plane" is its green
channel. sfumato runs with its defaults, through the Python package, planning included. Kernels are
random and of full rank. A time is the best of seven runs, taken in turn with the peers' in one
process and with the same thread count, unless a table says otherwise.

Each peer gets its own default border and its quickest call: OpenCV's Gaussian in three forms, and
libvips's with `min_ampl=0.01` (both stop short of sfumato's 4σ on u8); Kuwahara with the cheaper
`value` guide. All are tried on an 800 × 600 crop. The fastest there goes on to the whole image, and
so does the second unless it is 3 times slower; ~ marks a time scaled up from the crop. One that is
1.5 times slower on the whole image runs only once.

Every timed result is checked in the same run: patches at two corners and the centre against the
definition in double precision, and the whole image loosely against the peers'. For `sharpen`, and
for Kuwahara on floats, with alpha or with sectors, the patches are checked against `cpu:generic`.

On a shared virtual machine, other guests can slow either side for a whole row, or hold back a core.
A ratio can then move by half from one run to the next, so repeat a row before relying on it.

These are CPU times. `scripts/gpu-check` measures a GPU; see [GPUs](gpus.md).

    scripts/bench                                             # everything, and this page
    scripts/bench cliffs video                                # two sections, and this page
    scripts/bench rows --rows 'box u8 r=25' --threads 1 --quick   # one row, printed only
"""


def _machine(settings: Settings) -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M)
    import pyvips

    versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
    versions["libvips"] = ".".join(str(pyvips.version(part)) for part in range(3))
    for program, option in _PROGRAMS.items():
        if shutil.which(program):
            run = subprocess.run([program, option], capture_output=True, text=True, check=False)
            found = re.search(r"\d+\.\d+\.\d+", run.stdout + run.stderr)
            versions[program] = found[0] if found else "of unknown version"
    peers = ", ".join(f"{_NAMES.get(name, name)} {version}" for name, version in versions.items())
    fastest = [name for name in sfumato.devices() if name.startswith("cpu:")]
    return (
        f"on {datetime.date.today()} with sfumato {sfumato.__version__}, on {CORES} cores of "
        f"{model[1] if model else platform.machine()} ({', '.join(fastest)}). "
        f"Photo: `{settings.photo.name}`. "
        f"Peers: {peers}."
    )


def keep(section: str, report: Report, settings: Settings) -> None:
    RESULTS.mkdir(parents=True, exist_ok=True)
    record = {"machine": _machine(settings), **dataclasses.asdict(report)}
    (RESULTS / f"{section}.json").write_text(json.dumps(record, ensure_ascii=False) + "\n")


def _draw(plots: list[Plot], path: Path) -> None:
    from matplotlib.figure import Figure

    colours = {"sfumato": "#c8401e", "libvips": "#3f8f5b", "IPP": "#8a6bb1"}
    rows = math.ceil(len(plots) / 3)
    figure = Figure((11, 3.2 * rows), layout="constrained")
    for position, plot in enumerate(plots, 1):
        axes = figure.add_subplot(
            rows, 3, position, title=plot.title, xlabel=plot.axis, ylabel="ms"
        )
        for name, times in plot.milliseconds.items():
            extents = plot.extents[: len(times)]  # a peer may refuse the larger ones
            axes.loglog(extents, times, "o-", color=colours.get(name, "#46699b"), label=name)
        axes.set_xticks(plot.extents, [str(extent) for extent in plot.extents])
        axes.set_xticks([], minor=True)
        ticks = [0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 10000, 100000]
        axes.set_yticks(ticks, map(str, ticks))
        axes.set_yticks([], minor=True)
        every = [time for times in plot.milliseconds.values() for time in times]
        axes.set_ylim(min(every) / 2, max(every) * 3)
        axes.grid(alpha=0.3)
        axes.legend(frameon=False, loc="upper left")
    figure.savefig(path, dpi=90, metadata={"Software": None})


def _markdown(table: Table, pictures: list[str]) -> list[str]:
    rows = [table.columns, ["---"] * len(table.columns), *table.rows]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return [f"## {table.title}", table.text, *pictures, "\n".join(lines)]


def build(sections: Iterable[str]) -> None:
    machines: dict[str, list[str]] = {}
    blocks: list[str] = []
    rows: list[list[str]] = []
    for section in sections:
        path = RESULTS / f"{section}.json"
        if not path.exists():
            continue
        record = json.loads(path.read_text())
        machines.setdefault(record["machine"], []).append(f"`{section}`")
        pictures = []
        if record["plots"]:
            _draw([Plot(**plot) for plot in record["plots"]], path.with_suffix(".png"))
            pictures.append(f"![Time against radius]({RESULTS.name}/{section}.png)")
        for table in (Table(**table) for table in record["tables"]):
            blocks += _markdown(table, pictures)
            rows += table.rows
    met, missed, wrong = (sum(mark in row for row in rows) for mark in (MET, MISSED, WRONG))
    summary = (
        f"`scripts/bench` writes this page. {met} rows meet their target and {missed} miss it."
    )
    if wrong:
        summary += f" **{wrong} gave a wrong result.**"
    where = [
        f"Measured {text}" if len(machines) == 1 else f"{', '.join(names)}: measured {text}"
        for text, names in machines.items()
    ]
    PAGE.write_text("\n\n".join(["# Performance", summary, *where, *blocks, "## Method", _METHOD]))
    print(f"\n{PAGE.relative_to(ROOT)}: {met} met, {missed} missed, {wrong} wrong")
