"""The benchmark behind docs/performance.md. It measures what CMake built in SFUMATO_BUILD."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / os.environ.get("SFUMATO_BUILD", "build")
sys.path.insert(0, str(BUILD / "python"))
# Idle BLAS threads spin, and would take time from whatever is measured next.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
