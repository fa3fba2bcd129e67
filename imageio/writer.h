/* Writing picture files, row by row. A file appears whole or not at all. */
#ifndef IO_WRITER_H
#define IO_WRITER_H

#include "imageio/reader.h"
#include "imageio/write_options.h"

typedef struct io_writer io_writer;

/* The name "-" is standard output. Metadata, timing and the stored type come from `source`, which
 * must outlive the writer, and may be read on another thread once this call returns. It may be NULL
 * for a single picture that came from no file. */
io_writer *io_writer_open(const char *name, const io_write_options *options, io_reader *source,
                          sfu_error *error);

/* How many of the source's frames to send: all, or only the first if the format holds one. */
int io_writer_frames(const io_writer *writer);

/* The parts of the source that the file will lack, such as "its depth map"; or NULL. */
const char *io_writer_losses(const io_writer *writer);

/* NULL, unless the source's gain map is kept. In that case, fill this image with the filtered map
 * before the first frame. The writer frees its data. */
sfu_image *io_writer_gain_map(io_writer *writer);

/* Starts the next frame. Of `shape`, the type, size, channels and alpha count: those of the rows
 * that will follow. */
bool io_writer_begin_frame(io_writer *writer, const sfu_image *shape, sfu_error *error);

/* Takes the frame's next rows, which have packed pixels and any row stride. */
bool io_writer_write(io_writer *writer, const sfu_image *rows, sfu_error *error);

/* Finishes the file, after the last row of the last frame, and puts it in place. */
bool io_writer_commit(io_writer *writer, sfu_error *error);

/* One line, which names the file, on what the format could not hold and what was done about it; or
 * NULL. Ask for it after the commit. It lasts until the writer is closed. */
const char *io_writer_notice(const io_writer *writer);

/* Frees the writer. Without a commit, nothing is left behind. Does nothing with NULL. */
void io_writer_close(io_writer *writer);

#endif
