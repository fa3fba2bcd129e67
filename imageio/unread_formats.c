#include "imageio/unread_formats.h"

#include <string.h>

#include "imageio/codec.h"
#include "imageio/formats.h"

typedef struct signature {
    size_t offset;
    const char *bytes;
    size_t size;
    const char *refusal;
} signature;

#define AT(offset, literal, refusal)                                                               \
    { offset, literal, sizeof(literal) - 1, refusal }
#define ARRAY(name) name " is not supported; save the array as .npy, or use the Python package"
#define MICROSCOPE(name) name " is not supported; export it as OME-TIFF"
#define MAP(name) name " is not supported; convert it to GeoTIFF"

static const signature signatures[] = {
    /* Fujifilm, Olympus, Panasonic and Canon. The other makers' files are TIFF. */
    AT(0, "FUJIFILM", IO_CAMERA_RAW),
    AT(0, "IIR", IO_CAMERA_RAW),
    AT(0, "MMOR", IO_CAMERA_RAW),
    AT(0, "IIU\0", IO_CAMERA_RAW),
    AT(4, "ftypcrx ", IO_CAMERA_RAW),
    AT(0, "PK\3\4", "it is a zip archive, as .npz is; unzip it, and give a file from inside"),
    AT(0, "\x89HDF", ARRAY("HDF5")),
    AT(0, "\x0e\3\x13\1", ARRAY("HDF4")),
    AT(0, "CDF\1", ARRAY("netCDF")),
    AT(0, "CDF\2", ARRAY("netCDF")),
    AT(0, "CDF\5", ARRAY("netCDF")),
    AT(0, "MATLAB ", ARRAY("MATLAB's format")),
    AT(0, "#ASDF ", ARRAY("ASDF")),
    AT(128, "DICM", ARRAY("DICOM")),
    AT(208, "MAP ", ARRAY("MRC")),
    AT(208, "MAP\0", ARRAY("MRC")),
    AT(4, "n+2\0", ARRAY("NIfTI")),
    AT(4, "ni2\0", ARRAY("NIfTI")),
    AT(344, "n+1\0", ARRAY("NIfTI")),
    AT(344, "ni1\0", ARRAY("NIfTI")),
    AT(0, "NRRD000", ARRAY("NRRD")),
    AT(0, "ObjectType = Image", ARRAY("MetaImage")),
    AT(0, "XISF0100", "XISF is not supported; save it as FITS"),
    AT(0, "LUCAM-RECORDER", "SER is not supported; save its frames as FITS or TIFF"),
    AT(0, "ZISRAWFILE", MICROSCOPE("CZI")),
    AT(0, "\xda\xce\xbe\x0a", MICROSCOPE("ND2")),
    AT(13, "<\0L\0M\0S\0", MICROSCOPE("LIF")),
    AT(0, "GRIB\0", MAP("GRIB")),
    AT(0, "GRIB\xff", MAP("GRIB")),
    AT(0, "EHFA_HEADER_TAG", MAP("ERDAS Imagine")),
    AT(0, "NITF0", MAP("NITF")),
};

const char *io_find_refusal(const uint8_t *head, size_t size) {
    /* A DICOM file may be a TIFF as well, and a picture's pixels may spell anything. */
    bool is_read = io_find_decoder(head, size) != &io_vips_decoder;
    for (const signature *known = signatures; known < signatures + IO_COUNT(signatures); known++) {
        bool among_pixels = known->offset > 32 && (is_read || IO_STARTS(head, size, "BM"));
        if (!among_pixels && size > known->offset &&
            io_starts(head + known->offset, size - known->offset, known->bytes, known->size))
            return known->refusal;
    }
    return NULL;
}
