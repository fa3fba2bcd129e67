"""A call that repeats an earlier one's options reuses its plan, and must never get another's."""

import numpy as np
import pytest
import sfumato
from sfumato import _native


@pytest.fixture
def plans_made(monkeypatch):
    made, create_plan = [], _native.create_plan
    monkeypatch.setattr(_native, "create_plan", lambda *args: made.append(1) or create_plan(*args))
    return made


def the_long_way(function, image, **options):
    return function(image.view(type("Subclass", (np.ndarray,), {})), **options)


def test_a_repeated_call_makes_no_new_plan(photo, rng, plans_made):
    kernel = rng.random((3, 3))
    for _ in range(5):
        sfumato.gaussian(photo, (1.25, 0.75))
        sfumato.convolve(photo, kernel.copy())
    assert len(plans_made) == 4  # the second of each is kept


def test_a_wide_window_is_not_kept(photo, plans_made):
    for _ in range(3):
        sfumato.bokeh(photo, 70)
    assert len(plans_made) == 3


def test_a_kernel_may_change_between_calls(photo):
    kernel = np.array([[1.0, 0, 0]])
    for _ in range(2):
        sfumato.correlate(photo, kernel)
    kernel[0] = 0, 1, 0
    np.testing.assert_array_equal(sfumato.correlate(photo, kernel), photo)


def test_a_hashable_number_may_change_between_calls(photo):
    class Number:
        value = 2.0

        def __float__(self):
            return self.value

    sigma = Number()
    for _ in range(2):
        sfumato.gaussian(photo, sigma)
    sigma.value = 0.0
    np.testing.assert_array_equal(sfumato.gaussian(photo, sigma), photo)


def test_shapes_and_types_may_change_between_calls(photo):
    for image in (
        photo,
        photo[:9],
        photo[..., 0],
        photo.astype("f4"),
        np.stack([photo] * 2),
        photo,
    ):
        for out_type in (None, "f32", np.float64):
            expected = the_long_way(sfumato.box, image, radius=2, out_type=out_type)
            for result in (
                sfumato.box(image, 2, out_type=out_type),
                sfumato.box(image, 2, out=np.empty_like(expected)),
            ):
                np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("axes", [0, 1, (0, 1), (1, 0)])
def test_axes(photo, axes):
    for image in (photo, photo[..., 0]) if axes else (photo, photo[..., 0], photo[:, 0, 0]):
        size = (3, 7) if isinstance(axes, tuple) else 5
        expected = the_long_way(sfumato.median, image, size=size, axes=axes)
        np.testing.assert_array_equal(sfumato.median(image, size=size, axes=axes), expected)
        planned = sfumato.plan(sfumato.median, image, size=size, axes=axes)
        np.testing.assert_array_equal(planned(image), expected)


def test_a_plan_runs_its_own_plan_and_refuses_other_images(photo, plans_made):
    planned = sfumato.plan(sfumato.box, photo)
    planned(photo)
    assert len(plans_made) == 1
    for other in (photo[1:], photo[..., 0], photo.astype("f4")):
        with pytest.raises(ValueError, match="the plan is for"):
            planned(other)


def test_an_ambiguous_array_stays_so():
    volume = np.zeros((5, 6, 20), np.uint8)
    for _ in range(2):
        sfumato.box(volume, channel_axis=-1)
        sfumato.box(volume[..., :3])
    with pytest.raises(ValueError, match="ambiguous"):
        sfumato.box(volume)
