/* Weighted sums of shifted rows. A weight of zero is never given, since the sample may be NaN. */
#ifndef SFU_CPU_CONVOLVE_DIRECT_SIMD_H
#define SFU_CPU_CONVOLVE_DIRECT_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* A step makes this many rows of sums at once. Each takes its taps from a row lower than the one
 * before, so most loads serve all of them. */
#define SFU_TAP_ROWS 4

/* A rectangle of taps. A tap is one row, shifted left by some columns. */
#define SFU_MAX_BLOCK_HEIGHT 9
typedef struct sfu_tap_block {
    int32_t row, column, height, width;
} sfu_tap_block;

typedef struct sfu_tap_step {
    int32_t target; /* the sums go to the rows from this one on, which no tap may read */
    bool with_halo; /* the sums are as wide as the input, since a later step shifts them */
    int32_t block_count;
    const sfu_tap_block *blocks;
    const void *weights; /* a real for each tap, column by column within each block */
} sfu_tap_step;

/* The loops take up to this many vectors at once. So a row of fewer than SFU_TAP_CHUNK pixels needs
 * room for that many, and a longer row needs no slack. */
#define SFU_TAP_VECTORS 4
#define SFU_TAP_CHUNK (SFU_TAP_VECTORS * SFU_MAX_VECTOR_BYTES / (int)sizeof(float))

typedef struct sfu_tap_extent {
    size_t step, count;             /* the samples from one pixel to the next, and in each sum */
    sfu_prefetch_block upcoming[2]; /* of the input and of the output */
    bool streams;                   /* the sums may be written with non-temporal stores instead */
} sfu_tap_extent;

typedef struct sfu_taps_kernels {
    void (*weigh)(const sfu_tap_step *sums, void *const rows[], const sfu_tap_extent *extent);

    /* Two steps in one pass, so that memory is busy all the while. The first makes `halo` samples
     * more than the extent has, and the second is one short row of taps. */
    void (*weigh_both)(const sfu_tap_step sums[2], void *const rows[], const sfu_tap_extent *extent,
                       size_t halo);
    bool (*is_short_row)(const sfu_tap_step *sums);
    void (*fence_streams)(void);
} sfu_taps_kernels;

SFU_DECLARE_REAL_KERNELS(taps)

#endif
