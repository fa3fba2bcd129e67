"""Images that are a little unusual, and should cost little more per sample."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from . import images
from .cases import Case, stored_bokeh
from .images import Array
from .report import MET, MISSED, WRONG, Report, Table, number
from .settings import Settings
from .timing import Trial, best_times

CASES = [
    Case("box", 6),
    Case("gaussian", 3),
    Case("gaussian", 20),
    Case("correlate", 7),
    stored_bokeh(25),
    Case("kuwahara", 6),
]
SIZE = (1000, 1500)
LIMIT = 3


class Variant(NamedTuple):
    label: str
    neighbour: str
    make: Callable[[Array], Array]
    nan: str | None = None


def _reshaped(width: int) -> Callable[[Array], Array]:
    return lambda image: np.resize(image, (SIZE[0] * SIZE[1] // width, width, 3))


def _with_nan(image: Array) -> Array:
    return np.where(np.random.default_rng(0).random(image.shape) < 0.1, np.nan, image)


VARIANTS = [
    Variant("1 channel", "u8 RGB", lambda a: a[..., 1].copy()),
    Variant("2 channels", "u8 RGB", lambda a: a[..., :2].copy()),
    Variant("4 channels", "u8 RGB", lambda a: np.dstack([a, a[::-1, :, 0]])),
    Variant("padded", "u8 RGB", lambda a: np.dstack([a, a[..., 0]])[..., :3]),
    Variant("planar", "u8 RGB", lambda a: np.moveaxis(np.moveaxis(a, 2, 0).copy(), 0, 2)),
    Variant("u16", "u8 RGB", lambda a: a * np.uint16(257)),
    Variant("width 1499", "u8 RGB", _reshaped(1499)),
    Variant("width 2048", "u8 RGB", _reshaped(2048)),
    Variant("tall, 50 × 30,000", "u8 RGB", _reshaped(50)),
    Variant("wide, 30,000 × 50", "u8 RGB", _reshaped(30000)),
    Variant("denormal", "f32 plane", lambda a: a * np.float32(1e-39)),
    Variant("10% NaN", "f32 plane", _with_nan),
    Variant("10% NaN, skipped", "f32 plane", _with_nan, "skip"),
]


def _cost(settings: Settings, variant: Variant, case: Case) -> tuple[float, bool]:
    usual = images.load(settings.photo, variant.neighbour, SIZE)
    unusual = case.using(nan=variant.nan) if variant.nan else case
    trial = Trial(unusual, variant.make(usual), 1, out=variant.make(usual))
    calls = {"variant": trial, "neighbour": Trial(case, usual, 1)}
    time, base = best_times(calls, settings.rounds, patience=0.1).values()
    return (time / trial.image.size) / (base / usual.size), trial.is_right()


def measure(settings: Settings) -> Report:
    table = Table(
        "Unusual images",
        f"The cost per sample over that of the plain neighbour, which should be at most {LIMIT}. "
        "On 1.5 MP and one thread; best of three to seven runs.",
        ["Image", "Neighbour", *map(str, CASES), ""],
    )
    for variant in VARIANTS:
        wanted = [case for case in CASES if settings.wants(f"{variant.label} {case}")]
        if not wanted:
            continue
        cells, result = dict.fromkeys(CASES, ""), MET
        for case in wanted:
            ratio, is_right = _cost(settings, variant, case)
            cells[case] = number(ratio) if ratio <= LIMIT else f"**{number(ratio)}**"
            if not is_right:
                cells[case] = result = WRONG
            elif ratio > LIMIT and result == MET:
                result = MISSED
        table.add(variant.label, variant.neighbour, *cells.values(), result)
    return Report([table])
