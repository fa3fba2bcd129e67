/* The exit statuses. */
#ifndef CLI_COMMAND_STATUS_H
#define CLI_COMMAND_STATUS_H

#include <sfumato.h>

typedef enum cli_status { CLI_DONE = 0, CLI_FAILED = 1, CLI_USAGE = 2 } cli_status;

/* Writes the message and returns CLI_USAGE. */
__attribute__((format(printf, 2, 3))) cli_status cli_usage(sfu_error *error, const char *format,
                                                           ...);

/* Writes the message and returns CLI_FAILED. */
cli_status cli_out_of_memory(sfu_error *error);

#endif
