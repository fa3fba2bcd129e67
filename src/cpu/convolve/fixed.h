/* The driver of the separable convolutions of bytes in 16-bit lanes, of which a vector has twice as
 * many as it has floats. It sums down the columns straight from the bytes, four rows at once, and
 * then along each row. It can make only every second or fourth row that way, and interpolate the
 * others with binomial filters. */
#ifndef SFU_CPU_CONVOLVE_FIXED_H
#define SFU_CPU_CONVOLVE_FIXED_H

#include "cpu/convolve/fixed_simd.h"
#include "cpu/tile/tiles.h"

#define SFU_BINOMIAL_RADIUS 4

/* A method's state. */
typedef struct sfu_fixed_plan {
    sfu_fixed_weights across, down;
    int halvings; /* of the number of rows */
} sfu_fixed_plan;

/* How far so many binomial filters reach, each on a grid twice as coarse. */
static inline int32_t sfu_binomial_reach(int halvings) {
    return SFU_BINOMIAL_RADIUS * ((1 << halvings) - 1);
}

static inline sfu_halo sfu_fixed_halo(const sfu_fixed_plan *plan) {
    int32_t across = plan->across.taps / 2;
    int32_t down = plan->down.taps / 2 + sfu_binomial_reach(plan->halvings);
    return (sfu_halo){across, down, across, down};
}

sfu_status sfu_fixed_run(const sfu_cpu_job *job, sfu_error *error);

#endif
