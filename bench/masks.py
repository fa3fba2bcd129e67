"""What a mask costs beside a plain blur."""

import numpy as np

from . import images
from .cases import Case
from .images import FULL, Array
from .report import Report, Table, ms, number, verdict
from .settings import Settings
from .timing import Call, Trial, best_times

CASES = [Case("box", 6), Case("gaussian", 3), Case("gaussian", 20), Case("bokeh", 25)]
LIMIT = 3


def _masks() -> dict[str, Array]:
    y, x = np.linspace(0, 1, FULL[0])[:, None], np.linspace(0, 1, FULL[1])
    return {
        "around a subject": np.uint8(255) * (images.portrait_depth(FULL) < 1),
        "graded all over": np.rint(1 + 253 * (x + y) / 2).astype(np.uint8),
    }


def _is_right(case: Case, image: Array, mask: Array, result: Array) -> bool:
    """Across the subject's edge, against the portable code's direct sums."""
    reach = len(case.weights()) // 2
    y, x = FULL[0] // 4 - 50, FULL[1] // 2
    with_halo = np.s_[y - reach : y + 100 + reach, x - reach : x + 100 + reach]
    direct = case if case.filter == "box" else case.using(method="direct")
    expected = direct.call(image[with_halo], None, mask=mask[with_halo], device="cpu:generic")()
    inside = expected[reach:-reach, reach:-reach]
    return np.allclose(result[y : y + 100, x : x + 100].astype(int), inside, 0, 1)


def measure(settings: Settings) -> Report:
    table = Table(
        "Masks",
        f"u8 RGB on one thread, in ms. A masked blur should take at most {LIMIT} times as long as "
        "a plain one.",
        ["Case", "Masked", "Plain", "Ratio", ""],
    )
    image = images.load(settings.photo, "u8 RGB")
    for name, mask in _masks().items():
        for case in CASES:
            label = f"{case}, mask {name}"
            if not settings.wants(label):
                continue
            plain, out = Trial(case, image, 1), image.copy()
            calls: dict[int, Call] = {0: case.call(image, out, mask=mask, threads=1), 1: plain}
            time, base = best_times(calls, settings.rounds, 0.5).values()
            result = verdict(time <= LIMIT * base, _is_right(case, image, mask, out))
            table.add(label, ms(time), ms(base), number(time / base), result)
    return Report([table])
