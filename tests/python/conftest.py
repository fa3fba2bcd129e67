"""Tests the package that CMake built in SFUMATO_BUILD, or else the installed one."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILT = ROOT / os.environ.get("SFUMATO_BUILD", "build") / "python"
if (BUILT / "sfumato").is_dir():
    sys.path.insert(0, str(BUILT))
# Otherwise PoCL compiles each kernel again for every block size.
os.environ.setdefault("POCL_WORK_GROUP_SPECIALIZATION", "0")


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture
def photo(rng):
    return rng.integers(0, 256, (23, 31, 3), dtype=np.uint8)


@pytest.fixture
def no_forwarding(monkeypatch):
    """Fails a test in which sfumato.ndimage sends a call to SciPy."""
    monkeypatch.setattr(
        "sfumato.ndimage._scipy._forward", lambda name, reason, *_: pytest.fail(reason)
    )
