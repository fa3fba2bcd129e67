"""The other libraries' calls for a case. Each fills `out` where the library can, and returns it."""

import functools
from collections.abc import Callable

import cv2
import numpy as np
import pyvips

from . import edges, halide, ipp
from .cases import Case
from .images import Array, to_linear, to_srgb

Call = Callable[[], Array]
Peer = Callable[[Case, Array, Array], Call]

# Past this side libvips, which has no FFT convolution, takes minutes, and SciPy's FFT is its best.
_LARGEST_DIRECT_KERNEL = 13
# Halide's schedule unrolls every tap.
_LARGEST_UNROLLED_KERNEL = {"correlate": 7, "gaussian": 25}


def use_threads(count: int) -> None:
    cv2.setNumThreads(count)
    pyvips.concurrency_set(count)
    pyvips.cache_set_max(0)  # or a repeated call would be a look-up


def _opencv(case: Case, image: Array, out: Array) -> Call:
    if case.filter == "median":
        return functools.partial(cv2.medianBlur, image, 2 * case.extent + 1, out)
    if case.filter == "erode":
        return functools.partial(cv2.erode, image, case.footprint(), out)
    if case.filter == "box":
        return functools.partial(cv2.blur, image, (2 * case.extent + 1,) * 2, out)
    if case.filter == "gaussian":
        return functools.partial(cv2.GaussianBlur, image, (0, 0), case.extent, out)
    if case.filter == "kuwahara":
        return _OpenCVKuwahara(case.extent, image, out)
    return functools.partial(cv2.filter2D, image, -1, case.weights().astype(np.float32), out)


def _opencv_approximate(case: Case, image: Array, out: Array) -> Call:
    hint = cv2.ALGO_HINT_APPROX
    return functools.partial(cv2.GaussianBlur, image, (0, 0), case.extent, out, hint=hint)


def _opencv_separable(case: Case, image: Array, out: Array) -> Call:
    side = 2 * case.extent * (3 if image.dtype == np.uint8 else 4) + 1  # as in GaussianBlur
    weights = cv2.getGaussianKernel(side, case.extent, cv2.CV_32F)
    return functools.partial(cv2.sepFilter2D, image, -1, weights, weights, out)


class _OpenCVKuwahara:
    """Kuwahara with the value guide from OpenCV's box filters. Buffers are made beforehand."""

    def __init__(self, radius: int, image: Array, out: Array) -> None:
        self._radius, self._image, self._out = radius, image, out
        height, width = image.shape[0] + radius, image.shape[1] + radius
        self._padded, self._mean = np.zeros((2, height, width, 3), np.uint8)
        self._channels = list(np.zeros((3, height, width), np.uint8))
        self._level, self._variance = np.zeros((2, height, width), np.float32)
        self._row_mean = np.zeros((height, image.shape[1], 3), np.uint8)
        self._row_variance = np.zeros((height, image.shape[1]), np.float32)
        self._choice = np.zeros((height, image.shape[1]), np.uint8)

    def __call__(self) -> Array:
        r, window = self._radius, (self._radius + 1,) * 2
        padded = cv2.copyMakeBorder(self._image, r, 0, r, 0, cv2.BORDER_REFLECT, self._padded)
        red, green, blue = cv2.split(padded, self._channels)
        value = cv2.max(cv2.max(red, green, red), blue, red)
        mean = cv2.blur(padded, window, self._mean, (0, 0))
        level = cv2.boxFilter(value, cv2.CV_32F, window, self._level, (0, 0))
        variance = cv2.sqrBoxFilter(value, cv2.CV_32F, window, self._variance, (0, 0))
        cv2.subtract(variance, cv2.multiply(level, level, level), variance)
        # Left or right first, and then top or bottom: two choices in place of three.
        left, right = variance[:, :-r], variance[:, r:]
        np.copyto(self._row_mean, mean[:, :-r])
        cv2.copyTo(mean[:, r:], cv2.compare(right, left, cv2.CMP_LE, self._choice), self._row_mean)
        least = cv2.min(left, right, self._row_variance)
        np.copyto(self._out, self._row_mean[:-r])
        lower = cv2.compare(least[r:], least[:-r], cv2.CMP_LE, self._choice[r:])
        cv2.copyTo(self._row_mean[r:], lower, self._out)
        return self._out


