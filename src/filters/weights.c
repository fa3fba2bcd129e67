#include "filters/weights.h"

#include "base/error.h"
#include "base/sum.h"

static double weight_at(const sfu_volume *kernel, int32_t x, int32_t y, int32_t z) {
    sfu_view slice = sfu_volume_slice(kernel, z);
    return sfu_view_get(&slice, x, y, 0);
}

/* Widens the range to hold every weight, and refuses one that is not finite. */
static sfu_status find_range(const sfu_volume *kernel, double *least, double *most,
                             sfu_error *error) {
    for (int32_t z = 0; z < kernel->slices; z++)
        for (int32_t y = 0; y < kernel->slice.height; y++)
            for (int32_t x = 0; x < kernel->slice.width; x++) {
                double weight = weight_at(kernel, x, y, z);
                if (!isfinite(weight))
                    return SFU_INVALID(error, "the kernel's weight in row %d, column %d%s is %g",
                                       y + 1, x + 1, kernel->slices > 1 ? " of a slice" : "",
                                       weight);
                *least = SFU_MIN(*least, weight);
                *most = SFU_MAX(*most, weight);
            }
    return SFU_OK;
}

sfu_status sfu_measure_weights(const sfu_convolve_params *params, const sfu_volume *kernel,
                               bool renormalizes, sfu_weight_facts *facts, sfu_error *error) {
    double least = 0, most = 0;
    SFU_TRY(find_range(kernel, &least, &most, error));

    facts->scale = SFU_MAX(-least, most) > 0x1p900 ? 0x1p-64 : 1;
    sfu_compensated_sum weights = {0}, magnitudes = {0};
    for (int32_t z = 0; z < kernel->slices; z++)
        for (int32_t y = 0; y < kernel->slice.height; y++)
            for (int32_t x = 0; x < kernel->slice.width; x++) {
                double weight = weight_at(kernel, x, y, z) * facts->scale;
                sfu_sum_add(&weights, weight);
                sfu_sum_add(&magnitudes, fabs(weight));
            }
    double sum = sfu_sum_total(weights), absolute_sum = sfu_sum_total(magnitudes);

    /* 0.1 + 0.2 - 0.3 is zero too, to the precision that the weights were given in. */
    int32_t type = kernel->slice.type;
    double rounding = type == SFU_F16   ? SFU_HALF_EPSILON
                      : type == SFU_F32 ? FLT_EPSILON
                                        : DBL_EPSILON;
    if (params->normalize && fabs(sum) <= rounding * absolute_sum)
        return SFU_INVALID(error, "cannot normalize a kernel whose sum is 0");
    facts->divisor = params->normalize ? sum : facts->scale;
    facts->sum = sum / facts->divisor;
    facts->absolute_sum = absolute_sum / fabs(facts->divisor);

    facts->has_negative = facts->divisor > 0 ? least < 0 : most > 0;
    if (facts->has_negative && renormalizes)
        return SFU_INVALID(error, "border renormalize needs a kernel without negative weights");
    facts->can_skip = 2 * (facts->divisor > 0 ? sum : -sum) >= absolute_sum;
    if (!facts->can_skip && (params->nan == SFU_NAN_SKIP || params->nan == SFU_NAN_PRESERVE))
        return SFU_INVALID(
            error, "this kernel has too much negative weight to skip missing samples: its "
                   "sum must be at least half the sum of its magnitudes. Set nan to propagate");
    return SFU_OK;
}
