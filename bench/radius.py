"""Time against the radius, for the plots."""

import numpy as np

from . import images, peers
from .cases import Case, disc_erosion, stored_bokeh
from .images import Array
from .report import WRONG, Plot, Report, Table, ms
from .settings import Settings
from .timing import Trial, best_times, seconds

RADII = (1, 2, 3, 4, 5, 7, 10, 15, 25, 50, 100)
MEDIAN_KINDS = ("u8 RGB", "u8 noise", "u8 flat", "u16 grain", "f32 grain", "f32 flat")

SWEEPS = [
    ("u8 RGB", "radius", [Case("box", r) for r in (1, 3, 10, 30, 100, 300)]),
    ("u8 RGB", "σ", [Case("gaussian", sigma) for sigma in (1, 2, 4, 8, 16, 32)]),
    ("u16 RGB", "σ", [Case("gaussian", sigma) for sigma in (1, 2, 4, 8, 16, 32)]),
    ("f32 plane", "σ", [Case("gaussian", sigma) for sigma in (1, 2, 4, 8, 16, 32)]),
    ("f32 plane", "kernel side", [Case("correlate", side) for side in (3, 7, 15, 31, 63, 127)]),
    ("u8 RGB", "radius", [stored_bokeh(r) for r in (1, 3, 6, 12, 25, 60)]),
    ("u8 RGB", "radius", [Case("kuwahara", r) for r in (1, 3, 6, 12, 30, 100)]),
    *((kind, "radius", [Case("erode", r) for r in RADII]) for kind in ("u8 RGB", "f32 grain")),
    *((kind, "radius", [disc_erosion(r) for r in RADII]) for kind in ("u8 RGB", "u16 grain")),
    *((kind, "radius", [Case("median", r) for r in RADII]) for kind in MEDIAN_KINDS),
    *((kind, "radius", [Case("guided", r) for r in RADII]) for kind in ("u8 RGB", "f32 plane")),
    ("u8 RGB", "σ", [Case("bilateral", sigma) for sigma in (1, 2, 3, 5, 8)]),
]

CROP = (120, 400)
# A peer that would take more seconds than this runs on the crop only.
PATIENCE = 0.25


def _slow_peers(case: Case, image: Array, names: list[str]) -> dict[str, float]:
    """Their times, scaled from the crop."""
    crop, times = image[: CROP[0], : CROP[1]].copy(), {}
    for name in names:
        call = peers.peers_for(case, crop)[name](case, crop, crop.copy())
        times[name] = seconds(call) * image.size / crop.size
    return {name: time for name, time in times.items() if time > PATIENCE}


def _peer_names(case: Case, image: Array) -> list[str]:
    wanted = ["OpenCV", "OpenCV box filters", "IPP", "Halide"]
    wanted += ["libvips"] * (case.filter == "gaussian" and image.dtype == np.uint8)
    return [name for name in peers.peers_for(case, image) if name in wanted]


def measure(settings: Settings) -> Report:
    table = Table(
        "Time against radius",
        "On a 3 MP crop and one thread, best of three to 15 runs."
        " ~ marks a time scaled from a smaller crop.",
        ["Case", "sfumato, ms", "Peers, ms"],
    )
    plots = []
    peers.use_threads(1)
    for kind, axis, cases in SWEEPS:
        cases = [case for case in cases if settings.wants(case.label(kind))]
        if not cases:
            continue
        image = images.load(settings.photo, kind, images.QUARTER)
        title = " ".join(filter(None, [cases[0].filter, cases[0].option("footprint")]))
        plot = Plot(f"{title}, {kind}", axis, [case.extent for case in cases], {})
        for case in cases:
            trial, out = Trial(case, image, 1), np.full_like(image, 1)
            names, entrants = _peer_names(case, image), peers.peers_for(case, image)
            slow = _slow_peers(case, image, names) if case.has_footprint or case.keeps_edges else {}
            calls = {name: entrants[name](case, image, out) for name in names if name not in slow}
            times = best_times({"sfumato": trial} | calls, 15, patience=0.15) | slow
            for name, time in times.items():
                plot.milliseconds.setdefault(name, []).append(round(1000 * time, 2))
            theirs = ", ".join(
                f"{name} {'~' * (name in slow)}{ms(times[name])}" for name in sorted(names)
            )
            table.add(case.label(kind), ms(times["sfumato"]) if trial.is_right() else WRONG, theirs)
        plots.append(plot)
    return Report([table], plots)
