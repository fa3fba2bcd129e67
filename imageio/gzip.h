/* A gzipped file, as FITS often is, gives way to what it holds. */
#ifndef IO_GZIP_H
#define IO_GZIP_H

#include "imageio/source.h"

/* Given the start of what the file holds, gives false to refuse the file. */
typedef bool (*io_header_check)(const io_source *start, sfu_error *error);

/* Replaces the source's descriptor and size with those of an unzipped copy in TMPDIR. A file that
 * is left to libvips, such as an .svgz, stays as it is. */
bool io_unzip(io_source *source, io_header_check check, sfu_error *error);

#endif
