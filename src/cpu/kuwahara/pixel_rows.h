/* Rows of whole pixels entering and leaving a tile, for the general methods. Kuwahara's choice
 * depends on every channel at once, so the channels cannot be filtered in groups. */
#ifndef SFU_CPU_KUWAHARA_PIXEL_ROWS_H
#define SFU_CPU_KUWAHARA_PIXEL_ROWS_H

#include "cpu/tile/pixels.h"

#define SFU_PIXEL_ROWS_FEATURES (SFU_PIXELS_FEATURES | SFU_FEATURE_SKIP_NAN)

/* With very many channels and a large window, fewer threads work rather than use more than this. */
#define SFU_PIXEL_ROWS_MAX_SCRATCH ((size_t)1 << 30)

/* A row has one plane for each channel, `stride` samples apart, and no more pixels than that.
 * Colours are premultiplied and in the operation's light, and alpha is on their scale. */
typedef struct sfu_pixel_rows {
    sfu_pixels pixels;
    const sfu_format *format;
    ptrdiff_t stride;
} sfu_pixel_rows;

void sfu_pixel_rows_set_up(sfu_pixel_rows *rows, const sfu_cpu_job *job, bool is_double,
                           ptrdiff_t stride, sfu_arena *arena);

void sfu_read_pixel_row(const sfu_pixel_rows *rows, sfu_span span, void *row);

/* Overwrites the row. */
void sfu_write_pixel_row(const sfu_pixel_rows *rows, sfu_span span, void *row);

/* Sets a further plane of a row that was just read to 1 inside the image, and to 0 outside. If NaN
 * is skipped, pixels that hold one are cleared and get 0 as well. */
void sfu_mark_valid_pixels(const sfu_pixel_rows *rows, sfu_span span, void *row, int plane);

#endif
