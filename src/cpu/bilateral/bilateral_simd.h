/* The bilateral filter's inner loops. Each may run a vector past the `count` pixels that it is
 * given. Their rows hold a plane for each colour, and then one of weights. */
#ifndef SFU_CPU_BILATERAL_BILATERAL_SIMD_H
#define SFU_CPU_BILATERAL_BILATERAL_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

/* What stays the same during a run. */
typedef struct sfu_range_filter {
    int colours;
    size_t plane_pitch; /* in bytes, for pixels and sums alike */
    bool has_weights;   /* otherwise each pixel's is 1, and their plane is not read */
    double range;       /* sfu_range_exponent */

    /* For 8-bit results, in floats: weights may be off by 0.2% and not 0.002%, and the colours have
     * been multiplied by the square root of `range`. */
    bool is_rough;

    /* Room for the weights of one row of the disc: a row for each tap. */
    void *weights;
    size_t weights_pitch;
} sfu_range_filter;

/* Each pixel x of an upper row is paired with the pixels x + first to x + last of a lower one,
 * which may be the same. Rows of sums hold the weighted differences from the pixel's own colours,
 * and then the weights. */
typedef struct sfu_row_pair {
    const void *upper, *lower;
    void *upper_sums, *lower_sums;
    int32_t first, last;
    const void *taps; /* from `prepare_tap`, for `first` to `last` */
} sfu_row_pair;

typedef struct sfu_bilateral_kernels {
    /* Stores a value of sfu_spatial_exponent as a real, in the form that `add_pairs` takes. */
    void (*prepare_tap)(void *tap, double exponent);

    /* Sets the weights from `alpha`, which may be NULL, and clears the colours that have none. */
    void (*weigh)(void *const planes[], int colours, const void *alpha, bool skips_nan,
                  size_t count);

    /* Starts each pixel's sums with the pixel itself. */
    void (*start)(const sfu_range_filter *filter, void *sums, const void *pixels, size_t count);

    /* Adds each pair to the sums of both its pixels. For the `count` pixels' sums to be right,
     * `last` more pixels must be valid on both sides. It may touch twice as many. */
    void (*add_pairs)(const sfu_range_filter *filter, sfu_row_pair pair, size_t count);

    /* Turns the sums of the colours into their means. */
    void (*finish)(const sfu_range_filter *filter, void *sums, const void *pixels, size_t count);

    /* Gives each pixel without weight its own samples back, except for those that are missing. */
    void (*keep_own)(void *result, const void *own, const void *weights, size_t count);
} sfu_bilateral_kernels;

SFU_DECLARE_REAL_KERNELS(bilateral)

#endif
