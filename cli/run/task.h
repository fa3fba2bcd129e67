/* One input and its output. */
#ifndef CLI_RUN_TASK_H
#define CLI_RUN_TASK_H

#include "run/chain.h"

typedef struct cli_task {
    char *input, *output;
    const char *format; /* the output's extension, or "" to follow the input */
} cli_task;

/* Refuses an output that cannot be made from this kind of input. It opens no file. */
cli_status cli_task_check(const cli_task *task, const cli_settings *settings, sfu_error *error);

/* Whether the output is the input's own file, under any name. */
bool cli_task_replaces_input(const cli_task *task);

/* Prints what -v asks for, and any notice, but not the error. */
bool cli_task_run(const cli_task *task, const cli_recipe *recipe, cli_meter *meter,
                  sfu_error *error);

#endif
