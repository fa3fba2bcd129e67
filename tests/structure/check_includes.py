"""Fails if an include points the wrong way: api -> cpu, gpu -> filters -> base."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ("api", "cpu", "gpu", "filters", "base")

# The layers that each folder may include. A folder inside another narrows it.
ALLOWED = {
    "include": (),
    "src/api": LAYERS,
    "src/cpu": ("cpu", "filters", "base"),
    "src/gpu": ("gpu", "filters", "base"),
    "src/gpu/drivers": ("gpu", "base"),
    "src/filters": ("filters", "base"),
    "src/base": ("base",),
    "cli": (),
    "imageio": (),
    "python": (),
    "examples": (),
    "tests/reference": (),
    "tests/support": (),
}


def faults(path, allowed):
    text = path.read_text()
    for name in re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', text, re.MULTILINE):
        first = name.split("/")[0]
        if first in ("..", "src") or (first in LAYERS and first not in allowed):
            yield f"{path.relative_to(ROOT)} must not include {name}"
        if re.search(r"intrin\.h|arm_neon\.h", name) and path.parent != ROOT / "src/cpu/simd":
            yield f"{path.relative_to(ROOT)}: intrinsics belong in src/cpu/simd"


def main():
    found = [
        fault
        for folder, allowed in ALLOWED.items()
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (".c", ".h", ".cpp", ".cl", ".cu")
        for fault in faults(path, allowed)
    ]
    found += [
        f"src/{path.name} is no known layer"
        for path in (ROOT / "src").iterdir()
        if path.is_dir() and path.name not in LAYERS
    ]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
