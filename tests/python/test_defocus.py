"""defocus as a photographer meets it: the focus, the outlines, mattes and ramps."""

import dask.array as da
import numpy as np
import pytest
import sfumato
from scipy import ndimage

SIZE = (96, 144)
Y, X = np.indices(SIZE)
BOARD = ((Y + X) % 2 * 255).astype("u1")
RADIUS = 8
ROUND = 28 + 5 * np.sin(5 * np.arctan2(Y - 48, X - 72)) - np.hypot(Y - 48, X - 72)
MATTE = np.clip(ROUND / 2 + 0.5, 0, 1)
INSIDE, OUTSIDE, OUTLINE = ROUND > 6, ROUND < -6, abs(ROUND) < 4


def is_sharp(result, where):
    return np.array_equal(result[where], BOARD[where])


def is_blurred(result, where):
    return result[where].std() < 10


def box(top, bottom, left, right):
    return (top <= Y) & (bottom > Y) & (left <= X) & (right > X)


@pytest.fixture(scope="module")
def scene():
    """A subject over a background, and the same over the blur of what shows of that."""
    rng = np.random.default_rng(15)
    subject = (0.7, 0.3, 0.1) + 0.1 * rng.random((*SIZE, 3))
    back = ndimage.zoom(rng.random((12, 18, 3)), (8, 8, 1), order=1) * (0.3, 0.8, 1)
    share = MATTE[..., None]
    visible = sfumato.bokeh(np.dstack([back, MATTE == 0]), RADIUS, alpha="straight")[..., :3]
    return [share * subject + (1 - share) * b for b in (back, visible)]


def outline_error(result, truth):
    return np.sqrt(np.mean((result - truth)[OUTLINE] ** 2))


# ---- The focus


def test_all_of_a_deep_subject_stays_sharp():
    depth = np.where(box(10, 96, 50, 94), 0.7 + 0.2 * (X - 50) / 44, 0.1 * Y / 96)
    result = sfumato.defocus(BOARD, depth, RADIUS)
    assert is_sharp(result, box(16, 96, 56, 88))
    assert is_blurred(result, box(0, 96, 0, 40))
    assert is_sharp(sfumato.defocus(BOARD, depth, RADIUS, focus_at=(50, 52)), box(16, 96, 56, 88))
    for options in ({"focus_range": 0}, {"focus": 1}):
        assert not is_sharp(sfumato.defocus(BOARD, depth, RADIUS, **options), box(16, 96, 56, 60))


@pytest.mark.parametrize("floor", [0, 0.6])
def test_the_largest_near_object_is_the_subject_if_the_middle_is_empty(floor):
    depth = floor * Y / 96
    depth[box(20, 96, 6, 40)] = 0.8
    depth[box(80, 96, 120, 136)] = 1
    result = sfumato.defocus(BOARD, depth, RADIUS)
    assert is_sharp(result, box(26, 96, 12, 34))
    assert is_blurred(result, box(0, 30, 50, 144))


def test_a_subject_in_the_middle_wins_over_a_larger_foreground():
    depth = 0.5 * box(30, 70, 58, 86) + box(0, 96, 110, 144)
    result = sfumato.defocus(BOARD, depth, RADIUS)
    assert is_sharp(result, box(36, 64, 64, 80))
    assert is_blurred(result, box(0, 96, 120, 144))


@pytest.mark.parametrize("stray", [-50, 50])
def test_stray_depths_do_not_set_the_scale(stray):
    depth = INSIDE.astype(float)
    expected = sfumato.defocus(BOARD / 255, depth, RADIUS)
    depth[2:5, 130:133] = stray
    assert np.allclose(sfumato.defocus(BOARD / 255, depth, RADIUS)[:, :110], expected[:, :110])


def test_a_tiny_subject_on_a_flat_background_is_no_stray():
    result = sfumato.defocus(BOARD, box(46, 50, 70, 74), RADIUS, focus=1)
    assert is_blurred(result, box(0, 96, 0, 50))


# ---- Outlines


