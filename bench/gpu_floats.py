"""The GPU's rows for f32 with channels first: planes, a batch, a volume and a gradient."""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import sfumato

from . import gpu_peers
from .cases import Case
from .gpu_peers import Library, median_ms

TOLERANCE = 2e-5  # each device may be off by its own bound


@dataclass(frozen=True)
class Row:
    case: Case
    shape: tuple[int, ...]
    target: float | None = None  # ms on an H100, at the full size
    rank: int = 2  # the last axes, which are filtered

    def __str__(self) -> str:
        kind = "volume" if self.rank == 3 else "planes"
        return f"{self.case}, {kind} {'×'.join(map(str, self.shape))}"

    def plan(self, like: Any) -> sfumato.Plan:
        case = self.case
        keyword = {"box": "radius", "gaussian": "sigma", "correlate": "kernel"}[case.filter]
        options = {keyword: case.weights() if keyword == "kernel" else case.extent}
        axes = tuple(range(-self.rank, 0))
        return sfumato.plan(case.filter, like, axes=axes, **options)

    def peer(self, library: Library, source: Any) -> Callable[[], Any]:
        weights = self.case.weights().astype(np.float32)
        if self.case.filter == "correlate":
            return functools.partial(library.correlate_planes, source, library.put(weights))
        return functools.partial(library.separate, source, library.put(weights.sum(0)), self.rank)


def rows_for(height: int, width: int) -> list[Row]:
    planes, side = (3, height, width), max(round(512 * math.sqrt(height * width / 12e6)), 16)
    return [
        Row(Case("gaussian", 3), planes, 0.2),
        Row(Case("box", 2), planes),
        Row(Case("correlate", 7), planes),
        Row(Case("gaussian", 3), (64, 3, side // 2, side // 2)),
        Row(Case("gaussian", 2), (side // 4, side, side), rank=3),
    ]


def gradient_line(library: Library, row: Row, samples: Any) -> str:
    """The time of the filter and of its backward pass together."""
    source, weights = library.put(samples).requires_grad_(), library.put(samples)

    def with_gradient(call: Callable[[], Any]) -> float:
        return median_ms(library, lambda: library.xp.autograd.grad(call(), source, weights))

    ours = with_gradient(functools.partial(row.plan(source), source))
    peer = with_gradient(row.peer(library, source))
    return f"With its gradient, {row} takes {ours:.3g} ms, and {peer:.3g} ms in PyTorch."


def table(libraries: list[Library], size: tuple[int, int]) -> Iterator[str]:
    """A row whose result differs from the CPU's says WRONG."""
    own, random, rows = libraries[0], np.random.default_rng(1), rows_for(*size)
    yield "\n### f32 on the device\n"
    names = " | ".join(library.name for library in libraries)
    yield f"| Case | ms | H100 target | {names} | Faster peer / ours | Off the CPU's by |"
    yield "| --- |" + " ---: |" * (4 + len(libraries))
    for row in rows:
        samples = random.random(row.shape, np.float32)
        source, out = own.put(samples), own.put(np.zeros_like(samples))
        ours = median_ms(own, functools.partial(row.plan(source), source, out=out))
        worst = np.abs(own.get(out) - row.plan(samples)(samples)).max()
        peers = [
            gpu_peers.peer_ms(library, str(row), row.peer, library.put(samples))
            for library in libraries
        ]
        verdict = f"{worst:.1e}" if worst <= TOLERANCE else f"**{worst:.1e}: WRONG**"
        yield f"| {row} | {gpu_peers.cells(ours, row.target, peers)} | {verdict} |"
    for library in libraries:
        if isinstance(library, gpu_peers.PyTorch):
            yield "\n" + gradient_line(library, rows[0], random.random(rows[0].shape, np.float32))
