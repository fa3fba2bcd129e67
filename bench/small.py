"""Calls on small arrays, where the fixed cost of a call from Python shows."""

import functools
from collections.abc import Callable

import numpy as np
import scipy.ndimage
from sfumato import ndimage

from . import images, peers
from .cases import Case
from .report import Report, Table, number, verdict
from .settings import CORES, Settings
from .timing import Trial, best_times

REPEATS = 200
NDIMAGE_CALLS: dict[str, object] = {
    "gaussian_filter": 2,
    "uniform_filter": 3,
    "correlate": images.random_kernel(3),
    "median_filter": 3,
    "minimum_filter": 3,
    "correlate1d": [1, 2, 1],
    "uniform_filter1d": 3,
}


def _repeat(call: Callable[[], object]) -> None:
    for _ in range(REPEATS):
        call()


def _microseconds(*calls: Callable[[], object]) -> list[float]:
    loops = {call: functools.partial(_repeat, call) for call in calls}
    return [1e6 * time / REPEATS for time in best_times(loops, 7).values()]


def _beside_opencv(settings: Settings) -> Table:
    table = Table(
        "A small call from Python",
        "256 × 256 pixels, with each library's default threads. It should be no slower than "
        "OpenCV's.",
        ["Case", "sfumato, µs", "OpenCV, µs", ""],
    )
    peers.use_threads(CORES)
    for kind in ("u8 RGB", "u8 plane"):
        for case in (Case("box", 1), Case("box", 6)):
            if not settings.wants(f"small {case.label(kind)}"):
                continue
            image = images.load(settings.photo, kind, (256, 256))
            trial = Trial(case, image, CORES)
            opencv = peers.peers_for(case, image)["OpenCV"](case, image, image.copy())
            ours, theirs = _microseconds(trial, opencv)
            result = verdict(ours <= theirs, trial.is_right())
            table.add(case.label(kind), number(ours), number(theirs), result)
    return table


def _beside_scipy(settings: Settings) -> Table:
    table = Table(
        "A small call to sfumato.ndimage",
        "64 × 64 doubles. It should be no slower than SciPy's.",
        ["Function", "sfumato, µs", "SciPy, µs", ""],
    )
    array = np.random.default_rng(0).random((64, 64))
    for name, argument in NDIMAGE_CALLS.items():
        if not settings.wants(f"small {name}"):
            continue
        calls = [
            functools.partial(getattr(module, name), array, argument)
            for module in (ndimage, scipy.ndimage)
        ]
        ours, theirs = _microseconds(*calls)
        is_right = np.allclose(calls[0](), calls[1](), rtol=1e-12, atol=0)
        table.add(name, number(ours), number(theirs), verdict(ours <= theirs, is_right))
    return table


def measure(settings: Settings) -> Report:
    return Report([_beside_opencv(settings), _beside_scipy(settings)])
