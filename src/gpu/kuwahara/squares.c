/* The Kuwahara filter (Kuwahara et al. 1976): each output is the mean of the one of four squares
 * whose guide has the least variance, (n sum(g^2) - sum(g)^2) / n^2. The squares are one
 * renormalized box at four offsets, so each is summed once, by the box's methods. For integers in
 * stored light the choice is exact; otherwise it is made in double precision. */
#include "gpu/box/box.h"

#include "gpu/kuwahara/arguments.h"

static bool has_real_guide(const sfu_format *format) {
    return sfu_may_be_non_finite(format) || format->linear;
}

static int guide_channels(const sfu_operation *operation) {
    return operation->window.quadrant.guide == SFU_GUIDE_COLOR ? operation->format.channels : 1;
}

/* The arguments that describe the squares. `starts` is set to the pixels at which they start. */
static gpu_sliding_squares_args squares_of(const sfu_gpu_task *task, sfu_rect *starts) {
    const sfu_quadrant *quadrant = &task->operation->window.quadrant;
    /* The sliding window loads 32-bit words if it starts a multiple of 4 before the outputs. */
    int32_t before = (int32_t)sfu_round_up(-quadrant->first, 4);
    *starts = (sfu_rect){task->rect.x - before, task->rect.y + quadrant->first,
                         task->rect.width + before + quadrant->second,
                         task->rect.height - quadrant->first + quadrant->second};
    gpu_sliding_squares_args args = {
        .sliding = {.format = sfu_gpu_format(&task->operation->format),
                    .rect = sfu_gpu_rect(*starts),
                    .window = {.width = quadrant->side, .height = quadrant->side}},
        .squares = {quadrant->side, quadrant->first, quadrant->second, quadrant->guide}};
    args.sliding.format.border = SFU_BORDER_RENORMALIZE;
    return args;
}

/* ---- Any format, through planes ---- */

static void prepare(sfu_gpu_plan *plan) {
    sfu_gpu_prepare_means(plan);
    plan->needs_double = has_real_guide(&plan->operation->format);
}

static void enqueue_planes(sfu_gpu_task *task) {
    const sfu_operation *operation = task->operation;
    sfu_precision precision = has_real_guide(&operation->format) ? SFU_DOUBLE : SFU_INTEGER;
    sfu_rect starts;
    gpu_sliding_squares_args squares = squares_of(task, &starts);
    const gpu_window *window = &squares.sliding.window;
    gpu_squares_args args = {.source = sfu_gpu_view(&task->source),
                             .format = squares.sliding.format,
                             .rect = sfu_gpu_rect(task->rect),
                             .squares = squares.squares,
                             .guides = guide_channels(operation)};
    args.planes = sfu_planes_for(&args.format, sfu_window_cover(window, starts),
                                 args.guides + 1 + args.format.skip_nan);
    sfu_scratch positions =
        sfu_gpu_scratch(task, (uint64_t)sfu_rect_area(task->rect) * sizeof(gpu_point));
    sfu_gpu_planes guides = sfu_planes_take(task, precision, args.planes);
    SFU_LAUNCH(task, sfu_kernel_load_guides, precision, args,
               .items = sfu_planes_area(&args.planes),
               .buffers = {task->source.image.data, guides.memory.address});
    double unit;
    sfu_gpu_planes sums = sfu_gpu_sum_windows(task, guides, window, starts, &unit);
    args.planes = sums.shape;
    args.unit = sfu_gpu_number(unit);
    SFU_LAUNCH(task, sfu_kernel_choose_squares, precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {sums.memory.address, positions.address});
    sfu_gpu_release(task, sums.memory);

    gpu_store_args means = {.format = args.format,
                            .layout = sfu_planes_layout(operation),
                            .window = *window,
                            .has_positions = true};
    means.layout.skip_nan = args.format.skip_nan ? GPU_SKIP_PIXELS : GPU_KEEP_NAN;
    sfu_gpu_store_means(task, means, starts, positions.address);
}

const sfu_gpu_method sfu_gpu_method_squares = {
    .name = "squares",
    .kind = SFU_WINDOW_QUADRANT,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES,
    .prepare = prepare,
    .enqueue = enqueue_planes,
};

/* ---- 8-bit pixels, by a sliding window ---- */

static uint64_t largest_sum_of_squares(const sfu_operation *operation) {
    uint64_t side = (uint64_t)operation->window.quadrant.side;
    return side * side * 255 * 255 * guide_channels(operation);
}

static const char *why_unsupported(const sfu_gpu_plan *plan) {
    if (plan->operation->format.channels > 3)
        return "it takes at most 3 channels";
    bool fits = largest_sum_of_squares(plan->operation) <= UINT32_MAX &&
                sfu_gpu_can_slide(plan->gpu->block_size, plan->operation->window.quadrant.side);
    return fits ? NULL : "the squares are too large";
}

static void enqueue_sliding(sfu_gpu_task *task) {
    sfu_rect starts;
    gpu_sliding_squares_args args = squares_of(task, &starts);
    args.sliding.source = sfu_gpu_view(&task->source);
    args.sliding.destination = sfu_gpu_view(&task->destination);
    if (args.squares.guide != SFU_GUIDE_LUMA)
        sfu_gpu_byte_views(task, &args.sliding.source, &args.sliding.destination);

    /* A channel's variance is at most a quarter of 255 squared. */
    uint64_t largest_spread =
        largest_sum_of_squares(task->operation) * args.squares.side * args.squares.side / 4;
    args.records = sfu_planes_over(starts, largest_spread > UINT32_MAX ? 3 : 2);
    sfu_scratch records = sfu_planes_take(task, SFU_SINGLE, args.records).memory;
    bool is_rgb = args.sliding.source.channels == 3 && args.squares.guide == SFU_GUIDE_COLOR;
    sfu_gpu_call call = {is_rgb ? sfu_kernel_measure_rgb : sfu_kernel_measure_squares,
                         .buffers = {task->source.image.data, records.address},
                         .arguments_size = sizeof args};
    if (!sfu_gpu_slide(task, call, &args.sliding, is_rgb ? 4 : GPU_MAX_LANES, is_rgb)) {
        sfu_gpu_release(task, records);
        enqueue_planes(task);
        return;
    }
    SFU_LAUNCH(task, sfu_kernel_choose_bytes, SFU_INTEGER, args,
               .items = sfu_ceil_div(task->rect.width, 4) * task->rect.height,
               .buffers = {records.address, task->destination.image.data});
}

const sfu_gpu_method sfu_gpu_method_sliding_squares = {
    .name = "sliding_squares",
    .kind = SFU_WINDOW_QUADRANT,
    .types = SFU_TYPE_BIT(SFU_U8),
    .why_unsupported = why_unsupported,
    .prepare = prepare,
    .enqueue = enqueue_sliding,
};
