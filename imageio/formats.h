/* Tells formats by their names and their first bytes. Extensions have no dot, and their case is
 * ignored. */
#ifndef IO_FORMATS_H
#define IO_FORMATS_H

#include "imageio/sink.h"

/* What follows the last dot of the name's last part, or "" if there is none. */
const char *io_extension(const char *name);

/* The length of a file name without its extension. Both extensions of "a.fits.gz" count as one. */
size_t io_stem_length(const char *name);

/* Whether a file that is found in a folder should be filtered, judging by its name. */
bool io_names_picture(const char *name);

/* Whether the name is that of a CSV or similar file. Those have no signature to tell them by. */
bool io_names_table(const char *name);

/* libvips's, for whatever no other decoder knows. */
const io_decoder *io_find_decoder(const uint8_t *head, size_t size);

/* NULL if the extension is that of no format that can be written. */
const io_encoder *io_find_encoder(const char *extension);

bool io_can_write(const char *extension);

/* The usual extension of each format that can be written, by index from 0; NULL past the last. */
const char *io_writable_at(int index);

#endif
