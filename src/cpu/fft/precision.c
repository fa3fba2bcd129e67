#include "cpu/fft/precision.h"

#include <math.h>

#include "cpu/tile/planes.h"

/* The steepest slope of the sRGB curve. */
#define ENCODING_GAIN 12.92

static bool has_double_bound(const sfu_operation *operation) {
    return operation->format.type == SFU_F64 || operation->format.out_type == SFU_F64;
}

/* The error allowed in a stored result, as a share of the largest sample times the sum of the
 * weights' magnitudes. */
static double bound(const sfu_operation *operation) {
    if (has_double_bound(operation))
        return 1e-12;
    if (operation->format.out_type == SFU_F32)
        return 1e-5;
    /* Less than half a level is left to rounding. */
    double levels = operation->format.out_type == SFU_U8 ? 0.45
                    : operation->format.linear           ? 7
                                                         : 1.4;
    double weight = SFU_CLAMP(operation->window.sum.kernels[0].absolute_sum, 1, 10);
    return levels / weight / sfu_types[operation->format.out_type].white;
}

sfu_fft_precision sfu_fft_precision_for(const sfu_operation *operation, int stages) {
    double allowed = bound(operation);
    if (operation->format.linear)
        allowed /= ENCODING_GAIN;
    allowed /= 1 + operation->pointwise.highlight_gain;
    /* A constant image must round back to itself. */
    if (!sfu_types[operation->format.out_type].is_float)
        allowed = fmin(allowed, 0.45 / sfu_types[operation->format.out_type].white);
    allowed /= stages;

    /* At these ranges floats keep a thousandth of a quiet output, and doubles a float's bound. */
    sfu_fft_precision precision = {
        .is_double = sfu_planes_need_double(operation) || allowed < sfu_fft_noise(false),
        .headroom = {allowed / sfu_fft_noise(false), allowed / sfu_fft_noise(true)},
        .range = {8, 24},
        .depth = 24};
    /* Their own bound holds beside an outlier, for it stands 10,000 times apart. A first stage
     * smears it and can close that gap, so then no stratum is deeper than the headroom. */
    if (has_double_bound(operation) && stages == 1)
        precision.range[1] = 12;
    else if (has_double_bound(operation))
        precision.range[1] = precision.depth = 7;
    return precision;
}
