/* Raw formats as views, so that the library moves pixels to and from them. */
#ifndef CLI_MEDIA_RAW_LAYOUT_H
#define CLI_MEDIA_RAW_LAYOUT_H

#include "command/raw_formats.h"
#include "media/system.h"

/* The shape of a frame as packed grey or RGB, with straight alpha last. */
sfu_image cli_raw_shape(const cli_raw_format *format, sfu_size size);

size_t cli_raw_pixel_bytes(const cli_raw_format *format);

/* Whether `rows`, which are packed, have the format's own bytes. */
bool cli_raw_matches(const cli_raw_format *format, const sfu_image *rows);

/* Rows on their way between a file and packed pixels. A planar frame is held whole, since no row is
 * complete before its last plane. Start it zeroed, but for the first two. */
typedef struct cli_raw_store {
    const cli_raw_format *format;
    sfu_context *context;
    cli_buffer memory;
    sfu_size size; /* of what it holds */
} cli_raw_store;

/* Makes room for `rows` of a frame that is `height` high. New padding is 0, and new alpha has every
 * bit set. */
bool cli_raw_store_reserve(cli_raw_store *store, const sfu_image *rows, int height,
                           sfu_error *error);

/* The store's bytes in the order of the file: a plane, or all the rows. NULL past the last. */
char *cli_raw_store_part(const cli_raw_store *store, size_t index, size_t *size);

/* Move the frame's rows from `y` on, which have the format's type and colours. Alpha that only one
 * side has is left alone. */
bool cli_raw_store_get(cli_raw_store *store, int y, const sfu_image *rows, sfu_error *error);
bool cli_raw_store_put(cli_raw_store *store, int y, const sfu_image *rows, sfu_error *error);

#endif
