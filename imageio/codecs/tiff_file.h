/* libtiff on a descriptor, for TIFF's decoder and encoder. */
#ifndef IO_CODECS_TIFF_FILE_H
#define IO_CODECS_TIFF_FILE_H

#include <tiffio.h>

#include "imageio/codec.h"

typedef struct tiff_file {
    TIFF *tiff;
    int descriptor;
    uint64_t position;
    uint64_t feigned_end; /* if not 0, where libtiff is told that the file ends */
    bool ran_out;         /* a read went past the end */
    sfu_error cause;      /* the first thing that went wrong, or empty */
} tiff_file;

enum { TIFF_GDAL_NODATA = 42113 };

/* A frame's own metadata starts with this. A colour table for its display may follow. */
typedef struct tiff_storage {
    uint16_t compression;
    bool tiled, planar, rgb, palette;
    bool sparse; /* some tiles or strips are absent */
} tiff_storage;

static inline const tiff_storage *tiff_storage_of(const io_frame *frame) {
    return (const tiff_storage *)frame->metadata.own.data;
}

static inline io_blob tiff_colour_table_of(const io_frame *frame) {
    io_blob own = frame->metadata.own;
    return (io_blob){own.data + sizeof(tiff_storage), own.size - sizeof(tiff_storage)};
}

/* `mode` is libtiff's. The file is never mapped, so it takes no memory. */
bool io_tiff_open(tiff_file *file, int descriptor, const char *mode, sfu_error *error);

/* Reports the cause, and gives false. */
bool io_tiff_fail(const tiff_file *file, sfu_error *error);

void io_tiff_close(tiff_file *file);

/* Sets the frame's metadata on the page about to be written. */
bool io_tiff_set_metadata(tiff_file *file, io_sink *sink, sfu_error *error);

/* Gives the current page the colour space that its fields state, unless it has an ICC profile. */
bool io_tiff_read_colorimetry(TIFF *tiff, io_frame *frame, sfu_error *error);

#endif
