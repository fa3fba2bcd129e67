"""A filter with its options, and the same thing as plain weights for the peers and the checks."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np
import sfumato

from .images import Array, portrait_depth, random_kernel


@dataclass(frozen=True)
class Case:
    filter: str
    extent: int  # the radius, σ, or a kernel's side
    options: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return self.label("")

    def label(self, kind: str) -> str:
        extent = (
            f"{'σ' if self.filter in ('gaussian', 'sharpen', 'bilateral') else 'r'}={self.extent}"
        )
        if self.filter == "correlate":
            extent = f"{self.extent}×{self.extent}"
        words = [self.option("style") or self.filter, kind, self.option("footprint")]
        words += [self.option("kernel"), extent]
        name = " ".join(filter(None, words))
        return name + (", stored light" if self.option("light") == "stored" else "")

    def option(self, name: str) -> str | None:
        return dict(self.options).get(name)

    def using(self, **options: str) -> "Case":
        return replace(self, options=tuple((dict(self.options) | options).items()))

    def call(
        self, image: Array, out: Array | None, library: ModuleType = sfumato, **options: Any
    ) -> Callable[[], Array]:
        """The one-call form, so planning is timed too."""
        arguments: list[Any] = [image, self.extent]
        options |= self.options
        if self.filter == "correlate":
            arguments = [image, self.weights().astype(np.float32)]
            options.pop("kernel", None)
        if self.filter == "defocus":
            arguments.insert(1, portrait_depth(image.shape[:2]))
        return functools.partial(getattr(library, self.filter), *arguments, out=out, **options)

    @property
    def has_footprint(self) -> bool:
        return self.filter in ("median", "erode")

    @property
    def keeps_edges(self) -> bool:
        return self.filter in ("guided", "bilateral")

    def footprint(self) -> Array:
        """The window of the median or of morphology, as bytes of 1 and 0."""
        y, x = np.ogrid[-self.extent : self.extent + 1, -self.extent : self.extent + 1]
        is_square = self.option("footprint") != "disc"
        return np.asarray(is_square | (x * x + y * y <= self.extent**2), np.uint8)

    def weights(self) -> Array:
        """What a linear filter correlates with."""
        if self.option("kernel") == "binomial":
            return np.outer([0.25, 0.5, 0.25], [0.25, 0.5, 0.25])
        if self.filter == "correlate":
            return random_kernel(self.extent).astype(float)
        is_gaussian = self.filter in ("gaussian", "sharpen")
        reach = self.extent * (4 if is_gaussian else 1)
        distance = np.hypot(*np.ogrid[-reach : reach + 1, -reach : reach + 1])
        if is_gaussian:
            weights = np.exp(-0.5 * (distance / self.extent) ** 2)
        elif self.filter == "box":
            weights = np.ones_like(distance)
        else:
            weights = np.clip(reach + 0.5 - distance, 0, 1)
        return np.asarray(weights / weights.sum())


def stored_bokeh(radius: int) -> Case:
    """As the peers filter by default."""
    return Case("bokeh", radius).using(light="stored")


def disc_erosion(radius: int) -> Case:
    return Case("erode", radius).using(footprint="disc")


BINOMIAL = Case("correlate", 3).using(kernel="binomial")
ANISOTROPIC = Case("kuwahara", 6).using(style="anisotropic")
GENERALIZED = Case("kuwahara", 6).using(style="generalized")
