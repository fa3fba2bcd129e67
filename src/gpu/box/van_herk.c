/* The box mean by van Herk's blocks (Pattern Recognition Letters 13, 1992), for any format.
 *
 * A column is cut into blocks as long as the window, so that each window is a suffix of one block
 * plus a prefix of the next. Rows are summed in the same way, after a transposition. Nothing is
 * subtracted, so a NaN or a huge value affects only the windows that hold it. Integer sums are
 * exact; a sum of n reals is off by at most about 64 + n / 64 roundings on each axis. */
#include "gpu/box/box.h"

#define INSTRUCTIONS_PER_SAMPLE 300

static sfu_gpu_planes transpose(sfu_gpu_task *task, sfu_gpu_planes in) {
    const int side = GPU_TRANSPOSE_SIDE;
    gpu_transpose_args args = {in.shape, sfu_planes_shape(in.shape.y, in.shape.x, in.shape.count)};
    sfu_gpu_planes out = sfu_planes_take(task, in.precision, args.out);
    SFU_LAUNCH(task, sfu_kernel_transpose_planes, in.precision, args,
               .blocks = sfu_ceil_div(args.in.x.count, side) * sfu_ceil_div(args.in.y.count, side) *
                         args.in.count,
               .shared_bytes = side * (side + 1) * sfu_real_size(in.precision),
               .buffers = {in.memory.address, out.memory.address});
    sfu_gpu_release(task, in.memory);
    return out;
}

/* The blocks lie on a grid of the whole image, so that a sum does not depend on the piece. */
static sfu_gpu_planes sum_columns(sfu_gpu_task *task, sfu_gpu_planes in, gpu_axis rows,
                                  int32_t length, int32_t before, double *unit) {
    double scale = 1;
    while (in.precision != SFU_INTEGER && scale * length > 1)
        scale /= 2;
    *unit *= scale;
    int32_t first_block = (int32_t)sfu_floor_div(rows.first - before, length);
    int32_t last_block = (int32_t)sfu_floor_div(rows.first + rows.count - 1 - before, length);
    gpu_windows_args args = {.in = in.shape,
                             .out = sfu_planes_shape(in.shape.x, rows, in.shape.count),
                             .scale = sfu_gpu_number(scale),
                             .length = length,
                             .before = before,
                             .first_block = first_block,
                             .blocks = last_block - first_block + 1};
    sfu_gpu_planes out = sfu_planes_take(task, in.precision, args.out);
    SFU_LAUNCH(task, sfu_kernel_sum_windows, in.precision, args,
               .items = (int64_t)args.in.x.count * args.blocks * args.in.count,
               .buffers = {in.memory.address, out.memory.address});
    sfu_gpu_release(task, in.memory);
    return transpose(task, out);
}

sfu_gpu_planes sfu_gpu_sum_windows(sfu_gpu_task *task, sfu_gpu_planes planes,
                                   const gpu_window *window, sfu_rect rect, double *unit) {
    *unit = 1;
    planes = sum_columns(task, planes, sfu_axis(rect.y, rect.height), window->height,
                         window->anchor_y, unit);
    return sum_columns(task, planes, sfu_axis(rect.x, rect.width), window->width, window->anchor_x,
                       unit);
}

void sfu_gpu_store_means(sfu_gpu_task *task, gpu_store_args args, sfu_rect rect,
                         const void *positions) {
    gpu_load_args load = {
        .format = args.format,
        .planes =
            sfu_planes_for(&args.format, sfu_window_cover(&args.window, rect), args.layout.count),
        .layout = args.layout};
    double unit;
    sfu_gpu_planes sums =
        sfu_gpu_sum_windows(task, sfu_planes_load(task, load), &args.window, rect, &unit);
    args.unit = sfu_gpu_number(unit);
    sfu_planes_store(task, &sums, args, NULL, positions);
}

void sfu_gpu_prepare_means(sfu_gpu_plan *plan) {
    const sfu_format *format = &plan->operation->format;
    if (!sfu_may_be_non_finite(format) && format->alpha == SFU_ALPHA_NONE && !format->linear &&
        !plan->operation->pointwise.weighs_by_mask)
        plan->precision = SFU_INTEGER;
    if (sfu_floors_doubles(plan->operation) && plan->gpu->properties.has_double)
        plan->precision = SFU_DOUBLE;
    plan->cost = INSTRUCTIONS_PER_SAMPLE * format->channels;
}

static void enqueue(sfu_gpu_task *task) {
    const sfu_mean *mean = &task->operation->window.mean;
    double offset = task->operation->pointwise.offset;
    if (sfu_floors_doubles(task->operation) && task->plan->precision == SFU_SINGLE)
        offset += SFU_SINGLE_MEAN_ERROR * task->operation->format.white;
    gpu_store_args args = {.format = sfu_gpu_format(&task->operation->format),
                           .offset = sfu_gpu_number(offset),
                           .layout = sfu_planes_layout(task->operation),
                           .window = {mean->width, mean->height, mean->width / 2, mean->height / 2},
                           .round_down = mean->round_down};
    sfu_gpu_store_means(task, args, task->rect, NULL);
}

const sfu_gpu_method sfu_gpu_method_van_herk = {
    .name = "van_herk",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES | SFU_FEATURE_MASK_WEIGHTS | SFU_FEATURE_OFFSET,
    .prepare = sfu_gpu_prepare_means,
    .enqueue = enqueue,
};
