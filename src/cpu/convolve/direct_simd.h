/* Weighted sums of shifted rows. A weight of zero is never given, since the sample may be NaN. */
#ifndef SFU_CPU_CONVOLVE_DIRECT_SIMD_H
#define SFU_CPU_CONVOLVE_DIRECT_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* A tap is one row, shifted left by `column` pixels, and a run is `count` taps from `row` down. */
typedef struct sfu_tap_run {
    int32_t row, column, count;
} sfu_tap_run;

/* Two sums at once. The second takes each tap from a row lower, so most loads serve both. */
typedef struct sfu_tap_step {
    int32_t target; /* the sums go to this row and the next, which no tap may read */
    bool with_halo; /* the sums are as wide as the input, since a later step shifts them */

    /* The step has a single run, which goes along the row from column 0, instead of down. */
    bool is_across;

    int32_t run_count;
    const sfu_tap_run *runs;
    const void *weights; /* a real for each tap */
} sfu_tap_step;

/* The loops take at least this many vectors at once. So a row of fewer than SFU_TAP_CHUNK pixels
 * needs room for that many, and a longer row needs no slack. */
#define SFU_TAP_VECTORS 6
#define SFU_TAP_CHUNK (SFU_TAP_VECTORS * SFU_MAX_VECTOR_BYTES / (int)sizeof(float))

typedef struct sfu_taps_kernels {
    /* `step` is the samples from one pixel to the next, and `count` the samples in each sum. */
    void (*weigh)(const sfu_tap_step *sums, void *const rows[], size_t step, size_t count,
                  const sfu_prefetch *prefetch);
} sfu_taps_kernels;

SFU_DECLARE_REAL_KERNELS(taps)

#endif
