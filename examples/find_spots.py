"""Finds fluorescent spots in a 3-D stack, with sfumato and with SciPy, and times both.

    python examples/find_spots.py [--shape Z Y X]

The stack is simulated, so the true positions are known. The only difference between the two runs
is the module that is called `ndimage`.
"""

import argparse
import time
from types import ModuleType

import numpy as np
import scipy.ndimage
import sfumato.ndimage
from numpy.typing import NDArray

SPOT_SIGMA = (2.0, 1.3, 1.3)  # a microscope blurs more along z
CELL = (16, 32, 32)  # the simulation puts one spot in each block of this size


def find_spots(ndimage: ModuleType, stack: NDArray[np.uint16]) -> NDArray[np.intp]:
    """The (z, y, x) of each spot."""
    clean = ndimage.median_filter(stack, size=3)  # removes the camera's hot pixels
    clean = ndimage.white_tophat(clean, size=(1, 15, 15))  # and the uneven background
    score = -ndimage.gaussian_laplace(clean, SPOT_SIGMA, output=np.float32)
    is_peak = score == ndimage.maximum_filter(score, size=5)
    noise = 1.4826 * np.median(np.abs(score[::3, ::3, ::3]))  # a robust standard deviation
    return np.argwhere(is_peak & (score > 12 * noise))


def simulate(shape: tuple[int, ...]) -> tuple[NDArray[np.uint16], NDArray[np.intp]]:
    """A stack of photon counts, and the positions of its spots."""
    rng = np.random.default_rng(0)
    corners = np.argwhere(np.ones(np.floor_divide(shape, CELL))) * CELL
    spots = corners + rng.integers(5, np.subtract(CELL, 5), corners.shape)
    photons = np.zeros(shape, np.float32)
    photons[tuple(spots.T)] = rng.uniform(6000, 12000, len(spots))
    background = np.linspace(60, 140, shape[-1])
    stack = rng.poisson(sfumato.ndimage.gaussian_filter(photons, SPOT_SIGMA) + background)
    stack[rng.random(shape) < 1e-4] = 4095
    return stack.astype(np.uint16), spots


def count_matches(found: NDArray[np.intp], spots: NDArray[np.intp]) -> int:
    """How many of the spots have a detection within one voxel."""
    return sum(bool((np.abs(found - spot).max(axis=1) <= 1).any()) for spot in spots)


def main() -> None:
    parser = argparse.ArgumentParser(description="Finds spots in a simulated 3-D stack.")
    parser.add_argument("--shape", type=int, nargs=3, default=(64, 256, 256), metavar=tuple("ZYX"))
    shape = tuple(parser.parse_args().shape)
    if np.less(shape, CELL).any():
        parser.error(f"the shape must be at least {CELL}")
    stack, spots = simulate(shape)
    print(f"{len(spots)} spots in a stack of {shape}")
    for ndimage in (sfumato.ndimage, scipy.ndimage):
        start = time.perf_counter()
        found = find_spots(ndimage, stack)
        seconds = time.perf_counter() - start
        true = count_matches(found, spots)
        print(
            f"{ndimage.__name__:15} {seconds:6.2f} s: "
            f"found {true} spots, and {len(found) - true} false ones"
        )


if __name__ == "__main__":
    main()
