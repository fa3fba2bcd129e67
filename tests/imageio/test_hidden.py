"""No preview survives in metadata, and hiding a part drops what could give it away."""

import base64
import zlib
from xml.etree import ElementTree

import numpy as np
import OpenEXR
import pytest
import tifffile
from photos import (
    GOOGLE,
    encoded,
    in_base64,
    iptc_dataset,
    photoshop_segment,
    png_chunk,
    segment,
    with_chunks,
    with_segments,
    with_xmp,
    xmp,
)
from pictures import noise, ramps
from PIL import Image, IptcImagePlugin

PREVIEW = encoded(noise((16, 16)))
DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
RATED = 'xmlns:a="http://ns.adobe.com/xap/1.0/" a:Rating="4"'
GPS, EXIF = 0x8825, 0x8769
HOLDERS = ["jpg", "png", "tif", "webp", "heic", "avif", "jxl"]


def properties(packet):
    """The text of each element and attribute, by its name without the namespace."""
    found = {}
    for element in ElementTree.fromstring(packet).iter():
        for name, text in [(element.tag, "".join(element.itertext())), *element.items()]:
            found[name.split("}")[-1]] = text
    return found


@pytest.mark.parametrize("options", [[], ["--keep-metadata"]])
@pytest.mark.parametrize(
    ("attributes", "children"),
    [
        (f'xmlns:ns1="{GOOGLE}1.0/image/" ns1:Data="{{}}"', ""),
        (f'xmlns:dc="{GOOGLE}1.0/image/" dc:creator="{{}}"', ""),
        ("", f'<Data xmlns="{GOOGLE}1.0/depthmap/"><![CDATA[{{}}]]></Data>'),
        ('xmlns:new="http://example.com/new/" new:Picture="{}"', ""),
        (DC, "<dc:description>data:image/jpeg;base64,{}</dc:description>"),
        (
            'xmlns:g="http://ns.adobe.com/xap/1.0/g/img/"',
            "<a:Thumbnails><rdf:Alt><rdf:li><g:image>{}</g:image></rdf:li></rdf:Alt></a:Thumbnails>",
        ),
        ("", "<!-- {} -->"),
    ],
)
def test_no_picture_survives_in_xmp(sfumato, attributes, children, options):
    lines = base64.encodebytes(PREVIEW).decode()
    photo = with_xmp(
        encoded(ramps()), f"{RATED} {attributes.format(lines)}", children.format(lines)
    )
    (sfumato.folder / "in.jpg").write_bytes(photo)
    sfumato("gaussian", *options, "in.jpg", "out.jpg")
    assert lines[:60].encode() not in (sfumato.folder / "out.jpg").read_bytes()
    with Image.open(sfumato.folder / "out.jpg") as out:
        assert properties(out.info["xmp"])["Rating"] == "4"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_safe_xmp_keeps_its_text(sfumato, encoding):
    caption = "Tom &amp; Zoë &lt;3 &quot;x&quot;&#xA;" + "and a long tale " * 40
    packet = xmp(
        DC,
        f'<dc:title><rdf:Alt><rdf:li xml:lang="de">{caption}</rdf:li></rdf:Alt></dc:title>',
    )
    Image.fromarray(ramps()).save(sfumato.folder / "in.jpg", xmp=packet.decode().encode(encoding))
    assert sfumato("box", "in.jpg", "out.jpg").stderr == ""
    with Image.open(sfumato.folder / "out.jpg") as out:
        assert properties(out.info["xmp"]) == properties(packet)


def test_unknown_xmp_is_kept_only_on_request(sfumato):
    photo = with_xmp(encoded(ramps()), f'{RATED} xmlns:my="http://example.com/" my:Job="J17"')
    (sfumato.folder / "in.jpg").write_bytes(photo)
    assert "--keep-metadata" in sfumato("box", "in.jpg", "out.jpg").stderr
    assert b"J17" not in (sfumato.folder / "out.jpg").read_bytes()
    assert sfumato("box", "--keep-metadata", "in.jpg", "out.jpg").stderr == ""
    with Image.open(sfumato.folder / "out.jpg") as out:
        assert properties(out.info["xmp"])["Job"] == "J17"


