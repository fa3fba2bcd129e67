"""One axis and three, against SciPy. Dask's chunks are the library's partial runs."""

import dask.array as da
import numpy as np
import pytest
import sfumato
from scipy import ndimage

ZYX = (0, 1, 2)
MODES = {"reflect": "reflect", "mirror": "mirror", "nearest": "nearest", "wrap": "wrap"}
BORDERS = [*MODES, "zero", "constant", "renormalize"]
CONSTANT = 3
KERNEL = np.random.default_rng(1).random((4, 3, 2))


def noise(*shape, dtype="f8"):
    values = np.random.default_rng(0).random(shape)
    return (values * (255 if dtype == "u1" else 1)).astype(dtype)


def gaussian_kernel(sigmas):
    point = np.pad([[[1.0]]], [[int(4 * sigma + 0.5)] * 2 for sigma in sigmas])
    return ndimage.gaussian_filter(point, sigmas, mode="constant")


# Each filter's options, and the kernel that it correlates with.
FILTERS = {
    "box": ({"size": (4, 3, 5)}, np.full((4, 3, 5), 1 / 60)),
    "gaussian": ({"sigma": (0.8, 0.5, 0.3)}, gaussian_kernel((0.8, 0.5, 0.3))),
    "correlate": ({"kernel": KERNEL, "normalize": True}, KERNEL / KERNEL.sum()),
}


def mean(values, kernel, border, weights=None, outside=1, constant=CONSTANT):
    """Normalized convolution. `outside` is the weight of the zero border."""
    weights = np.ones(values.shape) if weights is None else weights
    mode = MODES.get(border, "constant")
    weighted = np.where(weights > 0, values * weights, 0)
    total = ndimage.correlate(weighted, kernel, mode=mode, cval=constant * (border == "constant"))
    outside = {"zero": outside, "constant": 1}.get(border, 0)
    with np.errstate(invalid="ignore"):
        return total / ndimage.correlate(weights, kernel, mode=mode, cval=outside)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("name", FILTERS)
class TestEveryBorder:
    @staticmethod
    def run(name, border, volume, **more):
        options = (
            FILTERS[name][0] | more | ({"border_value": CONSTANT} if "constant" in border else {})
        )
        return np.asarray(getattr(sfumato, name)(volume, axes=ZYX, border=border, **options))

    def test_floats(self, name, border):
        for volume in (noise(21, 7, 9), noise(21, 7, 9, dtype="f4"), noise(2, 7, 9)):
            expected = mean(volume, FILTERS[name][1], border)
            rtol = 1e-12 if volume.dtype == "f8" else 2e-6
            np.testing.assert_allclose(self.run(name, border, volume), expected, rtol=rtol)

    def test_integers_are_rounded_once(self, name, border):
        volume = noise(11, 7, 9, dtype="u1")
        expected = mean(volume, FILTERS[name][1], border)
        result = self.run(name, border, volume)
        assert np.abs(result - expected).max() < 0.501
        if name == "box":
            np.testing.assert_array_equal(result, np.floor(expected + 0.5 + 1e-9))

    def test_missing_data(self, name, border):
        volume, kernel = noise(14, 9, 9), FILTERS[name][1]
        volume[volume > 0.99] = volume[3:12, :7, :7] = np.nan
        holes = np.isnan(volume)
        expected = mean(volume, kernel, border, 1.0 - holes)
        np.testing.assert_allclose(self.run(name, border, volume, nan="skip"), expected, rtol=1e-8)
        marked = self.run(name, border, np.nan_to_num(volume, nan=-9), nodata=-9)
        np.testing.assert_allclose(marked, np.where(holes, -9, expected), rtol=1e-8)
        spread = mean(1.0 * holes, kernel, border, constant=0) > 0
        np.testing.assert_array_equal(np.isnan(self.run(name, border, volume)), spread)

    def test_alpha(self, name, border):
        volume, kernel = noise(9, 6, 7, 2), FILTERS[name][1]
        grey, alpha = volume[..., 0], volume[..., 1]
        grey[alpha < 0.3], alpha[alpha < 0.3] = 1e6, 0
        opacity = mean(alpha, kernel, border, constant=1)
        expected = np.stack([mean(grey, kernel, border, alpha, 0), opacity], -1)
        np.testing.assert_allclose(self.run(name, border, volume, alpha="straight"), expected)
        grey *= alpha
        expected[..., 0] *= expected[..., 1]
        np.testing.assert_allclose(self.run(name, border, volume, alpha="premultiplied"), expected)

    def test_chunks_leave_no_seams(self, name, border):
        volume = noise(13, 8, 9)
        volume[5, 4, 4] = np.nan
        chunks = ((1, 2, 7, 3), 5, 6)
        for nan in ("propagate", "preserve"):
            chunked = self.run(name, border, da.from_array(volume, chunks=chunks), nan=nan)
            np.testing.assert_allclose(chunked, self.run(name, border, volume, nan=nan), rtol=1e-12)


