/* The settings that --try compares. */
#ifndef CLI_COMMAND_SWEEP_H
#define CLI_COMMAND_SWEEP_H

#include "command/command.h"

/* Splits "radius=4,8,16", and finds the option and its step. `sweep` has its text, and the step
 * after whose name that stood. Free its `words` whatever the result. */
cli_status cli_sweep_parse(cli_sweep *sweep, const cli_command *command, sfu_error *error);

/* The number of combinations of values, which is 1 without --try. */
int cli_variant_count(const cli_command *command);

/* The value that a sweep has in a combination. The last sweep varies fastest. */
const char *cli_variant_value(const cli_command *command, int variant, int sweep);

#endif
