/* Files that are made from the tables of options. */
#ifndef CLI_MANUAL_PAGES_H
#define CLI_MANUAL_PAGES_H

#include <stdio.h>

void cli_write_man_page(FILE *stream);
void cli_write_bash_completion(FILE *stream);
void cli_write_zsh_completion(FILE *stream);

/* The option reference of docs/cli.md. */
void cli_write_reference(FILE *stream);

/* A line for each fact about an option that a script may rely on. */
void cli_write_record(FILE *stream);

#endif
