/* Colour tables that only display intensities. ImageJ gives pages of 16 and 32 bits a table of 256
 * colours, which libtiff neither reads nor writes, so the directory's bytes are handled here. */
#ifndef IO_CODECS_TIFF_COLOUR_TABLE_H
#define IO_CODECS_TIFF_COLOUR_TABLE_H

#include "imageio/codecs/tiff_file.h"

/* Appends the current directory's table, if it has one, in this machine's byte order. */
bool io_tiff_read_colour_table(const tiff_file *file, io_blob *table, sfu_error *error);

/* Sets a table on the page about to be written, whose samples have `bits` bits. Gives whether
 * io_tiff_finish_colour_tables must be called once all pages are written. */
bool io_tiff_set_colour_table(TIFF *tiff, io_blob table, int bits, bool is_palette);

bool io_tiff_finish_colour_tables(const tiff_file *file, sfu_error *error);

/* The count in a field of the current directory, or 0 if it has no such field. */
uint64_t io_tiff_field_count(const tiff_file *file, unsigned id);

#endif
