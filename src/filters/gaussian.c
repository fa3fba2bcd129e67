/* The Gaussian blur, and the unsharp mask that is built on it. */
#include "filters/filter.h"

#define MAX_SIGMA 2500

static const sfu_choice methods[] = {{"auto", SFU_METHOD_AUTO},
                                     {"direct", SFU_METHOD_DIRECT},
                                     {"fft", SFU_METHOD_FFT},
                                     {"resample", SFU_METHOD_RESAMPLE},
                                     {0}};

#define SIGMA_ROW(type)                                                                            \
    SFU_ROW(type, sigma, SFU_PARAM_PAIR, .name = "sigma", .short_name = 's',                       \
            .value_name = "SX,SY", .help = "the blur's standard deviation in pixels",              \
            SFU_RANGE(0, MAX_SIGMA), SFU_DEFAULT(1))

static const sfu_param_info gaussian_table[] = {
    SIGMA_ROW(sfu_gaussian_params),
    SFU_ROW(sfu_gaussian_params, order, SFU_PARAM_PAIR, .name = "order", .value_name = "NX,NY",
            .help = "take this derivative of the blur along each axis", .whole = 1,
            SFU_RANGE(0, SFU_MAX_GAUSSIAN_ORDER), SFU_DEFAULT(0)),
    SFU_ROW(sfu_gaussian_params, truncate, SFU_PARAM_PAIR, .name = "truncate",
            .value_name = "TX,TY", .help = "the weights end at this many sigmas",
            SFU_RANGE(0, 1e12), SFU_DEFAULT(4)),
    SFU_ROW(sfu_gaussian_params, method, SFU_PARAM_CHOICE, .name = "method",
            .help = "how to compute it; auto takes the fastest", .choices = methods,
            SFU_DEFAULT_CHOICE(SFU_METHOD_AUTO, "auto")),
    SFU_COMMON_ROWS(sfu_gaussian_params, NAN, "renormalize, or reflect for a derivative",
                    SFU_LIGHT_STORED, "stored"),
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

static bool is_derivative(const sfu_gaussian_params *params) {
    return (params->order.x > 0 && params->sigma.x > 0) ||
           (params->order.y > 0 && params->sigma.y > 0);
}

static void complete_gaussian(sfu_params *params) {
    sfu_gaussian_params *gaussian = &params->gaussian;
    if (!gaussian->border)
        gaussian->border = is_derivative(gaussian) ? SFU_BORDER_REFLECT : SFU_BORDER_RENORMALIZE;
}

static sfu_status check_gaussian(const sfu_params *params, sfu_error *error) {
    const sfu_gaussian_params *given = &params->gaussian;
    double radius = fmax(given->truncate.x * given->sigma.x, given->truncate.y * given->sigma.y);
    if (radius > SFU_MAX_GAUSSIAN_RADIUS)
        return SFU_INVALID(error, "truncate times sigma is %g pixels; the limit is %d", radius,
                           SFU_MAX_GAUSSIAN_RADIUS);
    if (!is_derivative(given))
        return SFU_OK;
    if (sfu_has_border(sfu_borders_of(&sfu_filter_gaussian, params), SFU_BORDER_RENORMALIZE))
        return SFU_INVALID(
            error, "border renormalize cannot be used with a derivative, whose weights sum to 0");
    if (given->nan == SFU_NAN_SKIP || given->nan == SFU_NAN_PRESERVE)
        return SFU_INVALID(error, "a derivative cannot skip missing samples. Set nan to propagate");
    return SFU_OK;
}

/* Whether the weights are those that `sigma` alone stands for. */
static bool is_usual(sfu_gaussian_axis axis) {
    return axis.sigma == 0 || (axis.order == 0 && (int32_t)(axis.truncate * axis.sigma + 0.5) ==
                                                      sfu_gaussian_radius(axis.sigma));
}

/* Methods rely on a Gaussian that is whole, or else folded to exactly the length of the image that
 * they see, padding included. A derivative is never folded: its weights could cancel and hide a
 * NaN. */
static sfu_status build_axis(sfu_gaussian_axis axis, const sfu_format *format, sfu_border border,
                             int32_t length, double **weights, int32_t *radius, sfu_error *error) {
    int32_t padded = length + 2 * sfu_padding_for(format, border, SFU_MAX_GAUSSIAN_RADIUS);
    return sfu_gaussian_axis_weights(axis, border, axis.order ? SFU_MAX_GAUSSIAN_RADIUS : padded,
                                     weights, radius, error);
}

static sfu_status build_blur(sfu_gaussian_axis x, sfu_gaussian_axis y, sfu_method method,
                             sfu_operation *operation, sfu_error *error) {
    const sfu_format *format = &operation->format;
    sfu_sum *sum = &operation->window.sum;
    sfu_kernel *kernel = &sum->kernels[0];
    SFU_TRY(build_axis(x, format, format->borders.x, format->size.width, &kernel->row,
                       &kernel->anchor.x, error));
    SFU_TRY(build_axis(y, format, format->borders.y, format->size.height, &kernel->column,
                       &kernel->anchor.y, error));
    kernel->width = 2 * kernel->anchor.x + 1;
    kernel->height = 2 * kernel->anchor.y + 1;

    sum->kernel_count = 1;
    sum->is_gaussian = is_usual(x) && is_usual(y);
    sum->sigma_x = x.sigma;
    sum->sigma_y = y.sigma;
    if (method == SFU_METHOD_RESAMPLE && !sum->is_gaussian)
        return SFU_INVALID(error, "method resample cannot be used with order or truncate");
    /* Summing a Gaussian directly means summing along each axis in turn. */
    sum->method = method == SFU_METHOD_DIRECT ? SFU_METHOD_SEPARABLE : method;
    return sfu_operation_finish_sum(operation, error);
}

static sfu_status build_gaussian(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    const sfu_gaussian_params *given = &params->gaussian;
    sfu_gaussian_axis x = {given->sigma.x, given->truncate.x, (int)given->order.x};
    sfu_gaussian_axis y = {given->sigma.y, given->truncate.y, (int)given->order.y};
    if (is_derivative(given))
        stages->format.skip_nan = stages->format.preserve_nan = false;
    sfu_operation *blur;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_SUM, &blur, error));
    SFU_TRY(build_blur(x, y, (sfu_method)given->method, blur, error));
    if (!is_derivative(given))
        sfu_stages_let_mask_separate(stages);
    return SFU_OK;
}

