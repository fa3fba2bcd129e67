"""Keeps each section's results, and builds the two pages from all that are kept."""

import dataclasses
import datetime
import importlib.metadata
import json
import math
import platform
import re
import shutil
import string
import subprocess
from collections.abc import Iterable
from pathlib import Path

import sfumato

from . import ROOT
from .report import MET, MISSED, WRONG, Plot, Report, Table
from .settings import CORES, Settings

RESULTS = ROOT / "bench" / "results"
FULL_PAGE = ROOT / "bench" / "README.md"
USERS_PAGE = ROOT / "docs" / "performance.md"
PLOTS = ROOT / "docs" / "images" / "time-against-radius.png"
TEXTS = ROOT / "bench" / "pages"

_PACKAGES = ["halide", "ipp", "opencv-contrib-python-headless", "scipy", "pykuwahara"]
_PACKAGES += ["dask", "dask-image"]
_PROGRAMS = {"vips": "--version", "convert": "-version", "gmic": "version", "ffmpeg": "-version"}
_NAMES = {
    "halide": "Halide",
    "ipp": "Intel IPP",
    "scipy": "SciPy",
    "opencv-contrib-python-headless": "OpenCV",
    "vips": "the vips command",
    "convert": "ImageMagick",
}


def _machine(settings: Settings, runs: int) -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M)
    import pyvips

    versions = {
        name: found.version
        for name in _PACKAGES
        for found in importlib.metadata.distributions(name=name)
    }
    versions["libvips"] = ".".join(str(pyvips.version(part)) for part in range(3))
    for program, option in _PROGRAMS.items():
        if shutil.which(program):
            run = subprocess.run([program, option], capture_output=True, text=True, check=False)
            number = re.search(r"\d+\.\d+\.\d+", run.stdout + run.stderr)
            versions[program] = number[0] if number else "of unknown version"
    peers = ", ".join(f"{_NAMES.get(name, name)} {version}" for name, version in versions.items())
    fastest = [name for name in sfumato.devices() if name.startswith("cpu:")][-1]
    return (
        f"on {datetime.date.today()} with sfumato {sfumato.__version__}, on {CORES} cores of "
        f"{model[1] if model else platform.machine()} (`{fastest}`), "
        f"{f'as the median of {runs} whole runs' if runs > 1 else 'in one run'}. "
        f"Photo: `{settings.photo.name}`. "
        f"Peers: {peers}."
    )


def keep(section: str, report: Report, runs: int, settings: Settings) -> None:
    RESULTS.mkdir(parents=True, exist_ok=True)
    record = {"machine": _machine(settings, runs), **dataclasses.asdict(report)}
    (RESULTS / f"{section}.json").write_text(json.dumps(record, ensure_ascii=False) + "\n")


def _draw(plots: list[Plot], path: Path) -> None:
    from matplotlib.figure import Figure

    colours = {"sfumato": "#c8401e", "libvips": "#3f8f5b", "IPP": "#8a6bb1", "Halide": "#b8901c"}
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


def _markdown(columns: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [columns, ["---"] * len(columns), *rows])


def _fill(page: Path, text: str, **parts: str) -> None:
    page.write_text(string.Template((TEXTS / text).read_text()).substitute(parts))


def build(sections: Iterable[str]) -> None:
    paths = {section: RESULTS / f"{section}.json" for section in sections}
    records = {name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()}
    if "radius" in records:
        _draw([Plot(**plot) for plot in records["radius"]["plots"]], PLOTS)
    if "rows" in records:
        race = Table(**records["rows"]["tables"][0])
        shown = race.columns.index("Ratio") + 1
        table = _markdown(race.columns[:shown], [row[:shown] for row in race.rows])
        _fill(USERS_PAGE, "performance.md", machine=records["rows"]["machine"], table=table)

    machines: dict[str, list[str]] = {}
    for section, record in records.items():
        machines.setdefault(record["machine"], []).append(f"`{section}`")
    tables = [Table(**table) for record in records.values() for table in record["tables"]]
    rows = [row for table in tables for row in table.rows]
    met, missed, wrong = (sum(mark in row for row in rows) for mark in (MET, MISSED, WRONG))
    summary = f"{met} rows meet their target, {missed} miss it, and {wrong} gave a wrong result."
    _fill(
        FULL_PAGE,
        "README.md",
        summary=summary,
        machines="\n\n".join(
            f"Measured {text}" if len(machines) == 1 else f"{', '.join(names)}: measured {text}"
            for text, names in machines.items()
        ),
        tables="\n\n".join(
            f"## {table.title}\n\n{table.text}\n\n{_markdown(table.columns, table.rows)}"
            for table in tables
        ),
    )
    print(f"\n{FULL_PAGE.relative_to(ROOT)}: {summary}")
