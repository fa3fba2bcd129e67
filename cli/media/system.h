/* Pixel memory, pipes and the clock, as the streams and the run both need them. */
#ifndef CLI_MEDIA_SYSTEM_H
#define CLI_MEDIA_SYSTEM_H

#include "imageio/descriptors.h"

/* Writes the name and the text of errno, and returns false. */
bool cli_fail_errno(sfu_error *error, const char *name);

/* Zeroed memory, or NULL and a message. */
void *cli_allocate(size_t size, sfu_error *error);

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

/* Lets a pipe hold much of a frame, so that its two ends take fewer turns. */
void cli_widen_pipe(int descriptor);

/* Seconds on a steady clock. */
double cli_now(void);

#endif
