#ifndef CLI_MANUAL_HELP_H
#define CLI_MANUAL_HELP_H

#include <stdio.h>

/* Describes a filter, "convert" or "devices", or with NULL the program. */
void cli_help_print(FILE *stream, const char *topic);

#endif
