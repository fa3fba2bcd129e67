/* The rows of a frame that a filter still needs. They arrive once, from the top. */
#ifndef CLI_RUN_WINDOW_H
#define CLI_RUN_WINDOW_H

#include "media/system.h"

/* Start it zeroed. */
typedef struct cli_window {
    sfu_image shape;
    int arrived;       /* rows of the frame so far */
    int first;         /* the row at the start of `memory` */
    cli_buffer memory; /* rows `first` to `arrived`; or, with a spool, those in passing */
    const char *lent;  /* or the whole frame, in another's memory */
    bool spooled;      /* every row goes to the file `spool`, and can be had in any order */
    bool has_spool;
    int spool;
} cli_window;

bool cli_window_begin(cli_window *window, const sfu_image *shape, bool spooled, sfu_error *error);
void cli_window_free(cli_window *window);

/* Gives room for the next `height` rows, forgetting those above `keep_from`. */
bool cli_window_reserve(cli_window *window, int keep_from, int height, sfu_image *rows,
                        sfu_error *error);

/* Takes in the rows that were reserved, now that they are filled. */
bool cli_window_add(cli_window *window, const sfu_image *rows, sfu_error *error);

/* Takes a whole frame without a copy. It must last until the frame is done. */
void cli_window_lend(cli_window *window, const sfu_image *frame);

/* A view of rows that have arrived, which lasts until the next call. With a spool, they may reach
 * past the top or the bottom, and are then those of the opposite side. */
bool cli_window_view(cli_window *window, int y, int height, sfu_image *rows, sfu_error *error);

#endif
