/* Turns the text of an option's value into what its row of the table asks for. */
#ifndef CLI_COMMAND_VALUES_H
#define CLI_COMMAND_VALUES_H

#include "command/command.h"

/* `field` is where the value goes. Text is kept by its address. */
cli_status cli_value_parse(const sfu_param_info *option, const char *text, void *field,
                           sfu_error *error);

/* The word of the option's that `text` is, or may be a slip for; or NULL. */
const char *cli_value_nearest(const sfu_param_info *option, const char *text);

/* Whether the text is two numbers, for x and y. */
bool cli_value_is_pair(const char *text);

/* As cli_value_parse, for an option such as --sigma, which may have a third number. */
cli_status cli_value_parse_sides(const sfu_param_info *option, const char *text, sfu_pair *field,
                                 sfu_number *along_z, sfu_error *error);

/* The same for --border, which may have a name for each of `count` axes. The fields of the axes
 * that are left out get 0. */
cli_status cli_value_parse_choices(const sfu_param_info *option, const char *text,
                                   int32_t *const fields[], int count, sfu_error *error);

#endif
