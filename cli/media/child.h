/* Runs ffmpeg or ffprobe, with no shell. Files reach them as open descriptors, so a user's file
 * name is never one of their arguments. */
#ifndef CLI_MEDIA_CHILD_H
#define CLI_MEDIA_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include <sfumato.h>

/* Start it zeroed. */
typedef struct cli_child {
    char *arguments[160];
    int argument_count;
    char text[4096];
    size_t text_used;
    int inherited[4];
    int inherited_count;
    bool overflowed;

    pid_t id;   /* 0 unless it is running */
    int log;    /* its standard error, while it is running */
    char *said; /* the same once it has ended, or NULL */
} cli_child;

/* Adds arguments: the formatted text is cut at its spaces, so it must hold no text of a user's. */
__attribute__((format(printf, 2, 3))) void cli_child_add(cli_child *child, const char *format, ...);

/* Lets the child keep a descriptor, under the same number. */
void cli_child_share(cli_child *child, int descriptor);

/* Adds an open file as an input. It can lead to no other file and no network: playlists and the
 * like are refused. */
void cli_child_add_input(cli_child *child, int descriptor);

/* The descriptors become standard input and output; -1 stands for none. Messages name `subject`. */
bool cli_child_start(cli_child *child, int input, int output, const char *subject,
                     sfu_error *error);

/* Waits for the end. The child has failed if its status says so, or if it logged an error that
 * holds one of `symptoms`, which ends with NULL. The message gives its own words. */
bool cli_child_finish(cli_child *child, const char *const *symptoms, const char *subject,
                      sfu_error *error);

/* Kills it if it is still running. */
void cli_child_free(cli_child *child);

/* Both ends are closed on exec. */
bool cli_pipe_open(int ends[2], const char *subject, sfu_error *error);

/* What a scratch file holds, as a string that the caller frees; or NULL. */
char *cli_read_text(int descriptor);

#endif
