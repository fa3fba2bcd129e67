"""Colour spaces by their published formulas, and files that are labelled with them."""

import struct
import zlib

import imagecodecs
import numpy as np

D65 = (0.3127, 0.3290)
SRGB = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06, *D65)
P3 = (0.68, 0.32, 0.265, 0.69, 0.15, 0.06, *D65)
ADOBE = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06, *D65)
BT2020 = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046, *D65)
XYZ = (1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3)
PQ, HLG = 16, 18


def to_xyz(primaries):
    """The matrix from linear RGB."""
    x, y = np.reshape(primaries, (4, 2)).T
    points = np.array([x, y, 1 - x - y])
    return points[:, :3] * np.linalg.solve(points[:, :3], points[:, 3] / y[3])


def converted(light, source, target=SRGB):
    """Linear colours in other primaries, without any change of white."""
    return light @ (np.linalg.inv(to_xyz(target)) @ to_xyz(source)).T


def pq_encode(nits):
    power = (np.asarray(nits) / 10000) ** (2610 / 16384)
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg_encode(scene):
    above = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), above)


def profile(gamma, primaries=SRGB):
    return imagecodecs.cms_profile(
        "rgb", whitepoint=primaries[6:], primaries=primaries[:6], gamma=gamma
    )


def assemble_profile(space, tags):
    start, table, data = 132 + 12 * len(tags), b"", b""
    for name, value in tags.items():
        table += name + struct.pack(">II", start + len(data), len(value))
        data += value + bytes(-len(value) % 4)
    header = struct.pack(">I4xI", start + len(data), 0x02100000) + b"mntr" + space + b"XYZ "
    header += bytes(12) + b"acsp" + bytes(28) + fixed(0.9642, 1, 0.8249)
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + data


def fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def words(fractions):
    return np.rint(np.asarray(fractions) * 65535).astype(">u2").tobytes()


# sRGB's primaries, adapted to D50.
COLORANTS = np.array([[0.4361, 0.2225, 0.0139], [0.3851, 0.7169, 0.0971], [0.1431, 0.0606, 0.7141]])


def profile_of_curves(*curves, **more_tags):
    """A grey or RGB profile whose curves are tables of 1024 entries."""
    names = [b"kTRC"] if len(curves) == 1 else [b"rTRC", b"gTRC", b"bTRC"]
    tags = {b"wtpt": b"XYZ " + bytes(4) + fixed(0.9642, 1, 0.8249)}
    for name, curve in zip(names, curves, strict=True):
        tags[name] = b"curv" + struct.pack(">4xI", 1024) + words(curve(np.linspace(0, 1, 1024)))
    for name, colorant in zip([b"rXYZ", b"gXYZ", b"bXYZ"], COLORANTS, strict=True):
        tags[name] = b"XYZ " + bytes(4) + fixed(*colorant)
    tags.update({name.encode(): value for name, value in more_tags.items()})
    return assemble_profile(b"GRAY" if len(curves) == 1 else b"RGB ", tags)


def profile_of_tables(gamma):
    """An RGB profile that has a look-up table alone, in which red and blue have changed places."""
    corners = np.indices((2, 2, 2)).reshape(3, -1).T @ COLORANTS[::-1]
    table = b"mft2" + bytes([0, 0, 0, 0, 3, 3, 2, 0]) + fixed(*np.eye(3).ravel())
    table += struct.pack(">HH", 256, 2) + 3 * words(np.linspace(0, 1, 256) ** gamma)
    table += words(corners * 32768 / 65535) + 3 * words([0, 1])
    return assemble_profile(b"RGB ", {b"A2B0": table})


def write_png(path, samples, **chunks):
    """8- or 16-bit samples of 1 to 4 channels, after the chunks given by their type."""
    height, width, channels = np.atleast_3d(samples).shape
    kind = (0, 4, 2, 6)[channels - 1]
    rows = b"".join(b"\0" + row.astype(row.dtype.newbyteorder(">")).tobytes() for row in samples)
    header = struct.pack(">IIBB3x", width, height, samples.itemsize * 8, kind)
    data = b"\x89PNG\r\n\x1a\n"
    for name, body in {"IHDR": header, **chunks, "IDAT": zlib.compress(rows), "IEND": b""}.items():
        typed = name.encode() + body
        data += struct.pack(">I", len(body)) + typed + struct.pack(">I", zlib.crc32(typed))
    path.write_bytes(data)


def png_chunks(path):
    data, at, chunks = path.read_bytes(), 8, {}
    while at < len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        chunks[name.decode()] = data[at + 8 : at + 8 + size]
        at += size + 12
    return chunks


def iccp(icc):
    return b"profile\0\0" + zlib.compress(icc)


def gama(gamma):
    return struct.pack(">I", round(100000 / gamma))


def chrm(primaries):
    return struct.pack(">8I", *(round(v * 100000) for v in primaries[6:] + primaries[:6]))


def cicp(primaries, transfer, full_range=1):
    return bytes([primaries, transfer, 0, full_range])
