/* Reading picture files, row by row.
 *
 * Throughout imageio, a function that can fail returns false or NULL and puts one line in `error`
 * (never NULL) that names the file and the cause. Nothing prints. Each object serves one thread at
 * a time, and different objects may be used on different threads at once. Calls do their work on
 * the calling thread, so decoding and encoding overlap with filtering when they are given threads.
 */
#ifndef IO_READER_H
#define IO_READER_H

#include <stdbool.h>

#include <sfumato.h>

#include "imageio/source.h"

typedef struct io_read_options {
    double max_pixels;     /* the most that a header may claim for one frame; 0 for no limit */
    bool max_pixels_given; /* the user chose it, so it overrules the other limits on pixels */
    unsigned drop_topics;  /* the io_topic of the metadata that is to be left out */
    int orientation;       /* replaces the file's own, unless it is 0 */
    bool alpha_given;      /* `alpha` replaces what the file says of its last channel */
    sfu_alpha alpha;
    bool ink_as_light; /* for linear light: CMYK comes inverted, and a writer turns it back */
    sfu_number nodata; /* replaces the value that marks the file's missing samples */
    io_axes axes;
} io_read_options;

typedef struct io_reader io_reader;

/* The name "-" is standard input. The format is told from the content. `options` may be NULL. */
io_reader *io_reader_open(const char *name, const io_read_options *options, sfu_error *error);

/* Does nothing with NULL. */
void io_reader_close(io_reader *reader);

/* The pages or the frames of an animation: at least one. */
int io_reader_frames(const io_reader *reader);

/* A packed view, without data, of one upright frame. Pages may differ in size and type. Signed,
 * 32-bit, half-float and boolean samples appear as f32 or f64, unscaled. This may be called while
 * another thread reads. */
sfu_image io_reader_shape(const io_reader *reader, int frame);

/* It lasts as long as the reader, and may be used while another thread reads. */
const io_colour_space *io_reader_space(const io_reader *reader, int frame);

/* The extension, without a dot, of a format that can be written and suits this file: its own
 * wherever that can be written. */
const char *io_reader_extension(const io_reader *reader);

/* Fills `rows` with the frame's rows from `y` on. `rows` has the frame's type, width and channels,
 * packed pixels and any row stride. Any order works, and rows may be read again; but going back in
 * a compressed file decodes it from the frame's start, so do that once a frame at most. */
bool io_reader_read(io_reader *reader, int frame, int y, const sfu_image *rows, sfu_error *error);

/* The type that the file stores. */
io_sample io_reader_sample(const io_reader *reader, int frame);

/* Whether the frame holds integers that appear as floats: signed ones, those of more than 16
 * bits, and those under a mask. */
bool io_reader_is_unscaled(const io_reader *reader, int frame);

/* What marks a missing sample in the frame's rows, if anything does. In floats that is NaN. */
sfu_number io_reader_nodata(const io_reader *reader, int frame);

/* Whether a channel holds flags, ids or errors, which a filter would turn into nonsense. */
bool io_reader_copies(const io_reader *reader, int frame, int channel);

/* Rounds and clamps such rows to what the file's own type holds, as writing and reading them would.
 * This may be called while another thread reads. */
void io_reader_round(const io_reader *reader, int frame, const sfu_image *rows);

/* ---- For the writer and the loaders -------------------------------------------------------- */

/* io_reader_open for a file that is open already, and now belongs to the reader. */
io_reader *io_reader_adopt(const char *name, const io_source *file, const io_read_options *options,
                           sfu_error *error);

const io_source *io_reader_source(const io_reader *reader);

/* Whether `ink_as_light` applies to the frame. */
bool io_reader_inverts_ink(const io_reader *reader, int frame);

/* Gives an image without data if the file has no such extra. */
bool io_reader_extra(io_reader *reader, io_extra extra, sfu_image *image, sfu_depth_kind *kind,
                     sfu_error *error);

#endif