@pytest.mark.parametrize("nan", ["propagate", "skip"])
@pytest.mark.parametrize("name", FILTERS)
@pytest.mark.parametrize(
    "borders",
    [
        ("wrap", "mirror", "nearest"),
        ("constant", "reflect", "wrap"),
        ("reflect", "wrap", "renormalize"),
    ],
)
def test_a_border_for_each_axis(borders, name, nan):
    volume, kernel = noise(11, 7, 9), FILTERS[name][1]
    values, weights = volume, np.ones(volume.shape)
    modes = {"wrap": "wrap", "mirror": "reflect", "nearest": "edge", "reflect": "symmetric"}
    for axis, border in enumerate(borders):
        margins = [(5, 5) if each == axis else (0, 0) for each in ZYX]
        if border in modes:
            values, weights = (np.pad(array, margins, modes[border]) for array in (values, weights))
        else:
            values = np.pad(values, margins, constant_values=CONSTANT)
            weights = np.pad(weights, margins, constant_values=border == "constant")
    expected = mean(values, kernel, "nearest", weights)[5:-5, 5:-5, 5:-5]
    for array in (volume, da.from_array(volume, chunks=4)):
        np.testing.assert_allclose(TestEveryBorder.run(name, borders, array, nan=nan), expected)


@pytest.mark.parametrize("order", [(1, 0, 0), (0, 0, 1), (2, 1, 0), 1])
def test_derivatives_and_truncate(order):
    volume, options = noise(12, 7, 9), {"sigma": (1.5, 1, 0.7), "order": order, "truncate": 2.5}
    expected = ndimage.gaussian_filter(volume, **options)
    np.testing.assert_allclose(sfumato.gaussian(volume, axes=ZYX, **options), expected, atol=1e-14)
    padded = ndimage.gaussian_filter(np.pad(volume, 4, constant_values=2), **options)
    for marks in ({}, {"nodata": -9}):
        result = sfumato.gaussian(
            volume, axes=ZYX, border="constant", border_value=2, **options, **marks
        )
        np.testing.assert_allclose(result, padded[4:-4, 4:-4, 4:-4], atol=1e-14)


@pytest.mark.parametrize("name", FILTERS)
def test_signed_integers_and_half_floats(name):
    volume = (noise(11, 7, 9) * 4000 - 2000).round()
    expected = mean(volume, FILTERS[name][1], "renormalize")
    for dtype, error in [("i2", 0.501), ("f2", 0.51)]:
        result = TestEveryBorder.run(name, "renormalize", volume.astype(dtype))
        assert result.dtype == dtype and np.abs(result - expected).max() < error


def test_convolve_with_an_anchor_an_offset_and_negative_weights():
    volume, kernel = noise(9, 8, 7), KERNEL - 0.5
    result = sfumato.convolve(volume, kernel, axes=ZYX, anchor=(0, 2, 1), offset=3)
    np.testing.assert_allclose(result, ndimage.convolve(volume, kernel, origin=(-2, 1, 0)) + 3)


def test_sharpen():
    volume = noise(9, 8, 7)
    detail = volume - ndimage.gaussian_filter(volume, 1)
    result = sfumato.sharpen(volume, axes=ZYX, amount=2, threshold=0.1, border="reflect")
    np.testing.assert_allclose(result, volume + 2 * detail * (np.abs(detail) >= 0.1))


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
def test_a_flat_cut_out_stays_flat_where_alpha_is_copied(alpha):
    opacity = noise(6, 7, 8).clip(0.3) - 0.3
    grey = 0.5 * (opacity if alpha == "premultiplied" else opacity > 0)
    volume, options = np.stack([grey, opacity], -1), {"axes": ZYX, "alpha": alpha}
    np.testing.assert_allclose(sfumato.sharpen(volume, **options), volume)
    sharpened = sfumato.convolve(volume, KERNEL - 0.2, normalize=True, **options)
    np.testing.assert_allclose(sharpened, volume)


def test_premultiplied_floats_keep_light_under_alpha_0():
    volume = noise(6, 7, 8, 2) * [1, 0]
    result = sfumato.box(volume, axes=ZYX, alpha="premultiplied", border="reflect")
    np.testing.assert_allclose(result, ndimage.uniform_filter(volume, 3, axes=ZYX))


