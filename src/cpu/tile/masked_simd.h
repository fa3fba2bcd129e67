/* Turns bytes under a mask into planes of floats and back, in one pass each way. Exactly `count`
 * pixels of each row are touched. */
#ifndef SFU_CPU_TILE_MASKED_SIMD_H
#define SFU_CPU_TILE_MASKED_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

enum { SFU_RGB = 3, SFU_COARSE_ROWS = 3, SFU_MOST_SHRUNK_ROWS = 4 };

/* For resampling: the rows of each plane that a row of pixels lies between, and its weight in each.
 */
typedef struct sfu_coarse_rows {
    ptrdiff_t offsets[SFU_COARSE_ROWS]; /* in floats, from the plane's own row */
    const float *weights;
    float most_ratio; /* of a pixel's share to the interpolated mask, for an accurate result */
} sfu_coarse_rows;

typedef struct sfu_masked_row {
    int step; /* 1 for a plane, or SFU_RGB for packed pixels */
    const uint8_t *pixels;

    /* The mask: either bytes, or shares from 0 to 1. The other is NULL. */
    const uint8_t *levels;
    const float *shares;

    /* The planes: one for each sample of a pixel, and one for the mask. */
    float *sums[SFU_RGB], *divisors;

    size_t count;
    sfu_prefetch prefetch; /* by pixels */
} sfu_masked_row;

typedef struct sfu_masked_kernels {
    /* sums = pixels * shares, and divisors = shares */
    void (*weigh)(const sfu_masked_row *row);

    /* Adds the same of `count` rows to the coarse rows of the first one's planes, which need slack.
     * Each row's weights follow those of the one before. If `starts`, the first coarse row counts
     * as zero. The divisors may be NULL. */
    void (*shrink)(const sfu_masked_row *const rows[], int count, const sfu_coarse_rows *coarse,
                   bool starts);

    /* to = pixels + shares * (gain * sums / divisors - pixels) + bias, rounded to bytes. Unless
     * `coarse` is NULL, the planes are interpolated from those rows, and it returns whether any
     * share exceeds their ratio. */
    bool (*mix)(uint8_t *to, const sfu_masked_row *row, const sfu_coarse_rows *coarse, float gain,
                float bias);
} sfu_masked_kernels;

SFU_DECLARE_KERNELS(masked)

#endif
