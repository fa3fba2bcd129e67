/* An HDR gain map goes through the same filters as its picture, or it would still show what they
 * blurred. */
#ifndef CLI_RUN_GAIN_MAP_H
#define CLI_RUN_GAIN_MAP_H

#include "media/stream.h"
#include "run/recipe.h"

/* Filters the photo's gain map, and gives it to the sink. Does nothing if that keeps none. */
bool cli_gain_map_filter(const cli_recipe *recipe, const cli_source *photo, cli_sink *sink,
                         sfu_error *error);

#endif
