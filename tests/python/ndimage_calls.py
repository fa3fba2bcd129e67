"""Seeded calls to sfumato.ndimage, and their comparison with SciPy's results."""

import inspect
import re

import numpy as np
import scipy.ndimage
from numpy.testing import assert_allclose
from sfumato import ndimage

FILTERS = sorted(set(ndimage.__all__) - {"generate_binary_structure"})
SHAPES = [(5000,), (150, 270), (1000, 3), (21, 40, 70), (50, 70, 3), (6, 9, 12, 20)]
MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
TYPES = ["u1", "i1", "u2", "i2", "i4", "i8", "f4", "f8"]


def is_linear(name):
    return bool(re.match("con|cor|gauss|uniform|laplace|sobel|prewitt", name))


def random_array(rng, shape, dtype):
    if np.dtype(dtype).kind == "b":  # blobs, or else erosion would leave nothing
        return scipy.ndimage.uniform_filter(rng.random(shape), 5) > 0.49
    if np.dtype(dtype).kind == "c":
        return (rng.normal(0, 50, shape) + 1j * rng.normal(0, 50, shape)).astype(dtype)
    if np.dtype(dtype).kind == "f":
        return rng.normal(0, 50, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return rng.integers(max(limits.min, -(2**40)), min(limits.max, 2**40), shape, dtype, True)


def random_options(rng, name, ndim):
    """Options that sfumato runs by itself, drawn from all that the function takes."""
    takes = inspect.signature(getattr(ndimage, name)).parameters
    is_separable = bool(re.match("gauss|uniform|laplace|sobel|prewitt", name))
    options, count = {}, ndim

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    def each(draw):
        return draw() if name.endswith("1d") else [draw() for _ in range(count)]

    if "axis" in takes:
        options["axis"] = int(rng.integers(-ndim, ndim))
        count = 1 if name.endswith("1d") else ndim
    elif pick(True, False) or (ndim > 3 and not is_separable):
        count = int(rng.integers(1, min(ndim, 3) + 1))
        options["axes"] = sorted(rng.permutation(ndim)[:count].tolist())
    sides = each(lambda: int(rng.integers(1, 8 if count < 3 else 5)))
    footprint = rng.random(sides) < 0.7
    footprint.flat[rng.integers(footprint.size)] = True
    if "weights" in takes:
        options["weights"] = rng.normal(size=sides) / footprint.size
    elif name.startswith("binary"):
        options |= {"structure": footprint, "iterations": pick(1, 1, 2, 3)}
        options["border_value"] = pick(0, 1)
    elif "footprint" in takes and ndim > 1 and pick(True, False):  # see test_a_line_with_holes
        options["footprint"] = footprint
    elif "size" in takes:
        options["size"], footprint = sides, np.ones(sides)
        is_separable = "rank" not in name and "median" not in name and "percentile" not in name
    if "origin" in takes and pick(True, False):
        origins = [int(rng.integers(side)) - side // 2 for side in np.atleast_1d(sides).tolist()]
        options["origin"] = origins[0] if count == 1 else origins
    if "sigma" in takes:
        options["sigma"] = each(lambda: pick(0.6, 1.0, 2.3))
        options |= pick({}, {"truncate": 2.5}, {"radius": 3})
        if name == "gaussian_gradient_magnitude":
            options["sigma"] = 1.3
    if "order" in takes:
        options["order"] = pick(0, each(lambda: pick(0, 1, 2)))
    if "rank" in takes:
        options["rank"] = int(rng.integers(-footprint.sum(), footprint.sum()))
    if "percentile" in takes:
        options["percentile"] = pick(0, 100, rng.uniform(-100, 100), rng.uniform(0, 100))
    if "mode" in takes:
        options["mode"] = each(lambda: pick(*MODES)) if is_separable else pick(*MODES)
        options["cval"] = pick(0, 7, -2.25 if is_linear(name) else 100)
    return options


def assert_agrees(name, result, array, options):
    """With SciPy's result in double precision, rounded and clamped as the docs say."""
    exact = array if array.dtype == bool else array.astype(np.result_type(array, np.float64))
    expected = getattr(scipy.ndimage, name)(exact, **options)
    assert result.dtype == array.dtype
    tolerance = 0
    if is_linear(name) or name == "morphological_laplace":
        gain = 32 if name in ("sobel", "prewitt") else 10  # no less than the sum of |weights|
        is_single = array.real.itemsize <= 2 or array.real.dtype == np.float32
        tolerance = (1e-6 if is_single else 1e-13) * gain * np.abs(exact).max()
    if array.dtype.kind in "iu":
        expected = np.floor(expected + 0.5).clip(
            np.iinfo(array.dtype).min, np.iinfo(array.dtype).max
        )
        tolerance += 1 if is_linear(name) else 0
    elif array.dtype == np.float32 and not is_linear(name):
        expected = expected.astype(np.float32)
    assert_allclose(result, expected, rtol=0, atol=tolerance, err_msg=f"{array.dtype} {options}")


def trials(name, shapes, count):
    rng = np.random.default_rng(list(name.encode()))
    types = ["bool"] if name.startswith("binary") else TYPES + ["c8", "c16"] * is_linear(name)
    for trial in range(count):
        shape = shapes[trial % len(shapes)]
        yield random_array(rng, shape, rng.choice(types)), random_options(rng, name, len(shape))
