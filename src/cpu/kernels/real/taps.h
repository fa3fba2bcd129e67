/* Weighted sums of shifted rows. */
#ifndef SFU_CPU_KERNELS_REAL_TAPS_H
#define SFU_CPU_KERNELS_REAL_TAPS_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/isa.h"
#include "cpu/kernels/ahead.h"

enum { SFU_FIRST_SUM = 1, SFU_SECOND_SUM = 2, SFU_BOTH_SUMS = 3 };

/* A tap is one row, shifted left by `column` pixels. A run is taps at even steps that go to the
 * same sums. A weight of zero is left out, not multiplied by, since the sample may be NaN. */
typedef struct sfu_tap_run {
    int32_t sums, count;
    int32_t row, column, row_step, column_step;
} sfu_tap_run;

/* Two sums at once, so that most loads feed two fma. */
typedef struct sfu_tap_step {
    int32_t targets[2]; /* rows that no tap reads */
    bool with_halo;     /* the sums are as wide as the input, since a later step shifts them */
    int32_t run_count;
    const sfu_tap_run *runs;
    const void *weights; /* two reals for each tap */
} sfu_tap_step;

/* A row shorter than this is read and written to this length; a longer one exactly. */
#define SFU_TAP_CHUNK_BYTES (6 * SFU_MAX_VECTOR_BYTES)

typedef struct sfu_taps_kernels {
    /* `step` is the samples from one pixel to the next, and `count` the samples in each sum. */
    void (*weigh)(const sfu_tap_step *sums, void *const rows[], size_t step, size_t count,
                  const sfu_ahead *ahead);
} sfu_taps_kernels;

SFU_DECLARE_REAL_KERNELS(taps)

#endif
