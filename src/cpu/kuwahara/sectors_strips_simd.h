/* A band is four rows of floats, or two of doubles, stored column by column. A vector of it holds
 * pixels that lie close together, and starts on a multiple of 16 bytes at any column. All rows and
 * bands are scratch. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_STRIPS_SIMD_H
#define SFU_CPU_KUWAHARA_SECTORS_STRIPS_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

#define SFU_BAND_COLUMN_BYTES 16

/* Counted from here, 8-bit levels have the smallest squares. */
#define SFU_MIDDLE_LEVEL 128

/* Rows lie `row_stride` samples apart, and have `count` columns. */
typedef struct sfu_bands_kernels {
    void (*stack)(const void *rows, ptrdiff_t row_stride, void *band, int32_t count);
    void (*unstack)(const void *band, void *rows, ptrdiff_t row_stride, int32_t count);

    /* For planes that lie `stride` apart. Makes a band of each channel less SFU_MIDDLE_LEVEL, then
     * one of the square of each of those, and last one of the sum of the squares. */
    void (*stack_with_squares)(const void *rows, ptrdiff_t stride, ptrdiff_t row_stride,
                               int channels, void *bands, ptrdiff_t band_stride, int32_t count);
} sfu_bands_kernels;

SFU_DECLARE_REAL_KERNELS(bands)

#endif
