"""--axes, and arrays whose axes are ambiguous."""

import numpy as np
import pytest
from scipy import ndimage


def save(sfumato, shape, order="C"):
    array = np.random.default_rng(0).random(shape).copy(order)
    np.save(sfumato.folder / "in.npy", array)
    return array


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((3, 20, 30), [], "--axes tyx to"),
        ((20, 20, 17), [], "--axes yxc for"),
        ((5, 9, 5), [], "ambiguous"),
        ((2, 3, 9, 9), [], "--axes tyxc for"),
        ((2, 3, 4, 9, 9), [], "has 5 axes; name them"),
        ((9, 9), ["--axes", "tyx"], "names 3 axes, and the array has 2"),
    ],
)
def test_an_array_is_refused_unless_its_axes_are_clear(sfumato, shape, options, message):
    save(sfumato, shape)
    assert message in sfumato("box", *options, "in.npy", "out.npy", status=1).stderr
    assert not (sfumato.folder / "out.npy").exists()


@pytest.mark.parametrize(
    ("shape", "order", "options", "filtered"),
    [
        ((17, 17, 16), "C", [], (0, 1)),
        ((3, 20, 30), "C", ["--axes", "yxc"], (0, 1)),
        ((3, 20, 30), "C", ["--axes", "tyx"], (1, 2)),
        ((3, 20, 30), "F", ["--axes", "tyx"], (1, 2)),
        ((1, 20, 30), "C", ["--axes", "tyx"], (1, 2)),
        ((2, 3, 9, 9), "C", ["--axes", "tyxc"], (1, 2)),
        ((3, 20, 30), "C", ["--axes", "cyx"], (1, 2)),
        ((2, 3, 9, 8), "F", ["--axes", "tcyx"], (2, 3)),
    ],
)
def test_y_and_x_are_filtered(sfumato, shape, order, options, filtered):
    array = save(sfumato, shape, order)
    sfumato("box", "--border", "reflect", *options, "in.npy", "out.npy")
    expected = ndimage.uniform_filter(array, 3, axes=filtered)
    np.testing.assert_allclose(np.load(sfumato.folder / "out.npy"), expected, strict=True)


def test_an_ambiguous_array_can_be_converted(sfumato):
    array = save(sfumato, (3, 20, 30))
    sfumato("convert", "in.npy", "out.npy")
    np.testing.assert_array_equal(np.load(sfumato.folder / "out.npy"), array)
