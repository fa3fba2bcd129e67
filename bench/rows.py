"""Each filter beside the fastest of the peers."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from . import images, ipp, peers
from .cases import BINOMIAL, Case, disc_erosion, stored_bokeh
from .checks import peer_agrees
from .images import Array
from .report import Report, Table, ms, number, verdict
from .settings import CORES, Settings
from .timing import Call, Trial, best_times, seconds

# The case, the image, and the ratio to reach. For the linear filters that is over the libraries for
# general use; with Halide and IPP, they must only be level.
ROWS = [
    (Case("box", 1), "u8 RGB", 2),
    (Case("box", 6), "u8 RGB", 2),
    (Case("box", 25), "u8 RGB", 2),
    (Case("box", 100), "u8 RGB", 2),
    (Case("box", 8), "u16 RGB", 1.3),
    (Case("box", 8), "f32 RGB", 1.2),
    (Case("box", 9), "f32 RGB", 1),
    (Case("gaussian", 1), "u8 RGB", 1.5),
    (Case("gaussian", 2), "u8 RGB", 1),
    (Case("gaussian", 3), "u8 RGB", 2),
    (Case("gaussian", 10), "u8 RGB", 8),
    (Case("gaussian", 40), "u8 RGB", 40),
    (Case("gaussian", 20), "u16 RGB", 1),
    (Case("gaussian", 1), "f32 plane", 1),
    (Case("gaussian", 3), "f32 plane", 2),
    (Case("gaussian", 10), "f32 plane", 3),
    (Case("gaussian", 40), "f32 plane", 1),
    (Case("correlate", 3), "f32 plane", 1.1),
    (Case("correlate", 5), "f32 plane", 1),
    (Case("correlate", 7), "f32 plane", 1.4),
    (BINOMIAL, "u8 RGB", 1),
    (Case("correlate", 5), "u8 RGB", 2.5),
    (Case("correlate", 31), "f32 plane", 3.5),
    (Case("correlate", 127), "f32 plane", 2.5),
    (stored_bokeh(6), "u8 RGB", 3.5),
    (stored_bokeh(25), "u8 RGB", 2.5),
    (stored_bokeh(60), "u8 RGB", 2.5),
    (Case("bokeh", 3), "u8 RGB", 1),
    (Case("bokeh", 25), "u8 RGB", 1),
    (Case("kuwahara", 6), "u8 RGB", 6),
    (Case("median", 1), "u8 RGB", 1),
    (Case("median", 2), "u8 RGB", 2),
    (Case("median", 3), "u8 RGB", 25),
    (Case("median", 7), "u8 RGB", 3.5),
    (Case("median", 25), "u8 RGB", 1.5),
    (Case("median", 1), "u16 grain", 1),
    (Case("median", 2), "u16 grain", 1.4),
    (Case("median", 3), "u16 grain", 120),
    (Case("median", 7), "u16 grain", 25),
    (Case("median", 25), "u16 grain", 50),
    (Case("median", 3), "f32 grain", 120),
    (Case("median", 7), "f32 grain", 70),
    (Case("median", 25), "f32 grain", 45),
    (Case("erode", 3), "u8 RGB", 1.2),
    (Case("erode", 25), "u8 RGB", 4),
    (disc_erosion(3), "u8 RGB", 1.7),
    (disc_erosion(25), "u8 RGB", 12),
    (Case("guided", 8), "f32 plane", 7),
    (Case("guided", 8), "u8 RGB", 8),
    (Case("bilateral", 3), "u8 RGB", 2.5),
]

CROP = (600, 800)
# How many times slower than the fastest a peer may be and stay in, on the crop and on the image.
CROP_MARGIN, FIRST_RUN_MARGIN = 3, 1.5
# Peers that would take more seconds than this run on the crop only.
PATIENCE = 1.5
SPECIALISTS = ("Halide", "IPP")
# What two threads should gain, unless one takes at most this many times as long as a copy.
SCALING, MEMORY_BOUND = 1.8, 3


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


def _rivals(case: Case, times: dict[str, float]) -> dict[str, float]:
    """Those that the row's target refers to."""
    is_linear = not case.has_footprint and not case.keeps_edges
    return {name: time for name, time in times.items() if not (is_linear and name in SPECIALISTS)}


def _leaders(case: Case, times: dict[str, float], margin: float) -> list[str]:
    """The fastest of all and of the rivals, and each specialist that is close."""
    limit = margin * min(times.values())
    close = [name for name in SPECIALISTS if times.get(name, math.inf) <= limit]
    leaders = _within(times, margin) + _within(_rivals(case, times), margin)
    return list(dict.fromkeys(leaders + close))


