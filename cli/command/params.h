/* A filter's parameters as a whole, together with the lists of rectangles that they own. */
#ifndef CLI_COMMAND_PARAMS_H
#define CLI_COMMAND_PARAMS_H

#include <stdbool.h>

#include <sfumato.h>

/* Gives NULL if memory ran out. Kernels and names are shared with the original. */
void *cli_params_copy(const sfu_filter_info *filter, const void *params);

bool cli_params_equal(const sfu_filter_info *filter, const void *a, const void *b);

/* Does nothing with NULL. */
void cli_params_free(const sfu_filter_info *filter, void *params);

#endif
