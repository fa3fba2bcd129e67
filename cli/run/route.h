/* How a step is applied to a frame of planes. All that this takes of knowledge about particular
 * filters and parameters is in route.c. One that is not listed there goes through RGB. */
#ifndef CLI_RUN_ROUTE_H
#define CLI_RUN_ROUTE_H

#include "media/frame.h"
#include "run/recipe.h"

typedef enum cli_route_kind {
    CLI_ROUTE_RGB, /* all channels together, as packed grey or RGB of 8 or 16 bits */
    /* Each plane by itself, with chroma repeated to the size of luma and averaged again. This
     * scales any window exactly, at twice the cost. */
    CLI_ROUTE_FULL_PLANES,
    CLI_ROUTE_PLANES /* each plane by itself at its own size, with parameters scaled for chroma */
} cli_route_kind;

typedef struct cli_route {
    cli_route_kind kind;
    bool in_floats; /* the planes must be floats, in which black and neutral chroma are 0 */
} cli_route;

/* For CLI_ROUTE_PLANES, it fills in `chroma_params`, which has the size of the step's. They have no
 * region, so the caller must keep their effect to the step's coverage. */
cli_route cli_route_choose(const cli_recipe *recipe, const cli_recipe_step *step,
                           const cli_layout *layout, void *chroma_params);

/* Makes a step that finds the coverage of `step`. Run on black bytes, it gives 255 where `step`
 * filters fully, and 0 where that keeps the input. It has the same mask, and uses `params`. */
cli_recipe_step cli_route_coverage_step(const cli_recipe_step *step, sfu_convolve_params *params);

#endif
