/* The inner loops of the fast Gauss transform, along an axis whose samples are whole rows. */
#ifndef SFU_CPU_CONVOLVE_GAUSS_TRANSFORM_SIMD_H
#define SFU_CPU_CONVOLVE_GAUSS_TRANSFORM_SIMD_H

#include "cpu/convolve/gauss_expansion.h"
#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* The loops take up to this many vectors at once. So a row of fewer than SFU_GAUSS_CHUNK samples
 * needs room for that many, and a longer row needs no slack. */
#define SFU_GAUSS_VECTORS 4
#define SFU_GAUSS_CHUNK (SFU_GAUSS_VECTORS * SFU_MAX_VECTOR_BYTES / (int)sizeof(float))

/* Each row has `count` samples. In a row of moments the vectors lie side by side, and in any other
 * they lie `spread` vectors apart. Unless that is 1, the count is a whole number of vectors. */
typedef struct sfu_gauss_extent {
    size_t count, spread;
    size_t offset;  /* where the samples start in the rows of moments and of outputs */
    bool is_16_bit; /* the input rows hold 16-bit integers rather than floats, and `spread` is 1 */
    bool is_signed;
} sfu_gauss_extent;

/* What one block of outputs is made from. */
typedef struct sfu_gauss_window {
    float *const *moments; /* SFU_GAUSS_ORDER rows for each whole block, in order */
    void *const *tails[2]; /* the rows before those blocks, and the rows after them */

    /* Optional: for each tail, as many rows to prefetch as a block has. */
    sfu_prefetch_block upcoming[2];
} sfu_gauss_window;

typedef struct sfu_gauss_kernels {
    void (*find_moments)(const sfu_gauss_expansion *axis, float *const moments[SFU_GAUSS_ORDER],
                         void *const block[], sfu_gauss_extent extent);
    void (*evaluate)(const sfu_gauss_expansion *axis, float *const block[],
                     const sfu_gauss_window *window, sfu_gauss_extent extent);
} sfu_gauss_kernels;

SFU_DECLARE_KERNELS(gauss)

#endif
