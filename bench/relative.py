"""What an option, a larger radius or a larger image may cost beside another call."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import images, peers
from .cases import ANISOTROPIC, GENERALIZED, Case, stored_bokeh
from .images import FULL, QUARTER, Size
from .report import Report, Table, ms, number, verdict
from .settings import CORES, Settings
from .timing import Trial, best_times

TENTH: Size = (949, 1265)
KUWAHARA = Case("kuwahara", 6)


class Side(NamedTuple):
    case: Case
    kind: str = "u8 RGB"
    size: Size = FULL
    by_opencv: bool = False


class Comparison(NamedTuple):
    label: str
    subject: Side
    baseline: Side
    limit: float | None
    threads: int = 1


def _comparisons() -> Iterator[Comparison]:
    for name, wide, narrow, limit in (
        ("box", 100, 6, 1.5),
        ("kuwahara", 100, 6, 2.5),
        ("gaussian", 40, 10, 1.5),
    ):
        larger, smaller = Case(name, wide), Case(name, narrow)
        yield Comparison(f"{larger} against {smaller}", Side(larger), Side(smaller), limit)
    for kind in ("u16 RGB", "f32 plane"):
        larger, smaller = Case("gaussian", 40), Case("gaussian", 10)
        label = f"{larger.label(kind)} against σ=10"
        yield Comparison(label, Side(larger, kind), Side(smaller, kind), 1.5)
    for radius in (12, 13, 24, 60):
        wide_sectors = Side(replace(ANISOTROPIC, extent=radius), size=QUARTER)
        label = f"{wide_sectors.case} against r=6, 3 MP"
        yield Comparison(label, wide_sectors, Side(ANISOTROPIC, size=QUARTER), 3)
    for radius in (24, 60):  # the worst case, since contrast splits the blocks
        wide_sectors = Side(replace(ANISOTROPIC, extent=radius), "u8 noise", TENTH)
        label = f"{wide_sectors.case} against r=6, 1.2 MP of noise"
        yield Comparison(label, wide_sectors, Side(ANISOTROPIC, "u8 noise", TENTH), 3)
    linear, stored = Side(Case("bokeh", 25)), Side(stored_bokeh(25))
    yield Comparison("bokeh r=25, linear against stored light", linear, stored, 1.4)
    defocus, bokeh = Side(Case("defocus", 40)), Side(Case("bokeh", 40))
    yield Comparison("defocus r=40 against bokeh r=40, all threads", defocus, bokeh, 10, CORES)
    for case, kind, limit_or_none in (
        (ANISOTROPIC, "u8 RGB", 12),
        (ANISOTROPIC, "u8 noise", None),
        (GENERALIZED, "u8 RGB", None),
    ):
        subject = f"{case} of noise" if "noise" in kind else case
        label = f"{subject} against Kuwahara from OpenCV's box filters, all threads"
        peer = Side(KUWAHARA, by_opencv=True)
        yield Comparison(label, Side(case, kind), peer, limit_or_none, CORES)

    usual = [
        Case("box", 6),
        Case("gaussian", 10),
        Case("correlate", 5),
        Case("bokeh", 25),
        KUWAHARA,
    ]
    for case in usual:
        yield Comparison(f"{case}, 12 MP against 1.2 MP", Side(case), Side(case, size=TENTH), 12)
    for case in (*usual, Case("gaussian", 3), Case("sharpen", 1), ANISOTROPIC, Case("defocus", 12)):
        with_alpha = Side(case.using(alpha="straight"), "u8 RGBA", TENTH)
        label = f"{case}, straight alpha against RGB, 1.2 MP"
        yield Comparison(label, with_alpha, Side(case, size=TENTH), 3)


def _prepare(settings: Settings, side: Side, threads: int) -> Callable[[], object]:
    image = images.load(settings.photo, side.kind, side.size)
    if not side.by_opencv:
        return Trial(side.case, image, threads)
    peers.use_threads(threads)
    opencv = next(iter(peers.peers_for(side.case, image).values()))
    return opencv(side.case, image, np.full_like(image, 1))


def measure(settings: Settings) -> Report:
    table = Table(
        "What size and options cost",
        "u8 RGB, 12 MP and one thread unless stated; best of three to seven runs. The depth map "
        "has a sky, a ground that comes nearer and a subject, and its preparation is timed too. "
        "The sector styles of Kuwahara are quicker where a picture is calm, and noise is their "
        "worst case.",
        ["Comparison", "ms", "Against, ms", "Ratio", "At most", ""],
    )
    for label, subject, baseline, limit, threads in _comparisons():
        if not settings.wants(label):
            continue
        calls = [_prepare(settings, side, threads) for side in (subject, baseline)]
        time, base = best_times(dict(enumerate(calls)), settings.rounds, patience=1.5).values()
        is_right = all(call.is_right() for call in calls if isinstance(call, Trial))
        has_verdict = limit is not None or not is_right
        result = verdict(time <= (limit or 0) * base, is_right) if has_verdict else ""
        table.add(label, ms(time), ms(base), number(time / base), str(limit or ""), result)
    return Report([table])
