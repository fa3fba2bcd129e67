/* The Gaussian blur, and the unsharp mask that is built on it. */
#include <stdlib.h>
#include <string.h>

#include "filters/filter.h"

static const sfu_choice methods[] = {{"auto", SFU_METHOD_AUTO},
                                     {"direct", SFU_METHOD_DIRECT},
                                     {"fft", SFU_METHOD_FFT},
                                     {"resample", SFU_METHOD_RESAMPLE},
                                     {0}};

#define SIGMA_ROW(type)                                                                            \
    SFU_ROW(type, sigma, SFU_PARAM_PAIR, .name = "sigma", .short_name = 's',                       \
            .value_name = "SX,SY", .help = "the blur's standard deviation in pixels",              \
            SFU_RANGE(0, 2500), SFU_DEFAULT(1))

static const sfu_param_info gaussian_table[] = {
    SIGMA_ROW(sfu_gaussian_params),
    SFU_ROW(sfu_gaussian_params, method, SFU_PARAM_CHOICE, .name = "method",
            .help = "how to compute it; auto takes the fastest", .choices = methods,
            SFU_DEFAULT_CHOICE(SFU_METHOD_AUTO, "auto")),
    SFU_USUAL_ROWS(sfu_gaussian_params),
};

static const sfu_param_info sharpen_table[] = {
    SIGMA_ROW(sfu_sharpen_params),
    SFU_ROW(sfu_sharpen_params, amount, SFU_PARAM_NUMBER, .name = "amount", .value_name = "A",
            .help = "how much of the difference from the blur to add", SFU_RANGE(0, 1000),
            SFU_DEFAULT(1)),
    SFU_ROW(sfu_sharpen_params, threshold, SFU_PARAM_NUMBER, .name = "threshold", .value_name = "T",
            .help = "leave smaller differences alone, in sample units", SFU_RANGE(0, 1e30),
            SFU_DEFAULT(0)),
    SFU_USUAL_ROWS(sfu_sharpen_params),
};

/* Makes one axis's weights, folded so that they reach no further than the image is long. */
static sfu_status build_axis(double sigma, sfu_border border, int32_t length, double **weights,
                             int32_t *radius, sfu_error *error) {
    int32_t reach = sfu_gaussian_radius(sigma);
    *weights = calloc(2 * (size_t)reach + 1, sizeof(double));
    if (!*weights)
        return SFU_NO_MEMORY(error);
    sfu_gaussian_weights(sigma, *weights);
    double *middle = *weights + reach;
    for (int32_t offset = length + 1; offset <= reach; offset++) {
        int32_t folded = sfu_fold_offset(border, offset, length);
        middle[folded] += middle[offset];
        middle[-folded] += middle[offset];
    }
    *radius = SFU_MIN(reach, length);
    memmove(*weights, middle - *radius, (2 * (size_t)*radius + 1) * sizeof(double));
    return SFU_OK;
}

static sfu_status build_blur(sfu_pair sigma, sfu_method method, sfu_operation *operation,
                             sfu_error *error) {
    sfu_sum *sum = &operation->window.sum;
    sfu_kernel *kernel = &sum->kernels[0];
    SFU_TRY(build_axis(sigma.x, operation->format.border, operation->format.size.width,
                       &kernel->row, &kernel->anchor.x, error));
    SFU_TRY(build_axis(sigma.y, operation->format.border, operation->format.size.height,
                       &kernel->column, &kernel->anchor.y, error));
    kernel->width = 2 * kernel->anchor.x + 1;
    kernel->height = 2 * kernel->anchor.y + 1;

    sum->kernel_count = 1;
    sum->is_gaussian = true;
    sum->sigma_x = sigma.x;
    sum->sigma_y = sigma.y;
    /* Summing a Gaussian directly means summing along each axis in turn. */
    sum->method = method == SFU_METHOD_DIRECT ? SFU_METHOD_SEPARABLE : method;
    return sfu_operation_finish_sum(operation, error);
}

static sfu_status build_gaussian(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    sfu_operation *blur;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_SUM, &blur, error));
    SFU_TRY(build_blur(params->gaussian.sigma, (sfu_method)params->gaussian.method, blur, error));
    sfu_stages_let_mask_separate(stages);
    return SFU_OK;
}

static sfu_status build_sharpen(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    sfu_operation *blur;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_SUM, &blur, error));
    blur->pointwise.unsharp = true;
    blur->pointwise.amount = params->sharpen.amount.value;
    blur->pointwise.threshold = params->sharpen.threshold.value;
    return build_blur(params->sharpen.sigma, SFU_METHOD_AUTO, blur, error);
}

const sfu_filter sfu_filter_gaussian = {
    .info = {"gaussian", "a Gaussian blur", sizeof(sfu_gaussian_params), 0},
    .params = gaussian_table,
    .param_count = SFU_COUNT(gaussian_table),
    .reserved = offsetof(sfu_gaussian_params, reserved),
    .build = build_gaussian,
};

const sfu_filter sfu_filter_sharpen = {
    .info = {"sharpen", "an unsharp mask", sizeof(sfu_sharpen_params), 0},
    .params = sharpen_table,
    .param_count = SFU_COUNT(sharpen_table),
    .build = build_sharpen,
};
