/* Moves pixels between a raw format and packed grey or RGB, with alpha last. */
#ifndef CLI_STREAMS_RAW_LAYOUT_H
#define CLI_STREAMS_RAW_LAYOUT_H

#include "command/raw_formats.h"

/* The packed shape of a frame. Alpha is straight. */
sfu_image cli_raw_shape(const cli_raw_format *format, sfu_size size);

size_t cli_raw_pixel_bytes(const cli_raw_format *format);

/* Whether the format's bytes are those of its packed shape. */
bool cli_raw_is_packed(const cli_raw_format *format);

/* `stored` holds `plane_pixels` pixels, in the format. Of those, the ones from `first` on are moved
 * to or from `rows`, which has the format's packed shape. Padding is left as it is. */
void cli_raw_unpack(const cli_raw_format *format, const char *stored, size_t plane_pixels,
                    size_t first, const sfu_image *rows);
void cli_raw_pack(const cli_raw_format *format, const sfu_image *rows, char *stored,
                  size_t plane_pixels, size_t first);

#endif
