"""int16 and float16, which the library takes as they are."""

import numpy as np
import pytest
import sfumato
from filter_calls import CALLS
from numpy.testing import assert_allclose, assert_array_equal

EXACT_CALLS = [
    ("box", {"radius": 4}),
    ("box", {"size": 301, "border": "reflect", "rounding": "down"}),
    ("median", {"radius": 2}),
    ("opening", {"radius": 3, "border": "renormalize"}),
    ("kuwahara", {"radius": 3}),
]


@pytest.mark.parametrize(("name", "options"), EXACT_CALLS)
def test_int16_is_uint16_shifted(rng, name, options):
    image = rng.integers(0, 65536, (90, 400), np.uint16)
    signed = getattr(sfumato, name)((image ^ 0x8000).view(np.int16), **options)
    assert signed.dtype == np.int16
    assert_array_equal(signed.view(np.uint16) ^ 0x8000, getattr(sfumato, name)(image, **options))


@pytest.mark.parametrize("device", ["cpu", "opencl"])
@pytest.mark.parametrize("name", ["bokeh", "defocus"])
def test_wide_lenses_keep_negative_values(rng, name, device):
    if not any(found.startswith(device) for found in sfumato.devices()):
        pytest.skip(f"there is no {device} device")
    image = rng.integers(-3000, -1000, (54, 66), np.int16)
    expected = CALLS[name](image.astype(np.float32), radius=14)
    assert_allclose(CALLS[name](image, radius=14, device=device), expected, atol=2)


def test_every_half_keeps_its_value_and_its_order():
    halves = np.arange(65536, dtype=np.uint16).view(np.float16).reshape(256, 256)
    floats = halves.astype(np.float32)
    assert_array_equal(sfumato.box(halves, 0, out_type="f32"), floats)
    for function in (sfumato.median, sfumato.dilate, sfumato.gaussian):
        with np.errstate(over="ignore"):
            assert_array_equal(function(halves), function(floats).astype(np.float16))


def test_int16_counts_as_linear_light(rng):
    image = rng.integers(-1000, 3000, (30, 30), np.int16)
    assert_array_equal(sfumato.bokeh(image, 3), sfumato.bokeh(image, 3, light="stored"))