@pytest.mark.parametrize("shrink", [1, 4])
def test_an_outline_is_estimated_from_the_colours(scene, shrink):
    image, truth = scene
    hard = MATTE > 0.5
    depth = hard.reshape(96 // shrink, shrink, -1, shrink).mean((1, 3))
    result = sfumato.defocus(image, depth, RADIUS)
    cut_out = sfumato.defocus(image, matte=hard, radius=RADIUS)
    assert outline_error(result, truth) < 0.6 * outline_error(cut_out, truth)
    assert np.allclose(result[INSIDE], image[INSIDE], rtol=0, atol=1e-12)


@pytest.mark.parametrize("depth", [None, np.roll(MATTE > 0.5, (2, 3), (0, 1))[1::3, 1::3]])
def test_a_matte_gives_the_outline(scene, depth):
    image, truth = scene
    result = sfumato.defocus(image, depth, RADIUS, matte=MATTE)
    assert outline_error(result, truth) < 0.3 * outline_error(image, truth)
    assert np.allclose(result[MATTE == 1], image[MATTE == 1], rtol=0, atol=1e-12)
    assert np.allclose(result[ROUND < -14], truth[ROUND < -14], rtol=0, atol=1e-6)


@pytest.mark.parametrize("error", [-5, 5])
def test_a_matte_mends_a_map_that_is_too_thin_or_too_fat(error):
    subject = box(20, 80, 40, 100)
    depth = box(20 - error, 80 + error, 40 - error, 100 + error)
    result = sfumato.defocus(BOARD, depth, RADIUS, matte=subject)
    assert is_sharp(result, subject)
    assert is_blurred(result, box(14, 86, 34, 106) & ~subject)


def test_a_matte_chooses_the_subject():
    depth = 0.5 * box(20, 96, 6, 40) + box(30, 70, 58, 86)
    result = sfumato.defocus(BOARD, depth, RADIUS, matte=box(20, 96, 6, 40))
    assert is_sharp(result, box(20, 96, 6, 40))
    assert is_blurred(result, box(40, 60, 66, 78))


def test_highlights_leave_a_white_subject_alone():
    image = MATTE.astype("f4")
    result = sfumato.defocus(image, matte=MATTE, radius=RADIUS, highlights=8)
    assert np.abs(result - image).max() < 0.05


def test_a_blurred_foreground_has_no_stipple_and_no_ghost():
    noise = np.random.default_rng(1).random(SIZE)
    near = X < 72
    result = sfumato.defocus(np.where(near, 0.5, noise), near, 16, focus=0)
    assert np.abs(np.diff(result[:, 50:68], axis=0)).mean() < 0.005
    # A fringe that the map leaves to the background is blurred with the foreground.
    profile = sfumato.defocus(np.clip((74 - X) / 3, 0, 1), near, 16, focus=0)[48]
    assert np.abs(np.diff(profile)).max() < 0.06


# ---- Ramps, chunks and plans


def test_tilt_keeps_a_band_sharp_and_radial_the_centre():
    tilt, radial = (sfumato.defocus(BOARD, name, RADIUS) for name in ("tilt", "radial"))
    assert is_sharp(tilt, box(42, 54, 0, 144))
    assert is_blurred(tilt, box(0, 10, 0, 144) | box(86, 96, 0, 144))
    assert is_sharp(sfumato.defocus(BOARD, "tilt", RADIUS, focus=1), Y == 95)
    assert is_sharp(radial, box(36, 60, 60, 84))
    assert is_blurred(radial, box(0, 96, 0, 10))
    assert is_sharp(sfumato.defocus(BOARD, "tilt", RADIUS, matte=MATTE), MATTE == 1)


@pytest.mark.parametrize(
    "inputs", [{"matte": MATTE}, {"depth": "radial"}, {"depth": INSIDE, "matte": MATTE[::2, ::2]}]
)
def test_chunks_and_plans_agree(scene, inputs):
    frames = np.stack(scene)
    expected = sfumato.defocus(frames, radius=5, **inputs)
    lazy = sfumato.defocus(da.from_array(frames, (1, 50, 60, 3)), radius=5, **inputs)
    assert np.allclose(lazy.compute(), expected, rtol=0, atol=1e-9)
    assert np.array_equal(sfumato.plan("defocus", frames, radius=5)(frames, **inputs), expected)


def test_the_messages_say_how_to_go_on():
    with pytest.raises(TypeError, match=r"depth model.*'tilt'.*matte"):
        sfumato.defocus(BOARD)
    with pytest.raises(TypeError, match="'tilt' or be 'radial', not 'depth"):
        sfumato.defocus(BOARD, "depth.png")
    for name in ("depth", "matte"):
        with pytest.raises(ValueError, match=f"{name}.* 96 wide"):
            sfumato.defocus(BOARD, **{name: MATTE.T})
