/* Turns a file's marks for missing data into what the filters take: NaN in rows of floats, and the
 * nodata value itself in rows of 8 or 16 bits. */
#ifndef IO_MISSING_READ_H
#define IO_MISSING_READ_H

#include "imageio/orientation.h"
#include "imageio/source.h"

/* Chooses a frame's mark for missing samples. `given` is --nodata, which overrules the file's. */
bool io_missing_choose(io_frame *frame, sfu_number given, sfu_error *error);

/* The type that a frame is filtered in. A masked frame of integers has no value to spare for its
 * holes, so it is filtered in floats, with NaN. */
sfu_type io_working_type(const io_frame *frame);

/* Sets the missing samples to NaN, in upright rows from `y` on. `*upright_mask` starts as NULL for
 * each frame, and is the caller's to free. */
bool io_missing_to_nan(io_source *source, int frame, io_upright **upright_mask, int y,
                       const sfu_image *rows, sfu_error *error);

#endif
