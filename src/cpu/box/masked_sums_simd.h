/* The inner loops of masked_sums.c. Rows of sums need slack, and rows of bytes do not. */
#ifndef SFU_CPU_BOX_MASKED_SUMS_SIMD_H
#define SFU_CPU_BOX_MASKED_SUMS_SIMD_H

#include "cpu/tile/masked_simd.h"

/* The largest window whose sums fit. */
#define SFU_MAX_MASKED_AREA (INT32_MAX / (255 * 255))

/* A plane or packed RGB, and the mask's levels for it. */
typedef struct sfu_masked_pixels {
    const uint8_t *pixels, *levels;
} sfu_masked_pixels;

/* A row of sums for each of a pixel's `step` samples, and then one for the mask. */
typedef struct sfu_masked_sums {
    int step;
    uint32_t *columns[SFU_RGB + 1];
    uint32_t *prefixes[SFU_RGB + 1]; /* of the columns; each is preceded by a zero */
} sfu_masked_sums;

typedef struct sfu_masked_sums_kernels {
    /* Adds one row, weighted by its mask, to the columns, subtracts another, and sets the prefixes.
     */
    void (*slide)(const sfu_masked_sums *sums, sfu_masked_pixels entering,
                  sfu_masked_pixels leaving, size_t count, const sfu_prefetch *prefetch);

    /* Mixes the weighted means of `width` columns into the source, as sfu_masked_kernels does. */
    void (*mix)(uint8_t *to, const sfu_masked_sums *sums, sfu_masked_pixels source, int32_t width,
                float bias, size_t count, const sfu_prefetch *prefetch);
} sfu_masked_sums_kernels;

SFU_DECLARE_KERNELS(masked_sums)

#endif
