"""guided and bilateral: their definitions in double precision, and OpenCV's calls for them.

A case's extent is the guided filter's radius, or the bilateral filter's σ. All else is the default.
"""

import functools
from collections.abc import Callable

import cv2
import numpy as np
from scipy import ndimage

from .cases import Case
from .images import Array

EPSILON, SIGMA_RANGE = 0.01, 0.1


def white(image: Array) -> float:
    return float(np.iinfo(image.dtype).max) if image.dtype.kind == "u" else 1.0


def _guided(radius: int, image: Array) -> Array:
    def box(planes: Array) -> Array:
        return np.asarray(
            ndimage.uniform_filter(planes, 2 * radius + 1, mode="constant", axes=(0, 1))
        )

    def mean(planes: Array) -> Array:
        return np.asarray(box(planes) / box(np.ones_like(planes)))

    column = image[..., None]
    means = mean(column)
    covariance = mean(column * column.mT) - means * means.mT
    a = np.linalg.solve(covariance + EPSILON * np.eye(image.shape[2]), covariance)
    return np.asarray(mean(a) @ column + mean(means - a @ means))[..., 0]


def _bilateral(sigma: int, image: Array) -> Array:
    radius, (height, width) = 2 * sigma, image.shape[:2]
    padded = np.pad(image, ((radius, radius), (radius, radius), (0, 0)), constant_values=1e9)
    sums, total = np.zeros_like(image), np.zeros_like(image)
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        distance = np.hypot(y - radius, x - radius)
        other = padded[y : y + height, x : x + width]
        exponent = (((other - image) / SIGMA_RANGE) ** 2).sum(2, keepdims=True)
        weight = np.exp(-(exponent + (distance / sigma) ** 2) / 2) * (distance <= radius)
        sums += weight * other
        total += weight
    return np.asarray(sums / total)


def by_definition(case: Case, patch: Array) -> Array:
    define = _guided if case.filter == "guided" else _bilateral
    return np.asarray(define(case.extent, patch / white(patch)) * white(patch))


def opencv(case: Case, image: Array, out: Array) -> Callable[[], Array]:
    """Its guided filter is in the contrib build. Its bilateral one adds the channels' distances."""
    if case.filter == "bilateral":
        side, sigma_range = 4 * case.extent + 1, SIGMA_RANGE * white(image)
        return functools.partial(cv2.bilateralFilter, image, side, sigma_range, case.extent, out)
    guided_filter = vars(cv2)["ximgproc"].guidedFilter
    epsilon = EPSILON * white(image) ** 2
    return functools.partial(guided_filter, image, image, case.extent, epsilon, out)
