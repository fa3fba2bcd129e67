#include "cpu/fft/precision.h"

#include <math.h>

#include "cpu/planes.h"

/* The steepest slope of the sRGB curve. */
#define ENCODING_GAIN 12.92

/* The error allowed in a stored result, as a share of the largest sample times the sum of the
 * weights' magnitudes. */
static double bound(const sfu_operation *operation) {
    if (sfu_fft_has_double_bound(operation))
        return 1e-12;
    if (operation->out_type == SFU_F32)
        return 1e-5;
    /* Less than half a level is left to rounding. */
    double levels = operation->out_type == SFU_U8 ? 0.45 : operation->linear ? 7 : 1.4;
    double weight = SFU_CLAMP(operation->sum.kernels[0].absolute_sum, 1, 10);
    return levels / weight / sfu_full_scale(operation->out_type);
}

double sfu_fft_headroom(const sfu_operation *operation, bool wide) {
    double allowed = bound(operation);
    if (operation->linear)
        allowed /= ENCODING_GAIN;
    allowed /= 1 + operation->sum.highlight_gain;
    /* A constant image must round back to itself. */
    if (!sfu_type_is_float(operation->out_type))
        allowed = fmin(allowed, 0.45 / sfu_full_scale(operation->out_type));
    return allowed / sfu_fft_noise(wide);
}

bool sfu_fft_is_wide(const sfu_operation *operation) {
    return sfu_planes_need_double(operation) || sfu_fft_headroom(operation, false) < 1;
}
