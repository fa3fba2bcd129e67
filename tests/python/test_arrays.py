"""NumPy arrays of every layout and type."""

import tracemalloc

import numpy as np
import pytest
import sfumato
from filter_calls import CALLS, DEPTH, assert_same, each_filter
from scipy import ndimage


def unaligned(image):
    array = np.empty(image.nbytes + 1, np.uint8)[1:].view(image.dtype).reshape(image.shape)
    array[...] = image
    return array


def read_only(image):
    array = image.copy()
    array.flags.writeable = False
    return array


VIEWS = {
    "column-major": np.asfortranarray,
    "planar": lambda a: np.moveaxis(np.ascontiguousarray(np.moveaxis(a, 2, 0)), 0, 2),
    "reversed": lambda a: a[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "stepped": lambda a: a.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "padded": lambda a: np.dstack([a, a[..., 0]])[..., :3],
}
COPIED = {"big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")), "unaligned": unaligned}
LAYOUTS = VIEWS | COPIED


@each_filter
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_the_layout_does_not_matter(name, dtype, photo):
    image = photo.astype(dtype)
    expected = CALLS[name](image)
    assert expected.dtype == image.dtype
    assert not np.array_equal(expected, image)
    assert_same(CALLS[name](read_only(image)), expected)
    for arrange in LAYOUTS.values():
        assert_same(CALLS[name](arrange(image)), expected)
        out = arrange(np.zeros_like(image))
        assert CALLS[name](image, out=out) is out
        np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("layout", VIEWS)
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8"])
def test_no_copy_is_made(layout, dtype):
    image, out = (VIEWS[layout](np.ones((200, 300, 3), dtype)) for _ in range(2))
    tracemalloc.start()
    sfumato.box(image, out=out)
    sfumato.box(image[None], out=out[None])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * 300


def test_a_broadcast_image():
    row = np.array([0, 0, 9, 0, 0], np.uint8)
    assert sfumato.box(np.broadcast_to(row, (3, 5))).tolist() == [[0, 3, 3, 3, 0]] * 3


def test_lists_and_subclasses_give_plain_arrays(tmp_path):
    assert_same(sfumato.box([[0, 0, 9, 0, 0]]), np.array([[0, 3, 3, 3, 0]]))
    out = np.memmap(tmp_path / "out", np.uint8, "w+", shape=(1, 3))
    assert sfumato.box(np.uint8([[3, 6, 9]]), out=out, border="nearest") is out
    assert type(sfumato.box(out)) is np.ndarray
    assert out.tolist() == [[4, 6, 8]]


