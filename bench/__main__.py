"""Measures sfumato beside its peers, checks each result, and writes the pages of results."""

import argparse
import importlib
import sys
import time
from pathlib import Path

from . import ROOT, page
from .median_run import median_run
from .report import WRONG, Report
from .settings import Settings

# In the page's order. Each is a module with a `measure` function.
SECTIONS = {
    "rows": "each filter beside the fastest peer",
    "baseline": "the gain over release 1.0",
    "accuracy": "the error beside a bright star",
    "radius": "time against radius, for the plots",
    "relative": "radius, light, alpha, image size, defocus and the sector styles",
    "small": "the fixed cost of a call from Python, beside OpenCV and SciPy",
    "masks": "a masked blur beside a plain one",
    "storage": "i16 and f16 beside u16 and f32",
    "volumes": "filters along three axes, beside SciPy and IPP",
    "methods": "the planner's choice against forced methods",
    "cliffs": "channels, layouts, shapes, denormals and NaN",
    "scratch": "memory",
    "commands": "JPEG to JPEG, beside vips, ImageMagick and G'MIC",
    "video": "1080p frames, beside ffmpeg",
    "cluster": "larger than memory, beside dask-image (needs 6 GB of disk)",
}
USUAL_PHOTO = ROOT.parent / "shared" / "data" / "photos" / "pier_20mp.jpg"
SAMPLE_PHOTO = ROOT / "examples" / "photos" / "coffee.png"


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description=__doc__,
        epilog="sections:\n" + "\n".join(f"  {name:10}{text}" for name, text in SECTIONS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument("--photo", type=Path, help="cropped or tiled to 4000 x 3000")
    parser.add_argument("--runs", type=int, default=3, help="the median is kept (default: 3)")
    parser.add_argument("--page", action="store_true", help="only rebuild the pages")
    tuning = parser.add_argument_group("for tuning; with these, results are only printed")
    tuning.add_argument(
        "--rows", action="append", metavar="WORDS", help="those with these words: 'gaussian u8 s=3'"
    )
    tuning.add_argument("--quick", action="store_true", help="three rounds in place of seven")
    arguments = parser.parse_args()
    for section in arguments.sections:
        if section not in SECTIONS:
            parser.error(f"no section {section!r}; there are {', '.join(SECTIONS)}")
    if arguments.photo and not arguments.photo.is_file():
        parser.error(f"no photo {arguments.photo}")
    return arguments


def main() -> int:
    arguments = _arguments()
    settings = Settings(
        photo=arguments.photo or (USUAL_PHOTO if USUAL_PHOTO.exists() else SAMPLE_PHOTO),
        rows=tuple(arguments.rows or ()),
        quick=arguments.quick,
    )
    is_tuning = bool(arguments.rows or arguments.quick)
    sections = [] if arguments.page else arguments.sections or list(SECTIONS)
    runs: dict[str, list[Report]] = {section: [] for section in sections}
    try:
        for section in sections * (1 if is_tuning else arguments.runs):
            start = time.monotonic()
            runs[section].append(importlib.import_module(f"bench.{section}").measure(settings))
            print(f"({section} took {time.monotonic() - start:.0f} s)")
            if not is_tuning:
                page.keep(section, median_run(runs[section]), len(runs[section]), settings)
    finally:  # an interrupted run still shows the sections that it finished
        if not is_tuning:
            page.build(SECTIONS)
    tables = [table for reports in runs.values() for report in reports for table in report.tables]
    rows = [row for table in tables for row in table.rows]
    if is_tuning and not rows:
        print("no row has those words", file=sys.stderr)
        return 2
    return int(any(WRONG in row for row in rows))


if __name__ == "__main__":
    sys.exit(main())
