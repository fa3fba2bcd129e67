"""A filter with its options: all of a call but the pixels. It can be pickled."""

import functools
import operator
from typing import Any, NamedTuple

import numpy as np

from . import _axes, _native

# The values of sfu_alpha and sfu_order.
ALPHAS = {None: 0, "none": 0, "straight": 1, "premultiplied": 2}
ORDERS = {"rgb": 0, "rgba": 0, "bgr": 1, "bgra": 1, "argb": 2, "abgr": 3}

_INT32_MAX = 2**31 - 1


class Request(NamedTuple):
    name: str
    params: dict[str, Any]  # those in the library's table for this filter
    alpha: str | None
    axes: _axes.Axes | None
    channel_axis: int | None
    channel_order: str
    out_type: Any
    device: str | None
    threads: int | None
    block_size: int | None

    def with_params(self, **params: Any) -> "Request":
        return self._replace(params=self.params | params)

    @property
    def orders(self) -> Any:
        """The order of a Gaussian's derivative along each axis whose sigma is not 0, or else 0."""
        order = self.params.get("order")
        return 0 if order is None else np.multiply(order, np.not_equal(self.params["sigma"], 0))

    def layout(self, image: Any) -> _axes.Layout:
        return _axes.layout_of(image.shape, self.axes, self.channel_axis)

    def context(self, gpu: str | None) -> "_native.Context":
        """The context for an image in host memory, or on `gpu`."""
        device = self.device
        if gpu and device not in (None, "cuda", gpu):
            raise ValueError(f"the image is on {gpu}, so device cannot be {device!r}")
        if not isinstance(device, str | None):
            raise TypeError(f"device must be a name from sfumato.devices(), not {device!r}")
        return _context(
            gpu or ("cpu" if device is None else device),
            _count("threads", self.threads),
            _count("block_size", self.block_size),
        )


# A context owns threads or a GPU queue, which cost too much to start for each call.
_context = functools.lru_cache(maxsize=16)(_native.create_context)


def _count(name: str, value: int | None) -> int:
    if value is None:
        return 0
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not 0 <= value <= _INT32_MAX:
        raise ValueError(f"{name} must be a positive count, not {value}")
    return operator.index(value)


def choose(name: str, choices: dict[Any, int], value: str | None) -> int:
    try:
        return choices[value]
    except (KeyError, TypeError):
        names = [choice for choice in choices if choice]
        raise ValueError(f"{name} must be one of {names}, not {value!r}") from None


def weights_keyword(params: dict[str, Any]) -> str:
    """The parameter that may hold an array. Most filters have none, and so no "aperture"."""
    return "kernel" if "kernel" in params else "footprint" if "footprint" in params else "aperture"
