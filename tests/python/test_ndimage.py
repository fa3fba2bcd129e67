"""sfumato.ndimage: seeded calls against SciPy's, the deliberate differences, and forwarding."""

import inspect
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import scipy.ndimage
import sfumato
from ndimage_calls import FILTERS, MODES, SHAPES, TYPES, assert_agrees, random_array, trials
from numpy.testing import assert_allclose, assert_array_equal
from sfumato import ndimage

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("name", ndimage.__all__)
def test_the_signature_is_scipys(name):
    def parameters(module):
        signature = inspect.signature(getattr(module, name))
        return [(each.name, each.kind, each.default) for each in signature.parameters.values()]

    assert parameters(ndimage) == parameters(scipy.ndimage)


@pytest.mark.parametrize("name", FILTERS)
def test_random_calls_agree_with_scipy(name, no_forwarding):
    for array, options in trials(name, SHAPES, 24):
        assert_agrees(name, getattr(ndimage, name)(array, **options), array, options)


@pytest.mark.parametrize("name", FILTERS)
def test_the_output_may_be_the_input_and_have_any_strides(name, no_forwarding):
    for array, options in trials(name, SHAPES, 6):
        view = np.repeat(array, 2, axis=-1)[..., ::-2]
        expected = getattr(ndimage, name)(view.copy(), **options)
        assert getattr(ndimage, name)(view, output=view, **options) is view
        assert_array_equal(view, expected, strict=True)


@pytest.mark.parametrize("name", FILTERS)
def test_dask(name):
    for array, options in trials(name, [(90,), (30, 41), (12, 14, 22)], 3):
        lazy = da.from_array(array, chunks=[side // 2 for side in array.shape])
        result = getattr(ndimage, name)(lazy, **options)
        assert isinstance(result, da.Array)
        assert result.dtype == array.dtype
        assert_agrees(name, result.compute(scheduler="synchronous"), array, options)


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "i4"])
@pytest.mark.parametrize("side", [3, 25])
def test_whole_weights_give_exact_counts(rng, dtype, side):
    cells = rng.integers(0, 2, (90, 120)).astype(dtype)
    weights = (rng.random((side, side)) < 0.3).astype(int)
    expected = scipy.ndimage.convolve(cells, weights, mode="wrap")
    assert_array_equal(ndimage.convolve(cells, weights, mode="wrap"), expected, strict=True)


@pytest.mark.parametrize("source", [*TYPES, "bool", ">f4", ">i2"])
@pytest.mark.parametrize("output", ["u1", "i2", "i4", "f2", "f4", ">f8"])
def test_any_type_goes_into_any_other(rng, source, output, no_forwarding):
    array = rng.integers(0, 2 if source == "bool" else 120, (20, 30)).astype(source)
    for name, options in [("median_filter", {"size": 3}), ("laplace", {})]:
        expected = getattr(scipy.ndimage, name)(array, output=float, **options)
        expected = expected.clip(0, 255) if output == "u1" else expected
        target = np.empty(array.shape, output)
        getattr(ndimage, name)(array, output=target, **options)
        assert_array_equal(target, expected)
        result = getattr(ndimage, name)(array, output=output, **options)
        assert_array_equal(result, expected.astype(np.dtype(output).name), strict=True)


def test_complex_weights(rng, no_forwarding):
    weights = random_array(rng, (3, 4), "c16")
    for array, cval in [(random_array(rng, (40, 50), "c16"), 1 - 2j), (rng.random((40, 50)), 3)]:
        for name in ("convolve", "correlate"):
            expected = getattr(scipy.ndimage, name)(array, weights, mode="constant", cval=cval)
            result = getattr(ndimage, name)(array, weights, mode="constant", cval=cval)
            assert_allclose(result, expected, rtol=0, atol=1e-8, strict=True)


@pytest.mark.parametrize("name", [name for name in FILTERS if name.startswith("binary")])
def test_a_binary_mask_limits_the_changes(rng, name, no_forwarding):
    array, mask = random_array(rng, (60, 80), bool) * 2.5, random_array(rng, (60, 80), bool)
    expected = getattr(scipy.ndimage, name)(array, iterations=3, mask=mask)
    for given in (array, da.from_array(array, chunks=40)):
        assert_array_equal(getattr(ndimage, name)(given, iterations=3, mask=mask), expected)


@pytest.mark.parametrize("name", [name for name in FILTERS if re.search("grey|tophat|morph", name)])
def test_a_flat_structure_has_any_height(rng, name, no_forwarding):
    array = rng.integers(0, 100, (40, 50), np.int16)
    options = {"structure": np.full((3, 4), 6), "footprint": np.tri(3, 4), "mode": "constant"}
    assert_agrees(name, getattr(ndimage, name)(array, **options), array, options)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", [(32, 3), (33, 3), (150, 40)])
def test_a_long_box_with_an_origin(rng, mode, size, no_forwarding):
    for dtype, cval in [("u1", 0), ("u1", 2.5), ("c16", 1 + 2j)]:
        array = random_array(rng, (60, 50), dtype)
        options = {"size": size, "origin": (15, -1), "mode": mode, "cval": cval}
        assert_agrees("uniform_filter", ndimage.uniform_filter(array, **options), array, options)


def test_a_line_with_holes(rng):
    """SciPy 1.17 ignores the holes of a footprint when it ranks a 1-D array, but not a row."""
    line, footprint = rng.random(200), np.array([1, 0, 1, 1, 0, 1, 1])
    expected = scipy.ndimage.median_filter(line[None], footprint=footprint[None])[0]
    assert_array_equal(ndimage.median_filter(line, footprint=footprint), expected)


