/* Applies an EXIF orientation. The rotated or mirrored frame is held upright in memory, or in a
 * temporary file if it is large. */
#ifndef IO_ORIENTATION_H
#define IO_ORIENTATION_H

#include "imageio/frame.h"

typedef struct io_upright io_upright;

/* Gives the stored rows from `y` on. It is called from the top down. */
typedef bool (*io_row_supplier)(void *user, int y, int count, uint8_t *rows, sfu_error *error);

io_upright *io_upright_create(const io_frame *frame, io_row_supplier supply, void *user,
                              sfu_error *error);

bool io_upright_read(io_upright *upright, int y, int count, uint8_t *rows, sfu_error *error);

void io_upright_free(io_upright *upright);

static inline bool io_swaps_axes(int orientation) {
    return orientation >= 5;
}

#endif
