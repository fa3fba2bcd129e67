"""What a run was asked to measure."""

import os
from dataclasses import dataclass
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


def _words(text: str) -> set[str]:
    return set(text.lower().translate(str.maketrans("σ×,:", "sx  ")).split())


@dataclass(frozen=True)
class Settings:
    photo: Path
    rows: tuple[str, ...]
    quick: bool

    @property
    def rounds(self) -> int:
        return 3 if self.quick else 7

    def wants(self, label: str) -> bool:
        """Whether the label has all the words of one of the patterns."""
        return not self.rows or any(_words(pattern) <= _words(label) for pattern in self.rows)