def test_a_footprint_lies_along_the_axes_in_ascending_order(rng):
    array, footprint = rng.random((9, 10, 11)), np.tri(3, 5)
    options = {"footprint": footprint, "axes": (2, 0), "origin": (2, -1)}
    assert_agrees("median_filter", ndimage.median_filter(array, **options), array, options)


def test_arguments_may_change_between_calls(rng):
    array, weights, sigma = rng.random((8, 9)), np.array([1.0, 0, 0]), [1, 2]
    ndimage.correlate1d(array, weights), ndimage.gaussian_filter(array, sigma)
    weights[:], sigma[:] = (0, 1, 0), (0, 0)
    assert_array_equal(ndimage.correlate1d(array, weights), array)
    unchanged = ndimage.gaussian_filter(array, sigma)
    assert_array_equal(unchanged, array)
    assert not np.shares_memory(unchanged, array)


def test_integers_are_rounded_once(rng):
    counts = rng.poisson(3, (30, 60, 60)).astype(np.uint16)
    assert ndimage.gaussian_filter(counts, 1).mean() == pytest.approx(3, abs=0.03)
    assert scipy.ndimage.gaussian_filter(counts, 1).mean() < 2


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i2", "u4", "i4"])
def test_integers_clamp(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    edges = np.array([low, low, high, high, low, low], dtype)
    assert ndimage.sobel(edges).tolist() == [0, high, high, low, low, 0]
    assert ndimage.morphological_gradient(edges, 3).tolist() == [0, high, high, high, high, 0]


@pytest.mark.parametrize("name", ["uniform_filter", "minimum_filter", "median_filter"])
def test_a_nan_stays_local(name):
    array = np.ones((20, 30))
    array[5, 7] = np.nan
    expected = np.ones((20, 30))
    expected[4:7, 6:9] = np.nan
    assert_allclose(getattr(ndimage, name)(array, 3), expected, rtol=1e-14)


RARE_FORMS = [
    ("grey_dilation", (9, 9), {"structure": np.arange(9).reshape(3, 3)}),
    ("binary_dilation", (9, 9), {"iterations": -1, "mask": np.tri(9)}),
    ("binary_erosion", (9, 9), {"structure": np.zeros((3, 3))}),
    ("median_filter", (4, 4, 4, 4), {"size": 3}),
    ("median_filter", (2000,), {"size": 1001}),
    ("correlate1d", (9, 9), {"weights": [1, np.inf]}),
    ("distance_transform_edt", (9, 9), {}),
]


@pytest.mark.parametrize(("name", "shape", "options"), RARE_FORMS)
def test_rare_forms_and_other_names_go_to_scipy(rng, name, shape, options):
    array = rng.integers(0, 3, shape).astype(float)
    expected = getattr(scipy.ndimage, name)(array, **options)
    assert_array_equal(getattr(ndimage, name)(array, **options), expected, strict=True)
    with pytest.raises(NotImplementedError, match=f"{name}.*host memory"):
        getattr(ndimage, name)(da.from_array(array), **options)


def test_without_scipy():
    script = """if True:
        import sys, pytest
        sys.modules["scipy"] = None
        from sfumato import ndimage
        assert ndimage.binary_dilation([0, 0, 1]).tolist() == [False, True, True]
        pytest.raises(AttributeError, lambda: ndimage.label).match("need SciPy")
        with pytest.raises(NotImplementedError, match="not flat.*SciPy is not installed"):
            ndimage.grey_erosion([1, 2], structure=[1, 2])
    """
    subprocess.run(
        [sys.executable, "-c", script], cwd=Path(sfumato.__file__).parents[1], check=True
    )


def test_functions_can_be_pickled_and_unknown_names_are_missing():
    for function in (ndimage.gaussian_filter, ndimage.label):
        assert pickle.loads(pickle.dumps(function)) is function
    assert not hasattr(ndimage, "gaussian_blur")


def test_a_warning_names_the_callers_line():
    with pytest.warns(UserWarning) as caught:
        ndimage.minimum_filter([1, 2], size=2, footprint=[1, 1])
        ndimage.grey_opening([1, 2], size=2, footprint=[1, 1])
        ndimage.uniform_filter([1j, 2], output=float)
    assert [warning.filename for warning in caught] == [__file__] * 3


@pytest.mark.cuda
@pytest.mark.parametrize("name", FILTERS)
def test_cupy(name, no_forwarding):
    cupy = pytest.importorskip("cupy")
    for array, options in trials(name, SHAPES, 12):
        assert_agrees(
            name, getattr(ndimage, name)(cupy.array(array), **options).get(), array, options
        )


def test_the_examples_of_the_page_run():
    examples = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "docs/ndimage.md").read_text(), re.M | re.S
    )
    assert examples
    names = {}
    for example in examples:
        exec(example, names)


def test_the_page_lists_every_function():
    page = (ROOT / "docs/ndimage.md").read_text()
    assert [name for name in ndimage.__all__ if f"`{name}`" not in page] == []


def test_the_worked_example_finds_the_spots():
    command = [sys.executable, ROOT / "examples/find_spots.py", "--shape", "32", "96", "96"]
    environment = os.environ | {"PYTHONPATH": str(Path(sfumato.__file__).parents[1])}
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    (planted,) = re.findall(r"(\d+) spots in", run.stdout)
    assert run.stdout.count(f"found {planted} spots, and 0 false ones") == 2
