/* Weighted sums, out(x, y) = sum of weight(j, i) in(x + j, y + i): by the direct sum, in two passes
 * for a separable kernel, or through the FFT (fft/fft.c). The first two add their products in
 * blocks of at most 256, so with n taps the error is about 256 + n / 128 roundings of sum |weight
 * in|. */
#include "gpu/convolve/sum.h"

#include <math.h>
#include <stdio.h>

/* In single precision, smaller weights could underflow, and larger overflow samples of 1e30. */
#define LEAST_SINGLE_WEIGHT 1e-30
#define MOST_SINGLE_WEIGHT 1e7

/* Above these, single precision is barely enough, so double is used if the device has it. */
#define MOST_SINGLE_TAPS 1e6
#define MOST_SINGLE_GAIN 64

/* Whether renormalizing may divide by a small weight. In an image larger than the kernel, the
 * weight inside is least at a corner. */
static bool has_small_divisor(const sfu_operation *operation, const sfu_kernel *kernel) {
    sfu_size size = operation->format.size;
    if (operation->format.border != SFU_BORDER_RENORMALIZE)
        return false;
    bool is_small = size.width < kernel->width || size.height < kernel->height;
    for (int corner = 0; corner < 4; corner++)
        is_small |= sfu_kernel_inside(kernel, size, corner & 1 ? size.width - 1 : 0,
                                      corner & 2 ? size.height - 1 : 0) < kernel->sum / 7;
    return is_small;
}

/* Whether the kernels of byte_planes.cl can load and store for this plan. */
static bool has_plain_bytes(const sfu_gpu_plan *plan) {
    const sfu_operation *operation = plan->operation;
    return operation->format.type == SFU_U8 && plan->precision == SFU_SINGLE &&
           !(sfu_operation_features(operation) &
             ~(SFU_FEATURE_LINEAR_LIGHT | SFU_FEATURE_OFFSET)) &&
           sfu_sum_always_has_weight(operation);
}

static void filter_byte_planes(sfu_gpu_task *task, const sfu_correlation *how) {
    const sfu_pointwise *pointwise = &task->operation->pointwise;
    gpu_byte_planes_args args = {sfu_gpu_view(&task->source), how->format,
                                 sfu_correlation_input(task, how, how->layout.count),
                                 how->correlator->window,
                                 .offset = (float)(pointwise->offset + pointwise->rounding_bias)};
    sfu_gpu_planes planes = sfu_planes_take(task, SFU_SINGLE, args.planes);
    SFU_LAUNCH(task, sfu_kernel_load_byte_planes, SFU_SINGLE, args,
               .items = args.planes.x.count * sfu_ceil_div(args.planes.y.count, GPU_BYTE_ROWS),
               .buffers = {task->source.image.data, planes.memory.address});
    planes = sfu_correlate_planes(task, how, planes);
    args.view = sfu_gpu_view(&task->destination);
    args.planes = planes.shape;
    SFU_LAUNCH(task, sfu_kernel_store_byte_planes, SFU_SINGLE, args,
               .items = task->rect.width * sfu_ceil_div(task->rect.height, GPU_BYTE_ROWS),
               .buffers = {planes.memory.address, task->destination.image.data,
                           sfu_gpu_table_at(task->plan, how->correlator->records)});
}

static void enqueue_planes(sfu_gpu_task *task) {
    const sfu_operation *operation = task->operation;
    const sfu_pointwise *pointwise = &operation->pointwise;
    const sfu_sum *sum = &operation->window.sum;
    sfu_correlation how = {task->plan->state, sfu_gpu_format(&operation->format),
                           sfu_planes_layout(operation),
                           .needs_ranges = sfu_needs_ranges(&operation->format)};
    how.may_be_ill_conditioned = sfu_has_negative_weights(operation)
                                     ? operation->format.skip_nan
                                     : how.layout.count > operation->format.colours;
    for (int k = 0; k < sum->kernel_count; k++)
        how.may_be_ill_conditioned |= has_small_divisor(operation, &sum->kernels[k]);
    if (has_plain_bytes(task->plan)) {
        filter_byte_planes(task, &how);
        return;
    }

    gpu_load_args load = {.format = how.format,
                          .planes = sfu_correlation_input(task, &how, how.layout.count),
                          .has_gains = pointwise->highlight_gain != 0,
                          .layout = how.layout};
    sfu_gpu_planes sums = sfu_correlate_planes(task, &how, sfu_planes_load(task, load));
    gpu_store_args store = {.format = how.format,
                            .offset = sfu_gpu_number(pointwise->offset),
                            .amount = sfu_gpu_number(pointwise->amount),
                            .threshold = sfu_gpu_number(pointwise->threshold),
                            .layout = how.layout,
                            .window = how.correlator->window,
                            .unsharp = pointwise->unsharp,
                            .has_negative_weights = sfu_has_negative_weights(operation)};
    sfu_planes_store(task, &sums, store, sfu_gpu_table_at(task->plan, how.correlator->records),
                     NULL);
}

