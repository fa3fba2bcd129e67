/* Finds the Z axis of a TIFF's pages, by ImageJ's, OME's or tifffile's description of them. */
#ifndef IO_CODECS_TIFF_STACKS_H
#define IO_CODECS_TIFF_STACKS_H

#include <string.h>

#include "imageio/source.h"

static inline bool io_tiff_is_ome(const char *description) {
    return strstr(description, "<OME") || strstr(description, ":OME ");
}

/* A page's ImageDescription, or "". */
const char *io_tiff_description(const io_frame *frame);

/* Adds the stacks of a source that has all its frames. */
bool io_tiff_find_stacks(io_source *source, sfu_error *error);

#endif
