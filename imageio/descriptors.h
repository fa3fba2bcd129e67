/* Opening inputs by name, and sequential reading and writing that also works on pipes. */
#ifndef IO_DESCRIPTORS_H
#define IO_DESCRIPTORS_H

#include <stdatomic.h>
#include <sys/types.h>

#include "imageio/bytes.h"

/* The name to show in a message: "standard input" or "standard output" in place of "-". */
const char *io_input_name(const char *name);
const char *io_output_name(const char *name);

/* Returns a descriptor for the caller to close, or -1 with a message that lacks the file's name. */
int io_open_input(const char *name, sfu_error *error);

/* Reads `size` bytes, or fewer at the end of the input, and returns how many; or -1 and errno. It
 * gives up soon after `stopping`, which may be NULL, is set. */
ssize_t io_read_fully(int descriptor, void *data, size_t size, const atomic_bool *stopping);

/* Sets errno on failure. It is safe in a signal handler. */
bool io_write_fully(int descriptor, const void *data, size_t size);

/* Copies from one descriptor's position to its end. */
bool io_copy_stream(int from, int to, sfu_error *error);

#endif
