"""Nothing is lost: gain maps, depth maps and the like are kept, used or named."""

import io
import shutil

import imagecodecs
import numpy as np
import OpenEXR
import pillow_heif
import pytest
import tifffile
from photos import (
    CLIP,
    GOOGLE,
    HDRGM,
    ISO_PREFIX,
    apple_auxiliary,
    encoded,
    in_base64,
    segment,
    ultra_hdr,
    with_extended_xmp,
    with_pictures,
    with_segments,
    with_xmp,
    xmp,
)
from pictures import assert_same, decode, distance, noise, pillow_frames, ramps
from PIL import Image
from scipy import ndimage

PICTURE = noise((64, 96, 3))
PHOTO = encoded(PICTURE)
# Blocks of 8 pixels come through JPEG unchanged. White is near.
NEAR = np.kron([[0, 0, 90, 90, 0, 30], [0, 255, 255, 90, 0, 30]] * 2, np.ones((8, 8))).astype("u1")


def turned(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return exif


def second_picture(path):
    """Pillow takes an Ultra HDR file for a plain JPEG, but does read its index."""
    with Image.open(path) as image:
        first, second = image._getmp()[0xB002]
    data = path.read_bytes()
    start = data.index(b"MPF\0") + 4 + second["DataOffset"]
    assert first["Size"] == start and start + second["Size"] == len(data)
    return data[start:]


def filtered_gains(sfumato, photo, *command):
    (sfumato.folder / "in.jpg").write_bytes(photo)
    assert sfumato(*command, "--quality", 100, "in.jpg", "out.jpg").stderr == ""
    return imagecodecs.jpeg8_decode(second_picture(sfumato.folder / "out.jpg"))


# ---- Gain maps


@pytest.mark.parametrize("shape", [(16, 24), (64, 96), (32, 48, 3)])
@pytest.mark.parametrize("options", [[], ["--strip"], ["--out-type", "f32", "-q"]])
def test_a_gain_map_is_filtered_at_the_pictures_scale(sfumato, shape, options):
    gains, factor = noise(shape), 64 // shape[0]
    photo = ultra_hdr(PICTURE, gains)
    gains = imagecodecs.jpeg8_decode(encoded(gains)).reshape(*shape[:2], -1).astype(float)
    large = gains.repeat(factor, 0).repeat(factor, 1)
    blurred = ndimage.gaussian_filter(large, (4, 4, 0), mode="reflect")
    large[16:48, 8:56] = blurred[16:48, 8:56]
    expected = large.reshape(shape[0], factor, shape[1], factor, -1).mean((1, 3)).reshape(shape)
    command = ["gaussian", "-s", 4, "--border", "reflect", "--region", "8,16,48,32", *options]
    assert distance(filtered_gains(sfumato, photo, *command), expected).max() < 4

    gain_map = second_picture(sfumato.folder / "out.jpg")
    assert b'hdrgm:GainMapMax="2.5"' in gain_map
    with Image.open(sfumato.folder / "out.jpg") as out:
        assert b'hdrgm:Version="1.0"' in out.info["xmp"]
        assert b'Item:Length="%d"' % len(gain_map) in out.info["xmp"]


def test_a_gain_map_follows_a_mask_a_turn_and_a_crop(sfumato):
    np.save(sfumato.folder / "mask.npy", np.repeat([[0, 255]], 48, 1).repeat(64, 0).astype("u1"))
    gains = noise((21, 31))
    out = filtered_gains(sfumato, ultra_hdr(PICTURE, gains), "box", "-r", 9, "--mask", "mask.npy")
    assert distance(out[:, :15], gains[:, :15]).max() <= 2 and out[:, 16:].std() < 20

    out = filtered_gains(sfumato, ultra_hdr(PICTURE, NEAR, exif=turned(6)), "convert")
    assert_same(out, np.rot90(NEAR, -1))

    kernel = "0 0 0 0 0;0 0 0 0 0;0 0 1 0 0;0 0 0 0 0;0 0 0 0 0"
    out = filtered_gains(sfumato, ultra_hdr(PICTURE, NEAR), "convolve", "-k", kernel, "--valid")
    assert distance(out, NEAR[1:-1, 1:-1]).max() <= 2


def test_a_gain_map_is_defocused_by_the_photos_own_depth(sfumato):
    gains = noise((32, 48))
    gain_map = with_xmp(encoded(gains), HDRGM)
    (sfumato.folder / "in.jpg").write_bytes(with_pictures(PHOTO, gain_map, DISPARITY))
    notice = sfumato("defocus", "-r", 8, "--focus", 1, "in.jpg", "out.jpg").stderr
    assert "depth map" in notice and "gain" not in notice
    out = imagecodecs.jpeg8_decode(second_picture(sfumato.folder / "out.jpg"))
    assert distance(out, gains)[10:14, 12:20].mean() < 10 and out[:, 32:].std() < 25


def test_an_iso_gain_map_keeps_its_description(sfumato):
    version, description = segment(0xE2, ISO_PREFIX + bytes(4)), ISO_PREFIX + bytes(range(61))
    gain_map = with_segments(encoded(NEAR), segment(0xE2, description), segment(0xFE, b"SECRET"))
    photo = with_pictures(with_segments(PHOTO, version), gain_map, order="<")
    assert_same(filtered_gains(sfumato, photo, "convert"), NEAR)
    written = (sfumato.folder / "out.jpg").read_bytes()
    assert version in written and b"SECRET" not in written
    assert description in second_picture(sfumato.folder / "out.jpg")


def test_a_real_gain_map_is_kept_in_place(sfumato, shared):
    photo = sfumato.folder / "photo.jpg"
    shutil.copyfile(shared / "data/formats/jpeg/ultra-hdr.jpg", photo)
    before = imagecodecs.jpeg8_decode(second_picture(photo))
    assert sfumato("box", "--region", "0,0,400,400", photo, photo).stderr == ""
    assert distance(imagecodecs.jpeg8_decode(second_picture(photo)), before).mean() < 1
    assert "gain map" in sfumato("convert", photo, "out.ppm").stderr


# ---- Depth maps


def gdepth(depth, form="RangeInverse", photo=PHOTO):
    space = f'xmlns:d="{GOOGLE}1.0/depthmap/"'
    extended = xmp(f'{space} d:Data="{in_base64(encoded(depth, "PNG"))}"')
    photo = with_xmp(photo, f'{space} d:Format="{form}" d:Near="1" d:Far="6"')
    return with_extended_xmp(photo, extended)


def dynamic_depth(depth, before=b"", after=b""):
    files = {"primary_image": b"", "android/original_image": PHOTO, "android/depthmap": depth}
    items = "".join(
        f'<rdf:li><c:Item i:Length="{len(data)}" i:DataURI="{uri}"/></rdf:li>'
        for uri, data in files.items()
    )
    packet = xmp(
        f'xmlns:c="{GOOGLE}dd/1.0/container/" xmlns:i="{GOOGLE}dd/1.0/item/" '
        f'xmlns:d="{GOOGLE}dd/1.0/depthmap/" xmlns:camera="{GOOGLE}dd/1.0/camera/"',
        f"<c:Directory><rdf:Seq>{items}</rdf:Seq></c:Directory>"
        '<camera:DepthMap d:Format="RangeInverse" d:DepthURI="android/depthmap"/>',
    )
    return with_extended_xmp(PHOTO, packet) + before + b"".join(files.values()) + after


MATTE = apple_auxiliary(NEAR[::-1], "urn:com:apple:photo:2018:aux:portraiteffectsmatte")
SKY = apple_auxiliary(NEAR[::-1], "urn:com:apple:photo:2020:aux:semanticskymatte")
DISPARITY = apple_auxiliary(NEAR, "disparity")
METRES = (1 + 5 * (255.0 - NEAR) / 255).astype("f4")
PORTRAITS = {
    "gdepth": (gdepth(255 - NEAR), NEAR, "disparity"),
    "gdepth in 16 bits": (gdepth((255 - NEAR).astype("u2") * 257), NEAR, "disparity"),
    "gdepth in metres": (gdepth(255 - NEAR, "RangeLinear"), METRES, "distance"),
    "gdepth turned": (
        gdepth(255 - NEAR, photo=encoded(PICTURE, exif=turned(8))),
        np.rot90(NEAR),
        "disparity",
    ),
    "dynamic": (dynamic_depth(encoded(255 - NEAR)), NEAR, "disparity"),
    "dynamic, gap": (dynamic_depth(encoded(255 - NEAR, "PNG"), before=bytes(9)), NEAR, "disparity"),
    "dynamic, trailer": (dynamic_depth(encoded(255 - NEAR), after=bytes(9)), NEAR, "disparity"),
    "iphone": (with_pictures(PHOTO, SKY, DISPARITY), NEAR, "disparity"),
    "iphone in metres": (
        with_pictures(
            PHOTO,
            apple_auxiliary(255 - NEAR, "depth", 'apdi:FloatMinValue="1" apdi:FloatMaxValue="6"'),
        ),
        METRES,
        "distance",
    ),
}


@pytest.mark.parametrize("name", PORTRAITS)
def test_defocus_finds_a_jpegs_depth(sfumato, name):
    photo, depth, kind = PORTRAITS[name]
    (sfumato.folder / "in.jpg").write_bytes(photo)
    np.save(sfumato.folder / "depth.npy", depth)
    command = ["defocus", "-r", 4, "--focus", 1]
    assert "depth map" in sfumato(*command, "in.jpg", "own.npy").stderr
    sfumato(*command, "--depth", "depth.npy", "--depth-kind", kind, "in.jpg", "given.npy")
    own, given = (np.load(sfumato.folder / name) for name in ("own.npy", "given.npy"))
    assert distance(own, given).max() <= 1 and own.std() < PICTURE.std() / 1.5


@pytest.mark.parametrize("orientation", [1, 8])
def test_defocus_finds_a_jpegs_matte(sfumato, orientation):
    photo = encoded(PICTURE, exif=turned(orientation))
    (sfumato.folder / "in.jpg").write_bytes(with_pictures(photo, SKY, MATTE, DISPARITY))
    with Image.open(io.BytesIO(MATTE)) as stored:
        np.save(sfumato.folder / "matte.npy", np.rot90(np.asarray(stored), orientation // 8))
    np.save(sfumato.folder / "depth.npy", np.rot90(NEAR, orientation // 8))
    results = {"own": [], "depth": ["--depth", "depth.npy"]}
    results["both"] = [*results["depth"], "--matte", "matte.npy"]
    for name, options in results.items():
        sfumato("defocus", "-r", 4, "--focus", 1, *options, "in.jpg", f"out-{name}.npy")
    own, depth, both = (np.load(sfumato.folder / f"out-{name}.npy") for name in results)
    assert distance(own, both).max() <= 1 and distance(own, depth).max() > 10


@pytest.mark.parametrize("name", ["Z", "ViewLayer.Depth.Z", "part"])
def test_defocus_finds_a_renders_depth(sfumato, name):
    colours = {"RGB": (PICTURE / 255).astype("f4")}
    z = np.where(NEAR == 0, 0, METRES).astype("f4").repeat(2, 0).repeat(2, 1)
    if name == "part":
        normals = {axis: noise(z.shape, "f4") for axis in "XYZ"}
        layers = {"colours": colours, "normals": normals, "distance": {"Z": z}}
        render = OpenEXR.File([OpenEXR.Part({}, layer, key) for key, layer in layers.items()])
    else:
        render = OpenEXR.File({}, {**colours, "Normal.Z": noise(z.shape, "f4"), name: z})
    render.write(str(sfumato.folder / "in.exr"))
    np.save(sfumato.folder / "depth.npy", np.where(z == 0, np.inf, z))
    sfumato("defocus", "-r", 4, "in.exr", "own.npy")
    given = ["--depth", "depth.npy", "--depth-kind", "distance"]
    sfumato("defocus", "-r", 4, *given, "in.exr", "given.npy")
    assert_same(*(np.load(sfumato.folder / name) for name in ("own.npy", "given.npy")))


@pytest.mark.parametrize("name", ["table.jpg", "image-with-depth.jpg"])
def test_real_portraits_have_depth(sfumato, shared, name):
    photo = shared / "data/field" / name
    notice = sfumato("defocus", "-r", 2, "--region", "0,0,64,64", photo, "out.jpg").stderr
    assert "depth map" in notice
    with Image.open(sfumato.folder / "out.jpg") as out:
        assert out.format == "JPEG" and b"GImage" not in out.info.get("xmp", b"")


@pytest.mark.parametrize(
    ("photo", "cause"),
    [
        (with_pictures(PHOTO, DISPARITY)[: -len(DISPARITY)], "no depth"),
        (with_pictures(PHOTO, DISPARITY[:-40]), "its depth map: "),
        (with_xmp(PHOTO, f'xmlns:d="{GOOGLE}1.0/depthmap/" d:Data="AAAAAAAA"'), "neither JPEG"),
    ],
    ids=["cut off", "truncated", "no picture"],
)
def test_a_damaged_depth_map_troubles_only_defocus(sfumato, photo, cause):
    (sfumato.folder / "in.jpg").write_bytes(photo)
    sfumato("box", "in.jpg", "out.jpg")
    assert cause in sfumato("defocus", "in.jpg", "out.jpg", status=1).stderr


# ---- What cannot be carried over


def assert_named_and_never_replaced(sfumato, name, words):
    path = sfumato.folder / name
    before = path.read_bytes()
    assert words in sfumato("convert", name, "out.ppm").stderr
    (sfumato.folder / f"link{path.suffix}").symlink_to(name)
    for arguments in [(name, name), (name, f"link{path.suffix}"), (name, "--out-dir", ".")]:
        message = sfumato("box", *arguments, status=1).stderr
        assert "would lose" in message and words in message
    with path.open("rb") as piped:
        sfumato("box", "-", name, stdin=piped, status=1)
    assert path.read_bytes() == before


EXTRAS = {
    "depth map": gdepth(NEAR),
    "depth map and matte": with_pictures(PHOTO, DISPARITY, MATTE),
    "depth map and unedited original": dynamic_depth(encoded(NEAR)),
    "HDR gain map": with_pictures(
        PHOTO, apple_auxiliary(NEAR, "urn:com:apple:photo:2020:aux:hdrgainmap")
    ),
    "second view": with_pictures(PHOTO, PHOTO, kind=0x020002),
    "motion-photo video": PHOTO + b"MotionPhoto_Data" + CLIP,
    "video": ultra_hdr(PICTURE, NEAR) + CLIP,
    "auxiliary images": with_pictures(PHOTO, PHOTO),
}


@pytest.mark.parametrize("words", EXTRAS)
def test_a_jpegs_extras_are_never_lost(sfumato, words):
    (sfumato.folder / "in.jpg").write_bytes(EXTRAS[words])
    assert_named_and_never_replaced(sfumato, "in.jpg", words)


def test_other_formats_extras_are_never_lost(sfumato):
    layers = (37724, 7, 8, b"Adobe Ph")
    tifffile.imwrite(sfumato.folder / "in.tif", ramps(), extratags=[layers])
    assert_named_and_never_replaced(sfumato, "in.tif", "layers")

    jxl = imagecodecs.jpegxl_encode(ramps(), usecontainer=True)
    (sfumato.folder / "in.jxl").write_bytes(jxl + b"\0\0\0\x10jhgm" + bytes(8))
    assert_named_and_never_replaced(sfumato, "in.jxl", "gain map")

    sfumato("convert", "in.tif", "plain.heic")
    box = (len(CLIP) + 8).to_bytes(4, "big") + b"mpvd" + CLIP
    (sfumato.folder / "in.heic").write_bytes((sfumato.folder / "plain.heic").read_bytes() + box)
    assert_named_and_never_replaced(sfumato, "in.heic", "video")


def test_a_real_portrait_is_never_replaced(sfumato, shared):
    shutil.copyfile(shared / "data/depth/pug.heic", sfumato.folder / "pug.heic")
    message = sfumato("convert", "pug.heic", "pug.heic", status=1).stderr
    assert "its depth map and HDR gain map" in message


def test_frames_are_never_lost_in_place(sfumato):
    tifffile.imwrite(sfumato.folder / "in.tif", noise((2, 8, 8)))
    assert "later frames" in sfumato("box", "--format", "png", "in.tif", "in.tif", status=1).stderr


def test_a_preview_is_no_loss(sfumato):
    (sfumato.folder / "in.jpg").write_bytes(with_pictures(PHOTO, PHOTO, kind=0x010002) + bytes(99))
    assert sfumato("box", "in.jpg", "in.jpg").stderr == ""
    assert (sfumato.folder / "in.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


@pytest.mark.parametrize("command", ["box --mask", "defocus --depth", "convolve --kernel"])
def test_an_output_never_replaces_a_filters_file(sfumato, command):
    (sfumato.folder / "in.jpg").write_bytes(PHOTO)
    (sfumato.folder / "map.png").write_bytes(encoded(NEAR, "PNG"))
    message = sfumato(*command.split(), "map.png", "in.jpg", "./map.png", status=2).stderr
    assert "would replace" in message
    assert (sfumato.folder / "map.png").read_bytes() == encoded(NEAR, "PNG")


# ---- Lossless files


@pytest.mark.parametrize("target", ["out.webp", "out.jxl"])
@pytest.mark.parametrize("source", ["in.webp", "in.jxl"])
def test_lossless_stays_lossless(sfumato, source, target):
    encode = imagecodecs.webp_encode if source == "in.webp" else imagecodecs.jpegxl_encode
    read = imagecodecs.webp_decode if target == "out.webp" else imagecodecs.jpegxl_decode

    def is_exact(data, *options):
        (sfumato.folder / source).write_bytes(data)
        sfumato("box", "--region", "0,0,8,8", *options, source, target)
        out = read((sfumato.folder / target).read_bytes())
        return np.array_equal(out[8:], decode(sfumato, source)[8:])

    assert is_exact(encode(PICTURE, lossless=True))
    assert not is_exact(encode(PICTURE, lossless=True), "--quality", 92)
    assert not is_exact(encode(PICTURE, level=80, lossless=False))


def test_a_lossless_animation_stays_lossless(sfumato):
    first, *others = map(Image.fromarray, noise((3, 20, 30, 3)))
    first.save(sfumato.folder / "in.webp", save_all=True, append_images=others, lossless=True)
    sfumato("convert", "in.webp", "out.webp")
    assert_same(*(pillow_frames(sfumato.folder / name)[0] for name in ("in.webp", "out.webp")))


@pytest.mark.parametrize("name", ["in.avif", "in.heic"])
def test_lossless_heif_stays_lossless(sfumato, name):
    path = sfumato.folder / name
    if name == "in.avif":
        path.write_bytes(imagecodecs.avif_encode(PICTURE, level=100))
    else:
        photo = pillow_heif.from_pillow(Image.fromarray(PICTURE))
        photo.save(path, quality=-1, chroma=444, matrix_coefficients=0)
    sfumato("convert", name, name)
    out = (
        imagecodecs.avif_decode(path.read_bytes())
        if name == "in.avif"
        else pillow_heif.open_heif(path)
    )
    assert_same(np.asarray(out), PICTURE)
