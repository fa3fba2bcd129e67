/* Loads and stores planes of bytes under a mask, in one pass each way. Exactly `count` pixels are
 * touched, and that is at least SFU_MAX_VECTOR_BYTES. */
#ifndef SFU_CPU_TILE_MASKED_SIMD_H
#define SFU_CPU_TILE_MASKED_SIMD_H

#include <stddef.h>

#include "cpu/simd/isa.h"

typedef struct sfu_masked_rows {
    int planes;
    const void *const *bytes; /* the source's, a row for each plane */
    const float *shares;
    size_t count;
} sfu_masked_rows;

typedef struct sfu_masked_kernels {
    /* to = bytes * shares */
    void (*weigh)(void *const to[], sfu_masked_rows rows);

    /* to = bytes + shares * (gain * sums / divisors - bytes) + bias, rounded to bytes */
    void (*mix)(void *const to[], sfu_masked_rows rows, void *const sums[], const float *divisors,
                float gain, float bias);
} sfu_masked_kernels;

SFU_DECLARE_KERNELS(masked)

#endif
