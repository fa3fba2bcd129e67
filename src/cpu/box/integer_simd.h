/* The inner loops of the box filters of integers. Sums are unsigned and may wrap around: only the
 * difference of two prefix sums has to fit. Rows of sums need slack, and rows of samples do not. */
#ifndef SFU_CPU_BOX_INTEGER_SIMD_H
#define SFU_CPU_BOX_INTEGER_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* (sum + bias) / n as (sum + bias) * multiplier >> (the sums' bits + shift). For i16 the
 * bias includes 32768 n, which the kernel takes off the mean again. */
typedef struct sfu_divider {
    uint32_t bias, multiplier, shift;
    float reciprocal; /* if not 0, sum * reciprocal rounds to the same mean */
} sfu_divider;

/* The kernels for one set of widths, given in bytes. */
typedef struct sfu_mean_lanes {
    int sample_size, column_size, sum_size;
    bool is_signed; /* the samples are i16, and sums are in two's complement */

    /* columns += entering - leaving */
    void (*slide)(void *columns, const void *entering, const void *leaving, size_t count);

    /* Slides, and in the same pass sets sums[i] = columns[i] + sums[i - step], for a step from 1 to
     * 4. It continues the sums that lie before `sums`, and may read a whole vector of those. */
    void (*accumulate)(void *sums, void *columns, const void *entering, const void *leaving,
                       int step, size_t count, const sfu_prefetch *prefetch);

    /* Means of ends[i] - starts[i], as samples. NULL where no multiplier is wide enough. */
    void (*divide)(void *means, const void *ends, const void *starts, sfu_divider divider,
                   size_t count);

    /* means = (ends - starts) / (widths * height) + bias, in doubles. */
    void (*divide_each)(double *means, const void *ends, const void *starts, const float *widths,
                        double height, double bias, size_t count);

    /* The same in floats, truncated to bytes, for areas up to SFU_MAX_SINGLE_AREA. NULL for wider
     * samples or sums. */
    void (*divide_bytes)(uint8_t *means, const void *ends, const void *starts, const float *widths,
                         float height, float bias, size_t count);
} sfu_mean_lanes;

/* Up to this area, a float holds a sum of bytes exactly, and its quotient rounds correctly. */
#define SFU_MAX_SINGLE_AREA 65535

#define SFU_MEAN_LANE_SETS 8
#define SFU_BOX3X3_ROWS 4

typedef struct sfu_mean_kernels {
    sfu_mean_lanes lanes[SFU_MEAN_LANE_SETS]; /* for each sample size, from the narrowest */

    /* The 3x3 means of SFU_BOX3X3_ROWS rows of bytes. `rows` has two more, and starts a pixel
     * further left. Each is (sum + bias) * multiplier >> 16. `count` is at least a vector. */
    void (*box3x3)(uint8_t *const means[], const uint8_t *const rows[], int step, uint16_t bias,
                   uint16_t multiplier, size_t count);
} sfu_mean_kernels;

SFU_DECLARE_KERNELS(mean)

#endif
