"""FITS flags are copied, and its header stays true."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from pictures import assert_same, noise

SCIENCE = noise((9, 11), "f4")


def write(sfumato, flags, name):
    units = [fits.PrimaryHDU(), fits.ImageHDU(SCIENCE, name="SCI"), fits.ImageHDU(flags, name=name)]
    fits.HDUList(units).writeto(sfumato.folder / "in.fits")


def read(sfumato, name):
    data = fits.getdata(sfumato.folder / "out.fits", name)
    return data.astype(data.dtype.newbyteorder("="))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("DQ", "i2"), ("PIXELDQ", "u4"), ("MASK", "u1"), ("QUALITY", "i4"), ("CON", "u2")],
)
def test_flags_are_copied(sfumato, name, dtype):
    flags = noise((9, 11), dtype)
    write(sfumato, flags, name)
    sfumato("box", "+", "sharpen", "--out-type", "f32", "in.fits", "out.fits")
    assert_same(read(sfumato, name), flags)
    assert_same(read(sfumato, "SCI"), sfumato.array(SCIENCE, "box", "+", "sharpen"))


@pytest.mark.parametrize("name", ["ERR", "VAR_POISSON", "UNCERT", "IVAR", "WHT"])
def test_errors_are_copied(sfumato, name):
    errors = noise((9, 11), "f4", 3)
    errors[2, 3], errors[4, 5] = np.nan, np.inf
    write(sfumato, errors, name)
    assert "unfiltered data" in sfumato("sharpen", "in.fits", "out.fits").stderr
    assert_same(read(sfumato, name), errors)
    assert_same(read(sfumato, "SCI"), sfumato.array(SCIENCE, "sharpen"))


def test_a_map_of_errors_alone_is_filtered(sfumato):
    fits.ImageHDU(SCIENCE, name="RMS").writeto(sfumato.folder / "in.fits")
    sfumato("box", "in.fits", "out.fits")
    assert_same(read(sfumato, "RMS"), sfumato.array(SCIENCE, "box"))


def test_flags_are_still_flags_after_strip(sfumato):
    write(sfumato, noise((9, 11), "i2"), "DQ")
    sfumato("convert", "--strip", "in.fits", "bare.fits")
    sfumato("box", "bare.fits", "out.fits")
    assert_same(read(sfumato, "DQ"), noise((9, 11), "i2"))


@pytest.mark.parametrize(
    ("name", "dtype"), [("CONTINUUM", "i2"), ("TERRAIN", "f4"), ("RAW", "u2"), ("MASK", "f4")]
)
def test_other_units_are_filtered(sfumato, name, dtype):
    write(sfumato, noise((9, 11), dtype), name)
    sfumato("box", "in.fits", "out.fits")
    assert_same(read(sfumato, name), sfumato.array(noise((9, 11), dtype), "box"))


@pytest.mark.parametrize(
    ("options", "part"),
    [
        (["convolve", "-k", "1 1 1 1; 1 1 1 1", "--valid"], np.s_[:-1, 1:-2]),
        (["correlate", "-k", "1; 0; 0", "--border", "wrap"], np.s_[:]),
        (["box", "--region", "2,2,3,3"], np.s_[:]),
    ],
)
def test_flags_keep_their_places(sfumato, options, part):
    write(sfumato, noise((9, 11), "i2"), "DQ")
    sfumato(*options, "in.fits", "out.fits")
    assert_same(read(sfumato, "DQ"), noise((9, 11), "i2")[part])


def test_flags_over_many_strips(sfumato):
    flags = noise((1500, 1000), "i2")
    fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(flags, name="DQ")]).writeto(
        sfumato.folder / "in.fits"
    )
    result = sfumato(
        "correlate", "-k", "1; 0; 0; 0; 0", "--valid", "--threads", 1, "in.fits", "out.fits"
    )
    assert "nothing was filtered" in result.stderr
    assert_same(read(sfumato, "DQ"), flags[2:-2])


@pytest.mark.parametrize("reference", [{}, {"CRPIX1": 5.25, "CRPIX2": 3.0}])
def test_the_header_stays_true(sfumato, reference):
    cards = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 30.0, "CRVAL2": 40.0}
    cards.update(CDELT1=-0.01, CDELT2=0.01, CRPIX1A=(7.0, "kept"), LTV2=0, DATAMAX=1.0, **reference)
    unit = fits.PrimaryHDU(SCIENCE)
    unit.header.update(cards)
    unit.writeto(sfumato.folder / "in.fits")
    assert (
        sfumato("correlate", "-k", "0 0 0 0; 0 0 1 0", "--valid", "in.fits", "out.fits").stderr
        == ""
    )
    with fits.open(sfumato.folder / "out.fits") as written:
        written.verify("exception")
        header = written[0].header
        assert written[0].data[0, 0] == SCIENCE[1, 2]
    before, after = WCS(unit.header).wcs_pix2world(2, 1, 0), WCS(header).wcs_pix2world(0, 0, 0)
    np.testing.assert_allclose(after, before, atol=1e-12, rtol=0)
    assert (header["CRPIX1A"], header.comments["CRPIX1A"], header["LTV2"]) == (5, "kept", -1)
    assert "DATAMAX" not in header
