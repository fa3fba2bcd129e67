"""Files as phones and editors write them, put together byte by byte."""

import base64
import hashlib
import io
import struct
import zlib

from PIL import Image

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
GOOGLE = "http://ns.google.com/photos/"
XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
ISO_PREFIX = b"urn:iso:std:iso:ts:21496:-1\0"
HDRGM = 'xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0"'
CLIP = b"\0\0\0\x18ftypmp42" + bytes(100)


def encoded(array, kind="JPEG", **options):
    memory = io.BytesIO()
    Image.fromarray(array).save(memory, kind, **{"quality": 100, **options})
    return memory.getvalue()


def in_base64(data):
    return base64.b64encode(data).decode()


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def with_chunks(png, *chunks):
    return png[:33] + b"".join(chunks) + png[33:]


def segment(marker, body):
    return struct.pack(">BBH", 255, marker, len(body) + 2) + body


def with_segments(jpeg, *segments):
    return jpeg[:2] + b"".join(segments) + jpeg[2:]


def xmp(attributes, children=""):
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}">'
        f'<rdf:Description rdf:about="" {attributes}>{children}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    ).encode()


def with_xmp(jpeg, attributes, children=""):
    return with_segments(jpeg, segment(0xE1, XMP_PREFIX + xmp(attributes, children)))


def with_extended_xmp(jpeg, packet, piece=200):
    """The pieces come last first, as a reader must allow."""
    head = b"http://ns.adobe.com/xmp/extension/\0"
    head += hashlib.md5(packet).hexdigest().upper().encode()
    pieces = [
        segment(0xE1, head + struct.pack(">II", len(packet), at) + packet[at : at + piece])
        for at in range(0, len(packet), piece)
    ]
    return with_segments(jpeg, *reversed(pieces))


def with_pictures(jpeg, *pictures, kind=0, order=">"):
    """Appends JPEG files, and lists them in an MPF index."""
    count = len(pictures) + 1
    index = b"MPF\0" + (b"MM\0*" if order == ">" else b"II*\0")
    index += struct.pack(order + "IH HHI4s", 8, 3, 0xB000, 7, 4, b"0100")
    index += struct.pack(order + "HHII HHII I", 0xB001, 4, 1, count, 0xB002, 7, 16 * count, 50, 0)
    end = len(jpeg) + 4 + len(index) + 16 * count
    index += struct.pack(order + "III4x", 0x030000, end, 0)
    for picture in pictures:
        index += struct.pack(order + "III4x", kind, len(picture), end - 10)
        end += len(picture)
    return with_segments(jpeg, segment(0xE2, index)) + b"".join(pictures)


def apple_auxiliary(array, kind, more=""):
    return with_xmp(
        encoded(array),
        f'xmlns:apdi="http://ns.apple.com/pixeldatainfo/1.0/" {more}',
        f"<apdi:AuxiliaryImageType>{kind}</apdi:AuxiliaryImageType>",
    )


def ultra_hdr(picture, gains, **options):
    gain_map = with_xmp(encoded(gains), HDRGM + ' hdrgm:GainMapMax="2.5"')
    return with_pictures(with_xmp(encoded(picture, **options), HDRGM), gain_map)


def iptc_dataset(record, number, value):
    return struct.pack(">BBBH", 0x1C, record, number, len(value)) + value


def photoshop_segment(iptc):
    resource = b"8BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc + bytes(len(iptc) % 2)
    return segment(0xED, b"Photoshop 3.0\0" + resource)