def race(settings: Settings, case: Case, image: Array) -> Race:
    entrants = peers.peers_for(case, image)
    trial, out = Trial(case, image, 1), np.full_like(image, 1)
    estimates = _estimates(case, image)
    if case.has_footprint and min(estimates.values()) > PATIENCE:
        return _race_on_crop(settings, trial, estimates)
    names = _leaders(case, estimates, CROP_MARGIN)
    calls = {name: entrants[name](case, image, out) for name in names}

    ours, times, is_right = seconds(trial), {}, True
    for name, call in calls.items():
        results: list[Array] = []
        times[name] = seconds(lambda: results.append(call()))  # noqa: B023
        is_right &= peer_agrees(case, trial.out, results[0])
    finalists = {name: calls[name] for name in _leaders(case, times, FIRST_RUN_MARGIN)}
    best = best_times({"": trial} | finalists, settings.rounds - 1, patience=2)
    return Race(
        ours=min(ours, best[""]),
        theirs={name: min(time, best.get(name, time)) for name, time in times.items()},
        estimates={name: time for name, time in estimates.items() if name not in times},
        is_right=is_right and trial.is_right(),
    )


def _beside_peers(settings: Settings) -> Table:
    table = Table(
        "Beside the peers",
        "On one thread, in ms. The ratio is the fastest peer's time over sfumato's, and should be "
        "at least 1. The targets of the linear filters leave out Halide and IPP.",
        [*("Case", "sfumato", "Fastest peer", "Its time", "Ratio"), "Reached/target", "", "Others"],
    )
    peers.use_threads(1)
    for case, kind, target in ROWS:
        if not settings.wants(case.label(kind)):
            continue
        result = race(settings, case, images.load(settings.photo, kind))
        peer = result.fastest
        ratio = result.theirs[peer] / result.ours
        reached = min(_rivals(case, result.theirs).values()) / result.ours
        others = [f"{name} {ms(time)}" for name, time in result.theirs.items() if name != peer]
        others += [f"{name} ~{ms(time)}" for name, time in result.estimates.items()]
        theirs = "~" * result.is_scaled + ms(result.theirs[peer])
        table.add(
            *(case.label(kind), ms(result.ours), peer, theirs, number(ratio)),
            f"{number(reached)}/{target:g}",
            *(verdict(ratio >= 1 and reached >= target, result.is_right), ", ".join(others)),
        )
    return table


def _copy_time(settings: Settings, image: Array, is_non_temporal: bool) -> float:
    out = image.copy()
    copy = (lambda: ipp.copy(image, out)) if is_non_temporal else lambda: np.copyto(out, image)
    return best_times({"": copy}, settings.rounds)[""]


def _copies(settings: Settings) -> Table:
    table = Table(
        "A copy",
        "This is the limit, on one thread, in ms.",
        ["Image", "NumPy", "IPP, with non-temporal stores"],
    )
    for kind in ("u8 RGB", "u16 RGB", "f32 plane", "f32 RGB"):
        if settings.wants(f"copy {kind}"):
            time = functools.partial(_copy_time, settings, images.load(settings.photo, kind))
            table.add(kind, ms(time(False)), ms(time(True)) if ipp.is_installed() else "")
    return table


def _two_threads(settings: Settings) -> Table:
    table = Table(
        "Two threads",
        f"In ms. They should gain {SCALING}, unless one thread takes at most {MEMORY_BOUND} times "
        "as long as NumPy's copy, when memory is the limit. The last column is what the machine "
        "gains when it runs two separate calls at once.",
        ["Case", "One", "Two", "Ratio", "", "Separate calls"],
    )
    for case, kind, _ in ROWS:
        if not settings.wants(case.label(kind)):
            continue
        image = images.load(settings.photo, kind)
        single, double = Trial(case, image, 1), Trial(case, image, 2)
        with ThreadPoolExecutor(2) as pool:
            pair = (single, Trial(case, image, 1, double.out))
            both = functools.partial(lambda pair: list(pool.map(Trial.__call__, pair)), pair)
            calls: dict[str, Call] = {"one": single, "both": both, "two": double}
            one, separate, two = best_times(calls, settings.rounds, patience=0.5).values()
        is_memory_bound = one <= MEMORY_BOUND * _copy_time(settings, image, False)
        is_met, is_right = one / two >= SCALING, double.is_right()
        result = "" if is_memory_bound and is_right and not is_met else verdict(is_met, is_right)
        ratios = (number(one / two), result, number(2 * one / separate))
        table.add(case.label(kind), ms(one), ms(two), *ratios)
    return table


def measure(settings: Settings) -> Report:
    tables = [_beside_peers(settings), _copies(settings)]
    if CORES > 1 and not settings.quick:
        tables.append(_two_threads(settings))
    return Report(tables)
