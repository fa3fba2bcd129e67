"""EXR keeps its ids, attributes, parts and channel types."""

import numpy as np
import OpenEXR
import pytest
from pictures import assert_same, noise

SHAPE = (37, 21)


def box(left, top, width, height):
    return np.array([left, top], "i4"), np.array([left + width - 1, top + height - 1], "i4")


def write(sfumato, *parts):
    """Each part is a header and its channels."""
    made = [OpenEXR.Part(dict(header), dict(channels)) for header, channels in parts]
    OpenEXR.File(made).write(str(sfumato.folder / "in.exr"))


def read(sfumato):
    file = OpenEXR.File(str(sfumato.folder / "out.exr"), separate_channels=True)
    return [
        (part.header, {name: channel.pixels for name, channel in part.channels.items()})
        for part in file.parts
    ]


def colours(dtype, shape=SHAPE):
    return {name: noise(shape, dtype, seed) for seed, name in enumerate("RGB")}


@pytest.mark.parametrize(
    "options", [["box"], ["kuwahara", "-r", 2], ["bokeh", "-r", 2, "+", "sharpen"]]
)
def test_ids_are_copied_and_sway_nothing(sfumato, options):
    ids = {f"objects00.{name}": noise(SHAPE, "f4", 7) * np.float32(1e30) for name in "rgba"}
    header = {"cryptomatte/1234567/name": "objects"}
    write(sfumato, (header, {**colours("f4"), **ids, "Z": noise(SHAPE, "f4", 9)}))
    sfumato(*options, "--strip", "in.exr", "out.exr")
    ((written, channels),) = read(sfumato)
    assert written["cryptomatte/1234567/name"] == "objects"
    light = np.dstack([*colours("f4").values(), noise(SHAPE, "f4", 9)])
    assert_same(np.dstack([channels[name] for name in "RGBZ"]), sfumato.array(light, *options))
    for name, plane in ids.items():
        assert_same(channels[name], plane)


@pytest.mark.parametrize("compression", ["NO", "RLE", "ZIPS", "ZIP", "PIZ"])
@pytest.mark.parametrize("options", [[], ["--exposure", 1], ["--out-type", "f32"]])
def test_channel_types(sfumato, compression, options):
    planes = {**colours("f2"), "Z": noise(SHAPE, "f4"), "id": noise(SHAPE, "u4")}
    method = getattr(OpenEXR, f"{compression}_COMPRESSION")
    write(sfumato, ({"compression": method}, planes))
    assert sfumato("correlate", "-k", 2, *options, "in.exr", "out.exr").stderr == ""
    ((header, channels),) = read(sfumato)
    gain = 4 if "--exposure" in options else 2
    assert header["compression"] == method
    assert_same(channels["id"], planes["id"])
    assert_same(channels["Z"], planes["Z"] * gain)
    assert_same(channels["R"], (planes["R"] * gain).astype("f4" if "f32" in options else "f2"))


def test_attributes(sfumato):
    long_name = "a/name/that/is/longer/than/thirty-one/bytes"
    attributes = {
        "owner": "someone",
        "empty": "",
        long_name: 3,
        "pixelAspectRatio": 2.0,
        "multiView": ["left", "right"],
        "worldToCamera": np.arange(16, dtype="f4").reshape(4, 4),
    }
    preview = OpenEXR.PreviewImage(4, 4)
    write(sfumato, ({**attributes, "preview": preview, "oiio:SHA-1": "0"}, colours("f2")))
    sfumato("box", "in.exr", "out.exr")
    ((header, _),) = read(sfumato)
    for name, value in attributes.items():
        np.testing.assert_array_equal(header[name], value)
    assert "preview" not in header and "oiio:SHA-1" not in header
    sfumato("box", "--strip", "in.exr", "out.exr")
    ((header, _),) = read(sfumato)
    assert "owner" not in header and header["pixelAspectRatio"] == 2


def test_parts_and_their_windows_after_valid(sfumato):
    display = box(0, 0, 50, 60)
    parts = [
        ({"name": "beauty", "dataWindow": box(-3, 5, 21, 37)}, colours("f2")),
        ({"name": "ids", "dataWindow": box(4, 2, 9, 40)}, {"id": noise((40, 9), "u4")}),
        ({"name": "CryptoAsset00", "dataWindow": box(0, 0, 6, 5)}, colours("f4", (5, 6))),
    ]
    write(sfumato, *[({**header, "displayWindow": display}, planes) for header, planes in parts])
    assert (
        sfumato("correlate", "-k", "0 0 0 0; 0 0 2 0", "--valid", "in.exr", "out.exr").stderr == ""
    )
    for (header, planes), (written, channels) in zip(parts, read(sfumato), strict=True):
        first, last = header["dataWindow"]
        assert written["name"] == header["name"]
        np.testing.assert_array_equal(
            written["dataWindow"], np.add([first, last], [(2, 1), (-1, 0)])
        )
        np.testing.assert_array_equal(written["displayWindow"], display)
        for name, plane in planes.items():
            assert_same(channels[name], plane[1:, 2:-1] * (2 if header["name"] == "beauty" else 1))


def test_a_real_render(sfumato, shared):
    path = shared / "data/field/singlepart.0001.exr"
    sfumato("convert", path, "out.exr")
    ((header, channels),) = read(sfumato)
    original = OpenEXR.File(str(path), separate_channels=True)
    assert header["multiView"] == ["right", "left"]
    for name, channel in original.channels().items():
        assert_same(channels[name], channel.pixels)


@pytest.mark.parametrize("options", [["gaussian"], ["bokeh", "-r", 2, "--ellipse", "2,2,15,30"]])
@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_light_under_alpha_0_is_kept(sfumato, dtype, options):
    glow = {name: np.full(SHAPE, 5 * (name != "A"), dtype) for name in "RGBA"}
    write(sfumato, ({}, glow))
    sfumato(*options, "in.exr", "out.exr")
    [(_, channels)] = read(sfumato)
    for name, wanted in glow.items():
        np.testing.assert_allclose(channels[name], wanted, atol=1e-4)
