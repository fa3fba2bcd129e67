/* The words that the help, the man page and the reference share. */
#ifndef CLI_MANUAL_TEXT_H
#define CLI_MANUAL_TEXT_H

#include "command/options.h"

typedef struct cli_example {
    const char *topic; /* NULL for the program as a whole */
    const char *purpose, *command;
} cli_example;

/* The examples of one topic, or with NULL those of the program. NULL past the last. */
const cli_example *cli_example_at(const char *topic, size_t index);

/* The forms of the command, without the program's name. NULL past the last. */
const char *cli_synopsis_at(size_t index);

/* One line on a filter, "convert" or "devices". */
const char *cli_topic_summary(const char *topic);

typedef struct cli_text {
    char text[640];
} cli_text;

/* "-r, --radius R" */
cli_text cli_option_usage(const sfu_param_info *option);

/* "0 to 255", or "stored, linear"; empty if any value will do. */
cli_text cli_option_values(const sfu_param_info *option);

/* The help, the values and the default, in a line. */
cli_text cli_option_description(const sfu_param_info *option);

#endif
