#ifndef CLI_RUN_CLASHES_H
#define CLI_RUN_CLASHES_H

#include "run/task.h"

/* Refuses an output that is the same file as another output, another task's input, or a mask, depth
 * map or kernel of the command. A task may replace its own input. */
cli_status cli_refuse_clashes(const cli_command *command, const cli_task *tasks, int count,
                              sfu_error *error);

/* Refuses an output of --out-dir that would replace a file other than its own input, if that file
 * lies in a folder of inputs or, with --recursive, anywhere below one. Links count at both ends. */
cli_status cli_refuse_unrelated(const cli_command *command, const cli_task *tasks, int count,
                                sfu_error *error);

#endif
