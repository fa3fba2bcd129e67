/* The guided filter's inner loops. Each may run a vector past the `count` pixels that it is given.
 *
 * They work on rows that have several planes, `pitch` bytes apart:
 *
 *   - A row of pixels has the planes of sfu_pixel_plane, each less its shift.
 *   - Moments are sums down the columns of I, I I, p and I p.
 *   - Fits are sums down the columns of a and b.
 *
 * With weights, the fits go on with mean(p), and both end with the weights and a count of what is
 * out of range. The sample before each plane of sums must be 0. */
#ifndef SFU_CPU_GUIDED_GUIDED_SIMD_H
#define SFU_CPU_GUIDED_GUIDED_SIMD_H

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"
#include "ops/guided.h"

/* Colours that are their own guide have only the guide's planes. */
typedef enum sfu_pixel_plane {
    SFU_GUIDE_PLANE = 0,
    SFU_COLOUR_PLANE = SFU_MAX_FIT_CHANNELS,
    SFU_WEIGHT_PLANE = 2 * SFU_MAX_FIT_CHANNELS,
    SFU_OUT_OF_RANGE_PLANE, /* 1 for a pixel that makes its outputs NaN; its weight is then 0 */
    SFU_ALPHA_PLANE,
    SFU_PIXEL_PLANES
} sfu_pixel_plane;

static inline int sfu_all_moments(sfu_fit_shape shape, bool is_weighted) {
    return sfu_moment_planes(shape) + (is_weighted ? 2 : 0);
}

static inline int sfu_all_fits(sfu_fit_shape shape, bool is_weighted) {
    return sfu_fit_planes(shape) + (is_weighted ? shape.colours + 2 : 0);
}

/* What stays the same during one pass down a tile. */
typedef struct sfu_fit_pass {
    sfu_fit_shape shape;
    bool is_weighted; /* only in double precision */
    bool has_alpha, skips_nan;
    bool repeats_edge;   /* the fits beyond the image are those at its edge, and not zeros */
    bool counts_outside; /* those zeros have a weight */
    size_t pitch;
    int32_t side; /* of the window, along a row */
    double area;
    double epsilon;
    double noise[SFU_MAX_FIT_CHANNELS]; /* variances well above the sums' rounding errors */

    /* For each plane of the guide and the colours. A magnitude from `limit` up is out of range. */
    double shift[SFU_WEIGHT_PLANE], limit[SFU_WEIGHT_PLANE];
} sfu_fit_pass;

/* One over the number of a window's pixels that lie in the image: `across[x] * down`. */
typedef struct sfu_inverse_area {
    const void *across;
    double down;
} sfu_inverse_area;

typedef struct sfu_sample_range {
    double low, high;
    bool has_others; /* that are NaN, or beyond the limit */
} sfu_sample_range;

typedef struct sfu_guided_kernels {
    /* Widens `range` by exactly `count` samples. Those under alpha 0 count as NaN, unless `alpha`
     * is NULL. */
    void (*measure)(sfu_sample_range *range, const void *row, const void *alpha, double limit,
                    size_t count, const sfu_prefetch *prefetch);

    /* Fills in the weights of a row of pixels that are not yet shifted, and what is out of range.
     */
    void (*weigh)(const sfu_fit_pass *pass, void *pixels, size_t count);

    /* Adds one row of pixels to the moments, and takes another out. */
    void (*slide)(const sfu_fit_pass *pass, void *moments, const void *entering,
                  const void *leaving, size_t count);

    /* Fits the windows that start at the first `count` columns of the moments, and adds them to
     * `fits`, times `sign`. `centres` are the windows' middle pixels, if there are weights. */
    void (*fit)(const sfu_fit_pass *pass, void *fits, const void *moments, const void *centres,
                sfu_inverse_area area, double sign, size_t count, const sfu_prefetch *prefetch);

    /* Fills the `count` columns of the fits but for those from `first` to `end`, by the border. */
    void (*extend)(const sfu_fit_pass *pass, void *fits, size_t first, size_t end, size_t count);

    /* Applies the mean of the fits in each window to its middle pixel. */
    void (*apply)(const sfu_fit_pass *pass, void *results, const void *fits, const void *centres,
                  sfu_inverse_area area, size_t count);
} sfu_guided_kernels;

SFU_DECLARE_REAL_KERNELS(guided)

#endif
