"""--try. A sheet must show just what the command would write with each setting."""

import io
import re

import numpy as np
import pytest
from clips import lossless, needs_ffmpeg
from PIL import Image


def noise(*shape, seed=3):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def load(path):
    return np.asarray(Image.open(path).convert("RGB"))


def places(sheet, picture, tolerance=0):
    """Each (y, x) at which the sheet shows the picture."""
    picture = np.atleast_3d(picture).astype(int)
    height, width = picture.shape[:2]
    rows, columns = sheet.shape[0] - height + 1, sheet.shape[1] - width + 1
    ys, xs = np.nonzero((abs(sheet[:rows, :columns] - picture[0, 0]) <= tolerance).all(-1))
    for i in range(1, min(height, width)):
        alike = (abs(sheet[ys + i, xs + i] - picture[i, i]) <= tolerance).all(-1)
        ys, xs = ys[alike], xs[alike]
    return [
        (y, x)
        for y, x in zip(ys, xs, strict=True)
        if abs(sheet[y : y + height, x : x + width] - picture).max() <= tolerance
    ]


@pytest.fixture
def sheet_of(sfumato, tmp_path):
    def make(image, command):
        np.save(tmp_path / "tried.npy", image)
        sfumato(*command.split(), "tried.npy", "sheet.png")
        return load(tmp_path / "sheet.png")

    return make


def crop_of(said):
    x, y, width, height = map(int, re.search(r"crops show (\d+),(\d+),(\d+),(\d+)", said).groups())
    return np.s_[y : y + height, x : x + width]


def test_each_setting_has_a_label_the_whole_picture_and_a_crop(sfumato, tmp_path):
    # The sheet halves a picture of this size.
    image = noise(600, 912, 3)
    np.save(tmp_path / "photo.npy", image)
    said = sfumato("kuwahara", "-v", "--try", "radius=2,1%", "photo.npy", "sheet.png").stderr
    sheet, crop = load(tmp_path / "sheet.png"), crop_of(said)
    results = [image, *(sfumato.array(image, "kuwahara", "-r", radius) for radius in [2, 9])]
    lefts, labels = [], set()
    for result in results:
        [(y, x)] = places(sheet, result[crop])
        halved = result.reshape(300, 2, 456, 2, 3).mean(axis=(1, 3))
        # The outline of the crop is drawn over about 1% of the reduced picture.
        top = max(range(y - 300), key=lambda top: -abs(sheet[top, x : x + 456] - halved[0]).sum())
        assert (abs(sheet[top : top + 300, x : x + 456] - halved) <= 1).mean() > 0.98
        lefts.append(x)
        labels.add(sheet[:top, x : x + 456].tobytes())
    assert lefts == sorted(lefts)
    assert len(labels) == 3


def test_two_options_make_rows_and_columns(sfumato, sheet_of):
    image = noise(30, 40, 3)
    sheet = sheet_of(image, "sharpen --try s=1,2 --try amount=20%,50%,1")
    grid = np.array(
        [
            [
                places(sheet, sfumato.array(image, "sharpen", "-s", sigma, "--amount", amount))[0]
                for amount in [0.2, 0.5, 1]
            ]
            for sigma in [1, 2]
        ]
    )
    down, across = np.sign(np.diff(grid, axis=0)), np.sign(np.diff(grid, axis=1))
    assert (down == [1, 0]).all()
    assert (across == [0, 1]).all()
    assert len(places(sheet, image)) == 2


@pytest.mark.parametrize(
    ("command", "runs"),
    [
        ("box -r 9 --try r=1,2,3,4,5,6", [f"box -r {radius}" for radius in range(1, 7)]),
        ("box --try r=1,3 + median -r 2", ["box -r 1 + median -r 2", "box -r 3 + median -r 2"]),
        ("box -r 2 + median --try r=1,3", ["box -r 2 + median -r 1", "box -r 2 + median -r 3"]),
        ("box + sharpen --try r=2", ["box -r 2 + sharpen"]),
        ("box --try size=9x1,1x9", ["box --size 9x1", "box --size 1x9"]),
        ("bokeh --try aperture=heart,star", ["bokeh --aperture heart", "bokeh --aperture star"]),
        ("convolve --valid --try k=edge", ["convolve --valid -k edge"]),
    ],
)
def test_any_option_of_any_filter_can_be_tried(sfumato, sheet_of, command, runs):
    image = noise(30, 40, 3)
    sheet = sheet_of(image, command)
    for run in runs:
        assert len(places(sheet, sfumato.array(image, *run.split()))) == 1, run


@pytest.mark.parametrize("aim", ["", "--try-at 1100,75%"])
def test_the_crop_goes_where_the_filter_acts_or_where_it_is_told(sfumato, tmp_path, aim):
    image = np.full((800, 1400), 128, np.uint8)
    y, x = (150, 300) if aim else (600, 1100)
    image[y - 40 : y + 40, x - 40 : x + 40] = noise(80, 80)
    np.save(tmp_path / "in.npy", image)
    said = sfumato("box", "-v", "--try", "r=2", *aim.split(), "in.npy", "sheet.png").stderr
    rows, columns = crop_of(said)
    assert abs((rows.start + rows.stop) / 2 - 600) < 40
    assert abs((columns.start + columns.stop) / 2 - 1100) < 40


