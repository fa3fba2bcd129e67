/* The inner loops of symmetric.c. Rows of bytes need no slack; all others do. */
#ifndef SFU_CPU_CONVOLVE_SYMMETRIC_SIMD_H
#define SFU_CPU_CONVOLVE_SYMMETRIC_SIMD_H

#include <stddef.h>

#include "cpu/convolve/symmetric_columns.h"
#include "cpu/tile/tiles.h"

/* The bytes of scratch for each column's sums, given the bytes that a row's halos take. A row is
 * summed in segments, so that all columns together stay in the L1 cache. */
static inline size_t sfu_column_pitch(int32_t count, size_t halo) {
    enum { CACHE_BYTES = 16 << 10, LEAST_SEGMENT = 512 };
    return sfu_row_pitch(SFU_MAX((size_t)(CACHE_BYTES / count), halo + LEAST_SEGMENT + SFU_SLACK));
}

/* One row of outputs. */
typedef struct sfu_column_task {
    const sfu_columns *columns;
    const void *(*pairs)[2]; /* for each of the columns' rows: it and its mirror image */
    size_t step, count;      /* samples from one pixel to the next, and in the output */
    void *scratch;
    sfu_prefetch prefetch;
} sfu_column_task;

typedef struct sfu_symmetric_kernels {
    /* to = from * gain */
    void (*to_fixed)(uint16_t *to, const uint8_t *from, uint16_t gain, size_t count);

    void (*fixed_to_bytes)(const sfu_column_task *task, void *to);
    void (*fixed_to_floats)(const sfu_column_task *task, void *to);
    void (*floats_to_floats)(const sfu_column_task *task, void *to);
} sfu_symmetric_kernels;

SFU_DECLARE_KERNELS(symmetric)

#endif
