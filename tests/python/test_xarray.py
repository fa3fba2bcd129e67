"""A DataArray keeps its labels, and they decide what is filtered."""

import dask
import numpy as np
import pytest
import sfumato
import xarray as xr
from filter_calls import CALLS, assert_same, each_filter


@pytest.fixture
def grid(rng):
    coords = {"y": np.arange(12.0)[::-1], "x": np.arange(12) * 30}
    values = rng.random((12, 12), np.float32)
    return xr.DataArray(values, coords, ("y", "x"), "height", {"units": "m"})


@pytest.fixture
def series(grid):
    return xr.concat([grid * (1 + step) for step in range(5)], "time")


def row(values, dtype, **attrs):
    return xr.DataArray(np.array([values], dtype), dims=("y", "x"), attrs=attrs)


@each_filter
def test_labels_are_kept(name, photo):
    image = xr.DataArray(photo, {"band": list("rgb")}, ("y", "x", "band"), "cat", {"by": "me"})
    xr.testing.assert_identical(CALLS[name](image), image.copy(data=CALLS[name](photo)))


def test_a_lazy_array_stays_lazy(series):
    lazy = series.chunk(time=2, x=5)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        result = sfumato.box(lazy, mask=lazy > 0.5)
    assert result.chunks == lazy.chunks
    xr.testing.assert_allclose(result.compute(), sfumato.box(series, mask=series > 0.5))


def test_axes_go_by_name(series):
    expected = sfumato.box(series.values, size=(3, 5), axes=(2, 0), nodata=np.nan)
    assert_same(sfumato.box(series, size=(3, 5), axes=("x", "time")).values, expected)
    expected = sfumato.kuwahara(series[:3].values, 2, channel_axis=0)
    assert_same(sfumato.kuwahara(series[:3], 2, channel_axis="time").values, expected)
    with pytest.raises(ValueError, match="'lat' is not among"):
        sfumato.box(series, axes=("lat", "x"))


@pytest.mark.parametrize("dims", [("time", "y", "x"), ("y", "time", "x"), ("y", "x", "time")])
def test_a_map_is_filtered_wherever_its_dimensions_are(series, dims):
    result = sfumato.box(series.transpose(*dims), size=(3, 5))
    xr.testing.assert_allclose(result.isel(time=2), sfumato.box(series[2], size=(3, 5)))


@pytest.mark.parametrize("function", [sfumato.convolve, sfumato.correlate])
@pytest.mark.parametrize("anchor", [None, (0, 3), 1])
@pytest.mark.parametrize("axes", [None, ("x", "y")])
def test_valid_outputs_keep_their_places(grid, rng, function, anchor, axes):
    options = {"kernel": rng.random((4, 5)), "anchor": anchor, "axes": axes}
    result = function(grid, valid=True, **options)
    assert result.size == 9 * 8
    xr.testing.assert_allclose(result, function(grid, **options).sel(result.coords))


@pytest.mark.parametrize("key", ["_FillValue", "missing_value", "nodata"])
@pytest.mark.parametrize("out_type", [None, "f32"])
def test_a_fill_value_marks_holes(key, out_type):
    result = sfumato.box(row([90, 90, -9999, 60, 30], "i2", **{key: -9999}), out_type=out_type)
    assert result.values.tolist() == [[90, 90, -9999, 45, 45]]
    assert result.attrs[key] == -9999
    assert result.attrs[key].dtype == result.dtype


def test_several_fill_values_become_one():
    result = sfumato.box(row([8, -1, 4, -2, 6], "i2", _FillValue=-1, missing_value=-2))
    assert result.values.tolist() == [[8, -1, 4, -1, 6]]
    assert result.attrs == {"_FillValue": -1, "missing_value": -1}


def test_a_fill_value_that_no_sample_can_hold_marks_nothing():
    assert sfumato.box(row([1, 255], "u1", _FillValue=-1)).values.tolist() == [[128, 128]]


