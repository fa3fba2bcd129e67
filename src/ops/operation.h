/* The few operations that all filters reduce to. Back ends implement these, and know no filter. */
#ifndef SFU_OPS_OPERATION_H
#define SFU_OPS_OPERATION_H

#include "ops/kernel.h"

typedef enum sfu_operation_kind {
    SFU_OP_COPY,     /* a filter whose parameters change nothing */
    SFU_OP_MEAN,     /* box */
    SFU_OP_SUM,      /* convolve, correlate, gaussian, sharpen, bokeh */
    SFU_OP_QUADRANT, /* kuwahara: classic and disjoint */
    SFU_OP_SECTOR,   /* kuwahara: generalized and anisotropic */
    SFU_OP_LAYERS    /* defocus */
} sfu_operation_kind;

/* How far the input of one output reaches. */
typedef struct sfu_halo {
    int32_t left, top, right, bottom;
} sfu_halo;

/* The window starts at (x - width / 2, y - height / 2). */
typedef struct sfu_mean {
    int32_t width, height;
    bool round_down;
} sfu_mean;

#define SFU_MAX_PASSES 100
#define SFU_MAX_KERNELS 4

typedef struct sfu_sum {
    /* One kernel for all channels; or four of one size and anchor: red, green, blue, and their
     * mean, which serves alpha and any further channel. */
    int kernel_count;
    sfu_kernel kernels[SFU_MAX_KERNELS];
    sfu_method method;

    /* Added to the straight, encoded colours before rounding. */
    double offset;

    /* Decoded colour is multiplied by 1 + gain * smoothstep(threshold, 1, largest stored colour).
     */
    double highlight_gain, highlight_threshold;

    bool is_gaussian;
    double sigma_x, sigma_y;

    /* With d = in - sum, on straight, decoded colours, the result is in + amount * d where
     * |d| >= threshold, else in. Alpha is copied. */
    bool unsharp;
    double amount, threshold;
} sfu_sum;

/* Four squares, which start at the offsets `first` and `second` on each axis. */
typedef struct sfu_quadrant {
    int32_t side, first, second;
    sfu_guide guide;
} sfu_quadrant;

typedef struct sfu_sector {
    int32_t radius;
    bool anisotropic; /* otherwise the window is an upright circle */
    double sharpness, eccentricity, uniformity;
} sfu_sector;

/* Defined in ops/layers.h. */
typedef struct sfu_layers sfu_layers;

typedef struct sfu_operation {
    sfu_operation_kind kind;

    /* The whole image. `channels` counts alpha; `colours` does not. */
    sfu_size size;
    int channels, colours;
    sfu_type type, out_type;
    sfu_alpha alpha;

    sfu_border border;
    bool linear;   /* decode sRGB: only ever set for integer samples */
    bool skip_nan; /* only ever set for float samples */
    sfu_halo halo; /* of one pass; a back end's `prepare` may widen it */

    /* The front door deals with these three, so back ends ignore them. */
    int passes;
    bool valid;
    sfu_rect region;

    sfu_mean mean;
    sfu_sum sum;
    sfu_quadrant quadrant;
    sfu_sector sector;
    sfu_layers *layers;
} sfu_operation;

/* Measures `sum`'s kernels, sets the kind and halo, and refuses a method that cannot apply. */
sfu_status sfu_operation_finish_sum(sfu_operation *operation, sfu_error *error);

/* A kernel with a negative weight copies alpha, and filters the straight colours as they are. */
static inline bool sfu_operation_weighs_by_alpha(const sfu_operation *operation) {
    return operation->alpha != SFU_ALPHA_NONE && !operation->sum.kernels[0].has_negative;
}

/* Where the first pixel of the whole output lies in the image. */
static inline sfu_point sfu_operation_output_origin(const sfu_operation *operation) {
    return operation->valid ? operation->sum.kernels[0].anchor : (sfu_point){0, 0};
}

void sfu_operation_free(sfu_operation *operation);

#endif
