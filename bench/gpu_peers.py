"""The GPU rows as a user of CuPy or PyTorch would write them, and their timing.

Each is spared the borders and the linear light that sfumato's defaults pay for. Without a GPU,
SciPy and PyTorch's CPU build stand in, so that the benchmark itself can be tried.
"""

import contextlib
import importlib
import statistics
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from .cases import Case
from .images import Array

RUNS = 9


def wall_clock(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - start)


class Library(ABC):
    name: str
    xp: Any

    def __init__(self, on_gpu: bool) -> None:
        self.on_gpu = on_gpu
        self._ballast = self.put(np.zeros(1 << 28 if on_gpu else 1, np.uint8))

    @abstractmethod
    def put(self, array: Array) -> Any: ...

    @abstractmethod
    def get(self, array: Any) -> Array: ...

    @abstractmethod
    def event(self) -> Any: ...

    @abstractmethod
    def between(self, start: Any, end: Any) -> float: ...

    @abstractmethod
    def correlate_planes(self, planes: Any, weights: Any) -> Any: ...

    @abstractmethod
    def separate(self, floats: Any, line: Any, rank: int) -> Any:
        """Correlates each of the last `rank` axes with `line`."""

    def time(self, call: Callable[[], object]) -> float:
        """By device events, behind work that empties the cache and hides Python's own time."""
        if not self.on_gpu:
            return wall_clock(call)
        start, end = self.event(), self.event()
        for _ in range(20):
            self._ballast += 1
        start.record()
        call()
        end.record()
        end.synchronize()
        return self.between(start, end)

    def calmest(self, means: Any, variances: Any, radius: int) -> Any:
        """Kuwahara's choice, from (C, H + radius, W + radius) means and (1, ...) variances."""
        before, after = slice(None, -radius), slice(radius, None)
        best, least = means[:, before, before], variances[:, before, before]
        for y, x in (before, after), (after, before), (after, after):
            wins = variances[:, y, x] <= least
            best = self.xp.where(wins, means[:, y, x], best)
            least = self.xp.where(wins, variances[:, y, x], least)
        return best


