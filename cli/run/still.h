/* One frame of an input, which can be filtered again and again. */
#ifndef CLI_RUN_STILL_H
#define CLI_RUN_STILL_H

#include "run/recipe.h"
#include "sheet/preview.h"

typedef struct cli_still {
    cli_source *source;
    int index;       /* of the frame in the source */
    sfu_image frame; /* with data only for a clip; a picture is read anew each time */
    cli_buffer memory;
} cli_still;

/* Takes a picture's first page, or a volume's middle slice. A clip often opens in black, so of that
 * it takes the middle frame, or an earlier one if the clip is long. `source` must outlive the
 * still. Free the still whatever the result. */
bool cli_still_take(cli_still *still, cli_source *source, const cli_settings *settings,
                    sfu_error *error);

/* Passes the frame through the recipe's steps, if it has any, into a preview that has been begun,
 * and finishes that. */
bool cli_still_filter(const cli_still *still, const cli_recipe *recipe, cli_preview *preview,
                      sfu_error *error);

void cli_still_free(cli_still *still);

#endif
