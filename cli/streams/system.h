/* Messages, pixel memory and descriptors, as the streams and the run both need them. */
#ifndef CLI_STREAMS_SYSTEM_H
#define CLI_STREAMS_SYSTEM_H

#include <stdatomic.h>
#include <stdbool.h>
#include <sys/types.h>

#include <sfumato.h>

/* Writes the message, of which the old one may be an argument, and returns false. */
__attribute__((format(printf, 2, 3))) bool cli_fail(sfu_error *error, const char *format, ...);

/* The same with the name and the text of errno. */
bool cli_fail_errno(sfu_error *error, const char *name);

/* Zeroed memory, or NULL and a message. */
void *cli_allocate(size_t size, sfu_error *error);

/* The name, or for "-" what that stands for. */
const char *cli_input_name(const char *name);
const char *cli_output_name(const char *name);

/* Memory that only grows. Start it zeroed, and free `data`. */
typedef struct cli_buffer {
    char *data;
    size_t size;
} cli_buffer;

/* Keeps the contents. */
bool cli_buffer_reserve(cli_buffer *buffer, size_t size, sfu_error *error);

size_t cli_row_bytes(const sfu_image *shape);

/* A packed view of `height` rows with the type, width, channels and alpha of `shape`. */
sfu_image cli_rows_at(void *data, const sfu_image *shape, int height);

/* The same in `buffer`, which grows to hold them. */
bool cli_rows_in(cli_buffer *buffer, const sfu_image *shape, int height, sfu_image *rows,
                 sfu_error *error);

/* Whether the type, size, channels and alpha are the same. */
bool cli_same_shape(const sfu_image *a, const sfu_image *b);

/* A descriptor of the caller's own for a file, or for standard input if the name is "-"; or -1. */
int cli_open_input(const char *name, sfu_error *error);

/* Reads `size` bytes, or fewer at the end of the input, and returns how many; or -1 and errno. It
 * gives up soon after `stopping`, which may be NULL, is set. */
ssize_t cli_read_fully(int descriptor, void *data, size_t size, const atomic_bool *stopping);

/* Sets errno on failure. */
bool cli_write_fully(int descriptor, const void *data, size_t size);

/* A file in TMPDIR that has no name, so that nothing can be left behind; or -1. */
int cli_scratch_file(sfu_error *error);

/* Lets a pipe hold much of a frame, so that its two ends take fewer turns. */
void cli_widen_pipe(int descriptor);

/* Seconds on a steady clock. */
double cli_now(void);

#endif
