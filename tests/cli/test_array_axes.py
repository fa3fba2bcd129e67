"""--axes, and arrays whose axes are ambiguous."""

import numpy as np
import pytest
import tifffile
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


@pytest.mark.parametrize("border", ["reflect", "wrap", "nearest"])
@pytest.mark.parametrize(("shape", "axes"), [((37, 6, 7), "zyx"), ((5, 6, 7, 2), "zyxc")])
def test_a_volume_with_a_sigma_for_each_axis(sfumato, shape, axes, border):
    array = save(sfumato, shape)
    sfumato("gaussian", "-s", "2,0.5,1", "--border", border, "--axes", axes, "in.npy", "out.npy")
    expected = ndimage.gaussian_filter(array, (1, 0.5, 2), mode=border, axes=(0, 1, 2))
    np.testing.assert_allclose(np.load(sfumato.folder / "out.npy"), expected, strict=True)


@pytest.mark.parametrize("dtype", ["u2", "i2"])
def test_a_tiff_stack_with_missing_data_is_rounded_once(sfumato, dtype):
    stack = np.random.default_rng(0).poisson(3, (21, 6, 7)).astype(dtype)
    tifffile.imwrite(sfumato.folder / "in.tif", stack)
    sfumato("box", "--nodata", "0", "--border", "wrap", "--axes", "zyx", "in.tif", "out.tif")
    total, count = (ndimage.uniform_filter(1.0 * a, 3, mode="wrap") for a in (stack, stack > 0))
    expected = np.where(stack > 0, np.floor(total / count + 0.5 + 1e-9), 0).astype(dtype)
    result = tifffile.imread(sfumato.folder / "out.tif")
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("box --size 3x3x3 in.npy", 2, "needs --axes zyx"),
        ("box --size 3x3x0 --axes zyx in.npy", 2, "below the limit"),
        ("kuwahara --axes zyx in.npy", 2, "box, gaussian or sharpen"),
        ("box + box --axes zyx in.npy", 2, "one filter"),
        ("box --mask in.npy --axes zyx in.npy", 2, "--mask cannot"),
        ("box --light linear --axes zyx in.npy", 2, "--light linear cannot"),
        ("box --region 0,0,2,2 --axes zyx in.npy", 1, "a region"),
        ("box --size 3x5 --axes zyx in.npy", 1, "one for z too"),
        ("box --axes zyx in.csv", 1, "only a .npy array or"),
    ],
)
def test_what_a_volume_cannot_take_is_named(sfumato, command, status, message):
    save(sfumato, (5, 6, 7))
    (sfumato.folder / "in.csv").write_text("1,2\n3,4\n")
    assert message in sfumato(*command.split(), "out.npy", status=status).stderr
    assert not (sfumato.folder / "out.npy").exists()
