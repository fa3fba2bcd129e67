"""The filters of `scipy.ndimage`, with its names and signatures, run by sfumato.

    from sfumato import ndimage

    smooth = ndimage.gaussian_filter(stack, sigma=(1, 2, 2))

They take NumPy, CuPy, PyTorch and Dask arrays, and return the same kind. They differ from SciPy's
on purpose in three ways: integers are rounded once, they clamp instead of wrapping, and a NaN stays
local. Any other name, such as `label`, is SciPy's own function.
"""

from collections.abc import Callable
from typing import Any

from . import _scipy
from ._binary import (
    binary_closing,
    binary_dilation,
    binary_erosion,
    binary_opening,
    generate_binary_structure,
)
from ._derivatives import gaussian_gradient_magnitude, gaussian_laplace, laplace, prewitt, sobel
from ._grey import (
    black_tophat,
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    morphological_gradient,
    morphological_laplace,
    white_tophat,
)
from ._linear import (
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
)
from ._rank import (
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)
from ._uniform import uniform_filter, uniform_filter1d

__all__ = [
    "binary_closing",
    "binary_dilation",
    "binary_erosion",
    "binary_opening",
    "black_tophat",
    "convolve",
    "convolve1d",
    "correlate",
    "correlate1d",
    "gaussian_filter",
    "gaussian_filter1d",
    "gaussian_gradient_magnitude",
    "gaussian_laplace",
    "generate_binary_structure",
    "grey_closing",
    "grey_dilation",
    "grey_erosion",
    "grey_opening",
    "laplace",
    "maximum_filter",
    "maximum_filter1d",
    "median_filter",
    "minimum_filter",
    "minimum_filter1d",
    "morphological_gradient",
    "morphological_laplace",
    "percentile_filter",
    "prewitt",
    "rank_filter",
    "sobel",
    "uniform_filter",
    "uniform_filter1d",
    "white_tophat",
]


def __getattr__(name: str) -> Callable[..., Any]:
    return _scipy.function_named(name)