@pytest.mark.parametrize("command", ["pixelate --try size=4,8", "box --region 5,5,9,9 --try r=3,4"])
def test_a_sheet_does_not_show_what_the_command_hides(sheet_of, command):
    image = noise(30, 40, 3)
    assert places(sheet_of(image, command), image[5:14, 5:14]) == []


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        ("photos/room_16bit.png", 1),
        ("photos/st_peters_square_night_1k.hdr", 1),
        ("formats/exif-orientation/Portrait_6.jpg", 0),
        ("formats/jpeg/flower_cmyk.jpg", 1),
        ("formats/jpeg/rocket_adobergb.jpg", 1),
    ],
)
def test_a_photo_looks_as_it_does_in_8_bit_srgb(sfumato, shared, tmp_path, name, tolerance):
    photo = shared / "data" / name
    said = sfumato("box", "-v", "--try", "r=2", photo, "sheet.png").stderr
    sfumato("box", "-r", 2, "--bits", 8, photo, "result.ppm")
    result = load(tmp_path / "result.ppm")[crop_of(said)]
    assert len(places(load(tmp_path / "sheet.png"), result, tolerance)) == 1


def test_clear_pixels_show_a_grey_pattern_and_not_their_colour(sfumato, tmp_path):
    image = np.full((32, 64, 4), (255, 0, 0, 0), np.uint8)
    image[:, :32] = (0, 0, 255, 255)
    Image.fromarray(image).save(tmp_path / "in.png")
    sfumato("box", "--try", "r=3", "in.png", "sheet.png")
    sheet = load(tmp_path / "sheet.png")
    assert np.array_equal(sheet[..., 0], sheet[..., 1])
    [(y, x)] = places(sheet, image[:, :32, :3])
    assert len(np.unique(sheet[y : y + 32, x + 32 : x + 64])) == 2


def test_an_array_is_stretched_from_black_to_white_unless_it_has_a_range(sheet_of):
    levels = noise(30, 40)
    levels[0], levels[-1] = 0, 255
    heights = 1000 + 2.0 * levels
    assert len(places(sheet_of(heights, "box --try r=1"), levels, 1)) == 1
    assert len(places(sheet_of(heights, "box --try r=1 --range 1000,2020"), levels // 2, 1)) == 1


def test_a_volume_shows_its_middle_slice(sfumato, sheet_of):
    volume = noise(7, 30, 40)
    sheet = sheet_of(volume, "box --axes zyx --try r=1,2")
    assert len(places(sheet, sfumato.array(volume, "box", "--axes", "zyx", "-r", 2)[3])) == 1


@needs_ffmpeg
def test_a_clip_shows_one_frame_with_that_frames_mask(sfumato, tmp_path):
    frames, masks = noise(7, 32, 48), np.zeros((7, 32, 48), np.uint8)
    masks[3, :, :24] = 255
    lossless(tmp_path / "in.mkv", frames, "gray")
    lossless(tmp_path / "mask.mkv", masks, "gray")
    np.save(tmp_path / "mask.npy", masks[3])
    sfumato("box", "--mask", "mask.mkv", "--try", "r=1,2", "in.mkv", "sheet.png")
    expected = sfumato.array(frames[3], "box", "-r", 2, "--mask", "mask.npy")
    assert len(places(load(tmp_path / "sheet.png"), expected)) == 1


def test_raw_frames_may_come_from_a_pipe_and_the_sheet_go_to_one(sfumato):
    frame = noise(30, 40, 3)
    command = ["box", "--try", "r=2", "--raw", "40x30:rgb24", "-", "-"]
    sheet = load(io.BytesIO(sfumato(*command, input=frame.tobytes()).stdout))
    assert len(places(sheet, sfumato.array(frame, "box", "-r", 2))) == 1


def test_each_file_of_a_folder_gets_a_sheet(sfumato, tmp_path):
    (tmp_path / "in").mkdir()
    for seed in range(3):
        np.save(tmp_path / f"in/{seed}.npy", noise(30, 40, 3, seed=seed))
    sfumato("box", "--try", "r=1,2", "in", "--out-dir", "sheets")
    for seed in range(3):
        assert len(places(load(tmp_path / f"sheets/{seed}.png"), noise(30, 40, 3, seed=seed))) == 1


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("box --try r=1 a.png a.png", 2, "would replace its input"),
        ("box --try r=1 a.png --out-dir .", 2, "would replace its input"),
        ("box --try mask=a.png,b.png a.png b.png", 2, "would replace the input b.png"),
        ("box --try r=1 --try-at 40,0 a.png b.png", 1, "lies outside its 40x30 pixels"),
        ("median --try r=1,900% a.png b.png", 1, "above the limit"),
    ],
)
def test_a_failure_changes_no_file(sfumato, tmp_path, command, status, message):
    for name in ["a.png", "b.png"]:
        Image.fromarray(noise(30, 40)).save(tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in sfumato(*command.split(), status=status).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
