/* Convolution and correlation with the caller's kernel. */
#include "filters/filter.h"
#include "filters/weights.h"

/* Each is written for correlation, with x running right and y down. */
#define NAMED_KERNELS(X)                                                                           \
    X("identity", 0, 0, 0, 0, 1, 0, 0, 0, 0)                                                       \
    X("sharpen", 0, -1, 0, -1, 5, -1, 0, -1, 0)                                                    \
    X("edge", -1, -1, -1, -1, 8, -1, -1, -1, -1)                                                   \
    X("emboss", -2, -1, 0, -1, 1, 1, 0, 1, 2)                                                      \
    X("laplacian", 0, 1, 0, 1, -4, 1, 0, 1, 0)                                                     \
    X("sobel-x", -1, 0, 1, -2, 0, 2, -1, 0, 1)                                                     \
    X("sobel-y", -1, -2, -1, 0, 0, 0, 1, 2, 1)                                                     \
    X("scharr-x", -3, 0, 3, -10, 0, 10, -3, 0, 3)                                                  \
    X("scharr-y", -3, -10, -3, 0, 0, 0, 3, 10, 3)                                                  \
    X("prewitt-x", -1, 0, 1, -1, 0, 1, -1, 0, 1)                                                   \
    X("prewitt-y", -1, -1, -1, 0, 0, 0, 1, 1, 1)
#define KERNEL_NAME(name, ...) {name, 0},
#define KERNEL_WEIGHTS(name, ...) {__VA_ARGS__},

static const sfu_choice kernel_names[] = {NAMED_KERNELS(KERNEL_NAME){0}};
static const double named_weights[][9] = {NAMED_KERNELS(KERNEL_WEIGHTS)};

static const sfu_choice methods[] = {{"auto", SFU_METHOD_AUTO},
                                     {"direct", SFU_METHOD_DIRECT},
                                     {"separable", SFU_METHOD_SEPARABLE},
                                     {"fft", SFU_METHOD_FFT},
                                     {0}};

static const sfu_param_info table[] = {
    SFU_ROW(sfu_convolve_params, kernel, SFU_PARAM_WEIGHTS, .name = "kernel", .short_name = 'k',
            .value_name = "KERNEL", .help = "the weights, or the name of a built-in kernel",
            .choices = kernel_names, SFU_NO_DEFAULT),
    SFU_ROW(sfu_convolve_params, anchor, SFU_PARAM_PAIR, .name = "anchor", .value_name = "X,Y",
            .help = "the weight that lies on the output pixel", .whole = 1,
            SFU_RANGE(0, SFU_MAX_KERNEL_SIDE - 1), SFU_DEFAULT_DEPENDS("the centre")),
    SFU_ROW(sfu_convolve_params, valid, SFU_PARAM_FLAG, .name = "valid",
            .help = "keep only the outputs whose window lies inside the image", SFU_NO_DEFAULT),
    SFU_ROW(sfu_convolve_params, normalize, SFU_PARAM_FLAG, .name = "normalize",
            .help = "divide the kernel by its sum", SFU_NO_DEFAULT),
    SFU_ROW(sfu_convolve_params, offset, SFU_PARAM_NUMBER, .name = "offset", .value_name = "V",
            .help = "add this to the colours before rounding", SFU_RANGE(-1e30, 1e30),
            SFU_DEFAULT(0)),
    SFU_ROW(sfu_convolve_params, method, SFU_PARAM_CHOICE, .name = "method",
            .help = "how to compute it; auto takes the fastest", .choices = methods,
            SFU_DEFAULT_CHOICE(SFU_METHOD_AUTO, "auto")),
    SFU_COMMON_ROWS(sfu_convolve_params, SFU_BORDER_REFLECT, "reflect", SFU_LIGHT_STORED, "stored"),
};

static sfu_view kernel_view(const sfu_weights *kernel) {
    if (kernel->image)
        return (sfu_view){.image = *kernel->image};
    ptrdiff_t index = sfu_choice_named(kernel_names, kernel->name) - kernel_names;
    return (sfu_view){.image = sfu_image_packed((void *)named_weights[index], SFU_F64, 3, 3, 1)};
}

