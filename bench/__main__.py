"""Measures sfumato beside its peers, checks each result, and writes docs/performance.md."""

import argparse
import importlib
import sys
import time
from pathlib import Path

from . import ROOT, page
from .report import WRONG, Report
from .settings import CORES, Settings

# In the page's order. Each is a module with a `measure` function.
SECTIONS = {
    "rows": "each filter beside the fastest peer",
    "radius": "time against radius, for the plots",
    "relative": "radius, light, alpha, image size, defocus, the sector styles, and a small call",
    "volumes": "a Gaussian along three axes, beside SciPy",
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
    parser.add_argument("--page", action="store_true", help="only rebuild the page")
    tuning = parser.add_argument_group("for tuning; with these, results are only printed")
    tuning.add_argument(
        "--rows", action="append", metavar="WORDS", help="those with these words: 'gaussian u8 s=3'"
    )
    tuning.add_argument("--threads", type=int, help="one count for `rows`, in place of 1 and all")
    tuning.add_argument(
        "--quick", action="store_true", help="three rounds, and only the usual peer"
    )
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
        threads=(arguments.threads,) if arguments.threads else tuple(sorted({1, CORES})),
        rows=tuple(arguments.rows or ()),
        quick=arguments.quick,
    )
    is_tuning = bool(arguments.rows or arguments.threads or arguments.quick)
    rows = []
    try:
        for section in [] if arguments.page else arguments.sections or SECTIONS:
            start = time.monotonic()
            report: Report = importlib.import_module(f"bench.{section}").measure(settings)
            rows += [row for table in report.tables for row in table.rows]
            if not is_tuning:
                page.keep(section, report, settings)
                print(f"({section} took {time.monotonic() - start:.0f} s)")
    finally:  # an interrupted run still shows the sections that it finished
        if not is_tuning:
            page.build(SECTIONS)
    if is_tuning and not rows:
        print("no row has those words", file=sys.stderr)
        return 2
    return int(any(WRONG in row for row in rows))


if __name__ == "__main__":
    sys.exit(main())
