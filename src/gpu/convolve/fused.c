/* Small weighted sums and means of plain u8 or f32 channels, as fused kernels: one launch loads,
 * filters and stores, for any number of channels and any strides, and needs no scratch memory.
 *
 * A separable kernel's vertical pass goes from the source to shared memory, and its horizontal pass
 * from there to the destination. A mean is such a kernel with equal weights, so nothing is
 * subtracted. The error is at most 256 roundings of sum |weight in|. */
#include "gpu/convolve/sum.h"

#define FLOAT_FEATURES (SFU_FEATURE_OFFSET | SFU_FEATURE_OTHER_WHITE)

enum { WARP = 32, MOST_SEPARABLE_SIDE = GPU_FUSED_PITCH / 2 };

/* Completes `args`, and launches one block for each tile of each of `planes`. */
static void launch(sfu_gpu_task *task, sfu_gpu_kernel kernel, gpu_fused_args args, int planes,
                   int64_t tile_rows) {
    const sfu_correlator *correlator = task->plan->state;
    const sfu_pointwise *pointwise = &task->operation->pointwise;
    args.format = sfu_gpu_format(&task->operation->format);
    args.window = correlator->window;
    args.row_weights = correlator->row_weights;
    args.offset = (float)(pointwise->offset + pointwise->rounding_bias);
    args.across = (int32_t)sfu_ceil_div(task->rect.width, args.step);
    sfu_gpu_byte_views(task, &args.source, &args.destination);
    SFU_LAUNCH(task, kernel, SFU_SINGLE, args,
               .blocks = sfu_ceil_div(task->rect.height, GPU_RUN) * args.across * planes,
               .threads = sfu_gpu_threads(task, kernel, SFU_SINGLE, GPU_FUSED_PITCH),
               .shared_bytes = (size_t)tile_rows * GPU_FUSED_PITCH * sizeof(float),
               .buffers = {task->source.image.data, task->destination.image.data,
                           sfu_gpu_table_at(task->plan, correlator->records)});
}

static const char *why_not_kernel(const sfu_gpu_plan *plan, int32_t most_side) {
    const sfu_kernel *kernel = plan->operation->window.sum.kernels;
    if (SFU_MAX(kernel->width, kernel->height) > most_side || sfu_sum_precision(plan) != SFU_SINGLE)
        return "it takes small kernels with ordinary weights";
    return sfu_sum_always_has_weight(plan->operation) ? NULL : "it cannot renormalize this kernel";
}

static void prepare_sum(sfu_gpu_plan *plan) {
    const sfu_kernel *kernel = plan->operation->window.sum.kernels;
    sfu_correlator *correlator = plan->state;
    *correlator = sfu_correlator_by(plan->method->forced_by, plan, kernel, 1, 1);
    sfu_correlator_load(correlator, plan, kernel);
    plan->cost = (plan->method->cost(plan) + SFU_PLANES_COST) * plan->operation->format.channels;
}

/* ---- Direct sums ---- */

/* The most outputs that fit in a row of the tile, as a whole number of warps. */
static int32_t direct_step(int32_t tile_pixels, int32_t width, int channels) {
    return (tile_pixels - width + 1) * channels / WARP * WARP / channels;
}

static const char *why_not_direct(const sfu_gpu_plan *plan) {
    const sfu_format *format = &plan->operation->format;
    if (format->type == SFU_U8 && format->channels > 4)
        return "it takes at most 4 channels";
    return why_not_kernel(plan, GPU_CHUNK);
}

/* These costs are counted in the sm_90 code, less what the general methods spend on planes. */
static double direct_cost(const sfu_gpu_plan *plan) {
    const sfu_kernel *kernel = plan->operation->window.sum.kernels;
    return 30 + kernel->width * (1.5 + 1.15 * kernel->height) - SFU_PLANES_COST;
}

static void enqueue_direct_bytes(sfu_gpu_task *task) {
    const sfu_kernel *kernel = task->operation->window.sum.kernels;
    int channels = task->operation->format.channels;
    /* The tile holds whole groups of four pixels, and starts up to three pixels early. */
    int32_t pixels = GPU_FUSED_PITCH / 4 / channels * 4 - 3;
    launch(task, channels == 3 ? sfu_kernel_direct_rgb : sfu_kernel_direct_bytes,
           (gpu_fused_args){.step = direct_step(pixels, kernel->width, channels)}, 1,
           GPU_RUN + kernel->height - 1);
}

static void enqueue_direct_floats(sfu_gpu_task *task) {
    const sfu_kernel *kernel = task->operation->window.sum.kernels;
    launch(task, sfu_kernel_direct_floats,
           (gpu_fused_args){.step = direct_step(GPU_FUSED_PITCH, kernel->width, 1)},
           task->operation->format.channels, sfu_round_up(GPU_RUN + kernel->height - 1, GPU_TAPS));
}