static sfu_status build_sharpen(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    sfu_operation *blur;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_SUM, &blur, error));
    blur->pointwise.unsharp = true;
    blur->pointwise.amount = params->sharpen.amount.value;
    blur->pointwise.threshold = params->sharpen.threshold.value;
    sfu_pair sigma = params->sharpen.sigma;
    return build_blur((sfu_gaussian_axis){sigma.x, SFU_USUAL_TRUNCATE, 0},
                      (sfu_gaussian_axis){sigma.y, SFU_USUAL_TRUNCATE, 0}, SFU_METHOD_AUTO, blur,
                      error);
}

const sfu_filter sfu_filter_gaussian = {
    .info = {"gaussian", "a Gaussian blur", sizeof(sfu_gaussian_params), 0},
    .params = gaussian_table,
    .param_count = SFU_COUNT(gaussian_table),
    .reserved = offsetof(sfu_gaussian_params, reserved),
    .complete = complete_gaussian,
    .check = check_gaussian,
    .build = build_gaussian,
};

const sfu_filter sfu_filter_sharpen = {
    .info = {"sharpen", "an unsharp mask", sizeof(sfu_sharpen_params), 0},
    .params = sharpen_table,
    .param_count = SFU_COUNT(sharpen_table),
    .build = build_sharpen,
};
