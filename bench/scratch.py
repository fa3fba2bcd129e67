"""The memory that a call needs beyond its input and output."""

import ctypes
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import images
from .report import Report, Table, number, verdict
from .rows import ROWS
from .settings import Settings
from .timing import Trial, process_megabytes

LIMIT_MB = 64


def _growth(settings: Settings, row: int) -> tuple[float, bool]:
    case, kind = ROWS[row][:2]
    trial = Trial(case, images.load(settings.photo, kind), 1)
    # Freed memory that the allocator still holds would be reused unseen.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = process_megabytes("VmRSS")
    trial()
    return process_megabytes("VmHWM") - before, trial.is_right()


def _growths(settings: Settings, rows: list[int]) -> list[tuple[float, bool]]:
    """Each row gets a child of a process that has never filtered, so no scratch is left over."""
    growths = []
    for row in rows:
        images.load(settings.photo, ROWS[row][1])
        with multiprocessing.get_context("fork").Pool(1) as child:
            growths.append(child.apply(_growth, (settings, row)))
    return growths


def measure(settings: Settings) -> Report:
    table = Table(
        "Scratch memory",
        f"How far a fresh process's peak grows in a call on one thread, the code's own pages "
        f"included. It should stay under {LIMIT_MB} MB.",
        ["Case", "MB", ""],
    )
    labels = {row: case.label(kind) for row, (case, kind, *_) in enumerate(ROWS)}
    rows = [row for row, label in labels.items() if settings.wants(label)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        growths = fresh.submit(_growths, settings, rows).result()
    for row, (megabytes, is_right) in zip(rows, growths, strict=True):
        table.add(labels[row], number(megabytes), verdict(megabytes < LIMIT_MB, is_right))
    return Report([table])