def test_decoded_holes_stay_holes_and_the_packing_is_dropped():
    packed = row([90, 90, -1, 60, 30], "i2", _FillValue=-1, scale_factor=2.0, add_offset=10.0)
    result = sfumato.box(xr.decode_cf(packed.to_dataset(name="v"))["v"])
    np.testing.assert_allclose(result, [[190, 190, np.nan, 100, 100]])
    assert result.encoding == {"_FillValue": -1}
    assert sfumato.box(packed).attrs == packed.attrs
    with pytest.raises(ValueError, match="add_offset"):
        sfumato.correlate(packed, "sobel-x")
    with pytest.raises(ValueError, match="add_offset"):
        sfumato.gaussian(packed, 1, order=(0, 1))


def test_holes_stay_holes_after_arithmetic_has_dropped_the_encoding():
    anomalies = row([95, 95, np.nan, 65, 35], "f4") - 5
    np.testing.assert_allclose(sfumato.box(anomalies), [[90, 90, np.nan, 45, 45]])
    np.testing.assert_allclose(sfumato.box(anomalies, nan="skip"), [[90, 90, 75, 45, 45]])
    assert sfumato.box(anomalies, nan="propagate").isnull().sum() == 3


def test_untrue_attributes_are_dropped(grid):
    kept = {"units": "m", "standard_name": "altitude"}
    grid.attrs = kept | {"actual_range": (0, 1), "valid_max": 1, "STATISTICS_MEAN": 0.5}
    assert sfumato.sharpen(grid).attrs == kept
    assert sfumato.correlate(grid, "sobel-x").attrs == {"units": "m"}
    assert sfumato.gaussian(grid, 1, order=(0, 1)).attrs == {"units": "m"}
    assert sfumato.gaussian(grid, (1, 0), order=(0, 1)).attrs == kept
    assert len(grid.attrs) == 5


def test_other_inputs_are_matched_by_their_labels(grid, series):
    mask = grid > 0.5
    shuffled = mask.sortby("y").T
    for image in (grid, series, series.transpose("y", "time", "x")):
        expected = sfumato.box(image, mask=mask.values)
        xr.testing.assert_identical(sfumato.box(image, mask=shuffled), expected)
    expected = sfumato.box(grid, mask=np.tile(grid.x > 100, (12, 1)))
    xr.testing.assert_identical(sfumato.box(grid, mask=grid.x > 100), expected)
    expected = sfumato.defocus(grid, grid.values, 3)
    xr.testing.assert_identical(sfumato.defocus(grid, grid.T, 3), expected)
    with pytest.raises(ValueError, match="mask lacks some of the image's coordinates along 'x'"):
        sfumato.box(grid, mask=mask.assign_coords(x=mask.x + 1))


def test_out_is_filled(grid):
    expected = sfumato.box(grid)
    assert sfumato.box(grid, out=grid) is grid
    xr.testing.assert_identical(grid, expected)


def test_a_plan_knows_its_fill_value():
    image = row([8, -1, 4], "i2", _FillValue=-1)
    blur = sfumato.plan(sfumato.box, like=image, axes=("y", "x"))
    xr.testing.assert_identical(blur(image), image)
    with pytest.raises(ValueError, match="fill value"):
        blur(image.assign_attrs(_FillValue=4))


def test_one_or_three_dimensions_are_filtered(series):
    result = sfumato.convolve(series, [1, 2, 4], axes="time", valid=True)
    xr.testing.assert_allclose(result, sfumato.convolve(series, [1, 2, 4], axes=0)[1:-1])
    expected = sfumato.gaussian(series.values, axes=(0, 1, 2), nodata=np.nan)
    assert_same(sfumato.gaussian(series, axes=series.dims).values, expected)


def test_a_fill_value_marks_holes_in_a_mask_and_a_depth_map(grid):
    image, mask = row([0, 30, 60, 120], "f4"), row([255, 1, 1, 0], "u1", _FillValue=255)
    assert sfumato.box(image, mask=mask).values.tolist() == [[0, 45, 45, 120]]
    depth = grid.where(grid > 0.3)
    filled = depth.fillna(-9999).assign_attrs(_FillValue=-9999)
    xr.testing.assert_identical(sfumato.defocus(grid, filled, 3), sfumato.defocus(grid, depth, 3))
