/* Stores an option's value in a command. */
#ifndef CLI_COMMAND_ASSIGN_H
#define CLI_COMMAND_ASSIGN_H

#include "command/command.h"

/* `step` is NULL for an option of the whole run. A later value replaces an earlier one, except
 * where that would leave something unhidden: regions add up, and a second mask is refused. */
cli_status cli_assign(cli_settings *settings, cli_step *step, const sfu_param_info *option,
                      const char *text, sfu_error *error);

/* Whether a filter or an option of this name is what users hide a face or a password with. */
bool cli_is_for_hiding(const char *name);

#endif
