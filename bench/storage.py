"""What i16 and f16 cost beside u16 and f32."""

from collections.abc import Iterator

import numpy as np

from . import images
from .cases import Case
from .images import Array
from .report import Report, Table, ms, number, verdict
from .settings import Settings
from .timing import Trial, best_times

CASES = [
    Case("box", 8),
    Case("gaussian", 3),
    Case("gaussian", 20),
    Case("correlate", 5),
    Case("median", 2),
    Case("erode", 3),
]
LIMIT = 1.3
I16_OFFSET = 32768


def _pairs(settings: Settings) -> Iterator[tuple[str, Array, Array, int, float]]:
    """The name, the image, it in the usual type, the difference of the two, and the tolerance."""
    words = images.load(settings.photo, "u16 grain")
    yield "i16", (words - I16_OFFSET).view(np.int16), words, I16_OFFSET, 2
    halves = images.load(settings.photo, "f32 grain").astype(np.float16)
    yield "f16", halves, halves.astype(np.float32), 0, float(np.finfo(np.float16).eps)


def measure(settings: Settings) -> Report:
    table = Table(
        "i16 and f16",
        f"A plane on one thread, in ms. They should take at most {LIMIT} times as long as u16 and "
        "f32, against whose results they are checked.",
        ["Case", "Its time", "u16 or f32", "Ratio", ""],
    )
    for name, image, usual, offset, tolerance in _pairs(settings):
        for case in CASES:
            if not settings.wants(case.label(name)):
                continue
            trial, neighbour = Trial(case, image, 1), Trial(case, usual, 1)
            time, base = best_times({0: trial, 1: neighbour}, settings.rounds, 0.5).values()
            error = np.abs(trial.out.astype(np.float32) + offset - neighbour.out).max()
            result = verdict(time <= LIMIT * base, error <= tolerance and neighbour.is_right())
            table.add(case.label(name), ms(time), ms(base), number(time / base), result)
    return Report([table])
