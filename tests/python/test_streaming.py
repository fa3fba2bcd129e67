"""Outputs so large that the CPU writes them with non-temporal stores (src/cpu/tile/streaming.h)."""

import numpy as np
import pytest
import sfumato
from numpy.testing import assert_array_equal

STREAMED_BYTES = 24 << 20
BANDS = 4  # each is too small to be streamed
GUARD = -7
CPU_DEVICES = [name for name in sfumato.devices() if name.startswith("cpu:")]


@pytest.mark.parametrize(
    ("dtype", "width", "channels", "offset", "padding", "border", "method"),
    [
        ("f4", 2048, 1, 0, 0, "reflect", "direct"),
        ("f4", 2051, 1, 16, 4, "reflect", "direct"),
        ("f4", 1500, 3, 48, 32, "renormalize", "direct"),
        ("f4", 2048, 1, 4, 0, "reflect", "direct"),
        ("f4", 2048, 1, 0, 4, "reflect", "direct"),
        ("f8", 1027, 1, 32, 8, "constant", "direct"),
        ("f4", 2051, 1, 16, 4, "renormalize", "separable"),
        ("f8", 1500, 3, 48, 32, "reflect", "separable"),
    ],
)
def test_a_large_output_equals_its_bands(
    rng, dtype, width, channels, offset, padding, border, method
):
    """The output starts `offset` bytes into a cache line, with `padding` bytes after each row."""
    size, samples = np.dtype(dtype).itemsize, width * channels
    height, pitch = STREAMED_BYTES // (samples * size) + 3, samples + padding // size
    image, kernel = rng.random((height, width, channels), dtype), rng.random((3, 3))
    if method == "separable":
        kernel = np.outer(kernel[0], kernel[1])
    memory = np.full(height * pitch + 64, GUARD, dtype)
    start = (64 + -memory.ctypes.data % 64 + offset) // size
    rows = memory[start : start + height * pitch].reshape(height, pitch)
    out = rows[:, :samples].reshape(image.shape)

    for device in CPU_DEVICES:
        options = {"border": border, "method": method, "device": device}
        sfumato.correlate(image, kernel, out=out, **options)
        for band in np.array_split(np.arange(height), BANDS):
            top, first, end = max(band[0] - 1, 0), band[0], band[-1] + 1
            expected = sfumato.correlate(image[top : end + 1], kernel, **options)
            assert_array_equal(out[first:end], expected[first - top : end - top])
        out[...] = GUARD
        assert (memory == GUARD).all()


@pytest.mark.parametrize(("width", "border"), [(2048, "renormalize"), (2080, "reflect")])
def test_a_large_box_equals_one_that_is_not_streamed(rng, width, border):
    """Rows that are not aligned to 16 bytes are written with plain stores."""
    image = rng.random((STREAMED_BYTES // (4 * width) + 3, width), "f4")
    plain = np.empty((len(image), width + 1), "f4")[:, :width]
    for device in CPU_DEVICES:
        sfumato.box(image, 9, out=plain, border=border, device=device)
        assert_array_equal(sfumato.box(image, 9, border=border, device=device), plain)
