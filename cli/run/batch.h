#ifndef CLI_RUN_BATCH_H
#define CLI_RUN_BATCH_H

#include "command/command.h"

/* Filters every input of a command, several at once, and prints whatever goes wrong. */
cli_status cli_batch_run(cli_command *command);

#endif
