#include "ops/operation.h"

#include <math.h>

#include "base/error.h"
#include "ops/layers.h"

/* An outer product that was rounded to single precision still counts as separable. */
#define SINGLE_FACTOR_TOLERANCE 5e-7

/* With a larger denominator, halves are too rare to move the mean error by a hundredth of a level.
 */
#define MOST_DENOMINATOR 64

void sfu_operation_round_halves_up(sfu_operation *operation, int64_t denominator) {
    const sfu_format *format = &operation->format;
    if (denominator == 0 || denominator % 2 || denominator > MOST_DENOMINATOR || format->linear ||
        sfu_types[format->out_type].is_float)
        return;
    /* More than single precision's noise, and less than would move any other multiple. */
    double noise = format->out_type == SFU_U8 ? 1.0 / 512 : 1.0 / 32;
    operation->pointwise.rounding_bias = fmin(noise, 0.5 / (double)denominator);
}

/* The least multiple of `denominator` that is also one of `value`, or 0 if that is too large. */
static int common_denominator(int denominator, double value) {
    for (int multiple = denominator; multiple <= MOST_DENOMINATOR; multiple += denominator)
        if (fabs(value * multiple - rint(value * multiple)) < 1e-5)
            return multiple;
    return 0;
}

static int denominator_of(const sfu_operation *operation) {
    const sfu_sum *sum = &operation->window.sum;
    const sfu_kernel *kernel = &sum->kernels[0];
    if (!kernel->weights || sum->is_gaussian || sum->kernel_count > 1)
        return 0;
    int denominator = common_denominator(1, operation->pointwise.offset);
    for (size_t i = 0; denominator && i < (size_t)kernel->width * kernel->height; i++)
        if (kernel->weights[i] != 0)
            denominator = common_denominator(denominator, kernel->weights[i]);
    return denominator;
}

sfu_status sfu_operation_finish_sum(sfu_operation *operation, sfu_error *error) {
    const sfu_format *format = &operation->format;
    sfu_sum *sum = &operation->window.sum;
    sum->denominator = denominator_of(operation);
    sfu_operation_round_halves_up(operation, sum->denominator);
    bool doubles = format->type == SFU_F64 || format->out_type == SFU_F64;
    for (int k = 0; k < sum->kernel_count; k++) {
        sum->kernels[k].factor_tolerance = doubles ? 0 : SINGLE_FACTOR_TOLERANCE;
        SFU_TRY(sfu_kernel_finish(&sum->kernels[k], format->border, error));
    }

    const sfu_kernel *kernel = &sum->kernels[0];
    if (!isfinite(kernel->absolute_sum))
        return SFU_INVALID(error, "the kernel's weights are too large to add up");
    if (sum->method == SFU_METHOD_SEPARABLE && !kernel->row)
        return SFU_INVALID(error, "method separable needs a kernel that is one row times one "
                                  "column (rank one), and this one is not");
    if (sum->method == SFU_METHOD_RESAMPLE && format->out_type != SFU_U8)
        return SFU_INVALID(error, "method resample is exact enough for u8 results only, not %s",
                           sfu_types[format->out_type].name);
    if (sum->method == SFU_METHOD_RESAMPLE && format->has_nodata)
        return SFU_INVALID(error, "method resample is not exact enough beside nodata");

    operation->window.halo =
        (sfu_halo){kernel->anchor.x, kernel->anchor.y, kernel->width - 1 - kernel->anchor.x,
                   kernel->height - 1 - kernel->anchor.y};
    return SFU_OK;
}

void sfu_operation_free(sfu_operation *operation) {
    sfu_window *window = &operation->window;
    for (int k = 0; window->kind == SFU_WINDOW_SUM && k < SFU_MAX_KERNELS; k++)
        sfu_kernel_free(&window->sum.kernels[k]);
    if (window->kind == SFU_WINDOW_RANK)
        sfu_footprint_free(&window->rank.footprint);
    if (window->kind == SFU_WINDOW_EXTREME)
        sfu_footprint_free(&window->extreme.footprint);
    if (window->kind == SFU_WINDOW_LAYERS)
        sfu_layers_free(window->layers);
}

