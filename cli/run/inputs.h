/* A step's other inputs, such as a depth map, as one file gets them. The filter's table lists them.
 */
#ifndef CLI_RUN_INPUTS_H
#define CLI_RUN_INPUTS_H

#include "media/stream.h"
#include "run/recipe.h"
#include "run/window.h"

/* Start it zeroed. Each array is in the order of sfu_input_at. */
typedef struct cli_inputs {
    sfu_image own[CLI_MAX_INPUTS]; /* the photo's, for a step that was given none */
    sfu_depth_kind own_depth_kind;
    sfu_focus_lock focus_lock; /* shared by the frames of one shape, so that they do not flicker */

    cli_buffer memory[CLI_MAX_INPUTS];
    sfu_image prepared[CLI_MAX_INPUTS];
    sfu_input for_run[CLI_MAX_INPUTS];
    size_t count;

    /* Of the first frame. */
    sfu_summary summary;
    cli_buffer used_depth_memory;
    sfu_image used_depth; /* for --save-depth */
} cli_inputs;

/* Whether the filter prepares an input, which takes the whole frame. */
bool cli_inputs_need_whole_frame(const sfu_filter_info *filter);

/* If the step needs depth and names no input, takes the depth map and matte of the source. */
bool cli_inputs_load_own(cli_inputs *inputs, const cli_recipe_step *step, const cli_source *source,
                         sfu_error *error);

/* Fills in `for_run` and `count` for a frame of `size`. `frame` is read only if it must be whole.
 */
bool cli_inputs_begin_frame(cli_inputs *inputs, const cli_recipe_step *step, sfu_context *context,
                            sfu_size size, const sfu_image *frame, sfu_error *error);

/* Writes the file of --save-depth, if the step names one. */
bool cli_inputs_save_depth(const cli_inputs *inputs, const cli_recipe_step *step, sfu_error *error);

void cli_inputs_free(cli_inputs *inputs);

#endif
