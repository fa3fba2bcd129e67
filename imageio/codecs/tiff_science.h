/* Keeps the scientific tags of a TIFF page true of its filtered copy: OME's, ImageJ's, tifffile's,
 * GeoTIFF's and GDAL's. */
#ifndef IO_CODECS_TIFF_SCIENCE_H
#define IO_CODECS_TIFF_SCIENCE_H

#include "imageio/codecs/tiff_file.h"

/* Appends the value that such a tag is to have; nothing if it is to be left out. */
bool io_tiff_correct_tag(io_sink *sink, const io_tag *tag, io_blob *value, sfu_error *error);

#endif
