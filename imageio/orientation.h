/* A frame that is stored turned or mirrored, held upright: in memory, or if it is large, in a
 * temporary file. */
#ifndef IO_TURN_H
#define IO_TURN_H

#include "imageio/frame.h"

typedef struct io_turned io_turned;

/* Gives the stored rows from `y` on. It is called from the top down. */
typedef bool (*io_row_supplier)(void *user, int y, int count, uint8_t *rows, sfu_error *error);

io_turned *io_turn(const io_frame *frame, io_row_supplier supply, void *user, sfu_error *error);

bool io_turned_read(io_turned *turned, int y, int count, uint8_t *rows, sfu_error *error);

void io_turned_free(io_turned *turned);

static inline bool io_swaps_axes(int orientation) {
    return orientation >= 5;
}

#endif
