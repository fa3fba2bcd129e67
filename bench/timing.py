"""Best times of calls that take turns, and the memory of a process."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias, TypeVar

import numpy as np

from .cases import Case
from .checks import is_right
from .images import Array

Call: TypeAlias = Callable[[], object]
Key = TypeVar("Key")

_LEAST_ROUNDS = 3


def seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best_times(
    calls: Mapping[Key, Call], rounds: int, patience: float = np.inf
) -> dict[Key, float]:
    """After three rounds, stops early once `patience` seconds have gone."""
    best = dict.fromkeys(calls, np.inf)
    deadline = time.perf_counter() + patience
    for done in range(rounds):
        if done >= _LEAST_ROUNDS and time.perf_counter() > deadline:
            break
        for key, call in calls.items():
            best[key] = min(best[key], seconds(call))
    return best


def process_megabytes(field: str) -> float:
    """VmRSS is what this process holds now, and VmHWM its peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


class Trial:
    """A case on an image, with its output allocated beforehand."""

    def __init__(self, case: Case, image: Array, threads: int, out: Array | None = None) -> None:
        self.case, self.image = case, image
        self.out = np.full_like(image, 1) if out is None else out  # and so its pages are mapped
        self._call = case.call(image, self.out, threads=threads)

    def __call__(self) -> Array:
        return self._call()

    def is_right(self) -> bool:
        return is_right(self.case, self.image, self.out)
