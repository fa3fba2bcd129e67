"""The GPU rows, beside CuPy and PyTorch: `python -m bench.gpu [--size HxW] [DEVICE...]`.

It prints Markdown, and fails if a result differs from the CPU's. scripts/gpu-check runs it.
"""

import argparse
import functools
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import sfumato

from . import gpu_floats, gpu_peers
from .cases import ANISOTROPIC, GENERALIZED, Case, disc_erosion
from .gpu_peers import RUNS, median_ms
from .images import Array, portrait_depth, random_kernel


@dataclass(frozen=True)
class Row:
    case: Case
    target: float | None = None  # ms on an H100, for 4000×3000
    limit: str | None = None  # "mask" or "region"

    @property
    def name(self) -> str:
        return f"{self.case}, with a {self.limit}" if self.limit else str(self.case)

    @property
    def has_peers(self) -> bool:
        is_ours_alone = self.case.filter == "defocus" or self.case.keeps_edges
        return not (self.limit or self.case.option("style") or is_ours_alone)

    @property
    def tolerance(self) -> int:
        """In levels. Each device may be off by its own bound."""
        if self.case.option("style"):
            return 8
        return 0 if self.case.filter in ("box", "kuwahara") or self.case.has_footprint else 2

    def plan(self, like: Any, **options: Any) -> sfumato.Plan:
        case, (height, width) = self.case, like.shape[:2]
        if case.filter == "correlate":
            options["kernel"] = random_kernel(case.extent)
        else:
            options["sigma" if case.filter in ("gaussian", "bilateral") else "radius"] = case.extent
        if self.limit == "region":
            options["region"] = (height // 4, width // 4, height // 10, width // 10)
        return sfumato.plan(case.filter, like, **dict(case.options), **options)

    def extras(self, image: Array) -> dict[str, Any]:
        name = "depth" if self.case.filter == "defocus" else self.limit
        return {name: portrait_depth(image.shape[:2])} if name in ("depth", "mask") else {}


ROWS = [
    Row(Case("box", 2), 0.08),
    Row(Case("box", 25), 0.08),
    Row(Case("box", 100)),
    Row(Case("correlate", 7), 0.15),
    Row(Case("gaussian", 10), 0.15),
    Row(Case("gaussian", 10), limit="mask"),
    Row(Case("gaussian", 10), limit="region"),
    Row(Case("kuwahara", 6), 0.2),
    Row(Case("kuwahara", 100)),
    Row(Case("bokeh", 25), 1.2),
    Row(Case("bokeh", 40)),
    Row(Case("defocus", 40)),
    Row(ANISOTROPIC, 10),
    Row(GENERALIZED),
    Row(Case("median", 1)),
    Row(Case("median", 3)),
    Row(Case("median", 7)),
    Row(Case("erode", 3)),
    Row(Case("erode", 25)),
    Row(disc_erosion(7)),
    Row(Case("guided", 8)),
    Row(Case("bilateral", 3)),
]


def picture(size: tuple[int, int]) -> Array:
    """Slopes, edges and grain, so that no photo is needed."""
    y, x = np.ogrid[: size[0], : size[1]]
    planes = [
        100 + 60 * np.sin(x / p + y / 91) + 70 * ((x // 97 + y // p) % 2) for p in (37, 53, 71)
    ]
    grain = np.random.default_rng(1).integers(-9, 10, (*size, 3))
    return np.asarray(np.stack(planes, -1) + grain, np.uint8)


@dataclass
class Bench:
    image: Array
    wanted: dict[str, Array] = field(default_factory=dict)

    def verdict(self, row: Row, got: Array) -> str:
        if row.name not in self.wanted:
            plan = row.plan(self.image, device="cpu")
            self.wanted[row.name] = plan(self.image, **row.extras(self.image))
        worst = int(np.abs(got.astype(np.int16) - self.wanted[row.name]).max())
        return f"{worst}" if worst <= row.tolerance else f"**{worst}: WRONG**"

    def host_to_host(self, device: str) -> Iterator[str]:
        yield f"\n### Host to host on {device}\n"
        yield "| Case | ms | Levels from the CPU | Plan |\n| --- | ---: | ---: | --- |"
        out = np.empty_like(self.image)
        for row in ROWS:
            plan = row.plan(self.image, device=device)
            call = functools.partial(plan, self.image, out=out, **row.extras(self.image))
            call()
            best = min(gpu_peers.wall_clock(call) for _ in range(3))
            yield f"| {row.name} | {best:.2f} | {self.verdict(row, out)} | {plan.describe()} |"

    def on_device(self, libraries: list[gpu_peers.Library]) -> Iterator[str]:
        own = libraries[0]
        source = own.put(self.image)
        out = own.put(np.zeros_like(self.image))
        copy = median_ms(own, lambda: out.__setitem__(..., source))
        yield f"\n### On the device\n\nMedians of up to {RUNS} runs. A copy takes {copy:.3f} ms."
        yield "The defocus row includes preparing its depth map, which the host does.\n"
        names = " | ".join(library.name for library in libraries)
        yield f"| Case | ms | H100 target | {names} | Faster peer / ours | Levels from the CPU |"
        yield "| --- |" + " ---: |" * (4 + len(libraries))
        for row in ROWS:
            plan = row.plan(source)
            extras = {name: own.put(array) for name, array in row.extras(self.image).items()}
            ours = median_ms(own, functools.partial(plan, source, out=out, **extras))
            peers = [
                gpu_peers.peer_ms(library, row.name, gpu_peers.call_of, row.case, self.image)
                if row.has_peers
                else None
                for library in libraries
            ]
            cells = gpu_peers.cells(ours, row.target, peers)
            yield f"| {row.name} | {cells} | {self.verdict(row, own.get(out))} |"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.gpu", description=__doc__)
    parser.add_argument("devices", nargs="*", help="default: every CUDA and OpenCL device")
    parser.add_argument("--size", default="3000x4000", metavar="HxW")
    parser.add_argument("--rehearse", action="store_true", help="run the device table on the CPU")
    arguments = parser.parse_args()
    height, width = map(int, arguments.size.split("x"))
    devices = arguments.devices or [name for name in sfumato.devices() if "cpu" not in name]
    bench = Bench(picture((height, width)))
    print(f"## Speed\n\nThe picture is u8 RGB, {width}×{height}. Plans are made beforehand.")

    libraries = []
    if arguments.rehearse or "cuda:0" in devices:
        libraries = gpu_peers.available(on_gpu=not arguments.rehearse)
    tables = [bench.on_device(libraries), gpu_floats.table(libraries, (height, width))]
    if not libraries:
        tables = []
        print("\nNo times on the device: they need cuda:0, and CuPy or PyTorch.")
    is_sound = True
    for table in tables + [bench.host_to_host(device) for device in devices]:
        for line in table:
            print(line, flush=True)
            is_sound &= "WRONG" not in line
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
