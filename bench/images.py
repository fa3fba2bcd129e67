"""The photo, in the sizes and types that are measured."""

import functools
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array: TypeAlias = NDArray[Any]
Size: TypeAlias = tuple[int, int]

FULL: Size = (3000, 4000)
QUARTER: Size = (1500, 2000)


@functools.cache
def _decoded(photo: Path) -> Array:
    return np.asarray(Image.open(photo).convert("RGB"))[: FULL[0], : FULL[1]]


@functools.lru_cache(maxsize=4)
def load(photo: Path, kind: str, size: Size = FULL) -> Array:
    """The photo's top left, tiled if it is too small. `kind` is like "u8 RGB" or "f32 plane"."""
    dtype, channels = kind.split()
    rgb = _decoded(photo)[: size[0], : size[1]]
    missing = ((0, size[0] - rgb.shape[0]), (0, size[1] - rgb.shape[1]), (0, 0))
    image: Array = np.pad(rgb, missing, "wrap")
    if channels == "grain":
        # The plane with random low bits. With only 256 levels, ranking would be too easy.
        low_bits = np.random.default_rng(0).integers(0, 256, size, np.uint16)
        fine: Array = image[..., 1].astype(np.uint16) * 256 + low_bits
        return fine / np.float32(65535) if dtype == "f32" else fine
    if channels == "flat":
        image = np.full_like(image, 128)
    if channels in ("plane", "flat"):
        image = np.ascontiguousarray(image[..., 1])
    if channels == "noise":
        image = np.random.default_rng(0).integers(0, 256, image.shape, np.uint8)
    if channels == "RGBA":
        # Clear at the left, opaque at the right, and every level between.
        ramp = np.linspace(-64, 384, size[1]).clip(0, 255).astype(np.uint8)
        image = np.dstack([image, np.broadcast_to(ramp, size)])
    if dtype == "u16":
        return image.astype(np.uint16) * 257
    return image / np.float32(255) if dtype == "f32" else image


@functools.cache
def portrait_depth(size: Size) -> Array:
    """Sky in the top quarter, ground that comes nearer below it, and a subject in the middle."""
    y, x = np.linspace(0, 1, size[0])[:, None], np.linspace(0, 1, size[1])
    subject = np.hypot((y - 0.5) / 0.25, (x - 0.5) / 0.15) < 1
    return np.where(subject, 1, (1.2 * (y - 0.25)).clip(0)).astype(np.float32)


def to_linear(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(light: Array) -> Array:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def random_kernel(side: int) -> Array:
    """Of full rank, with a sum of 1."""
    kernel = np.random.default_rng(side).random((side, side), np.float32)
    return kernel / np.float32(kernel.sum())