class CuPy(Library):
    def __init__(self, on_gpu: bool) -> None:
        self.name = "CuPy" if on_gpu else "SciPy"
        self.xp = importlib.import_module("cupy" if on_gpu else "numpy")
        scipy = "cupyx.scipy" if on_gpu else "scipy"
        self.ndimage = importlib.import_module(scipy + ".ndimage")
        self.signal = importlib.import_module(scipy + ".signal")
        super().__init__(on_gpu)

    def put(self, array: Array) -> Any:
        return self.xp.asarray(array)

    def get(self, array: Any) -> Array:
        return np.asarray(array.get() if self.on_gpu else array)

    def event(self) -> Any:
        return self.xp.cuda.Event()

    def between(self, start: Any, end: Any) -> float:
        return float(self.xp.cuda.get_elapsed_time(start, end))

    def correlate_planes(self, planes: Any, weights: Any) -> Any:
        return self.ndimage.correlate(planes, weights[None])

    def separate(self, floats: Any, line: Any, rank: int) -> Any:
        for axis in range(-rank, 0):
            floats = self.ndimage.correlate1d(floats, line, axis)
        return floats

    def box(self, image: Any, weights: Any) -> Any:
        return self.ndimage.uniform_filter(image, (*weights.shape, 1))

    def correlate(self, image: Any, weights: Any) -> Any:
        return self.ndimage.correlate(image, weights[..., None])

    def gaussian(self, image: Any, weights: Any) -> Any:
        sigma = (len(weights) - 1) / 8
        return self.ndimage.gaussian_filter(image, (sigma, sigma, 0))

    def median(self, image: Any, weights: Any) -> Any:
        return self.ndimage.median_filter(image, footprint=weights[..., None])

    def erode(self, image: Any, weights: Any) -> Any:
        return self.ndimage.minimum_filter(image, footprint=weights[..., None])

    def bokeh(self, image: Any, weights: Any) -> Any:
        planes = image.astype("float32").transpose(2, 0, 1)
        blurred = self.signal.fftconvolve(planes, weights[None], "same", axes=(1, 2))
        return (blurred.transpose(1, 2, 0) + 0.5).astype("uint8", order="C")

    def kuwahara(self, image: Any, weights: Any) -> Any:
        radius = len(weights) // 2
        margin = (radius - radius // 2, radius // 2)
        planes = self.xp.pad(image.transpose(2, 0, 1), ((0, 0), margin, margin)).astype("float32")
        size = (1, radius + 1, radius + 1)
        means = self.ndimage.uniform_filter(planes, size)
        squares = self.ndimage.uniform_filter((planes * planes).sum(0, keepdims=True), size)
        best = self.calmest(means, squares - (means * means).sum(0, keepdims=True), radius)
        return (best.transpose(1, 2, 0) + 0.5).astype("uint8", order="C")


class PyTorch(Library):
    name = "PyTorch"

    def __init__(self, on_gpu: bool) -> None:
        self.xp = importlib.import_module("torch")
        self.functional = self.xp.nn.functional
        self.xp.backends.cudnn.benchmark = True
        super().__init__(on_gpu)

    def put(self, array: Array) -> Any:
        return self.xp.from_numpy(array).to("cuda" if self.on_gpu else "cpu")

    def get(self, array: Any) -> Array:
        return np.asarray(array.cpu())

    def event(self) -> Any:
        return self.xp.cuda.Event(enable_timing=True)

    def between(self, start: Any, end: Any) -> float:
        return float(start.elapsed_time(end))

    def _planes(self, image: Any) -> Any:
        return image.permute(2, 0, 1).contiguous().float()

    def _bytes(self, planes: Any) -> Any:
        return (planes + 0.5).byte().permute(1, 2, 0).contiguous()

    def _mean(self, planes: Any, side: int, padding: int) -> Any:
        rows = self.functional.avg_pool2d(planes, (1, side), 1, (0, padding))
        return self.functional.avg_pool2d(rows, (side, 1), 1, (padding, 0))

    def _correlate(self, planes: Any, weights: Any) -> Any:
        kernels = weights.expand(3, 1, -1, -1)
        return self.functional.conv2d(planes[None], kernels, padding="same", groups=3)[0]

    def correlate_planes(self, planes: Any, weights: Any) -> Any:
        return self._correlate(planes, weights)

    def separate(self, floats: Any, line: Any, rank: int) -> Any:
        convolve = self.functional.conv2d if rank == 2 else self.functional.conv3d
        groups = 3 if rank == 2 else 1
        batch = floats.reshape(-1, groups, *floats.shape[-rank:])
        for axis in range(rank):
            shape = [-1 if each == axis else 1 for each in range(rank)]
            kernels = line.reshape(shape).expand(groups, 1, *[-1] * rank)
            batch = convolve(batch, kernels, padding="same", groups=groups)
        return batch.reshape(floats.shape)

    def box(self, image: Any, weights: Any) -> Any:
        return self._bytes(self._mean(self._planes(image), len(weights), len(weights) // 2))

    def correlate(self, image: Any, weights: Any) -> Any:
        return self._bytes(self._correlate(self._planes(image), weights))

    def gaussian(self, image: Any, weights: Any) -> Any:
        line = weights.sum(0, keepdim=True)
        return self._bytes(self._correlate(self._correlate(self._planes(image), line), line.T))

    def median(self, image: Any, weights: Any) -> Any:
        """One plane at a time, since every window is copied out."""
        side = len(weights)
        padded = self.functional.pad(image.permute(2, 0, 1), (side // 2,) * 4)
        windows = (plane.unfold(0, side, 1).unfold(1, side, 1).flatten(2) for plane in padded)
        return self.xp.stack([each.median(2).values for each in windows], 2)

    def erode(self, image: Any, weights: Any) -> Any:
        """Pooling takes rectangles only, so this is a square even where a disc is asked for."""
        pool, side = self.functional.max_pool2d, len(weights)
        rows = pool(-self._planes(image), (1, side), 1, (0, side // 2))
        return self._bytes(-pool(rows, (side, 1), 1, (side // 2, 0)))

    def bokeh(self, image: Any, weights: Any) -> Any:
        fft, reach, (height, width) = self.xp.fft, len(weights) // 2, image.shape[:2]
        size = [-(-(side + 2 * reach) // 256) * 256 for side in (height, width)]
        blurred = fft.irfft2(fft.rfft2(self._planes(image), size) * fft.rfft2(weights, size), size)
        return self._bytes(blurred[:, reach : reach + height, reach : reach + width])

    def kuwahara(self, image: Any, weights: Any) -> Any:
        radius = len(weights) // 2
        planes = self.functional.pad(self._planes(image), (radius,) * 4)
        means = self._mean(planes, radius + 1, 0)
        squares = self._mean((planes * planes).sum(0, keepdim=True), radius + 1, 0)
        variances = squares - (means * means).sum(0, keepdim=True)
        return self._bytes(self.calmest(means, variances, radius))


def call_of(library: Library, case: Case, image: Array) -> Callable[[], Any]:
    """Its picture and weights are on the device beforehand."""
    method = getattr(library, case.filter)
    window = case.footprint() != 0 if case.has_footprint else case.weights().astype(np.float32)
    pixels, weights = library.put(image), library.put(window)
    return lambda: method(pixels, weights)


def median_ms(library: Library, call: Callable[[], object]) -> float:
    call()
    deadline = time.monotonic() + 2
    times = [library.time(call)]
    while len(times) < RUNS and time.monotonic() < deadline:
        times.append(library.time(call))
    return statistics.median(times)


def peer_ms(
    library: Library, name: str, prepare: Callable[..., Callable[[], Any]], *arguments: Any
) -> float | None:
    """Times the call that `prepare(library, *arguments)` gives."""
    try:
        return median_ms(library, prepare(library, *arguments))
    except Exception as error:  # a peer that fails must not cost the other figures
        print(f"{library.name} failed on {name}: {error}", file=sys.stderr)
        return None


def cells(ours: float, target: float | None, peers: list[float | None]) -> str:
    """The times of one row, and the faster peer's over ours."""
    fastest = min((ms for ms in peers if ms), default=None)
    numbers = [ours, target, *peers, fastest and fastest / ours]
    return " | ".join(f"{number:.3g}" if number else "" for number in numbers)


def available(on_gpu: bool) -> list[Library]:
    libraries: list[Library] = []
    for kind in CuPy, PyTorch:
        # PyTorch raises the second and third if it was built without CUDA, or finds no GPU.
        with contextlib.suppress(ImportError, AssertionError, RuntimeError):
            libraries.append(kind(on_gpu))
    return libraries
