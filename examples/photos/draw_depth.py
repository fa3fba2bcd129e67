#!/usr/bin/env python3
"""Draws coffee-depth.png: a few tilted shapes laid over the things in coffee.png.

Brighter is nearer. Like a phone's, the map is smaller than the photo and only roughly right.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

# Shapes are given in the photo's pixels.
WIDTH, HEIGHT = 600, 400
SHRINK = 2

Point = tuple[int, int]


def ellipse(left: int, top: int, right: int, bottom: int, lean: float = 0) -> NDArray[np.bool_]:
    """Fills a box. A positive lean moves its top to the left."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    u, v = (2 * x - left - right) / (right - left), (2 * y - top - bottom) / (bottom - top)
    inside: NDArray[np.bool_] = u * u - 2 * lean * u * v + v * v <= 1 - lean * lean
    return inside


def polygon(*corners: Point) -> NDArray[np.bool_]:
    mask = Image.new("1", (WIDTH, HEIGHT))
    ImageDraw.Draw(mask).polygon(corners, fill=1)
    return np.asarray(mask)


def main() -> None:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    floor = polygon((0, 0), (153, 0), (0, 107))
    saucer = ellipse(76, 58, 480, 390, 0.035)
    spoon = ellipse(326, 238, 406, 327) | polygon(
        (396, 70), (412, 66), (425, 76), (409, 136), (383, 240), (368, 238)
    )
    side = polygon(
        (173, 112), (178, 178), (198, 218), (264, 283), (300, 285), (328, 268), (372, 228),
        (398, 180), (409, 116),
    )  # fmt: skip
    handle = ellipse(196, 250, 240, 308) | polygon((227, 226), (260, 240), (232, 296), (202, 266))
    rim = ellipse(172, 17, 409, 208, 0.05)

    table = 0.08 + 0.4 * y / HEIGHT
    below_rim = np.maximum(np.hypot((x - 290) / 118, (y - 113) / 95) - 1, 0)
    mouth = 0.94 + 0.06 * y / 208
    depth = np.select(
        [rim, handle, side, spoon, saucer, floor],
        [mouth, 0.92, 1 - 0.3 * below_rim, 0.78, table + 0.3, 0],
        table,
    )
    cells = np.round(255 * depth[::SHRINK, ::SHRINK].clip(0, 1)).astype(np.uint8)
    Image.fromarray(cells).save(Path(__file__).with_name("coffee-depth.png"), optimize=True)


if __name__ == "__main__":
    main()
