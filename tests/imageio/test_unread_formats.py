"""A sound file in a format that is not read is refused by name."""

import gzip
import struct

import numpy as np
import pytest
from pictures import assert_same, decode

HEADS = {
    "DICOM": bytes(128) + b"DICM\2\0\0\0UL\4\0",
    "MRC": struct.pack("<4i", 8, 8, 1, 2).ljust(208, b"\0") + b"MAP DD\0\0",
    "NIfTI": struct.pack("<i", 348).ljust(344, b"\0") + b"n+1\0",
    "NRRD": b"NRRD0004\ntype: float\n",
    "netCDF": b"CDF\1",
    "CZI": b"ZISRAWFILE",
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("name", HEADS)
def test_refused_by_name(sfumato, name, zipped):
    content = HEADS[name].ljust(1280, b"\0")
    (sfumato.folder / "in.dat").write_bytes(gzip.compress(content) if zipped else content)
    message = sfumato("box", "in.dat", "out.npy", status=1).stderr
    assert f"{name} is not supported" in message


def test_pixels_that_spell_a_signature(sfumato):
    samples = np.frombuffer(b"DICM" * 4, "u1").reshape(4, 4)
    np.save(sfumato.folder / "in.npy", samples)
    assert (sfumato.folder / "in.npy").read_bytes()[128:132] == b"DICM"
    assert_same(decode(sfumato, "in.npy"), samples)


def test_arrays_one_after_another(sfumato):
    with open(sfumato.folder / "in.npy", "wb") as file:
        np.save(file, np.zeros((2, 2)))
        np.save(file, np.ones((2, 2)))
    assert "several arrays" in sfumato("box", "in.npy", "out.npy", status=1).stderr


def test_a_stack_as_a_mask_is_told_of(sfumato):
    np.save(sfumato.folder / "in.npy", np.full((3, 4, 4, 1), 255, "u1"))
    assert "has 3 frames" in sfumato("box", "--mask", "in.npy", "in.npy", "out.npy").stderr


def test_real_mrc(sfumato, shared):
    assert "MRC" in sfumato("box", shared / "data/field/EMD-3197.map", "out.npy", status=1).stderr