def test_linear_light():
    volume = np.zeros((2, 3, 3), np.uint8)
    volume[1] = 255
    assert (sfumato.box(volume, axes=ZYX, light="linear") == 188).all()


def test_a_volume_of_several_bands_in_place():
    volume = noise(18, 300, 400, dtype="f4")
    expected = ndimage.gaussian_filter(volume, (2, 0.5, 0))
    sfumato.gaussian(volume, (2, 0.5, 0), axes=ZYX, border="reflect", out=volume)
    np.testing.assert_allclose(volume, expected, rtol=2e-6)


@pytest.mark.parametrize("kind", [np.asarray, lambda array: da.from_array(array, chunks=4)])
@pytest.mark.parametrize("axes", [(3, 0, 2), (1, 2, 3), (0,), (1,), (3,)])
def test_other_axes_are_independent(axes, kind):
    array, sigmas = noise(5, 2, 7, 6), (1, 2, 0.5)[: len(axes)]
    result = sfumato.gaussian(kind(array), sigmas, axes=axes, border="reflect")
    np.testing.assert_allclose(result, ndimage.gaussian_filter(array, sigmas, axes=axes))


@pytest.mark.parametrize(("shape", "axis"), [((20,), 0), ((9, 8), 0), ((9, 8), 1), ((6, 7, 3), 0)])
def test_one_axis(shape, axis):
    array, row = noise(*shape), [1, 2, 4, 8]
    for result, expected in [
        (sfumato.convolve(array, row, axes=axis), ndimage.convolve1d(array, row, axis)),
        (sfumato.erode(array, 2, axes=axis), ndimage.minimum_filter1d(array, 5, axis)),
        (sfumato.median(array, axes=axis), ndimage.median_filter(array, 3, axes=(axis,))),
    ]:
        np.testing.assert_allclose(result, expected, strict=True)


def test_a_plan():
    volume = noise(6, 7, 8, dtype="f4")
    plan = sfumato.plan("gaussian", volume, sigma=1, axes=ZYX)
    assert "volume" in plan.describe()
    np.testing.assert_array_equal(plan(volume), sfumato.gaussian(volume, 1, axes=ZYX))


@pytest.mark.parametrize("name", FILTERS)
def test_opencl_agrees_with_the_cpu(name):
    device = next((name for name in sfumato.devices() if name.startswith("opencl")), None)
    if device is None:
        pytest.skip("there is no OpenCL device")
    volume, run = noise(11, 7, 9, dtype="f4"), TestEveryBorder.run
    for border in ("reflect", "renormalize", "constant"):
        expected = run(name, border, volume)
        np.testing.assert_allclose(run(name, border, volume, device=device), expected, rtol=4e-6)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("kuwahara", {}, "kuwahara cannot be used on a volume"),
        ("box", {"passes": 2}, "passes cannot"),
        ("box", {"region": (0, 0, 2, 2)}, "region"),
        ("box", {"mask": np.ones((6, 7))}, "mask"),
        ("box", {"size": (2.5, 3, 3)}, "size 2.5 along z"),
        ("gaussian", {"sigma": (1, 2)}, "one for each of three"),
        ("convolve", {"kernel": "edge"}, "three axes"),
        ("convolve", {"kernel": KERNEL, "valid": True}, "valid cannot"),
        ("convolve", {"kernel": KERNEL, "anchor": (4, 0, 0)}, "anchor 4 along z"),
        ("convolve", {"kernel": -KERNEL, "border": "renormalize"}, "negative"),
        ("gaussian", {"order": (1, 0, 0), "border": "renormalize"}, "with a derivative"),
        ("gaussian", {"order": (1, 0, 0), "nan": "skip"}, "derivative cannot skip"),
        ("convolve", {"kernel": KERNEL, "border": ("zero", "renormalize", "wrap")}, "only one of"),
        ("bokeh", {"axes": 0}, "one axis"),
    ],
)
def test_what_is_not_supported_is_named(name, options, message):
    with pytest.raises(ValueError, match=message):
        getattr(sfumato, name)(noise(5, 6, 7), **{"axes": ZYX} | options)


def test_a_kernel_is_normalized_by_the_rules_of_a_flat_one():
    volume = np.random.default_rng(0).random((5, 6, 7))
    options = {"axes": (0, 1, 2), "normalize": True}
    overflowing = sfumato.correlate(volume, np.full((3, 3, 3), 1e308), **options)
    assert np.allclose(overflowing, sfumato.box(volume, 1, axes=(0, 1, 2), border="reflect"))
    with pytest.raises(ValueError, match="sum is 0"):
        sfumato.correlate(volume, np.float16([0.1, 0.2, -0.3]).reshape(3, 1, 1), **options)
