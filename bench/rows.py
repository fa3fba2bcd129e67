"""Each filter beside the fastest of the peers."""

import functools
from dataclasses import dataclass

import numpy as np

from . import images, peers
from .cases import Case, disc_erosion, stored_bokeh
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
    (Case("median", 1), "u8 RGB", 1, 1),
    (Case("median", 2), "u8 RGB", 2, 2),
    (Case("median", 3), "u8 RGB", 25, 25),
    (Case("median", 7), "u8 RGB", 3.5, 3.5),
    (Case("median", 25), "u8 RGB", 1.5, 1.5),
    (Case("median", 1), "u16 grain", 1, 1),
    (Case("median", 2), "u16 grain", 1.4, 1.4),
    (Case("median", 3), "u16 grain", 120, 120),
    (Case("median", 7), "u16 grain", 25, 25),
    (Case("median", 25), "u16 grain", 50, 50),
    (Case("median", 3), "f32 grain", 120, 120),
    (Case("median", 7), "f32 grain", 70, 70),
    (Case("median", 25), "f32 grain", 45, 45),
    (Case("erode", 3), "u8 RGB", 1.2, 1.2),
    (Case("erode", 25), "u8 RGB", 4, 4),
    (disc_erosion(3), "u8 RGB", 1.7, 1.7),
    (disc_erosion(25), "u8 RGB", 12, 12),
    (Case("guided", 8), "f32 plane", 7, 7),
    (Case("guided", 8), "u8 RGB", 8, 8),
    (Case("bilateral", 3), "u8 RGB", 2.5, 2.5),
]

CROP = (600, 800)
# How many times slower than the fastest a peer may be and stay in, on the crop and on the image.
CROP_MARGIN, FIRST_RUN_MARGIN = 3, 1.5
# Peers that would take more seconds than this run on the crop only.
PATIENCE = 1.5


@dataclass
class Race:
    ours: float
    theirs: dict[str, float]  # of those that ran on the whole image
    estimates: dict[str, float]  # of the rest, from the crop
    is_right: bool
    is_scaled: bool = False  # even the fastest peer ran on the crop only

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


def _race_on_crop(settings: Settings, trial: Trial, estimates: dict[str, float]) -> Race:
    case, fastest = trial.case, min(estimates, key=estimates.__getitem__)
    crop = trial.image[: CROP[0], : CROP[1]].copy()
    theirs = peers.peers_for(case, crop)[fastest](case, crop, crop.copy())()
    ours = best_times({"": trial}, settings.rounds)[""]
    is_right = trial.is_right() and peer_agrees(case, case.call(crop, None)(), theirs)
    return Race(ours, {fastest: estimates.pop(fastest)}, estimates, is_right, is_scaled=True)


def race(settings: Settings, case: Case, image: Array, threads: int) -> Race:
    peers.use_threads(threads)
    entrants = peers.peers_for(case, image)
    trial, out = Trial(case, image, threads), np.full_like(image, 1)
    estimates = {} if settings.quick and not case.has_footprint else _estimates(case, image)
    if case.has_footprint and min(estimates.values()) > PATIENCE:
        return _race_on_crop(settings, trial, estimates)
    names = _within(estimates, CROP_MARGIN) if estimates else [next(iter(entrants))]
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
        "The ratio is the fastest peer's time over sfumato's. Times are in ms, and ~ marks one "
        "scaled from a crop. IPP always has one thread. Grain is a plane with 8 random low bits.",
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
        theirs = "~" * result.is_scaled + ms(result.theirs[peer])
        table.add(
            *(case.label(kind), ms(result.ours), peer, theirs, number(ratio)),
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
