/* Turns bytes under a mask into planes of floats and back, in one pass each way. Exactly `count`
 * pixels of each row are touched. */
#ifndef SFU_CPU_TILE_MASKED_SIMD_H
#define SFU_CPU_TILE_MASKED_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

enum { SFU_RGB = 3 };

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

    /* to = pixels + shares * (gain * sums / divisors - pixels) + bias, rounded to bytes. Returns
     * whether any share exceeds `most_ratio` times its divisor. */
    bool (*mix)(uint8_t *to, const sfu_masked_row *row, float gain, float bias, float most_ratio);
} sfu_masked_kernels;

SFU_DECLARE_KERNELS(masked)

#endif
