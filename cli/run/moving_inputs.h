/* Masks, depth maps and the like that are clips. Frame N of each serves frame N of the input. */
#ifndef CLI_RUN_MOVING_INPUTS_H
#define CLI_RUN_MOVING_INPUTS_H

#include "run/recipe.h"

typedef struct cli_moving_input cli_moving_input;

typedef struct cli_moving_inputs {
    cli_recipe recipe; /* for one file: a copy whose steps hold the current frames of the clips */
    cli_moving_input *inputs;
    long long frames; /* that have been begun */
} cli_moving_inputs;

/* Also reads the first frames. Close the inputs whatever the result. */
bool cli_moving_inputs_open(cli_moving_inputs *moving, const cli_recipe *recipe, sfu_error *error);

/* Call it before each frame of the input is filtered. A clip that has ended is an error. */
bool cli_moving_inputs_advance(cli_moving_inputs *moving, sfu_error *error);

void cli_moving_inputs_close(cli_moving_inputs *moving);

#endif
