/* What a decoder calls to fill in its source. */
#ifndef IO_DECODING_H
#define IO_DECODING_H

#include "imageio/source.h"

/* Sets the descriptor, to -1 on failure, and the size. */
bool io_open_file(io_source *file, const char *name, sfu_error *error);

/* Checks a size that a header claims, and adds a frame of it. The pointer lasts until the next. */
io_frame *io_add_frame(io_source *source, uint64_t width, uint64_t height, uint64_t channels,
                       io_sample sample, sfu_error *error);

/* Reads the whole file, for a library that decodes from memory. */
bool io_read_source(const io_source *source, io_blob *bytes, sfu_error *error);

#define io_changed(error) io_fail(error, "the file changed while it was read")

/* For a decoder's own metadata: whether an item of this io_topic is to be kept. The reader sees to
 * EXIF, XMP and IPTC. */
bool io_keeps_topic(const io_source *source, io_metadata *metadata, unsigned topic);

/* Counts the newest frame's metadata against the file's limit. io_add_frame does so for the frame
 * before, which leaves only the last one to the reader. */
bool io_count_last_metadata(io_source *source, sfu_error *error);

#endif
