/* The box mean of 8-bit pixels by a sliding window (running sums; McDonnell 1981):
 * S(y + 1) = S(y) - row(y) + row(y + height) down each column, and a difference of prefix sums
 * along each row. It is exact, and its cost does not depend on the window's size. */
#include "gpu/box/box.h"

enum { SHORTEST_BAND = 16 };

bool sfu_gpu_slide(sfu_gpu_task *task, sfu_gpu_call call, gpu_sliding_args *args, int lanes,
                   bool is_rgb) {
    const gpu_window *window = &args->window;
    int threads = sfu_gpu_threads(task, call.kernel, SFU_INTEGER, GPU_SLIDING_THREADS);
    if (!sfu_gpu_can_slide(threads, window->width))
        return false;
    int32_t widest = (4 * threads - window->width - (-window->anchor_x & 3)) & ~3;
    int64_t across = sfu_ceil_div(args->rect.width, widest);
    args->step = (int32_t)sfu_round_up(sfu_ceil_div(args->rect.width, across), 4);

    /* Each band starts by summing a window's height of rows, so it should not be much shorter. */
    int resident = (is_rgb ? GPU_RGB_BLOCKS : GPU_SLIDING_BLOCKS) * GPU_SLIDING_THREADS / threads;
    int64_t wanted = (int64_t)task->gpu->properties.units * resident;
    int64_t band = sfu_ceil_div(args->rect.height, SFU_MAX(wanted / across, 1));
    args->band = (int32_t)SFU_MAX(band, SFU_MAX(window->height / 4, SHORTEST_BAND));

    size_t words = 4 * GPU_SLIDING_THREADS + GPU_LANE_TOTALS;
    call.precision = SFU_INTEGER;
    call.blocks =
        sfu_ceil_div(args->rect.width, args->step) * sfu_ceil_div(args->rect.height, args->band);
    call.threads = threads;
    call.shared_bytes = lanes * words * sizeof(uint32_t);
    call.arguments = args;
    sfu_gpu_enqueue(task, &call);
    return true;
}

/* The widest window that a block holds, times the highest, times 255.5, fits in 32 bits. */
static const char *why_unsupported(const sfu_gpu_plan *plan) {
    if (plan->operation->format.channels > 4)
        return "it takes at most 4 channels";
    return sfu_gpu_can_slide(plan->gpu->block_size, plan->operation->window.mean.width)
               ? NULL
               : "the window is too wide";
}

static void enqueue(sfu_gpu_task *task) {
    const sfu_mean *mean = &task->operation->window.mean;
    gpu_sliding_args args = {
        .format = sfu_gpu_format(&task->operation->format),
        .rect = sfu_gpu_rect(task->rect),
        .window = {mean->width, mean->height, mean->width / 2, mean->height / 2},
        .round_down = mean->round_down};
    sfu_gpu_byte_views(task, &args.source, &args.destination);
    bool is_rgb = args.source.channels == 3;
    sfu_gpu_call call = {is_rgb ? sfu_kernel_box_rgb : sfu_kernel_box_bytes,
                         .buffers = {task->source.image.data, task->destination.image.data},
                         .arguments_size = sizeof args};
    if (!sfu_gpu_slide(task, call, &args, is_rgb ? 3 : 4, is_rgb))
        sfu_gpu_method_van_herk.enqueue(task);
}

const sfu_gpu_method sfu_gpu_method_sliding_window = {
    .name = "sliding_window",
    .kind = SFU_WINDOW_MEAN,
    .types = SFU_TYPE_BIT(SFU_U8),
    .why_unsupported = why_unsupported,
    .prepare = sfu_gpu_prepare_means,
    .enqueue = enqueue,
};
