/* An output file that appears whole or not at all.
 *
 * Bytes go to a temporary file beside the target, which a commit renames over it. A symbolic link
 * is followed, and a replaced file keeps its permissions. For "-" (standard output), a pipe or a
 * device, the temporary file lies in TMPDIR and the commit copies it there, so the descriptor can
 * always seek. The program must ignore SIGPIPE and SIGXFSZ, so that writes fail instead. */
#ifndef IO_OUTPUT_H
#define IO_OUTPUT_H

#include <stdbool.h>

#include <sfumato.h>

typedef struct io_output io_output;

/* The temporary file's name ends in a dot and `extension`, unless that is NULL. */
io_output *io_output_open(const char *name, const char *extension, sfu_error *error);

/* The temporary file, open to read and write. It is closed on exec. */
int io_output_descriptor(const io_output *output);

/* Its absolute path, for a library or a child process that opens it by name. */
const char *io_output_path(const io_output *output);

bool io_output_commit(io_output *output, sfu_error *error);

/* Frees the output. Without a commit, it removes the temporary file. Does nothing with NULL. */
void io_output_close(io_output *output);

/* An empty file in TMPDIR that has no name, and so is deleted on closing. Gives -1 on failure. */
int io_scratch_file(sfu_error *error);

/* Removes every temporary file, and lets no new one be made. It is safe in a signal handler, on any
 * thread; the program must then end. */
void io_output_remove_all(void);

#endif
