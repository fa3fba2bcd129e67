/* Any input as a regular file, for formats that cannot be read from start to end. */
#ifndef IO_SEEKABLE_H
#define IO_SEEKABLE_H

#include <sfumato.h>

/* Like io_open_input, but gives a regular file with the input at offset 0. A pipe is first copied
 * to one in TMPDIR. */
int io_open_seekable(const char *name, sfu_error *error);

#endif
