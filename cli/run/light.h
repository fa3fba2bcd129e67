/* Linear light by a picture's own transfer curve.
 *
 * The library knows sRGB's curve for integers, and takes floats for linear. For any other picture,
 * a step in linear light gets its rows as linear floats, and its result is encoded again. So every
 * step of a chain takes and gives stored samples, whatever the curve. */
#ifndef CLI_RUN_LIGHT_H
#define CLI_RUN_LIGHT_H

#include "imageio/colour/light.h"
#include "media/system.h"
#include "run/recipe.h"

/* What the numbers in a frame's rows stand for. */
typedef struct cli_coding {
    io_colour_space space;
    io_sample scale;   /* the type whose range they span: under a mask, floats may hold 0 to 255 */
    sfu_number nodata; /* each file has its own, which replaces the step's */
} cli_coding;

bool cli_same_coding(const cli_coding *a, const cli_coding *b);

/* Start it zeroed. */
typedef struct cli_light {
    cli_coding coding;
    void *params;    /* the step's, restated for the rows that the library gets */
    io_light *curve; /* NULL if those are the stored rows */
    int32_t type;    /* of the linear rows */
    double offset;
    cli_buffer input_memory, output_memory;
    sfu_image input; /* the rows last decoded */
    int first_row;   /* their place in the frame */
} cli_light;

/* Changes the request for the step's plan to suit frames of this coding. Its parameters then belong
 * to the light. */
bool cli_light_prepare(cli_light *light, const cli_recipe_step *step, const cli_coding *coding,
                       cli_plan_request *request, sfu_error *error);

/* sfu_plan_run for stored rows. `new_frame` says that rows decoded earlier are of no use. */
bool cli_light_run(cli_light *light, const sfu_plan *plan, const sfu_run_params *run,
                   bool new_frame, sfu_error *error);

void cli_light_free(cli_light *light);

#endif
