/* The bilateral filter (Tomasi and Manduchi, "Bilateral Filtering for Gray and Color Images", ICCV
 * 1998): the mean over the disc x^2 + y^2 <= radius^2, with the weights
 *
 *     alpha * 2^-(spatial(x, y) + range * |colour - the output's own colour|^2)
 *
 * Alpha is clamped to [0, 1] there, and is itself copied. A pixel with a missing sample is skipped
 * whole. It has no colour to compare with, so its valid samples are kept, and its missing ones get
 * the mean by alpha and distance alone. */
#ifndef SFU_OPS_BILATERAL_H
#define SFU_OPS_BILATERAL_H

#include <math.h>

#include "ops/operation.h"

static inline double sfu_spatial_exponent(const sfu_range_weights *weights, int32_t x, int32_t y) {
    double distance = hypot(x, y) / weights->sigma;
    return distance * distance * (M_LOG2E / 2);
}

/* For colours on the samples' own scale. */
static inline double sfu_range_exponent(const sfu_operation *operation) {
    double sigma = operation->window.bilateral.sigma_range * operation->format.white;
    return M_LOG2E / 2 / (sigma * sigma);
}

/* How far row y of the disc reaches each way. */
static inline int32_t sfu_disc_half_width(const sfu_range_weights *weights, int32_t y) {
    return (int32_t)sqrt(weights->radius * weights->radius - y * y);
}

#endif
