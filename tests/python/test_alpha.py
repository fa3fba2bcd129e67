"""Cut-outs under negative weights, and light under alpha 0."""

import numpy as np
import pytest
import sfumato
from scipy import ndimage

SHARPEN = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], float)

LINEAR = {
    "box": lambda image, **more: sfumato.box(image, 2, **more),
    "gaussian": lambda image, **more: sfumato.gaussian(image, 1.5, **more),
    "bokeh": lambda image, **more: sfumato.bokeh(image, 3, **more),
    "fft": lambda image, **more: sfumato.bokeh(image, 3, method="fft", **more),
    "pixelate": lambda image, **more: sfumato.pixelate(image, 5, **more),
    "defocus": lambda image, **more: sfumato.defocus(image, np.eye(32), 3, focus=1, **more),
    "sharpen": lambda image, **more: sfumato.sharpen(image, 1.5, **more),
    "convolve": lambda image, **more: sfumato.convolve(image, SHARPEN, **more),
}


@pytest.mark.parametrize("alpha", ["straight", "premultiplied"])
@pytest.mark.parametrize("dtype, white", [("u1", 255), ("u2", 65535), ("f4", 1)])
@pytest.mark.parametrize("name", ["sharpen", "convolve"])
def test_a_flat_cut_out_stays_flat(name, dtype, white, alpha):
    cut_out = np.zeros((32, 32, 4), dtype)
    cut_out[8:24, 8:24] = np.array([0.4, 0.2, 0.8, 1]) * white
    np.testing.assert_allclose(LINEAR[name](cut_out, alpha=alpha), cut_out, atol=1e-5)


@pytest.mark.parametrize("method", ["direct", "fft"])
def test_invisible_neighbours_count_as_the_pixel(method):
    random = np.random.default_rng(0)
    image, kernel = random.random((20, 30, 2)), random.normal(size=(3, 5))
    image[..., 1] = np.clip(3 * image[..., 1] - 1, 0, 1)
    colour, alpha = image[..., 0], image[..., 1]
    invisible = kernel.sum() - ndimage.correlate(alpha, kernel)
    wanted = (ndimage.correlate(colour * alpha, kernel) + colour * invisible) * (alpha > 0)
    result = sfumato.correlate(image, kernel, alpha="straight", method=method)
    np.testing.assert_allclose(result, np.dstack([wanted, alpha]), atol=1e-11)


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("name", LINEAR)
def test_light_under_alpha_0_is_filtered_as_it_is(name, masked):
    random = np.random.default_rng(1)
    glow = np.zeros((32, 32, 4), "f4")
    glow[..., :3] = random.uniform(1, 5, (32, 32, 3))
    more = {"mask": random.random((32, 32))} if masked else {}
    result = LINEAR[name](glow, alpha="premultiplied", **more)
    np.testing.assert_allclose(result, LINEAR[name](glow, **more), atol=1e-4)
