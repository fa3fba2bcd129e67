/* The files that GDAL keeps beside a raster: NAME.aux.xml, which may hold a nodata value and
 * statistics; NAME.msk, a mask as a TIFF; and NAME.ovr, smaller copies of the picture. */
#ifndef IO_SIDE_FILES_H
#define IO_SIDE_FILES_H

#include <limits.h>

#include "imageio/sink.h"

typedef struct io_side_name {
    char text[PATH_MAX];
} io_side_name;

/* Whether a regular file has the name followed by `suffix`. */
bool io_find_side_file(const char *name, const char *suffix, io_side_name *found);

/* Takes the frame's nodata value from NAME.aux.xml, if that has one. As in GDAL, it overrules the
 * file's own. */
bool io_read_side_nodata(const char *name, io_frame *frame, sfu_error *error);

/* Once the output is in place, removes from its side files what described the former pixels, and
 * notes that, and any coordinates that the source had in a side file and the output lacks.
 * `replaces_source` says that the output's side files are the source's. */
void io_update_side_files(io_sink *sink, bool replaces_source);

#endif
