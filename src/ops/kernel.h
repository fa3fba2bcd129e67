/* The weights of a weighted sum. */
#ifndef SFU_OPS_KERNEL_H
#define SFU_OPS_KERNEL_H

#include "base/view.h"

#define SFU_MAX_KERNEL_SIDE 4097

/* Always applied as a correlation: out(x, y) = sum of weight(j, i) * in(x + j - anchor.x,
 * y + i - anchor.y). The anchor lies inside. All arrays are owned. */
typedef struct sfu_kernel {
    int32_t width, height;
    sfu_point anchor;
    double *weights; /* row by row; NULL for a Gaussian, which has only its factors */

    /* If the kernel has rank one, weight(j, i) = row[j] * column[i]; otherwise NULL. */
    double *row, *column;
    double factor_tolerance; /* the relative error allowed there, beyond a double's rounding */

    /* The rest is filled in by sfu_kernel_finish. */
    double sum, absolute_sum;
    double smallest, largest; /* magnitudes, among the weights that are not zero */
    int64_t taps;             /* the weights that are not zero */
    bool has_negative;

    /* For the renormalize border only: sums that run outward from the anchor, so that the weight
     * inside the image needs no subtraction, and is 0 exactly when there is none. Entry (j, i)
     * holds the weights from the anchor to there; the anchor's row and column count toward the
     * entries above and to the left. With factors it is `width` sums of the row, then `height` sums
     * of the column. */
    double *outward;
} sfu_kernel;

/* Allocates zeroed weights, with the anchor at (width / 2, height / 2). */
sfu_status sfu_kernel_create(sfu_kernel *kernel, int32_t width, int32_t height, sfu_error *error);

/* Rotates the weights and the anchor 180°, which makes a convolution a correlation. */
void sfu_kernel_flip(sfu_kernel *kernel);

/* Adds up weights that meet the same samples, so that they reach no further than the image is long.
 * They must not be negative, and the anchor must be their middle. */
sfu_status sfu_kernel_fold(sfu_kernel *kernel, sfu_border border, sfu_size size, sfu_error *error);

/* Measures the weights, and finds their factors if they have any. */
sfu_status sfu_kernel_finish(sfu_kernel *kernel, sfu_border border, sfu_error *error);

void sfu_kernel_free(sfu_kernel *kernel);

static inline double sfu_kernel_weight(const sfu_kernel *kernel, int32_t j, int32_t i) {
    if (kernel->weights)
        return kernel->weights[(size_t)i * kernel->width + j];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no weights means factors. */
    return kernel->row[j] * kernel->column[i];
}

/* The sum of the weights that fall inside an image of `size` for the output (x, y). */
double sfu_kernel_inside(const sfu_kernel *kernel, sfu_size size, int32_t x, int32_t y);

/* A Gaussian reaches this far each way, and has these 2 * radius + 1 weights, which sum to 1. */
int32_t sfu_gaussian_radius(double sigma);
void sfu_gaussian_weights(double sigma, double *weights);

#define SFU_USUAL_TRUNCATE 4
#define SFU_MAX_GAUSSIAN_ORDER 16
#define SFU_MAX_GAUSSIAN_RADIUS 10000

/* A Gaussian or one of its derivatives along one axis, as in scipy.ndimage.gaussian_filter1d. */
typedef struct sfu_gaussian_axis {
    double sigma, truncate;
    int order;
} sfu_gaussian_axis;

/* Allocates its 2 * radius + 1 weights, in the order of a correlation. They are folded so that they
 * reach no further than the axis is long. A sigma of 0 gives a single 1, whatever the order. */
sfu_status sfu_gaussian_axis_weights(sfu_gaussian_axis axis, sfu_border border, int32_t length,
                                     double **weights, int32_t *radius, sfu_error *error);

#endif