@pytest.mark.parametrize(
    "packet",
    [
        xmp(RATED)[:-20],
        xmp('undeclared:Name="1"'),
        b'<!DOCTYPE x [<!ENTITY e "4">]>' + xmp(RATED.replace('"4"', '"&e;"')),
        xmp(RATED, "<a:Label>" * 100 + "</a:Label>" * 100),
    ],
)
def test_damaged_xmp_is_left_out(sfumato, packet):
    Image.fromarray(ramps()).save(sfumato.folder / "in.jpg", xmp=packet)
    assert "damaged XMP" in sfumato("box", "in.jpg", "out.jpg").stderr
    assert b"xmpmeta" not in (sfumato.folder / "out.jpg").read_bytes()


@pytest.mark.parametrize("source", ["in.jpg", "in.tif"])
def test_iptc_is_chosen_by_dataset(sfumato, source):
    credit, city, caption = (2, 116), (2, 90), (2, 120)
    iptc = b"".join(iptc_dataset(*key, b"text") for key in (credit, city, caption))
    iptc += iptc_dataset(2, 202, b"raw preview") + iptc_dataset(8, 10, b"raw preview")
    iptc += iptc_dataset(2, 40, PREVIEW)
    (sfumato.folder / "in.jpg").write_bytes(
        with_segments(encoded(ramps()), photoshop_segment(iptc))
    )
    tifffile.imwrite(sfumato.folder / "in.tif", ramps(), extratags=[(33723, 7, len(iptc), iptc)])
    for options, kept in [([], {credit, city, caption}), (["--region", "0,0,8,8"], {credit})]:
        sfumato("box", *options, source, "out.jpg")
        with Image.open(sfumato.folder / "out.jpg") as out:
            assert IptcImagePlugin.getiptcinfo(out) == dict.fromkeys(kept, b"text")


def test_png_text_holds_no_picture(sfumato):
    picture = in_base64(PREVIEW).encode()
    chunks = [
        png_chunk(b"tEXt", b"Comment\0" + picture),
        png_chunk(b"zTXt", b"source\0\0" + zlib.compress(picture)),
        png_chunk(b"iTXt", b"layer\0\1\0en\0\0" + zlib.compress(picture)),
        png_chunk(b"tEXt", b"Raw profile type exif\0ffd8"),
        png_chunk(b"zTXt", b"parameters\0\0" + zlib.compress(b"a cat")),
        png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(xmp(RATED))),
    ]
    (sfumato.folder / "in.png").write_bytes(with_chunks(encoded(ramps(), "PNG"), *chunks))
    sfumato("box", "in.png", "out.png")
    with Image.open(sfumato.folder / "out.png") as out:
        assert properties(out.text.pop("XML:com.adobe.xmp"))["Rating"] == "4"
        assert out.text == {"parameters": "a cat"}


def save_telling_photo(folder):
    """All that says SECRET is private, and all that says PUBLIC is not."""
    exif = Image.Exif()
    exif.update({270: "SECRET description", 315: "PUBLIC artist", 40092: b"SECRET comment"})
    exif.get_ifd(EXIF).update({37510: b"ASCII\0\0\0SECRET", 42036: "PUBLIC lens"})
    exif.get_ifd(GPS).update({1: "N", 2: (10.0, 20.0, 30.0), 18: "SECRET datum"})
    photo = with_xmp(
        encoded(ramps(), exif=exif),
        f'{DC} dc:rights="PUBLIC rights" dc:subject="SECRET keyword" '
        'xmlns:e="http://ns.adobe.com/exif/1.0/" e:GPSLatitude="SECRET" '
        'xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:City="SECRET" '
        'xmlns:r="http://www.metadataworkinggroup.com/schemas/regions/"',
        '<r:Regions r:Name="SECRET face"/><p:TextLayers p:LayerText="SECRET layer"/>',
    )
    (folder / "in.jpg").write_bytes(photo)


