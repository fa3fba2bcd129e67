import io
import struct

import numpy as np
import pytest
import sfumato
from filter_calls import DEPTH, assert_same
from PIL import Image


def row(mode, pixels):
    image = Image.new(mode, (len(pixels), 1))
    for x, pixel in enumerate(pixels):
        image.putpixel((x, 0), pixel)
    return image


def middle(image):
    result = sfumato.box(image)
    assert result.size == image.size
    return result.mode, result.getpixel((1, 0))


RED, CLEAR_GREEN = (255, 0, 0, 255), (0, 255, 0, 0)
MEANS = {
    "L": ([0, 90, 0], 30),
    "RGB": ([(0, 3, 6), (90, 3, 0), (0, 3, 0)], (30, 3, 2)),
    "RGBX": ([(0, 3, 6, 255), (90, 3, 0, 255), (0, 3, 0, 255)], (30, 3, 2, 255)),
    "YCbCr": ([(0, 3, 6), (90, 3, 0), (0, 3, 0)], (30, 3, 2)),
    "CMYK": ([RED, CLEAR_GREEN, CLEAR_GREEN], (85, 170, 0, 85)),
    "RGBA": ([RED, CLEAR_GREEN, CLEAR_GREEN], (255, 0, 0, 85)),
    "RGBa": ([RED, (0, 0, 0, 0), (0, 0, 0, 0)], (85, 0, 0, 85)),
    "LA": ([(200, 255), (9, 0), (9, 0)], (200, 85)),
    "La": ([(210, 255), (0, 0), (0, 0)], (70, 85)),
    "LAB": ([(50, 120, 140), (50, 134, 110), (50, 136, 110)], (50, 130, 120)),
    "I": ([-300000, 0, 0], -100000),
    "F": ([0.0, 1.5, 0.0], pytest.approx(0.5)),
    **{mode: ([0, 3000, 0], 1000) for mode in ("I;16", "I;16L", "I;16B", "I;16N")},
}


@pytest.mark.parametrize("mode", MEANS)
def test_modes_that_are_kept(mode):
    pixels, mean = MEANS[mode]
    assert middle(row(mode, pixels)) == (mode, mean)


def test_every_mode_is_tested():
    assert set(Image.MODES) <= {*MEANS, "1", "P", "PA", "HSV", "BGR;15", "BGR;16", "BGR;24"}


def test_bits_become_grey():
    assert middle(row("1", [0, 255, 0])) == ("L", 85)


def test_hues_are_not_averaged():
    mode, (hue, _, _) = middle(row("HSV", [(4, 255, 255), (250, 255, 255), (4, 255, 255)]))
    assert mode == "HSV"
    assert min(hue, 255 - hue) < 5


def test_palettes_and_colour_keys():
    image = row("P", [0, 2, 0])
    image.putpalette([0, 0, 0, 255, 255, 255, 255, 0, 0])
    assert middle(image) == ("RGB", (85, 0, 0))
    assert middle(image.convert("PA")) == ("RGBA", (85, 0, 0, 255))
    keyed = image.convert("RGB")
    image.info["transparency"], keyed.info["transparency"] = 0, (0, 0, 0)
    assert middle(image) == middle(keyed) == ("RGBA", (255, 0, 0, 85))
    assert "transparency" not in sfumato.box(image).info


def test_info_is_kept_and_the_result_is_writable(photo):
    image = Image.fromarray(photo)
    image.info["icc_profile"] = b"profile"
    result = sfumato.kuwahara(image, 2)
    assert_same(np.asarray(result), sfumato.kuwahara(photo, 2))
    assert result.info == {"icc_profile": b"profile"}
    assert not result.readonly


def test_float_results(photo):
    assert sfumato.box(Image.fromarray(photo[..., 0]), out_type="f32").mode == "F"
    with pytest.raises(TypeError, match="asarray"):
        sfumato.box(Image.fromarray(photo), out_type="f32")


def test_masks_depth_maps_and_apertures(photo):
    arrays = {"mask": photo[..., 0], "depth": DEPTH.astype("u2") * 999, "aperture": photo[:5, :5]}
    pictures = {key: Image.fromarray(array) for key, array in arrays.items()}
    expected = sfumato.defocus(photo, radius=3, **arrays)
    assert_same(sfumato.defocus(photo, radius=3, **pictures), expected)


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
def test_a_white_shape_on_a_transparent_ground_is_a_mask(photo, mode):
    shape = np.where(photo[..., 0] > 127, 255, 0).astype(np.uint8)
    cut_out = Image.fromarray(np.dstack([np.full_like(shape, 255), shape])).convert(mode)
    assert_same(sfumato.box(photo, mask=cut_out), sfumato.box(photo, mask=shape))


def test_info_keeps_no_preview_of_the_unfiltered_image():
    image, file = Image.new("RGB", (8, 8)), io.BytesIO()
    image.save(file, "jpeg")
    make, thumbnail = 271, file.getvalue()
    main = struct.pack("<HHHI4sI", 1, make, 2, 4, b"Cam", 26)
    second = struct.pack("<HHHIIHHIII", 2, 513, 4, 1, 56, 514, 4, 1, len(thumbnail), 0)
    image.info["exif"] = b"Exif\0\0II*\0\x08\0\0\0" + main + second + thumbnail
    image.info["xmp"] = b"<xmpGImg:image>/9j/4AAQSkZJRg</xmpGImg:image>"
    result = sfumato.box(image)
    assert list(result.info) == ["exif"] and b"\xff\xd8" not in result.info["exif"]
    assert result.getexif()[make] == "Cam"
    assert thumbnail in image.info["exif"]

    image.info = {"exif": b"damaged" + thumbnail, "xmp": b"<dc:title>Pier</dc:title>"}
    assert sfumato.box(image).info == {"xmp": image.info["xmp"]}


@pytest.mark.parametrize(
    "part", [{"region": (0, 0, 4, 4)}, {"ellipse": (0, 0, 4, 4)}, {"mask": np.eye(8, dtype=bool)}]
)
def test_hiding_a_part_drops_the_place_and_the_captions(part):
    orientation, gps = 274, 34853
    image, exif = Image.new("RGB", (8, 8)), Image.Exif()
    exif[orientation], exif[gps] = 6, {1: "N"}
    looks = {"icc_profile": b"profile", "dpi": (300, 300)}
    image.info = looks | {"exif": exif.tobytes(), "xmp": b"Pier", "comment": b"Pier"}
    result = sfumato.box(image, **part)
    assert result.info.keys() == {*looks, "exif"}
    assert dict(result.getexif()) == {orientation: 6}
    assert sfumato.box(image).info == image.info
