"""Bad files get one line, and nothing is lost."""

import os
import resource
import stat
import struct
import zlib

import numpy as np
import pytest
from pictures import assert_same, decode, encode, noise

FORMATS = [
    "jpg",
    "png",
    "tif",
    "npy",
    "webp",
    "gif",
    "heic",
    "avif",
    "jxl",
    "exr",
    "hdr",
    "fits",
    "jp2",
    "bmp",
    "ppm",
    "pfm",
]


def assert_fails_cleanly(sfumato, source, target, words, *arguments, **options):
    (sfumato.folder / target).write_bytes(b"old")
    before = sorted(sfumato.folder.iterdir())
    message = sfumato("convert", *arguments, source, target, status=1, **options).stderr
    assert message.count("\n") == 1 and all(word in message for word in words), message
    assert (sfumato.folder / target).read_bytes() == b"old"
    assert sorted(sfumato.folder.iterdir()) == before


@pytest.mark.parametrize("extension", FORMATS)
def test_truncated_input_and_full_disk(sfumato, extension):
    path, _ = encode(sfumato, noise((64, 80, 3)), f"in.{extension}")
    whole = path.read_bytes()
    assert_fails_cleanly(sfumato, path.name, "out.png", ["80x64"], "--max-pixels", 5119)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) - 10,) * 2)

    assert_fails_cleanly(
        sfumato, "given.npy", path.name, [path.name, "too large"], preexec_fn=fill_disk
    )
    for size in (30, len(whole) // 2, len(whole) - 40):
        path.write_bytes(whole[:size])
        assert_fails_cleanly(sfumato, path.name, "out.png", [path.name])


def test_a_write_that_libvips_makes_names_its_cause(sfumato):
    np.save(sfumato.folder / "in.npy", noise((8000, 80)))

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert_fails_cleanly(sfumato, "in.npy", "out.v", ["out.v", "too large"], preexec_fn=fill_disk)


def test_a_jpeg_that_ends_early_is_no_grey_half(sfumato):
    path, _ = encode(sfumato, noise((64, 80, 3)), "in.jpg")
    path.write_bytes(path.read_bytes()[:3000] + b"\xff\xd9")
    assert_fails_cleanly(sfumato, "in.jpg", "out.png", ["in.jpg", "damaged"])


def test_what_is_no_picture(sfumato):
    (sfumato.folder / "notes.png").write_text("Dear diary,\n" * 20)
    (sfumato.folder / "empty.jpg").touch()
    assert_fails_cleanly(sfumato, "notes.png", "out.png", ["notes.png", "not a picture"])
    assert_fails_cleanly(sfumato, "empty.jpg", "out.png", ["empty.jpg", "empty"])
    assert_fails_cleanly(sfumato, "gone.jpg", "out.png", ["gone.jpg", "No such file"])


@pytest.mark.parametrize(
    ("head", "words"),
    [
        (b"FUJIFILMCCD-RAW ", "camera's raw"),
        (b"IIRO", "camera's raw"),
        (b"IIU\0", "camera's raw"),
        (b"\0\0\0\x18ftypcrx ", "camera's raw"),
        (b"PK\3\4", ".npz"),
        (b"\x89HDF\r\n", "HDF5"),
    ],
)
def test_a_known_kind_is_refused_by_name(sfumato, head, words):
    (sfumato.folder / "in").write_bytes(head + bytes(100))
    assert_fails_cleanly(sfumato, "in", "out.png", [words])


@pytest.mark.parametrize("padding", ["", "x", "xx"])
@pytest.mark.parametrize("extension", ["png", "mp4"])
def test_a_long_name_leaves_the_cause_and_whole_characters(sfumato, padding, extension):
    name = f"{padding}{'写真/' * 300}{padding}.{extension}"
    message = sfumato("convert", name, f"out.{extension}", status=1).stderr
    assert message.endswith(f".{extension}: No such file or directory\n")
    assert "\ufffd" not in message


def test_a_huge_header_is_refused_at_once(sfumato):
    path, _ = encode(sfumato, noise((4, 4)), "in.png")
    whole = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 900_000, 900_000) + whole[24:29]
    path.write_bytes(whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:])
    assert_fails_cleanly(sfumato, "in.png", "out.png", ["900000x900000", "--max-pixels"])


def test_a_picture_too_wide_for_the_format(sfumato):
    np.save(sfumato.folder / "in.npy", np.zeros((1, 70000), "u1"))
    assert_fails_cleanly(sfumato, "in.npy", "out.jpg", ["out.jpg", "65500"])


@pytest.mark.parametrize("extension", ["png", "tif", "fits", "bmp", "jp2"])
def test_names_are_only_names(sfumato, extension):
    np.save(sfumato.folder / "in.npy", noise((40, 40, 3)))
    name = f"-é %s %d http:a[Q=1](b)!.{extension}"
    sfumato("convert", "--", "in.npy", name)
    (sfumato.folder / name).rename(sfumato.folder / f"{name}[1]")
    assert_same(decode(sfumato, f"./{name}[1]"), noise((40, 40, 3)))


@pytest.mark.parametrize("extension", ["tif", "fits", "exr", "jp2"])
def test_pipes(sfumato, extension):
    path, _ = encode(sfumato, noise((40, 40, 3)), f"in.{extension}")
    piped = sfumato("convert", "--format", extension, "-", "-", input=path.read_bytes())
    assert piped.stdout == path.read_bytes()


def test_a_closed_pipe(sfumato):
    np.save(sfumato.folder / "in.npy", noise((4, 4)))
    reading, writing = os.pipe()
    os.close(reading)
    environment = {**os.environ, "TMPDIR": str(sfumato.folder)}
    sfumato("convert", "--format", "png", "in.npy", "-", stdout=writing, status=1, env=environment)
    os.close(writing)
    assert os.listdir(sfumato.folder) == ["in.npy"]


def test_links_permissions_and_named_pipes(sfumato):
    target, link, pipe = (sfumato.folder / name for name in ("real.npy", "link.npy", "pipe.npy"))
    link.symlink_to(target.name)
    encode(sfumato, noise((4, 4)), link.name)
    target.chmod(0o640)
    encode(sfumato, noise((5, 5)), link.name)
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o640
    assert_same(np.load(target), noise((5, 5)))
    os.mkfifo(pipe)
    with sfumato.start("convert", target, pipe) as process:
        assert pipe.read_bytes() == target.read_bytes()
    assert process.returncode == 0 and pipe.is_fifo()
