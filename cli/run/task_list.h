/* Pairs each input with its output, before any work is done. */
#ifndef CLI_RUN_TASK_LIST_H
#define CLI_RUN_TASK_LIST_H

#include "run/task.h"

typedef struct cli_task_list {
    cli_task *tasks;
    int count, capacity;
} cli_task_list;

/* Lists folders, names the outputs, and refuses any that would replace another output, another
 * input or an unrelated file among the inputs. It changes no file. Free the list whatever the
 * result. */
cli_status cli_task_list_make(const cli_command *command, cli_task_list *list, sfu_error *error);

void cli_task_list_free(cli_task_list *list);

#endif
