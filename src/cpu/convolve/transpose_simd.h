/* Puts a batch of rows of floats into the lanes of vectors, so that a filter along the rows needs
 * only whole vectors. The rows need slack. */
#ifndef SFU_CPU_CONVOLVE_TRANSPOSE_SIMD_H
#define SFU_CPU_CONVOLVE_TRANSPOSE_SIMD_H

#include <stddef.h>

#include "cpu/simd/isa.h"

typedef struct sfu_transpose_kernels {
    /* Transposes between as many rows as a vector has lanes, and one vector for each of their
     * columns. `count` is rounded up to the lanes. to_rows writes from sample `at` on. */
    void (*to_columns)(float *columns, void *const rows[], size_t count);
    void (*to_rows)(void *const rows[], size_t at, const float *columns, size_t count);
} sfu_transpose_kernels;

SFU_DECLARE_KERNELS(transpose)

#endif
