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
/* The command line tells a video by its extension or the output's, which a pipe may not have. */
#define VIDEO(extension) "it is a video; give it as a file whose name ends in ." extension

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
    AT(4, "ftypiso", VIDEO("mp4")),
    AT(4, "ftypmp4", VIDEO("mp4")),
    AT(4, "ftypM4V", VIDEO("m4v")),
    AT(4, "ftyp3gp", VIDEO("3gp")),
    AT(4, "ftypqt  ", VIDEO("mov")),
    AT(0, "\x1a\x45\xdf\xa3", VIDEO("mkv")),
    AT(8, "AVI LIST", VIDEO("avi")),
    AT(0, "YUV4MPEG2", VIDEO("y4m")),
    AT(0, "\x47\x40\x00", VIDEO("ts")),
    AT(0, "\x47\x40\x11", VIDEO("ts")),
    AT(0, "\0\0\1\xba", VIDEO("mpg")),
    AT(0, "FLV\1", VIDEO("flv")),
    AT(0, "nut/multimedia", VIDEO("nut")),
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
