/* How an output is made from its neighbourhood: the third part of an operation. */
#ifndef SFU_OPS_WINDOW_H
#define SFU_OPS_WINDOW_H

#include "ops/footprint.h"
#include "ops/kernel.h"

typedef enum sfu_window_kind {
    SFU_WINDOW_NONE,      /* each pixel alone, as in a copy */
    SFU_WINDOW_FORMULA,   /* each pixel alone, or with the same pixel of another image */
    SFU_WINDOW_MEAN,      /* box */
    SFU_WINDOW_BLOCK,     /* pixelate */
    SFU_WINDOW_SUM,       /* convolve, correlate, gaussian, sharpen, bokeh */
    SFU_WINDOW_QUADRANT,  /* kuwahara: classic and disjoint */
    SFU_WINDOW_SECTOR,    /* kuwahara: generalized and anisotropic */
    SFU_WINDOW_RANK,      /* median */
    SFU_WINDOW_EXTREME,   /* erode, dilate */
    SFU_WINDOW_GUIDED,    /* guided */
    SFU_WINDOW_BILATERAL, /* bilateral */
    SFU_WINDOW_LAYERS     /* defocus */
} sfu_window_kind;

typedef enum sfu_formula_kind {
    /* Differences of straight colours. The job's first input has the source's channels and scale.
     * Alpha is the source's. */
    SFU_SOURCE_MINUS_INPUT,
    SFU_INPUT_MINUS_SOURCE,

    /* The planes `bright` and `gain` of ops/highlights.h. The inputs for the gains are the density,
     * and with depths also the density at the smaller radius, and the depth map. */
    SFU_BRIGHT,
    SFU_HIGHLIGHT_GAINS
} sfu_formula_kind;

typedef struct sfu_formula {
    sfu_formula_kind kind;
    double threshold, gain, radius; /* of highlights */
    bool has_depths;
} sfu_formula;

static inline bool sfu_is_difference(const sfu_formula *formula) {
    return formula->kind == SFU_SOURCE_MINUS_INPUT || formula->kind == SFU_INPUT_MINUS_SOURCE;
}

/* The mean of a rectangle that starts at (x - width / 2, y - height / 2). */
typedef struct sfu_mean {
    int32_t width, height;
    bool round_down;
} sfu_mean;

#define SFU_MAX_KERNELS 4

/* A weighted sum. It has one kernel for all channels; or four of one size and anchor: red, green,
 * blue, and their mean, which serves alpha and any further channel. */
typedef struct sfu_sum {
    int kernel_count;
    sfu_kernel kernels[SFU_MAX_KERNELS];
    sfu_method method;
    bool is_gaussian;
    double sigma_x, sigma_y;
    int denominator; /* the least that the weights and the offset share, if it is small; or 0 */
} sfu_sum;

/* The calmest of four squares, which start at the offsets `first` and `second` on each axis. */
typedef struct sfu_quadrant {
    int32_t side, first, second;
    sfu_guide guide;
} sfu_quadrant;

/* A blend of eight sectors. ops/sector.h has its constants. */
typedef struct sfu_sector {
    int32_t radius;
    bool anisotropic; /* otherwise the window is an upright circle */
    double sharpness, eccentricity, uniformity;
    bool by_blocks; /* the taps are blocks of pixels */
} sfu_sector;

/* The next two windows pick one of the stored samples. Both leave out the colours of pixels with
 * alpha 0, rank alpha as a channel, and store colours of 0 where the result's alpha is 0. A window
 * with no pixel inside the image keeps its input, and one with no valid sample is missing. */

/* Of the n samples under a footprint in order, number min(n - 1, floor(n * percentile / 100)). */
typedef struct sfu_rank {
    sfu_footprint footprint;
    double percentile;
} sfu_rank;

/* The least or the greatest sample under a footprint. */
typedef struct sfu_extreme {
    sfu_footprint footprint;
    bool is_greatest;
} sfu_extreme;

/* A linear fit to the guide in each square, defined in ops/guided.h. The halo is twice the radius.
 */
typedef struct sfu_linear_fit {
    double epsilon;
    bool
        skips_nan; /* unlike the format's, this is set for integers too: their guide may have NaN */
} sfu_linear_fit;

/* The mean of a disc, weighted by Gaussians of the distance in pixels and in colour. `sigma_range`
 * is a share of white. */
typedef struct sfu_range_weights {
    int32_t radius;
    double sigma, sigma_range;
} sfu_range_weights;

/* Layers of depth, defined in ops/layers.h. */
typedef struct sfu_layers sfu_layers;

typedef struct sfu_window {
    sfu_window_kind kind;
    sfu_halo halo;
    union {
        sfu_sum sum;
        sfu_formula formula;
        sfu_mean mean;
        sfu_size block; /* the mean of each cell of a grid, clipped to the image */
        sfu_quadrant quadrant;
        sfu_sector sector;
        sfu_rank rank;
        sfu_extreme extreme;
        sfu_linear_fit guided;
        sfu_range_weights bilateral;
        sfu_layers *layers;
    };
} sfu_window;

#endif
