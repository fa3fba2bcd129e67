/* The factor and the weights with which resample.c makes a Gaussian along one axis. */
#ifndef SFU_CPU_CONVOLVE_RESAMPLE_AXIS_H
#define SFU_CPU_CONVOLVE_RESAMPLE_AXIS_H

#include "cpu/convolve/resample_simd.h"
#include "ops/operation.h"

/* For any picture and mask, the result is within half a level wherever a pixel's share is at most
 * so many times the blurred mask. In the corner of a selection, that ratio is 4. */
#define SFU_MOST_SHARE_RATIO 5

/* The most taps of the coarse blur, and the floats of an axis's tables for each unit of its factor.
 */
enum { SFU_MAX_BLUR_TAPS = 65, SFU_AXIS_TABLE_FLOATS = 3 * SFU_SPLINE_ORDER };

typedef struct sfu_resample_axis {
    int32_t factor, radius;
    int32_t reach; /* of the blur and the splines together, in pixels */
    float blur[SFU_MAX_BLUR_TAPS];
    float *spline; /* SFU_SPLINE_ORDER * factor weights */

    /* Of each pixel of block k in the coarse samples k, k - 1 and k - 2. */
    float (*shrinking)[SFU_SPLINE_ORDER];

    /* Of the coarse samples k - 2, k - 1 and k in each pixel of block k. */
    float (*enlarging)[SFU_SPLINE_ORDER];
} sfu_resample_axis;

sfu_size sfu_resample_factors(const sfu_operation *operation);

/* `weights` and `radius` are the Gaussian's own, for a factor of 1. Returns the end of the tables
 * that it used. */
float *sfu_resample_axis_build(sfu_resample_axis *along, double sigma, const double *weights,
                               int32_t radius, int32_t factor, bool is_masked, float *tables);

#endif
