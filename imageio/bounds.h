/* Limits that keep a small file from taking much memory or time. docs/files.md lists them. */
#ifndef IO_BOUNDS_H
#define IO_BOUNDS_H

#include "imageio/source.h"

/* Checks the size that a header claims for a picture. */
bool io_check_size(io_source *source, uint64_t width, uint64_t height, uint64_t channels,
                   sfu_error *error);

/* Checks that the source may have one more frame. */
bool io_check_frame_count(const io_source *source, sfu_error *error);

/* Counts bytes of metadata, as they are once unpacked, against the file's limit. */
bool io_count_metadata(io_source *source, uint64_t size, sfu_error *error);

/* Checks what is known only once the decoder has added all the frames. */
bool io_check_frames(const io_source *source, sfu_error *error);

/* Checks how far a gzip file of `packed` bytes has been unpacked. */
bool io_check_unzipped(uint64_t packed, uint64_t unpacked, sfu_error *error);

#endif