@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u4", "u8"])
def test_other_integers_round_halves_up_and_clamp(dtype):
    limits = np.iinfo(dtype)
    values = [1, 2, 3, 5] if limits.min == 0 else [-3, -2, -1, 5]
    halves = sfumato.correlate(np.array([values], dtype), [0.5])
    assert_same(halves, np.array([[(value + 1) // 2 for value in values]], dtype))
    low, high = sfumato.correlate(np.array([[limits.min, limits.max]], dtype), [2])[0].tolist()
    assert low == limits.min
    assert high == limits.max if limits.bits < 64 else high >= limits.max - 2048


def test_large_integers_keep_their_digits():
    image = np.full((3, 4), 2**31 - 5, np.int32)
    assert_same(sfumato.gaussian(image, 2), image)
    odd = np.full((2, 2), 2**52 + 1)
    assert_same(sfumato.box(odd, 0), odd)


def test_bool_is_the_majority():
    image = np.array([[1, 0, 0, 1, 0, 1, 1]], bool)
    assert_same(sfumato.box(image), np.array([[1, 0, 0, 0, 1, 1, 1]], bool))
    np.testing.assert_allclose(sfumato.box(image, out_type="f32")[0, :2], [1 / 2, 1 / 3], 1e-6)


@pytest.mark.parametrize("dtype", [np.float16, np.longdouble])
def test_other_floats(dtype, photo):
    result = sfumato.gaussian(photo.astype(dtype), 2, border="reflect")
    assert result.dtype == dtype
    np.testing.assert_allclose(result, ndimage.gaussian_filter(photo * 1.0, (2, 2, 0)), 1e-3)


@pytest.mark.parametrize("out_type", ["f32", "float32", np.float32, np.dtype("f4")])
def test_out_type_neither_rounds_nor_clamps(out_type):
    result = sfumato.correlate(np.uint8([[1, 255]]), [-1.5], out_type=out_type)
    assert_same(result, np.float32([[-1.5, -382.5]]))


@pytest.mark.parametrize("dtype", ["u1", "i2", "i4", "f4"])
def test_a_float_out_sets_the_type(dtype):
    out = sfumato.correlate(np.array([[1, 3]], dtype), [0.5], out=np.empty((1, 2)))
    assert out.tolist() == [[0.5, 1.5]]


@pytest.mark.parametrize("shape", [(0, 5), (4, 0), (4, 5, 0), (0, 4, 5, 3), (0, 0, 3)])
@each_filter
def test_empty_arrays(shape, name):
    assert_same(CALLS[name](np.empty(shape, np.int16)), np.empty(shape, np.int16))


@each_filter
def test_stacks_and_channel_axes(name, rng):
    call = CALLS[name]
    stack = rng.integers(0, 256, (2, 2, 9, 12, 3), dtype=np.uint8)
    expected = np.array([[call(image) for image in images] for images in stack])
    for axis in range(-5, 5):
        result = call(np.moveaxis(stack, -1, axis), channel_axis=axis)
        assert_same(result, np.moveaxis(expected, -1, axis))
    greys = stack[0, ..., 0]
    assert_same(call(greys, channel_axis=None), np.array([call(grey) for grey in greys]))


@pytest.mark.parametrize(
    ("axis", "shape"), [(-1, (5, 5, 9)), (0, (6, 7, 6)), (1, (5, 8, 6)), (None, (6, 7, 6))]
)
def test_valid_shrinks_the_right_axes(axis, shape):
    result = sfumato.convolve(np.ones((6, 8, 9)), np.ones((2, 4)), valid=True, channel_axis=axis)
    np.testing.assert_allclose(result, np.full(shape, 8.0), strict=True)


@each_filter
def test_out_may_overlap(name, photo):
    expected = CALLS[name](photo)
    image = photo.copy()
    assert_same(CALLS[name](image, out=image), expected)
    both = np.concatenate([photo, photo[:2]])
    assert_same(CALLS[name](both[:-2], out=both[2:]), expected)
    frames = np.stack([photo] * 3)
    assert_same(CALLS[name](frames[:-1], out=frames[1:]), np.stack([expected] * 2))


def test_out_may_be_the_mask(rng):
    frames, mask = rng.random((2, 3, 8, 9))
    expected = sfumato.box(frames, mask=mask[0].copy(), channel_axis=None)
    assert_same(sfumato.box(frames, mask=mask[0], channel_axis=None, out=mask), expected)


def test_pairs_are_in_array_order():
    dot = np.zeros((7, 9), np.float32)
    dot[3, 4] = 1
    assert np.argwhere(sfumato.box(dot, size=(1, 3))).tolist() == [[3, 3], [3, 4], [3, 5]]
    assert not sfumato.gaussian(dot, np.array([0, 1]))[2].any()
    moved = sfumato.correlate(dot, [[1, 0, 0], [0, 0, 0]], anchor=(1, 2))
    assert np.argwhere(moved).tolist() == [[4, 6]]


def test_blue_first_order(photo):
    painted = sfumato.kuwahara(photo[..., ::-1], 2, guide="luma", channel_order="bgr")
    assert_same(painted[..., ::-1], sfumato.kuwahara(photo, 2, guide="luma"))


def test_alpha_lends_no_invisible_colour():
    row = np.uint8([[[255, 0, 0, 255], [0, 255, 0, 0], [0, 255, 0, 0]]])
    result = sfumato.box(row, size=(1, 3), border="nearest", alpha="straight")
    assert result.tolist() == [[[255, 0, 0, 170], [255, 0, 0, 85], [0, 0, 0, 0]]]


@each_filter
def test_region_and_mask(name, photo):
    call = CALLS[name]
    inside = np.zeros(photo.shape[:2], bool)
    inside[2:9, 5:] = True
    expected = np.where(inside[..., None], call(photo), photo)
    for limit in (
        {"region": (2, 5, 7, 26)},
        {"region": np.s_[2:-14, 5:]},
        {"mask": inside},
        {"mask": inside[..., None] * np.uint8(255)},
        {"mask": inside.astype(">u2") * 65535},
        {"mask": inside.astype(np.float16)},
    ):
        result = call(photo, **limit)
        assert_same(result[~inside], photo[~inside])
        separates = "mask" in limit and name in ("box", "box-passes", "gaussian", "bokeh")
        wanted = call(photo, mask=inside) if separates else expected
        np.testing.assert_allclose(result, wanted.astype(int), atol=1)


def test_with_valid_the_mask_lies_over_the_input():
    result = sfumato.correlate([[1.0, 2, 3, 4]], [1, 1, 1], valid=True, mask=[[1.0, 1, 0, 0]])
    assert result.tolist() == [[6, 3]]


def test_a_small_mask_is_stretched():
    result = sfumato.correlate(np.ones((2, 4)), [0], mask=[[0.0, 1.0]])
    np.testing.assert_allclose(result, [[1, 0.75, 0.25, 0]] * 2, atol=1e-6)


def test_a_long_stack_of_small_images_is_shared_between_threads(rng):
    stack, masks = rng.integers(0, 256, (2, 2100, 2, 3), dtype=np.uint8)
    expected = [sfumato.box(image, mask=mask) for image, mask in zip(stack, masks, strict=True)]
    assert_same(sfumato.box(stack, mask=masks, channel_axis=None, threads=3), np.array(expected))


def test_each_image_of_a_stack_may_have_its_own_mask_and_depth(photo, rng):
    depths, masks = np.stack([DEPTH, -DEPTH]), rng.random((2, 5, 6))
    result = sfumato.defocus(np.stack([photo] * 2), depths, 3, focus=1, mask=masks)
    for i in range(2):
        assert_same(result[i], sfumato.defocus(photo, depths[i], 3, focus=1, mask=masks[i]))


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int32, ">f4"])
def test_focus_at_keeps_that_depth_sharp(dtype, photo):
    depth = np.zeros(photo.shape[:2], dtype)
    depth[:, 20:] = 1
    result = sfumato.defocus(photo, depth, 3, focus_at=(2, 28))
    assert_same(result[:, 24:], photo[:, 24:])  # the outline is 4 pixels deep
    assert result[:, :15].std() < photo.std() / 2


def test_an_apertures_fourth_channel_is_alpha(photo, rng):
    aperture = np.dstack([np.ones((3, 3, 3)), rng.random((3, 3))])
    expected = sfumato.bokeh(photo / 255, aperture=aperture[..., 3])
    np.testing.assert_allclose(sfumato.bokeh(photo / 255, aperture=aperture), expected, atol=1e-6)


@pytest.mark.parametrize("dtype", ["u1", "i4", "f4"])
def test_masked_samples_are_missing(dtype):
    image = np.ma.masked_equal(np.array([[10, 99, 30, 99, 99, 99, 70]], dtype), 99)
    result = sfumato.box(image)
    assert result.dtype == dtype
    assert result.tolist() == [[10, 20, 30, 30, None, 70, 70]]
    out = np.ma.zeros((1, 7), dtype)
    assert sfumato.box(image, out=out) is out
    assert out.tolist() == result.tolist()
    assert sfumato.box(image, out=image).tolist() == result.tolist()


def test_masks_spread_under_negative_weights():
    image = np.ma.masked_equal([[1.0, 2, 4, 8, 99, 32]], 99)
    with pytest.raises(ValueError, match="nan"):
        sfumato.correlate(image, [-1, 1])
    assert sfumato.correlate(image, [-1, 1], nan="propagate").tolist() == [[0, 1, 2, 4, None, None]]


@pytest.mark.parametrize("style", ["classic", "disjoint", "generalized", "anisotropic"])
@pytest.mark.parametrize("nan", ["propagate", "skip"])
def test_kuwahara_ignores_nan_under_zero_alpha(style, nan):
    clean = np.random.default_rng(0).random((12, 14, 4), dtype=np.float32)
    clean[:, 7:] = 0
    divided = clean.copy()
    divided[:, 7:, :3] = np.nan  # what dividing by alpha leaves
    results = [
        sfumato.kuwahara(image, 3, style=style, nan=nan, alpha="straight")
        for image in (clean, divided)
    ]
    assert np.array_equal(*results)
