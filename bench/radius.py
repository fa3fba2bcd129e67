"""Time against the radius, for the plots."""

import numpy as np

from . import images, peers
from .cases import Case, stored_bokeh
from .report import WRONG, Plot, Report, Table, ms
from .settings import Settings
from .timing import Trial, best_times

SWEEPS = [
    ("u8 RGB", "radius", [Case("box", r) for r in (1, 3, 10, 30, 100, 300)]),
    ("u8 RGB", "σ", [Case("gaussian", sigma) for sigma in (1, 2, 4, 8, 16, 32)]),
    ("f32 plane", "kernel side", [Case("correlate", side) for side in (3, 7, 15, 31, 63, 127)]),
    ("u8 RGB", "radius", [stored_bokeh(r) for r in (1, 3, 6, 12, 25, 60)]),
    ("u8 RGB", "radius", [Case("kuwahara", r) for r in (1, 3, 6, 12, 30, 100)]),
]


def measure(settings: Settings) -> Report:
    table = Table(
        "Time against radius",
        "On a 3 MP crop and one thread, best of three.",
        ["Case", "sfumato, ms", "Peers, ms"],
    )
    plots = []
    peers.use_threads(1)
    for kind, axis, cases in SWEEPS:
        cases = [case for case in cases if settings.wants(case.label(kind))]
        if not cases:
            continue
        image = images.load(settings.photo, kind, images.QUARTER)
        plot = Plot(f"{cases[0].filter}, {kind}", axis, [case.extent for case in cases], {})
        for case in cases:
            trial, out = Trial(case, image, 1), np.full_like(image, 1)
            calls = {
                name: peer(case, image, out)
                for name, peer in peers.peers_for(case, image).items()
                if name in ("OpenCV", "OpenCV box filters")
                or (name == "libvips" and case.filter == "gaussian")
            }
            times = best_times({"sfumato": trial} | calls, 3)
            for name, time in times.items():
                plot.milliseconds.setdefault(name, []).append(round(1000 * time, 2))
            theirs = ", ".join(f"{name} {ms(times[name])}" for name in sorted(calls))
            table.add(case.label(kind), ms(times["sfumato"]) if trial.is_right() else WRONG, theirs)
        plots.append(plot)
    return Report([table], plots)
