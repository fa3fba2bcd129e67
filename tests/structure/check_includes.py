"""Fails if an include points up the layers, or if files include each other in a circle."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = (".c", ".h", ".cpp", ".cl", ".cu")
LAYERS = ("api", "engine", "cpu", "gpu", "filters", "prepare", "ops", "base")

GPU_SHARED = ("gpu/common", "gpu/runtime", "ops", "base")

# The layers that each folder may include. A folder inside another narrows it.
ALLOWED = {
    "include": (),
    "src/api": LAYERS,
    "src/engine": ("engine", "prepare", "ops", "base"),
    "src/cpu": ("cpu", "ops", "base"),
    "src/cpu/tile": ("cpu/tile", "cpu/simd", "ops", "base"),
    "src/cpu/simd": ("cpu/simd", "base"),
    "src/gpu": ("gpu", "ops", "base"),
    "src/gpu/drivers": ("gpu/drivers", "base"),
    "src/gpu/runtime": ("gpu/runtime", "gpu/drivers", "ops", "base"),
    "src/gpu/common": GPU_SHARED,
    "src/gpu/box": ("gpu/box", *GPU_SHARED),
    "src/gpu/pointwise": ("gpu/pointwise", *GPU_SHARED),
    "src/gpu/pixelate": ("gpu/pixelate", *GPU_SHARED),
    "src/gpu/bilateral": ("gpu/bilateral", *GPU_SHARED),
    "src/gpu/guided": ("gpu/guided", "gpu/box", *GPU_SHARED),
    "src/gpu/fft": ("gpu/fft", *GPU_SHARED),
    "src/gpu/median": ("gpu/median", "gpu/morphology", *GPU_SHARED),
    "src/gpu/morphology": ("gpu/morphology", *GPU_SHARED),
    "src/gpu/convolve": ("gpu/convolve", "gpu/fft", *GPU_SHARED),
    "src/gpu/kuwahara": ("gpu/kuwahara", "gpu/box", "gpu/convolve", *GPU_SHARED),
    "src/gpu/defocus": ("gpu/defocus", "gpu/convolve", *GPU_SHARED),
    "src/filters": ("filters", "prepare", "ops", "base"),
    "src/prepare": ("prepare", "base"),
    "src/ops": ("ops", "base"),
    "src/base": ("base",),
    "cli": (),
    "imageio": (),
    "python": (),
    "examples": (),
    "tests/reference": (),
    "tests/support": ("base",),
}


def sources(folder):
    return [path for path in sorted((ROOT / folder).rglob("*")) if path.suffix in SOURCES]


def includes(path):
    return re.findall(r'^\s*#\s*include\s*["<]([^">]+)[">]', path.read_text(), re.MULTILINE)


def included_units(path, root):
    """A header and its source file are one unit. A header alone belongs to each of its users."""
    for name in includes(path):
        header = root / name
        if header.with_suffix(".c").is_file():
            yield name.removesuffix(".h")
        elif header.is_file():
            yield from included_units(header, root)


def circles(folder, root):
    """`root` is the folder that the includes are relative to."""
    uses = {}
    for path in sources(folder):
        if path.with_suffix(".c").is_file():
            unit = str(path.relative_to(ROOT / root).with_suffix(""))
            uses.setdefault(unit, set()).update(set(included_units(path, ROOT / root)) - {unit})
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        yield f"these files of {folder} include each other: {', '.join(error.args[1][1:])}"


def faults(path, allowed):
    prefixes = tuple(f"{layer}/" for layer in allowed)
    for name in includes(path):
        first = name.split("/")[0]
        if first in ("..", "src") or (first in LAYERS and not name.startswith(prefixes)):
            yield f"{path.relative_to(ROOT)} must not include {name}"
        if re.search(r"intrin\.h|arm_neon\.h", name) and path.parent != ROOT / "src/cpu/simd":
            yield f"{path.relative_to(ROOT)}: intrinsics belong in src/cpu/simd"


def main():
    found = [
        fault
        for folder, allowed in ALLOWED.items()
        for path in sources(folder)
        for fault in faults(path, allowed)
    ]
    found += [
        f"src/{path.name} is no known layer"
        for path in (ROOT / "src").iterdir()
        if path.is_dir() and path.name not in LAYERS
    ]
    found += [*circles("src", "src"), *circles("cli", "cli"), *circles("imageio", ".")]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
