"""A small file cannot take much memory, disk or processor time."""

import gzip
import io
import resource
import struct
import subprocess
import zlib

import numpy as np
import pytest
from photos import encoded, png_chunk, segment, with_chunks, with_segments
from pictures import pillow_frames, ramps

MB = 1_000_000


def run_capped(sfumato, *arguments, disk=400 * MB):
    """Gives the exit status, the message, and the most memory that the program held."""

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, (disk, disk))

    # A child's peak includes that of the process it was forked from, so GNU time stands between.
    command = ["time", "-q", "-f", "%M", sfumato.program, *map(str, arguments)]
    result = subprocess.run(
        command, cwd=sfumato.folder, capture_output=True, text=True, preexec_fn=cap, check=False
    )
    *message, kilobytes = result.stderr.splitlines()
    return result.returncode, "\n".join(message), int(kilobytes) * 1024


def assert_refused(sfumato, name, data, words, *options, **caps):
    (sfumato.folder / name).write_bytes(data)
    status, message, memory = run_capped(sfumato, "box", *options, name, "out.tif", **caps)
    assert status == 1 and words in message, message
    assert memory < 400 * MB  # room for a sanitizer's quarantine


def gif(side, frames):
    """Each frame paints one pixel of a large canvas."""
    screen = b"GIF89a" + struct.pack("<HHBBB", side, side, 0x80, 0, 0) + b"\0\0\0\xff\xff\xff"
    delay, pixel = b"!\xf9\4\0\5\0\0\0", b"\2\2\x4c\1\0"
    places = (struct.pack("<BHHHHB", 0x2C, i % side, 0, 1, 1, 0) for i in range(frames))
    return screen + b"".join(delay + place + pixel for place in places) + b";"


def png_of(width, height, *chunks, interlaced=False):
    header = png_chunk(b"IHDR", struct.pack(">IIBBxxB", width, height, 8, 0, interlaced))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + png_chunk(b"IEND", b"")


