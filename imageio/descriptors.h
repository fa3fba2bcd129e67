/* Inputs by name, and reading and writing in order, as pipes need it. */
#ifndef IO_DESCRIPTORS_H
#define IO_DESCRIPTORS_H

#include <stdatomic.h>
#include <sys/types.h>

#include "imageio/bytes.h"

/* For messages: the name, or for "-" what that stands for. */
const char *io_input_name(const char *name);
const char *io_output_name(const char *name);

/* These two give a descriptor of the caller's own, or -1 and the cause without the name. */
int io_open_input(const char *name, sfu_error *error);

/* Always a regular file, at whose start the input begins: a pipe is copied to a scratch file. */
int io_open_seekable(const char *name, sfu_error *error);

/* Reads `size` bytes, or fewer at the end of the input, and returns how many; or -1 and errno. It
 * gives up soon after `stopping`, which may be NULL, is set. */
ssize_t io_read_fully(int descriptor, void *data, size_t size, const atomic_bool *stopping);

/* Sets errno on failure. It is safe in a signal handler. */
bool io_write_fully(int descriptor, const void *data, size_t size);

/* Copies from one descriptor's position to its end. */
bool io_copy_stream(int from, int to, sfu_error *error);

#endif
