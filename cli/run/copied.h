/* Channels of flags and ids, which pass a filter by. They are kept from it altogether, so that they
 * have no say in the other channels' results either. */
#ifndef CLI_RUN_COPIED_H
#define CLI_RUN_COPIED_H

#include "imageio/reader.h"
#include "media/system.h"

/* Start it zeroed, which stands for no such channels. */
typedef struct cli_copied {
    const io_reader *reader;
    int frame;
    int count;
    cli_buffer source_memory, result_memory;
    int held_y, held_height; /* the rows in `source_memory` */
} cli_copied;

/* Gives the shape that the filter is to see, which has one channel even if all are copied. `reader`
 * may be NULL. */
sfu_image cli_copied_begin(cli_copied *copied, const io_reader *reader, int frame,
                           const sfu_image *shape);

/* Replaces `source`, whose first row is `y`, with its other channels, and `result` with room for
 * theirs. `filtered` is the shape that cli_copied_begin gave. */
bool cli_copied_split(cli_copied *copied, const sfu_image *filtered, int y, sfu_image *source,
                      sfu_image *result, sfu_error *error);

/* Fills `destination` from the filter's `result` and from `source`, which has the same size. */
void cli_copied_join(const cli_copied *copied, const sfu_image *source, const sfu_image *result,
                     const sfu_image *destination);

void cli_copied_free(cli_copied *copied);

#endif