const sfu_footprint *sfu_operation_footprint(const sfu_operation *operation) {
    const sfu_window *window = &operation->window;
    return window->kind == SFU_WINDOW_RANK      ? &window->rank.footprint
           : window->kind == SFU_WINDOW_EXTREME ? &window->extreme.footprint
                                                : NULL;
}

unsigned sfu_operation_features(const sfu_operation *operation) {
    const sfu_footprint *footprint = sfu_operation_footprint(operation);
    const sfu_format *format = &operation->format;
    const sfu_pointwise *pointwise = &operation->pointwise;
    return (format->alpha == SFU_ALPHA_STRAIGHT) * SFU_FEATURE_STRAIGHT_ALPHA |
           (format->alpha == SFU_ALPHA_PREMULTIPLIED) * SFU_FEATURE_PREMULTIPLIED_ALPHA |
           format->linear * SFU_FEATURE_LINEAR_LIGHT | format->skip_nan * SFU_FEATURE_SKIP_NAN |
           format->has_nodata * SFU_FEATURE_NODATA |
           format->preserve_nan * SFU_FEATURE_PRESERVE_NAN |
           (format->out_type != format->type) * SFU_FEATURE_OTHER_TYPE |
           (format->white != sfu_types[format->type].white) * SFU_FEATURE_OTHER_WHITE |
           (pointwise->highlight_gain != 0) * SFU_FEATURE_HIGHLIGHTS |
           pointwise->weighs_by_mask * SFU_FEATURE_MASK_WEIGHTS |
           pointwise->unsharp * SFU_FEATURE_UNSHARP |
           (pointwise->offset != 0) * SFU_FEATURE_OFFSET |
           (footprint && footprint->depth > 1) * SFU_FEATURE_SLICES |
           (sfu_operation_kernel_count(operation) > 1) * SFU_FEATURE_COLOUR_KERNELS;
}

int sfu_operation_kernel_count(const sfu_operation *operation) {
    const sfu_window *window = &operation->window;
    return window->kind == SFU_WINDOW_SUM      ? window->sum.kernel_count
           : window->kind == SFU_WINDOW_LAYERS ? window->layers->kernel_count
                                               : 1;
}

bool sfu_keeps_premultiplied(const sfu_operation *operation) {
    sfu_window_kind kind = operation->window.kind;
    bool is_linear = kind == SFU_WINDOW_NONE || kind == SFU_WINDOW_MEAN ||
                     kind == SFU_WINDOW_BLOCK || kind == SFU_WINDOW_SUM ||
                     kind == SFU_WINDOW_LAYERS;
    return is_linear && operation->format.alpha == SFU_ALPHA_PREMULTIPLIED &&
           operation->format.white == 1;
}

sfu_plane_layout sfu_lay_out_planes(const sfu_operation *operation, int colours) {
    bool by_alpha = operation->pointwise.weighs_by_alpha, skips = operation->format.skip_nan;
    bool by_mask = operation->pointwise.weighs_by_mask;
    sfu_plane_layout layout = {-1, -1, -1, -1, .count = colours};
    if (skips || ((sfu_divides_by_alpha(operation) || by_mask) &&
                  sfu_operation_kernel_count(operation) > 1)) {
        layout.divisors = colours;
        layout.count += colours;
    }
    if (by_alpha)
        layout.alpha = layout.count++;
    if (by_alpha && (skips || by_mask))
        layout.alpha_divisor = layout.count++;
    if (by_mask && !skips && (by_alpha || layout.divisors < 0))
        layout.mask = by_alpha ? layout.alpha_divisor : layout.count++;
    return layout;
}
