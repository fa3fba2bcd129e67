/* Turns the program's arguments into a command. */
#ifndef CLI_COMMAND_PARSER_H
#define CLI_COMMAND_PARSER_H

#include "command/command.h"

/* `argv[0]` is the program's name. Free the command whatever the result. */
cli_status cli_command_parse(int argc, const char *const *argv, cli_command *command,
                             sfu_error *error);

/* The same command with another combination of the values of --try, from 0. Free it likewise. */
cli_status cli_command_vary(const cli_command *command, int variant, cli_command *varied,
                            sfu_error *error);

void cli_command_free(cli_command *command);

#endif
