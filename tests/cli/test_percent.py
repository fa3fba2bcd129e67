"""Values in per cent give exactly what the same values in pixels give."""

import numpy as np
import pytest
from clips import ffmpeg, needs_ffmpeg, samples
from PIL import Image, ImageOps


def noise(*shape):
    return np.random.default_rng(5).integers(0, 256, shape, dtype=np.uint8)


@pytest.mark.parametrize(
    ("relative", "absolute"),
    [
        ("box -r 2%", "box -r 4"),
        ("box -r 1.3%", "box -r 3"),
        ("box -r 0.01%", "box -r 1"),
        ("box -r 0%", "box -r 0"),
        ("box -r 2% -r 3", "box -r 3"),
        ("box -r 3 -r 2%", "box -r 4"),
        ("box --size 5%x3", "box --size 11x3"),
        ("median --size 2.5% --percentile 30%", "median --size 5 --percentile 30"),
        ("gaussian -s 1.25%", "gaussian -s 2.5"),
        ("gaussian -s 2,1.5%", "gaussian -s 2,3"),
        ("bokeh -r 2.25% + kuwahara -r 1%", "bokeh -r 4.5 + kuwahara -r 2"),
        ("bilateral -s 1% --sigma-range 20%", "bilateral -s 2 --sigma-range 0.2"),
        ("sharpen --amount 150%", "sharpen --amount 1.5"),
        ("pixelate --size 5%", "pixelate --size 10"),
        ("box --region 10%,20%,50%,30%", "box --region 20,20,100,30"),
        ("box --region 7,29%,35%,11 --feather 2%", "box --region 7,29,70,11 --feather 4"),
        # A region grows to whole pixels, so that it hides all that was asked for.
        ("box --region 10.3%,10.5%,1%,1%", "box --region 20,10,3,2"),
        (
            "box --region 0,0,5%,5% --region 90,9,9,9 --region 50%,50%,9,9 --ellipse 0,80%,9%,20%",
            "box --region 0,0,10,5 --region 90,9,9,9 --region 100,50,9,9 --ellipse 0,80,18,20",
        ),
        (
            "defocus --depth tilt -r 3% --focus-at 50%,100%",
            "defocus --depth tilt -r 6 --focus-at 100,99",
        ),
    ],
)
def test_per_cent_are_pixels(sfumato, relative, absolute):
    image = noise(100, 200, 3)
    got = sfumato.array(image, *relative.split())
    assert np.array_equal(got, sfumato.array(image, *absolute.split()))


def test_each_file_of_a_folder_has_its_own_pixels(sfumato, tmp_path):
    shapes = {"a": (40, 100), "b": (200, 60), "c": (40, 100), "d": (300, 300)}
    (tmp_path / "in").mkdir()
    for name, shape in shapes.items():
        np.save(tmp_path / f"in/{name}.npy", noise(*shape))
    sfumato("box", "-r", "2%", "--ellipse", "0,50%,50%,50%", "in", "--out-dir", "out")
    for name, (height, width) in shapes.items():
        ellipse = f"0,{height // 2},{width // 2},{height // 2}"
        command = ["box", "-r", max(height, width) // 50, "--ellipse", ellipse]
        expected = sfumato.array(noise(height, width), *command)
        assert np.array_equal(np.load(tmp_path / f"out/{name}.npy"), expected)


def test_each_page_has_its_own_pixels(sfumato, tmp_path):
    pages = [Image.fromarray(noise(20, width)) for width in (100, 300)]
    pages[0].save(tmp_path / "in.tif", save_all=True, append_images=pages[1:])
    sfumato("box", "-r", "1%", "in.tif", "out.tif")
    with Image.open(tmp_path / "out.tif") as result:
        for index, radius in enumerate([1, 3]):
            result.seek(index)
            assert np.array_equal(result, sfumato.array(pages[index], "box", "-r", radius))


def test_a_region_is_a_share_of_the_upright_picture(sfumato, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(noise(40, 100, 3)).save(tmp_path / "in.jpg", exif=exif)
    sfumato("box", "--region", "0,80%,50%,20%", "in.jpg", "a.png")
    sfumato("box", "--region", "0,80,20,20", "in.jpg", "b.png")
    a, b = (ImageOps.exif_transpose(Image.open(tmp_path / name)) for name in ["a.png", "b.png"])
    assert a.size == (40, 100)
    assert np.array_equal(a, b)


def test_a_volume_takes_per_cent_of_its_slices(sfumato):
    volume, command = noise(9, 20, 50), ["gaussian", "--axes", "zyx", "-s"]
    for relative, absolute in [("4%", "2"), ("4%,2%,3", "2,1,3")]:
        got = sfumato.array(volume, *command, relative)
        assert np.array_equal(got, sfumato.array(volume, *command, absolute))


def test_a_gain_map_is_filtered_with_the_same_pixels(sfumato, shared, tmp_path):
    photo = shared / "data/formats/jpeg/ultra-hdr.jpg"
    width, height = Image.open(photo).size
    sfumato("pixelate", "--region", "0,0,50%,50%", photo, "a.jpg")
    sfumato("pixelate", "--region", f"0,0,{width // 2},{height // 2}", photo, "b.jpg")
    assert (tmp_path / "a.jpg").read_bytes() == (tmp_path / "b.jpg").read_bytes()


@needs_ffmpeg
@pytest.mark.parametrize("name", ["gaussian -s", "bokeh -r"])
def test_a_clip_takes_per_cent_of_its_frames(sfumato, tmp_path, name):
    ffmpeg("-f lavfi -i testsrc2=s=100x60:d=0.1 -pix_fmt yuv420p -c:v ffv1", tmp_path / "in.mkv")
    sfumato(*name.split(), "3%", "--region", "10%,50%,50%,40%", "in.mkv", "a.mkv")
    sfumato(*name.split(), "3", "--region", "10,30,50,24", "in.mkv", "b.mkv")
    before, a, b = (samples(tmp_path / f"{stem}.mkv", "yuv420p") for stem in ["in", "a", "b"])
    assert np.array_equal(a, b)
    assert not np.array_equal(a, before)


def test_a_length_beyond_the_limit_fails_only_its_file(sfumato, tmp_path):
    np.save(tmp_path / "small.npy", noise(4, 10))
    np.save(tmp_path / "wide.npy", noise(4, 3000))
    command = ["median", "-r", "10%", "small.npy", "wide.npy", "--out-dir", "out"]
    said = sfumato(*command, status=1).stderr
    assert "wide.npy: --radius: 10% of 3000x4 is 300 pixels, above the limit" in said
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["small.npy"]
