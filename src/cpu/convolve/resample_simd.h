/* The inner loops of the wide Gaussian for 8-bit results. Rows of floats need slack, and rows
 * of bytes do not. */
#ifndef SFU_CPU_CONVOLVE_RESAMPLE_SIMD_H
#define SFU_CPU_CONVOLVE_RESAMPLE_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* A quadratic B-spline spans this many coarse samples. */
#define SFU_SPLINE_ORDER 3
#define SFU_SHRINK_ROWS 4

/* Vector i of the result, at to[i * to_stride], is the sum over t of weights[t] times the vector at
 * from[i * from_stride + t * tap_stride]. */
typedef struct sfu_vector_sums {
    float *to;
    const float *from;
    size_t to_stride, from_stride, tap_stride, count;
    const float *weights;
    int32_t taps;
} sfu_vector_sums;

#define SFU_MOST_ENLARGED_ROWS 8

typedef struct sfu_enlarged_row {
    uint8_t *to;
    float weights[SFU_SPLINE_ORDER];
} sfu_enlarged_row;

typedef struct sfu_resample_kernels {
    /* coarse[j] += the sum of weights[i][j] * rows[i]. If `starts`, coarse[0] counts as zero. It is
     * indexed by whether the rows are bytes, rather than floats. */
    void (*shrink[2])(float *const coarse[SFU_SPLINE_ORDER], bool starts,
                      const void *const rows[SFU_SHRINK_ROWS],
                      const float *const weights[SFU_SHRINK_ROWS], size_t count,
                      const sfu_prefetch *prefetch);

    /* to = the sum of weights[j] * coarse[j]. */
    void (*enlarge_floats)(float *to, const float *const coarse[SFU_SPLINE_ORDER],
                           const float weights[SFU_SPLINE_ORDER], size_t count,
                           const sfu_prefetch *prefetch);

    /* The same for several rows that lie between the same coarse rows, rounded to bytes. */
    void (*enlarge_bytes)(const sfu_enlarged_row rows[], int row_count,
                          const float *const coarse[SFU_SPLINE_ORDER], size_t count,
                          sfu_prefetch_block upcoming);

    void (*sum_vectors)(const sfu_vector_sums *sums);
} sfu_resample_kernels;

SFU_DECLARE_KERNELS(resample)

#endif
