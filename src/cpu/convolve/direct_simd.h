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

/* Two sums at once. The second takes each tap a row lower, so most loads feed two fma. */
typedef struct sfu_tap_step {
    int32_t target; /* and the next: rows that no tap reads */
    bool with_halo; /* the sums are as wide as the input, since a later step shifts them */

    /* There is one run, which goes to the right instead, from column 0. */
    bool is_across;

    int32_t run_count;
    const sfu_tap_run *runs;
    const void *weights; /* a real for each tap */
} sfu_tap_step;

/* A row of fewer pixels may be read and written to this length; a longer one is exactly. */
#define SFU_TAP_CHUNK 48

typedef struct sfu_taps_kernels {
    /* `step` is the samples from one pixel to the next, and `count` the samples in each sum. */
    void (*weigh)(const sfu_tap_step *sums, void *const rows[], size_t step, size_t count,
                  const sfu_prefetch *prefetch);
} sfu_taps_kernels;

SFU_DECLARE_REAL_KERNELS(taps)

#endif
