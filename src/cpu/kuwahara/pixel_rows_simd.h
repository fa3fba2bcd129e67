/* Rows of whole pixels, as planes that lie `stride` samples apart. All rows are scratch. */
#ifndef SFU_CPU_KUWAHARA_PIXEL_ROWS_SIMD_H
#define SFU_CPU_KUWAHARA_PIXEL_ROWS_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

typedef struct sfu_paint_kernels {
    /* Multiplies colours by the alpha that follows them, and takes that from 0..1 to 0..`opaque`,
     * in whole numbers unless that is 1. The second is the reverse. */
    void (*premultiply)(void *planes, ptrdiff_t stride, int colours, double opaque, int32_t count);
    void (*unpremultiply)(void *planes, ptrdiff_t stride, int colours, double opaque,
                          int32_t count);

    /* Clears each pixel that has a NaN in any channel, and its place in `present`. */
    void (*leave_out_nan)(void *planes, ptrdiff_t stride, int channels, void *present,
                          int32_t count);

    /* Whether every sample's magnitude is at most `limit`, which that of a NaN is not. */
    bool (*all_within)(const void *samples, double limit, int32_t count);

    /* Clears the pixels in which one is not, and sets the plane after the channels to 1 there and
     * to 0 elsewhere. Returns whether there were any. */
    bool (*mark_spoilt)(void *planes, ptrdiff_t stride, int channels, double limit, int32_t count);
} sfu_paint_kernels;

SFU_DECLARE_REAL_KERNELS(paint)

#endif
