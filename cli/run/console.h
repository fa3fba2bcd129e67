/* Standard error: messages, and the progress bar below them. Any thread may call these. */
#ifndef CLI_RUN_CONSOLE_H
#define CLI_RUN_CONSOLE_H

/* Prints a line after the program's name. */
__attribute__((format(printf, 1, 2))) void cli_console_say(const char *format, ...);

/* Prints any number of lines in one piece, and ends the last. It overwrites control characters. */
void cli_console_print(char *lines);

typedef struct cli_progress {
    double fraction; /* negative if the end is unknown */
    char detail[48]; /* such as "3 of 20 files" */
} cli_progress;

/* From a second on, and on a terminal only, draws what `measure` gives on a thread of its own. */
void cli_console_start_bar(cli_progress (*measure)(void *user), void *user);
void cli_console_stop_bar(void);

/* Wipes the bar before the program ends. It is safe in a signal handler. */
void cli_console_abandon(void);

#endif