@pytest.mark.parametrize("extension", HOLDERS)
def test_hiding_drops_what_is_private(sfumato, extension):
    save_telling_photo(sfumato.folder)
    source, target = f"full.{extension}", sfumato.folder / f"out.{extension}"
    assert sfumato("box", "in.jpg", source).stderr == ""
    full = (sfumato.folder / source).read_bytes()
    assert full.count(b"SECRET") == 9 and full.count(b"PUBLIC") == 3

    notice = sfumato("box", "--region", "0,0,8,8", source, target).stderr
    assert all(word in notice for word in ("position", "comments", "text", "--keep-metadata"))
    assert b"SECRET" not in target.read_bytes() and target.read_bytes().count(b"PUBLIC") == 3

    assert sfumato("box", "--region", "0,0,8,8", "--keep-metadata", source, target).stderr == ""
    assert target.read_bytes().count(b"SECRET") == 9


@pytest.mark.parametrize(
    "command",
    ["box --mask mask.npy", "sharpen + box --region 0,0,8,8", "box --ellipse 0,0,8,8", "pixelate"],
)
def test_hiding_drops_a_formats_own_text(sfumato, command):
    np.save(sfumato.folder / "mask.npy", noise((4, 6)))
    chunks = [png_chunk(b"tEXt", text) for text in (b"mxfile\0SECRET", b"Copyright\0PUBLIC")]
    (sfumato.folder / "in.png").write_bytes(with_chunks(encoded(ramps(), "PNG"), *chunks))
    assert "embedded text" in sfumato(*command.split(), "in.png", "out.png").stderr
    with Image.open(sfumato.folder / "out.png") as out:
        assert out.text == {"Copyright": "PUBLIC"}

    (sfumato.folder / "in.jpg").write_bytes(
        with_segments(encoded(ramps()), segment(0xFE, b"SECRET"))
    )
    assert "comments" in sfumato(*command.split(), "in.jpg", "out.jpg").stderr
    assert b"SECRET" not in (sfumato.folder / "out.jpg").read_bytes()


def test_hiding_drops_an_exrs_position_and_comments(sfumato):
    header = {"latitude": 48.5, "comments": "note", "owner": "Ann", "icon": in_base64(PREVIEW)}
    OpenEXR.File(header, {"Y": noise((16, 16), "f4")}).write(str(sfumato.folder / "in.exr"))

    def kept():
        written = OpenEXR.File(str(sfumato.folder / "out.exr")).header()
        return [name for name in ("latitude", "comments", "owner", "icon") if name in written]

    assert sfumato("box", "in.exr", "out.exr").stderr == ""
    assert kept() == ["latitude", "comments", "owner"]
    assert (
        "position and comments" in sfumato("box", "--region", "0,0,8,8", "in.exr", "out.exr").stderr
    )
    assert kept() == ["owner"]


def test_hiding_keeps_scientific_headers(sfumato):
    scale = (33550, "d", 3, (30.0, 30.0, 0.0), True)
    stack = noise((2, 16, 16))
    tifffile.imwrite(sfumato.folder / "in.tif", stack, imagej=True, extratags=[scale])
    assert sfumato("box", "--region", "0,0,8,8", "in.tif", "out.tif").stderr == ""
    with tifffile.TiffFile(sfumato.folder / "out.tif") as out:
        assert out.is_imagej and out.pages[0].tags[33550].value == scale[3]


def test_nothing_is_said_where_no_metadata_is_expected(sfumato):
    save_telling_photo(sfumato.folder)
    assert sfumato("box", "--region", "0,0,8,8", "in.jpg", "out.npy").stderr == ""
    assert sfumato("box", "--region", "0,0,8,8", "--strip", "in.jpg", "out.jpg").stderr == ""
    assert "exclude" in sfumato("box", "--strip", "--keep-metadata", "a", "b", status=2).stderr
