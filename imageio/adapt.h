/* Decides what a frame becomes in a format that cannot hold all of it, and says so. */
#ifndef IO_ADAPT_H
#define IO_ADAPT_H

#include "imageio/convert.h"
#include "imageio/sink.h"
#include "imageio/write_options.h"

/* `original` is the frame in the source file, and `shape` that of the filtered rows. Sets the
 * sink's frame, whose metadata is borrowed from `original`, and the conversion, not yet started. */
bool io_adapt(io_sink *sink, const io_frame *original, const sfu_image *shape,
              const io_write_options *options, io_conversion *conversion, sfu_error *error);

#endif
