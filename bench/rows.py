"""Each filter beside the fastest of the peers."""

import functools
from dataclasses import dataclass

import numpy as np

from . import images, peers
from .cases import Case, stored_bokeh
from .checks import peer_agrees
from .images import Array
from .report import Report, Table, ms, number, on_threads, verdict
from .settings import Settings
from .timing import Trial, best_times, seconds

# The case, the image, and the ratios to reach on one thread and on more.
ROWS = [
    (Case("box", 1), "u8 RGB", 2, 3),
    (Case("box", 6), "u8 RGB", 2, 3.5),
    (Case("box", 25), "u8 RGB", 2, 3.5),
    (Case("box", 100), "u8 RGB", 2, 3.5),
    (Case("box", 8), "u16 RGB", 1.3, 2.5),
    (Case("box", 8), "f32 RGB", 1.2, 2),
    (Case("gaussian", 1), "u8 RGB", 1.5, 1.5),
    (Case("gaussian", 3), "u8 RGB", 2, 2),
    (Case("gaussian", 10), "u8 RGB", 8, 8),
    (Case("gaussian", 40), "u8 RGB", 40, 40),
    (Case("gaussian", 3), "f32 plane", 2, 2),
    (Case("gaussian", 10), "f32 plane", 3, 3),
    (Case("correlate", 3), "f32 plane", 1.1, 1.5),
    (Case("correlate", 7), "f32 plane", 1.4, 2.2),
    (Case("correlate", 5), "u8 RGB", 2.5, 2.5),
    (Case("correlate", 31), "f32 plane", 3.5, 6),
    (Case("correlate", 127), "f32 plane", 2.5, 4.5),
    (stored_bokeh(6), "u8 RGB", 3.5, 6),
    (stored_bokeh(25), "u8 RGB", 2.5, 5),
    (stored_bokeh(60), "u8 RGB", 2.5, 5),
    (Case("kuwahara", 6), "u8 RGB", 6, 11),
]

CROP = (600, 800)
# How many times slower than the fastest a peer may be and stay in, on the crop and on the image.
CROP_MARGIN, FIRST_RUN_MARGIN = 3, 1.5


@dataclass
class Race:
    ours: float
    theirs: dict[str, float]  # of those that ran on the whole image
    estimates: dict[str, float]  # of the rest, from the crop
    is_right: bool

    @property
    def fastest(self) -> str:
        return min(self.theirs, key=self.theirs.__getitem__)


def _estimates(case: Case, image: Array) -> dict[str, float]:
    crop = image[: CROP[0], : CROP[1]].copy()
    out, estimates = crop.copy(), {}
    for name, peer in peers.peers_for(case, image).items():
        call = peer(case, crop, out)
        times = [seconds(call)]
        # Short calls are repeated, so that start-up or a hiccup cannot put the fastest peer out.
        while len(times) < 5 and sum(times) < 0.1:
            times.append(seconds(call))
        estimates[name] = min(times) * image.size / crop.size
    return estimates


def _within(times: dict[str, float], margin: float) -> list[str]:
    """The fastest, and the second if it is close enough."""
    leaders = sorted(times, key=times.__getitem__)[:2]
    return [name for name in leaders if times[name] <= margin * times[leaders[0]]]


def race(settings: Settings, case: Case, image: Array, threads: int) -> Race:
    peers.use_threads(threads)
    entrants = peers.peers_for(case, image)
    estimates = {} if settings.quick else _estimates(case, image)
    names = [next(iter(entrants))] if settings.quick else _within(estimates, CROP_MARGIN)
    trial, out = Trial(case, image, threads), np.full_like(image, 1)
    calls = {name: entrants[name](case, image, out) for name in names}

    ours, times, is_right = seconds(trial), {}, True
    for name, call in calls.items():
        results: list[Array] = []
        times[name] = seconds(lambda: results.append(call()))  # noqa: B023
        is_right &= peer_agrees(case, trial.out, results[0])
    finalists = {name: calls[name] for name in _within(times, FIRST_RUN_MARGIN)}
    best = best_times({"": trial} | finalists, settings.rounds - 1)
    return Race(
        ours=min(ours, best[""]),
        theirs={name: min(time, best.get(name, time)) for name, time in times.items()},
        estimates={name: time for name, time in estimates.items() if name not in times},
        is_right=is_right and trial.is_right(),
    )


def _table(settings: Settings, threads: int) -> Table:
    table = Table(
        f"Beside the peers, on {on_threads(threads)}",
        "The ratio is the fastest peer's time over sfumato's. Times are in ms.",
        ["Case", "sfumato", "Fastest peer", "Its time", "Ratio", "Target", "", "Other peers"],
    )
    for case, kind, *targets in ROWS:
        if not settings.wants(case.label(kind)):
            continue
        result = race(settings, case, images.load(settings.photo, kind), threads)
        peer, target = result.fastest, targets[threads > 1]
        ratio = result.theirs[peer] / result.ours
        others = [f"{name} {ms(time)}" for name, time in result.theirs.items() if name != peer]
        others += [f"{name} ~{ms(time)}" for name, time in result.estimates.items()]
        table.add(
            *(case.label(kind), ms(result.ours), peer, ms(result.theirs[peer]), number(ratio)),
            *(f"{target:g}", verdict(ratio >= target, result.is_right), ", ".join(others)),
        )
    return table


def measure(settings: Settings) -> Report:
    copies = Table("A plain copy", "This is the limit, on one thread.", ["Image", "ms"])
    for kind in ("u8 RGB", "u16 RGB", "f32 plane", "f32 RGB"):
        if settings.wants(f"copy {kind}"):
            image = images.load(settings.photo, kind)
            copy = functools.partial(np.copyto, image.copy(), image)
            copies.add(kind, ms(best_times({kind: copy}, settings.rounds)[kind]))
    return Report([*(_table(settings, threads) for threads in settings.threads), copies])