sfu_precision sfu_sum_precision(const sfu_gpu_plan *plan) {
    const sfu_format *format = &plan->operation->format;
    const sfu_sum *sum = &plan->operation->window.sum;
    bool is_extreme = false;
    bool prefers_double = plan->operation->pointwise.highlight_gain > MOST_SINGLE_GAIN;
    for (int k = 0; k < sum->kernel_count; k++) {
        const sfu_kernel *kernel = &sum->kernels[k];
        is_extreme |=
            kernel->smallest < LEAST_SINGLE_WEIGHT || kernel->absolute_sum > MOST_SINGLE_WEIGHT;
        prefers_double |= sum->method == SFU_METHOD_DIRECT && kernel->weights &&
                          (double)kernel->taps > MOST_SINGLE_TAPS;
    }
    /* With integer samples, a weight that underflows has no visible effect. */
    bool single_suffices = !is_extreme || (!sfu_may_be_non_finite(format) &&
                                           format->border != SFU_BORDER_RENORMALIZE &&
                                           sum->kernels->absolute_sum <= MOST_SINGLE_WEIGHT);
    if (!single_suffices || ((is_extreme || prefers_double) && plan->gpu->properties.has_double))
        return SFU_DOUBLE;
    return plan->precision;
}

static sfu_correlator correlator_by(sfu_method method, sfu_gpu_plan plan) {
    const sfu_sum *sum = &plan.operation->window.sum;
    plan.precision = sfu_sum_precision(&plan);
    return sfu_correlator_by(method, &plan, sum->kernels, sum->kernel_count,
                             sfu_planes_layout(plan.operation).count);
}

static double cost(const sfu_gpu_plan *plan) {
    return correlator_by(plan->method->forced_by, *plan).cost;
}

static const char *why_unsupported(const sfu_gpu_plan *plan) {
    return isinf(cost(plan)) ? "the method does not take this kernel" : NULL;
}

static void prepare(sfu_gpu_plan *plan) {
    sfu_correlator *correlator = plan->state;
    *correlator = correlator_by(plan->method->forced_by, *plan);
    plan->precision = sfu_sum_precision(plan);
    sfu_correlator_load(correlator, plan, plan->operation->window.sum.kernels);
    plan->cost = (correlator->cost + SFU_PLANES_COST) * sfu_planes_layout(plan->operation).count;
    if (correlator->method == SFU_METHOD_FFT) {
        plan->grain = (sfu_size){2 * correlator->step.width, correlator->step.height};
        snprintf(plan->details, sizeof plan->details, ", %dx%d tiles", 1 << correlator->bits_x,
                 1 << correlator->bits_y);
    }
}

static void precompute(sfu_gpu_task *task) {
    sfu_correlator_precompute(task, task->plan->state);
}

#define PLANES_METHOD(name_, method)                                                               \
    const sfu_gpu_method sfu_gpu_method_##name_ = {                                                \
        .name = #name_,                                                                            \
        .kind = SFU_WINDOW_SUM,                                                                    \
        .forced_by = (method),                                                                     \
        .types = SFU_GPU_TYPES,                                                                    \
        .features = SFU_GPU_PIXEL_FEATURES | SFU_FEATURE_HIGHLIGHTS | SFU_FEATURE_UNSHARP |        \
                    SFU_FEATURE_OFFSET | SFU_FEATURE_COLOUR_KERNELS | SFU_FEATURE_MASK_WEIGHTS,    \
        .why_unsupported = why_unsupported,                                                        \
        .cost = cost,                                                                              \
        .state_size = sizeof(sfu_correlator),                                                      \
        .prepare = prepare,                                                                        \
        .precompute = precompute,                                                                  \
        .enqueue = enqueue_planes}

PLANES_METHOD(direct, SFU_METHOD_DIRECT);
PLANES_METHOD(separable, SFU_METHOD_SEPARABLE);
PLANES_METHOD(fft, SFU_METHOD_FFT);
