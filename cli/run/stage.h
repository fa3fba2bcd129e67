/* One filter of a chain, at work on one file. Rows come into its window, and it gives a strip of
 * its output whenever the window holds what that needs. */
#ifndef CLI_RUN_STAGE_H
#define CLI_RUN_STAGE_H

#include "run/copied.h"
#include "run/inputs.h"
#include "run/light.h"
#include "run/window.h"

/* The input rows of one strip, from `first` up to `end`. */
typedef struct cli_need {
    int first, end;
    int keep_from; /* the least `first` of this strip and all later ones */
} cli_need;

/* Start it zeroed, but for `recipe` and `step`. */
typedef struct cli_stage {
    const cli_recipe *recipe;
    int step;
    io_colour_space stream_space; /* of frames that come without a reader */
    bool is_chroma;               /* its frames are subsampled, so not of the picture's shape */

    cli_light light;
    sfu_image filtered; /* the input's shape, without the channels that are copied */
    const sfu_plan *plan;
    cli_copied copied;
    sfu_image input, output; /* the shapes of whole frames */
    int strip_height, strip_count, next_strip;
    cli_need *needs;
    bool spooled;
    cli_window window;

    cli_buffer mask_memory;
    cli_inputs inputs;
} cli_stage;

/* How many rows of `shape` are worth a hand-over between threads. */
int cli_strip_rows(const sfu_image *shape);

/* `reader` and `frame` say where the frame is from; the reader is NULL for a stream. `in_one_piece`
 * says that the frame will arrive, and should leave, as a single strip. */
bool cli_stage_begin_frame(cli_stage *stage, const sfu_image *shape, const io_reader *reader,
                           int frame, bool in_one_piece, sfu_error *error);

/* Room for the next input rows. Fill it, and pass it to cli_window_add. */
bool cli_stage_reserve(cli_stage *stage, int height, sfu_image *rows, sfu_error *error);

/* The output rows that can be made now; their height is 0 if there are none. */
sfu_rect cli_stage_ready(const cli_stage *stage);

/* Makes those rows. `progress` gets fractions of this strip. */
bool cli_stage_run(cli_stage *stage, const sfu_image *destination, sfu_progress progress,
                   void *user, sfu_error *error);

void cli_stage_free(cli_stage *stage);

#endif