@pytest.mark.parametrize(
    ("kind", "head"),
    [(b"zTXt", b"key\0\0"), (b"iTXt", b"key\0\1\0\0\0"), (b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0")],
)
def test_compressed_text(sfumato, kind, head):
    chunk = png_chunk(kind, head + zlib.compress(b"a" * 7 * MB))
    png = encoded(ramps(), "PNG")
    assert_refused(sfumato, "in.png", with_chunks(png, *[chunk] * 200), "limit of 64 MB")
    (sfumato.folder / "in.png").write_bytes(with_chunks(png, *[chunk] * 4))
    sfumato("box", "in.png", "out.png")


def test_a_million_frames(sfumato):
    array = io.BytesIO()
    np.save(array, np.zeros((MB, 1, 1, 1), "u1"))
    assert_refused(sfumato, "in.npy.gz", gzip.compress(array.getvalue()), "frames are past")


def test_pages_that_share_their_metadata(sfumato):
    start, size = 8 + MB, 2 + 12 * 7 + 4
    pages = []
    for i in range(2000):
        fields = [(256, 4, 1, 1), (257, 4, 1, 1), (258, 3, 1, 8), (262, 3, 1, 1)]
        fields += [(270, 2, MB, 8), (273, 4, 1, 8), (279, 4, 1, 1)]
        entries = b"".join(struct.pack("<HHII", *field) for field in fields)
        pages.append(
            b"\7\0" + entries + struct.pack("<I", start + size * (i + 1) if i < 1999 else 0)
        )
    tiff = b"II*\0" + struct.pack("<I", start) + b"a" * (MB - 1) + b"\0" + b"".join(pages)
    assert_refused(sfumato, "in.tif", tiff, "limit of 64 MB")


def test_animations_of_many_large_frames(sfumato):
    assert_refused(sfumato, "in.gif", gif(1000, 300), "300 frames")
    frames = [
        png_chunk(b"fcTL", struct.pack(">5I2H2x", 2 * i, 1, 1, 0, 0, 1, 10))
        + png_chunk(b"fdAT", struct.pack(">I", 2 * i + 1) + zlib.compress(bytes(2)))
        for i in range(300)
    ]
    control, still = png_chunk(b"acTL", struct.pack(">II", 300, 0)), png_chunk(b"IDAT", b"")
    assert_refused(sfumato, "in.png", png_of(4000, 4000, control, still, *frames), "300 frames")


def test_max_pixels_allows_more_frames(sfumato):
    (sfumato.folder / "in.gif").write_bytes(gif(1000, 300))
    sfumato("convert", "--max-pixels", "3e8", "in.gif", "out.ppm")
    (sfumato.folder / "in.gif").write_bytes(gif(10, 300))
    sfumato("convert", "--max-pixels", 100, "in.gif", "out.tif")


def test_no_frame_of_a_long_gif_is_lost_in_silence(sfumato):
    (sfumato.folder / "in.gif").write_bytes(gif(4, 4200))
    result = sfumato("convert", "in.gif", "out.npy", status=None)
    if result.returncode == 0:  # with a libvips that reads them all
        assert len(np.load(sfumato.folder / "out.npy")) == 4200
    else:
        assert "of its 4200 frames" in result.stderr


def test_an_animation_waits_in_a_file(sfumato):
    (sfumato.folder / "in.gif").write_bytes(gif(200, 10))
    sfumato("convert", "in.gif", "out.gif")
    written, given = (pillow_frames(sfumato.folder / name) for name in ("out.gif", "in.gif"))
    assert np.array_equal(written[0][:, 0, :10, 0], given[0][:, 0, :10, 0])
    status, message, _ = run_capped(sfumato, "convert", "in.gif", "out.gif", disk=MB // 2)
    assert status == 1 and "TMPDIR" in message


def test_pictures_that_are_decoded_whole(sfumato):
    interlaced = png_of(30000, 30000, png_chunk(b"IDAT", b""), interlaced=True)
    assert_refused(sfumato, "in.png", interlaced, "decoded whole")
    progressive = bytearray(encoded(ramps(), progressive=True))
    struct.pack_into(">HH", progressive, progressive.index(b"\xff\xc2") + 5, 30000, 30000)
    assert_refused(sfumato, "in.jpg", progressive, "decoded whole")
    drawing = b'<svg xmlns="http://www.w3.org/2000/svg" width="30000" height="30000"/>'
    assert_refused(sfumato, "in.svg", drawing, "decoded whole")


def test_jpeg_segments_and_scans(sfumato):
    comments = with_segments(encoded(ramps()), segment(0xFE, b"") * 250_000)
    assert_refused(sfumato, "in.jpg", comments, "10000 segments")
    progressive = encoded(np.zeros((64, 64), "u1"), progressive=True)
    last_scan = progressive[progressive.rindex(b"\xff\xda") : -2]
    scans = progressive[:-2] + last_scan * 1000 + b"\xff\xd9"
    assert_refused(sfumato, "in.jpg", scans, "200 progressive scans")


def npy_header(shape):
    header = io.BytesIO()
    fields = {"descr": "|u1", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()


def fits_header(side):
    cards = [("SIMPLE", "T"), ("BITPIX", 8), ("NAXIS", 2), ("NAXIS1", side), ("NAXIS2", side)]
    text = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in cards)
    return (text + "END").ljust(2880).encode()


GIGABYTE_OF_ZEROS = gzip.compress(bytes(10 * MB)) * 100


@pytest.mark.parametrize(
    "header",
    [npy_header((31000, 31000)), fits_header(31000), b"P5 31000 31000 255\n"],
    ids=["npy", "fits", "pgm"],
)
def test_a_gzip_files_header_is_checked_first(sfumato, header):
    data = gzip.compress(header) + GIGABYTE_OF_ZEROS
    assert_refused(sfumato, "in.gz", data, "--max-pixels", "--max-pixels", "1e6", disk=2 * MB)


def test_gzip_is_unpacked_only_so_far(sfumato):
    data = gzip.compress(b"<svg>") + GIGABYTE_OF_ZEROS
    assert_refused(sfumato, "in.svgz", data, "gunzip", disk=MB)
    flat = np.full((1500, 1500), 7, "u1")
    (sfumato.folder / "in.gz").write_bytes(gzip.compress(npy_header(flat.shape) + flat.tobytes()))
    sfumato("convert", "in.gz", "out.npy")
    assert np.array_equal(np.load(sfumato.folder / "out.npy"), flat)
