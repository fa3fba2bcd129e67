/* Whole pixels entering and leaving a tile, since a stroke depends on every channel at once. */
#ifndef SFU_CPU_KUWAHARA_PIXEL_ROWS_H
#define SFU_CPU_KUWAHARA_PIXEL_ROWS_H

#include "cpu/kuwahara/pixel_rows_simd.h"
#include "cpu/tile/pixels.h"

/* A row is one plane for each channel, `stride` samples apart. Colours are premultiplied and in the
 * operation's light, and alpha is on their scale. */
typedef struct sfu_paint {
    sfu_pixels pixels;
    const sfu_paint_kernels *kernels;
} sfu_paint;

void sfu_paint_set_up(sfu_paint *paint, const sfu_cpu_job *job, bool is_double, int32_t width,
                      sfu_arena *arena);

void sfu_paint_read(const sfu_paint *paint, sfu_span span, void *row, ptrdiff_t stride);

/* Spoils the row. */
void sfu_paint_write(const sfu_paint *paint, sfu_span span, void *row, ptrdiff_t stride);

/* Sets `present` to 1 where a row that was just read has a pixel, and to 0 outside the image. If
 * NaN is skipped, pixels that hold one are cleared and get 0 as well. */
void sfu_paint_mark(const sfu_paint *paint, sfu_span span, void *row, ptrdiff_t stride,
                    void *present);

#endif
