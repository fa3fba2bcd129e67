"""Which axes are filtered, and arrays whose axes are ambiguous."""

import itertools
import pickle

import dask.array as da
import numpy as np
import pytest
import sfumato
from scipy import ndimage


def noise(*shape):
    return np.random.default_rng(0).random(shape)


@pytest.mark.parametrize("shape", [(9, 20, 30), (3, 20, 20), (20, 20, 17), (5, 9, 5), (2, 3, 9, 9)])
@pytest.mark.parametrize("kind", [np.asarray, da.from_array])
def test_an_ambiguous_array_is_refused_unless_told(shape, kind):
    image = noise(*shape)
    with pytest.raises(ValueError, match=r"ambiguous.*axes=\(-2, -1\).*channel_axis=-1"):
        sfumato.box(kind(image))
    with pytest.raises(ValueError, match="ambiguous"):
        sfumato.plan("box", kind(image))
    told = sfumato.box(kind(image), channel_axis=-1, border="reflect")
    np.testing.assert_allclose(told, ndimage.uniform_filter(image, 3, axes=(-3, -2)))


@pytest.mark.parametrize("shape", [(1, 1, 4), (17, 17, 16), (2, 6, 6, 5)])
def test_a_short_last_axis_holds_channels(shape):
    image = noise(*shape)
    np.testing.assert_array_equal(sfumato.box(image), sfumato.box(image, channel_axis=-1))


def test_a_pickled_plan_still_knows_that_it_was_not_told():
    plan = pickle.loads(pickle.dumps(sfumato.plan("box", noise(9, 9, 3))))
    with pytest.raises(ValueError, match="ambiguous"):
        plan(noise(3, 9, 9))


@pytest.mark.parametrize("axes", list(itertools.permutations(range(3), 2)))
@pytest.mark.parametrize("kind", [np.asarray, lambda array: da.from_array(array, chunks=5)])
def test_pairs_follow_the_order_of_axes(axes, kind):
    image = noise(7, 8, 9)
    expected = ndimage.gaussian_filter(image, (1, 2), axes=axes)
    result = sfumato.gaussian(kind(image), (1, 2), axes=axes, border="reflect")
    np.testing.assert_allclose(result, expected)


def test_a_mask_of_the_images_shape_lies_as_the_image_does():
    image = noise(8, 8, 8)
    mask = image > 0.5
    result = sfumato.sharpen(image, axes=(2, 0), mask=mask)
    np.testing.assert_allclose(result, np.where(mask, sfumato.sharpen(image, axes=(2, 0)), image))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axes": (0, 3)}, "axis 3 is not among"),
        ({"axes": (0, -3)}, "twice"),
        ({"axes": ()}, "must name"),
        ({"axes": (0, 1), "channel_axis": 1}, "also among"),
    ],
)
def test_wrong_axes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        sfumato.box(noise(5, 6, 7), **options)