static sfu_status measure(const sfu_convolve_params *params, const sfu_view *view,
                          sfu_weight_facts *facts, sfu_error *error) {
    sfu_volume kernel = {.slices = 1, .slice = view->image};
    bool renormalizes =
        params->border == SFU_BORDER_RENORMALIZE || params->border_y == SFU_BORDER_RENORMALIZE;
    return sfu_measure_weights(params, &kernel, renormalizes, facts, error);
}

static sfu_status check(const sfu_params *params, sfu_error *error) {
    const sfu_convolve_params *given = &params->convolve;
    if (!given->kernel.image && !given->kernel.name)
        return SFU_INVALID(error, "a kernel is required");
    sfu_view view = kernel_view(&given->kernel);
    int32_t width = view.image.width, height = view.image.height;
    if (view.image.channels != 1)
        return SFU_INVALID(error, "the kernel has %d channels; it must have one",
                           view.image.channels);
    if (width > SFU_MAX_KERNEL_SIDE || height > SFU_MAX_KERNEL_SIDE)
        return SFU_INVALID(error, "the kernel is %dx%d; the limit of each side is %d", width,
                           height, SFU_MAX_KERNEL_SIDE);
    if (given->anchor.is_set && (given->anchor.x >= width || given->anchor.y >= height))
        return SFU_INVALID(error, "anchor x=%g, y=%g lies outside the %dx%d kernel",
                           given->anchor.x, given->anchor.y, width, height);
    sfu_weight_facts facts;
    return measure(given, &view, &facts, error);
}

static sfu_status build(const sfu_convolve_params *params, bool flip, sfu_stages *stages,
                        sfu_error *error) {
    sfu_view view = kernel_view(&params->kernel);
    int32_t width = view.image.width, height = view.image.height;
    sfu_size size = stages->format.size;
    if (params->valid && (width > size.width || height > size.height))
        return SFU_INVALID(error, "valid leaves nothing: the kernel is %dx%d and the image %dx%d",
                           width, height, size.width, size.height);
    sfu_weight_facts facts;
    SFU_TRY(measure(params, &view, &facts, error));

    stages->format.skip_nan &= facts.can_skip;
    stages->format.preserve_nan &= facts.can_skip;
    sfu_operation *operation;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_SUM, &operation, error));
    sfu_sum *sum = &operation->window.sum;
    sfu_kernel *kernel = &sum->kernels[0];
    SFU_TRY(sfu_kernel_create(kernel, width, height, error));
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++)
            kernel->weights[(size_t)y * width + x] = sfu_applied_weight(&facts, &view, x, y);
    if (params->anchor.is_set)
        kernel->anchor = (sfu_point){(int32_t)params->anchor.x, (int32_t)params->anchor.y};
    if (flip)
        sfu_kernel_flip(kernel);

    sum->kernel_count = 1;
    sum->method = (sfu_method)params->method;
    operation->pointwise.offset = params->offset.value;
    if (params->valid)
        stages->output = (sfu_rect){kernel->anchor.x, kernel->anchor.y, size.width - width + 1,
                                    size.height - height + 1};
    return sfu_operation_finish_sum(operation, error);
}

static sfu_status build_convolve(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    return build(&params->convolve, true, stages, error);
}

static sfu_status build_correlate(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    return build(&params->convolve, false, stages, error);
}

const sfu_filter sfu_filter_convolve = {
    .info = {"convolve", "spread each pixel in the shape of a kernel", sizeof(sfu_convolve_params),
             0},
    .params = table,
    .param_count = SFU_COUNT(table),
    .reserved = offsetof(sfu_convolve_params, reserved),
    .check = check,
    .build = build_convolve,
};

const sfu_filter sfu_filter_correlate = {
    .info = {"correlate", "weigh each pixel's neighbours by a kernel", sizeof(sfu_convolve_params),
             0},
    .params = table,
    .param_count = SFU_COUNT(table),
    .reserved = offsetof(sfu_convolve_params, reserved),
    .check = check,
    .build = build_correlate,
};
