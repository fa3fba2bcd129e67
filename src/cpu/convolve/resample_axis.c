#include "cpu/convolve/resample_axis.h"

#include <math.h>

/* The least sigma in coarse samples, on the usual grid and on the finer one. */
#define COARSE_SIGMA 2.5
#define FINE_SIGMA 4.0

/* The same under a mask, which keeps the bound of SFU_MOST_SHARE_RATIO. */
#define MASKED_SIGMA 3.3

/* Under a mask no fixed-point method applies, so halving starts at this sigma. It takes a longer
 * filter than the spline, (1 3 3 1) * (1 1.7 1), to keep the aliasing within the same bound. */
#define LEAST_HALVED_SIGMA 3.0
static const double halving_filter[2 * SFU_SPLINE_ORDER] = {1 / 29.6,   4.7 / 29.6, 9.1 / 29.6,
                                                            9.1 / 29.6, 4.7 / 29.6, 1 / 29.6};

enum { ORDER = SFU_SPLINE_ORDER };

_Static_assert(SFU_MAX_BLUR_TAPS == 2 * SFU_USUAL_TRUNCATE * 2 * (int)FINE_SIGMA + 1,
               "the factor is rounded down, so sigma stays below twice its least");

static int32_t factor_of(const sfu_operation *operation, double sigma, int32_t length) {
    /* A kernel is never longer than twice the axis, so a short axis needs no shrinking. */
    if (2 * length + 1 <= SFU_MAX_BLUR_TAPS)
        return 1;
    bool magnified = operation->format.linear || operation->pointwise.unsharp ||
                     (operation->format.border == SFU_BORDER_RENORMALIZE && length < 4 * sigma);
    int32_t least = operation->pointwise.weighs_by_mask && sigma >= LEAST_HALVED_SIGMA ? 2 : 1;
    double usual = operation->pointwise.weighs_by_mask ? MASKED_SIGMA : COARSE_SIGMA;
    return SFU_MAX((int32_t)(sigma / (magnified ? FINE_SIGMA : usual)), least);
}

sfu_size sfu_resample_factors(const sfu_operation *operation) {
    return (sfu_size){
        factor_of(operation, operation->window.sum.sigma_x, operation->format.size.width),
        factor_of(operation, operation->window.sum.sigma_y, operation->format.size.height)};
}

/* The discrete B-spline, which is three boxes of `factor` convolved. It counts the ways in which
 * three whole numbers below `factor` add up to `sum`, by inclusion and exclusion. */
static double spline_weight(int32_t sum, int32_t factor) {
    static const int signs[ORDER] = {1, -3, 3};
    double ways = 0;
    for (int32_t j = 0, rest = sum; j < ORDER && rest >= 0; j++, rest -= factor)
        ways += signs[j] * (rest + 1.0) * (rest + 2.0) / 2;
    return ways / ((double)factor * factor * factor);
}

/* The coarse kernel that makes a Gaussian between two halving filters. A term of the Edgeworth
 * series cancels their fourth cumulant. Its sum need not be 1, since the blurred mask divides the
 * result. Returns its radius. */
static int32_t blur_between_halvings(double sigma, double blur[]) {
    double second = 0, fourth = 0;
    for (int i = 0; i < 2 * ORDER; i++) {
        double square = pow(i - (2 * ORDER - 1) / 2.0, 2);
        second += halving_filter[i] * square;
        fourth += halving_filter[i] * square * square;
    }
    double variance = sigma * sigma - 2 * second, left = sqrt(variance) / 2;
    double kurtosis = 2 * (fourth - 3 * second * second) / (variance * variance);
    int32_t radius = sfu_gaussian_radius(left);
    sfu_gaussian_weights(left, blur);
    for (int32_t k = 0; k <= 2 * radius; k++) {
        double square = pow((k - radius) / left, 2);
        blur[k] *= 1 - kurtosis * (square * square - 6 * square + 3) / 24;
    }
    return radius;
}

float *sfu_resample_axis_build(sfu_resample_axis *along, double sigma, const double *weights,
                               int32_t radius, int32_t factor, bool is_masked, float *tables) {
    double blur[SFU_MAX_BLUR_TAPS];
    bool halves = is_masked && factor == 2;
    if (halves) {
        radius = blur_between_halvings(sigma, blur);
        weights = blur;
    } else if (factor > 1) {
        /* Each of the two splines is three boxes, of variance (factor^2 - 1) / 12. */
        double left = sqrt(sigma * sigma - ((double)factor * factor - 1) / 2) / factor;
        sfu_gaussian_weights(left, blur);
        weights = blur;
        radius = sfu_gaussian_radius(left);
    }
    *along = (sfu_resample_axis){.factor = factor,
                                 .radius = radius,
                                 .reach = radius * factor +
                                          (halves ? 2 * ORDER - 1 : ORDER * (factor - 1)),
                                 .spline = tables,
                                 .shrinking = (float(*)[ORDER])tables + factor,
                                 .enlarging = (float(*)[ORDER])tables + 2 * factor};
    for (int32_t i = 0; i <= 2 * radius; i++)
        along->blur[i] = (float)weights[i];
    for (int32_t i = 0; i < ORDER * factor; i++) {
        double weight = halves ? halving_filter[i] : spline_weight(i, factor);
        along->spline[i] = along->shrinking[i % factor][i / factor] = (float)weight;
        along->enlarging[i % factor][ORDER - 1 - i / factor] = (float)(weight * factor);
    }
    return tables + SFU_AXIS_TABLE_FLOATS * factor;
}
