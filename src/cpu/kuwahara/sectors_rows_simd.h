/* The inner loops that prepare a tile's rows for the blend of sectors. All rows are scratch. Their
 * planes lie `stride` samples apart, and the rows themselves `row_stride`.
 *
 * The blend works on strips: four rows of floats, or two of doubles, stored column by column. So
 * the pixels of a vector lie close together, which gives them similar windows, and a vector at any
 * column starts on a multiple of 16 bytes. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_ROWS_SIMD_H
#define SFU_CPU_KUWAHARA_SECTORS_ROWS_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

#define SFU_STRIP_COLUMN_BYTES 16
#define SFU_TALLEST_STRIP (SFU_STRIP_COLUMN_BYTES / (int)sizeof(float))

/* With fx and fy for a colour's gradients, E, F and G are the sums over the colours of fx^2, fx fy
 * and fy^2. The planes of the structure tensor hold E - G, 2F and E + G. */
#define SFU_TENSOR_PLANES 3

/* `smooth` works on this many vectors at a time, and so may overrun a row by as many. */
#define SFU_SMOOTHED_VECTORS 4

/* A row or a strip has these planes:
 *
 *     0 to channels - 1    the channels
 *     channels             an extra plane, for the energy or for marking non-finite samples
 *     channels + 1         1 where the pixel is valid, and 0 elsewhere */
static inline int sfu_valid_plane(int channels) {
    return channels + 1;
}

typedef struct sfu_sector_rows_kernels {
    /* Whether every sample's magnitude is at most `limit`. A NaN is not within any limit. */
    bool (*all_within)(const void *samples, double limit, int32_t count);

    /* Clears each pixel that has a sample beyond `limit`, and sets the plane after the channels to
     * 1 there and to 0 elsewhere. Returns whether there were any. */
    bool (*mark_non_finite)(void *planes, ptrdiff_t stride, int channels, double limit,
                            int32_t count);

    /* Reads one pixel around the row too. A gradient that is not finite counts as 0. */
    void (*find_tensor)(const void *colours, int count_of_colours, ptrdiff_t stride,
                        ptrdiff_t row_stride, void *tensor, int32_t count);

    /* A symmetric filter around `middle`: weights[i] is for the two samples i * `step` away. */
    void (*smooth)(const void *middle, ptrdiff_t step, const double *weights, int32_t radius,
                   void *result, int32_t count);

    /* Takes the samples from `first` on in each of the rows. */
    void (*to_strip)(const void *const rows[], ptrdiff_t first, void *strip, int32_t count);
    void (*from_strip)(const void *strip, void *rows, ptrdiff_t row_stride, int32_t count);
} sfu_sector_rows_kernels;

SFU_DECLARE_REAL_KERNELS(sector_rows)

#endif