def _libvips(case: Case, image: Array, out: Array) -> Call:
    precision = "float" if image.dtype.kind == "f" else "integer"
    if case.filter == "box" and case.extent > 6:
        precision = "approximate"  # running sums, which are exact for a box
    band_format = {"uint8": "uchar", "uint16": "ushort", "float32": "float"}[image.dtype.name]
    height, width, bands = np.atleast_3d(image).shape

    def wrap(array: Array) -> pyvips.Image:
        return pyvips.Image.new_from_memory(array.data, width, height, bands, band_format)

    def call() -> Array:
        if case.filter == "gaussian":
            result = wrap(image).gaussblur(case.extent, min_ampl=0.01, precision=precision)
        else:
            # Its integer path needs whole weights.
            weights = case.weights()[:1] if case.filter == "box" else case.weights()
            weights = np.round(weights * 255 / weights.max())
            mask = pyvips.Image.new_from_list(weights.tolist(), weights.sum())
            convolve = wrap(image).convsep if case.filter == "box" else wrap(image).conv
            result = convolve(mask, precision=precision)
        result.write(wrap(out))
        return out

    return call


def _scipy(case: Case, image: Array, out: Array) -> Call:
    from scipy import fft, ndimage, signal

    if case.has_footprint:
        function = ndimage.median_filter if case.filter == "median" else ndimage.minimum_filter
        return functools.partial(function, image, None, case.footprint(), out, axes=(0, 1))
    if case.filter == "box":
        side = 2 * case.extent + 1
        return functools.partial(ndimage.uniform_filter, image, side, out, axes=(0, 1))
    if case.filter == "gaussian":
        return functools.partial(ndimage.gaussian_filter, image, case.extent, 0, out, axes=(0, 1))
    weights = case.weights().astype(np.float32)[(..., *[None] * (image.ndim - 2))]
    if len(weights) <= 7:
        return functools.partial(ndimage.correlate, image, weights, out)

    def call() -> Array:
        with fft.set_workers(cv2.getNumThreads()):
            floats = np.asarray(image, np.float32)
            return np.asarray(signal.fftconvolve(floats, weights[::-1, ::-1], "same", (0, 1)))

    return call


def _opencv_in_linear_light(case: Case, image: Array, out: Array) -> Call:
    """Tables take bytes to floats, and 16 bits of the result back. Buffers are made beforehand."""
    decode = to_linear(np.arange(256) / 255).astype(np.float32) * 65535
    encode = np.round(255 * to_srgb(np.arange(65536) / 65535)).astype(np.uint8)
    weights = case.weights().astype(np.float32)
    light, blurred = np.ones((2, *image.shape), np.float32)
    levels = np.ones(image.shape, np.uint16)

    def call() -> Array:
        cv2.filter2D(cv2.LUT(image, decode, light), -1, weights, blurred)
        np.copyto(levels, blurred, "unsafe")
        return np.asarray(cv2.LUT(levels, encode, out))

    return call


def _pykuwahara(case: Case, image: Array, out: Array) -> Call:
    from pykuwahara import kuwahara

    return functools.partial(kuwahara, image, method="mean", radius=case.extent)


def _footprint_peers(case: Case, image: Array) -> dict[str, Peer]:
    peers: dict[str, Peer] = {}
    if case.filter == "erode" or image.dtype == np.uint8 or case.extent <= 2:
        peers["OpenCV"] = _opencv  # which refuses any other median
    if ipp.is_installed():
        peers["IPP"] = ipp.ranked
    if case.extent <= 3 or not peers:  # beyond that even a crop takes it long
        peers["SciPy"] = _scipy
    return peers


def peers_for(case: Case, image: Array) -> dict[str, Peer]:
    """The first is usually the fastest."""
    if case.has_footprint:
        return _footprint_peers(case, image)
    if case.filter == "bilateral" and ipp.is_installed():
        return {"IPP": ipp.bilateral, "OpenCV": edges.opencv}
    if case.keeps_edges:
        return {"OpenCV": edges.opencv}
    if case.filter == "kuwahara":
        return {"OpenCV box filters": _opencv, "pykuwahara": _pykuwahara}
    if case.filter == "bokeh" and case.option("light") != "stored":
        return {"OpenCV": _opencv_in_linear_light}
    peers: dict[str, Peer] = {"OpenCV": _opencv, "libvips": _libvips, "SciPy": _scipy}
    if case.filter == "gaussian":
        peers |= {"OpenCV approximate": _opencv_approximate, "OpenCV separable": _opencv_separable}
        if image.dtype == np.uint8 and case.extent >= 10:
            peers = {"libvips": _libvips} | peers
    elif case.filter != "box" and len(case.weights()) > _LARGEST_DIRECT_KERNEL:
        del peers["libvips"]
    side = len(case.weights())
    if ipp.is_installed() and (
        case.filter in ("box", "gaussian") or side <= _LARGEST_DIRECT_KERNEL
    ):
        peers["IPP"] = ipp.linear
    if halide.is_installed() and side <= _LARGEST_UNROLLED_KERNEL.get(case.filter, 0):
        peers["Halide"] = halide.peer
    return peers
