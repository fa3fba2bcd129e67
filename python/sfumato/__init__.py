"""Neighbourhood image filters on CPU vector units, CUDA and OpenCL.

    soft = sfumato.gaussian(image, sigma=3)
    painted = sfumato.kuwahara(image, radius=8)

Each filter takes a NumPy, PyTorch, CuPy or Dask array or a Pillow image, and returns its like.
"""

from . import _native
from . import ndimage as ndimage
from ._edges import bilateral, guided, kuwahara
from ._lenses import bokeh, defocus
from ._linear import box, convolve, correlate, gaussian, pixelate, sharpen
from ._native import DeviceError
from ._plan import Plan, plan
from ._ranks import closing, dilate, erode, median, opening, tophat

__all__ = [
    "DeviceError",
    "Plan",
    "bilateral",
    "bokeh",
    "box",
    "closing",
    "convolve",
    "correlate",
    "defocus",
    "devices",
    "dilate",
    "erode",
    "gaussian",
    "guided",
    "kuwahara",
    "median",
    "opening",
    "pixelate",
    "plan",
    "sharpen",
    "tophat",
]
__version__ = _native.version()


def devices() -> list[str]:
    """The names that `device` accepts on this machine, such as "cpu" and "cuda:0"."""
    return _native.devices()