/* ---- Separable sums ---- */

/* The horizontal pass reads its values four at a time. */
static int32_t separable_step(int32_t width) {
    return (GPU_FUSED_PITCH - (int32_t)sfu_round_up(width, 4)) / WARP * WARP;
}

static const char *why_not_separable(const sfu_gpu_plan *plan) {
    return plan->operation->window.sum.kernels->row ? why_not_kernel(plan, MOST_SEPARABLE_SIDE)
                                                    : "the kernel is not separable";
}

static double passes_cost(int32_t width, int32_t height) {
    return 25 + 1.4 * width + (15 + 1.6 * height) * GPU_FUSED_PITCH / separable_step(width);
}

static double separable_cost(const sfu_gpu_plan *plan) {
    const sfu_kernel *kernel = plan->operation->window.sum.kernels;
    return passes_cost(kernel->width, kernel->height) - SFU_PLANES_COST;
}

static void enqueue_passes(sfu_gpu_task *task, float unit) {
    const sfu_format *format = &task->operation->format;
    const sfu_correlator *correlator = task->plan->state;
    launch(task, format->type == SFU_U8 ? sfu_kernel_separable_bytes : sfu_kernel_separable_floats,
           (gpu_fused_args){.step = separable_step(correlator->window.width), .unit = unit},
           format->channels, GPU_RUN);
}

static void enqueue_separable(sfu_gpu_task *task) {
    enqueue_passes(task, 1);
}

#define FUSED_METHOD(name_, way, method, type, features_, enqueue_)                                \
    const sfu_gpu_method sfu_gpu_method_##name_ = {.name = #name_,                                 \
                                                   .kind = SFU_WINDOW_SUM,                         \
                                                   .forced_by = (method),                          \
                                                   .types = SFU_TYPE_BIT(type),                    \
                                                   .features = (features_),                        \
                                                   .why_unsupported = why_not_##way,               \
                                                   .cost = way##_cost,                             \
                                                   .state_size = sizeof(sfu_correlator),           \
                                                   .prepare = prepare_sum,                         \
                                                   .enqueue = (enqueue_)}

FUSED_METHOD(direct_bytes, direct, SFU_METHOD_DIRECT, SFU_U8, SFU_FEATURE_OFFSET,
             enqueue_direct_bytes);
FUSED_METHOD(direct_floats, direct, SFU_METHOD_DIRECT, SFU_F32, FLOAT_FEATURES,
             enqueue_direct_floats);
FUSED_METHOD(separable_bytes, separable, SFU_METHOD_SEPARABLE, SFU_U8, SFU_FEATURE_OFFSET,
             enqueue_separable);
FUSED_METHOD(separable_floats, separable, SFU_METHOD_SEPARABLE, SFU_F32, FLOAT_FEATURES,
             enqueue_separable);

/* ---- Means of floats ---- */

static const char *why_not_mean(const sfu_gpu_plan *plan) {
    const sfu_mean *mean = &plan->operation->window.mean;
    return SFU_MAX(mean->width, mean->height) > MOST_SEPARABLE_SIDE ? "the window is too large"
                                                                    : NULL;
}

/* A power of two, which keeps a sum finite and adds no rounding. */
static float weight_for(int32_t length) {
    float weight = 1;
    while (weight * (float)length > 1)
        weight /= 2;
    return weight;
}

static int32_t append_equal_weights(sfu_gpu_table *table, int32_t length) {
    size_t first = sfu_table_append(table, (size_t)sfu_round_up(length, GPU_TAPS));
    for (int32_t i = 0; i < length; i++)
        sfu_table_set(table, first + (size_t)i, weight_for(length));
    return (int32_t)first;
}

static void prepare_mean(sfu_gpu_plan *plan) {
    const sfu_mean *mean = &plan->operation->window.mean;
    sfu_correlator *correlator = plan->state;
    correlator->window = (gpu_window){mean->width, mean->height, mean->width / 2, mean->height / 2,
                                      .weights = append_equal_weights(&plan->table, mean->height)};
    correlator->row_weights = append_equal_weights(&plan->table, mean->width);
    plan->cost = passes_cost(mean->width, mean->height) * plan->operation->format.channels;
}

static void enqueue_mean(sfu_gpu_task *task) {
    const sfu_mean *mean = &task->operation->window.mean;
    enqueue_passes(task, weight_for(mean->width) * weight_for(mean->height));
}

const sfu_gpu_method sfu_gpu_method_box_floats = {
    .name = "box_floats",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_TYPE_BIT(SFU_F32),
    .features = FLOAT_FEATURES,
    .why_unsupported = why_not_mean,
    .state_size = sizeof(sfu_correlator),
    .prepare = prepare_mean,
    .enqueue = enqueue_mean,
};
