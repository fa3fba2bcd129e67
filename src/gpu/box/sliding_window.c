/* The operations that rest on window sums: the box, and Kuwahara's squares. Plain 8-bit pixels go
 * through the marching kernels, and everything else through planes. */
#include <stdio.h>

#include "gpu/common/planes.h"

/* A multiprocessor has the registers for this many marching blocks, and gets one round of them. */
enum { BLOCKS_PER_UNIT = 3, SHORTEST_BAND = 16 };

/* Through planes, window sums cost about this many instructions for each sample. */
#define PLANES_COST 300

/* ---- Marching ------------------------------------------------------------------------------ */

/* Whether a block can hold the window, and leave a quarter of its columns for outputs. */
static bool holds_window(int threads, const gpu_window *window) {
    return window->width <= 3 * threads;
}

/* Launches nothing, and gives false, if the device's blocks are too small for the window. */
static bool march(sfu_gpu_task *task, sfu_gpu_kernel kernel, int lanes, gpu_march_args *args,
                  void *out) {
    const gpu_window *window = &args->window;
    int threads = sfu_gpu_threads(task, kernel, SFU_WHOLE, GPU_MARCH_THREADS);
    if (!holds_window(threads, window))
        return false;
    int32_t widest = (4 * threads - window->width - (-window->anchor_x & 3)) & ~3;
    int64_t across = sfu_ceil_div(args->rect.width, widest);
    args->step = (int32_t)sfu_round_up(sfu_ceil_div(args->rect.width, across), 4);

    /* A band first loads a window's height of rows, which costs far less than as many outputs. */
    int64_t wanted =
        (int64_t)task->gpu->facts.units * BLOCKS_PER_UNIT * GPU_MARCH_THREADS / threads;
    int64_t band = sfu_ceil_div(args->rect.height, SFU_MAX(wanted / across, 1));
    args->band = (int32_t)SFU_MAX(band, SFU_MAX(window->height / 4, SHORTEST_BAND));

    size_t words =
        4 * GPU_MARCH_THREADS + GPU_MARCH_THREADS / GPU_MARCH_GROUP * (GPU_MARCH_GROUP + 1);
    sfu_gpu_call call = {.kernel = kernel,
                         .precision = SFU_WHOLE,
                         .blocks = sfu_ceil_div(args->rect.width, args->step) *
                                   sfu_ceil_div(args->rect.height, args->band),
                         .threads = threads,
                         .shared_bytes = lanes * words * sizeof(uint32_t),
                         .buffers = {task->source.image.data, out},
                         .arguments = args,
                         .arguments_size = sizeof *args};
    sfu_gpu_enqueue(task, &call);
    return true;
}

static gpu_march_args march_arguments(const sfu_gpu_task *task, const gpu_export_args *means,
                                      sfu_rect rect) {
    gpu_march_args args = {.picture = means->picture,
                           .rect = sfu_gpu_rect(rect),
                           .window = means->window,
                           .squares = means->squares,
                           .round_down = means->round_down};
    sfu_gpu_byte_views(task, &args.source, &args.destination);
    return args;
}

/* ---- Means through planes ------------------------------------------------------------------ */

/* Integers are summed exactly unless they must be weighed or decoded. */
static void prefer_whole_numbers(sfu_gpu_draft *draft) {
    const sfu_operation *operation = draft->operation;
    if (!sfu_types[operation->format.type].is_float && operation->format.alpha == SFU_ALPHA_NONE &&
        !operation->format.linear)
        draft->plan->precision = SFU_WHOLE;
}

/* Exports the means of the windows in `rect`. */
static void export_means(sfu_gpu_task *task, gpu_export_args args, sfu_rect rect, int skip_nan,
                         const void *choices) {
    int count = sfu_planes_layout(task->operation, 0, skip_nan, &args.layout);
    gpu_import_args import = {
        .picture = args.picture,
        .planes = sfu_planes_for(&args.picture, sfu_window_cover(&args.window, rect), count),
        .layout = args.layout};
    double unit;
    sfu_stack sums = sfu_stack_sum_windows(task, sfu_stack_import(task, import, NULL), &args.window,
                                           rect, &unit);
    args.unit = sfu_gpu_number(unit);
    sfu_stack_export(task, &sums, args, NULL, choices);
}

/* ---- The box ------------------------------------------------------------------------------- */

static void enqueue_mean(sfu_gpu_task *task) {
    const sfu_operation *operation = task->operation;
    const sfu_mean *mean = &operation->window.mean;
    gpu_export_args args = {
        .picture = sfu_gpu_picture(operation),
        .window = {mean->width, mean->height, mean->width / 2, mean->height / 2},
        .round_down = mean->round_down};
    /* The widest window that marches, times the highest, times 255.5, fits in 32 bits. */
    if (sfu_is_plain_bytes(operation, task->destination.image.type)) {
        gpu_march_args bytes = march_arguments(task, &args, task->rect);
        bool is_rgb = operation->format.channels == 3;
        if (march(task, is_rgb ? sfu_kernel_box_rgb : sfu_kernel_box_bytes,
                  is_rgb ? 3 : GPU_BOX_LANES, &bytes, task->destination.image.data))
            return;
    }
    export_means(task, args, task->rect, operation->format.skip_nan, NULL);
}

static void describe(sfu_gpu_draft *draft, bool can_march, int32_t width) {
    int threads = SFU_MIN(draft->gpu->block_size, GPU_MARCH_THREADS);
    snprintf(draft->method, sizeof draft->method, "%s",
             can_march && holds_window(threads, &(gpu_window){.width = width})
                 ? "running sums of bytes"
             : draft->plan->precision == SFU_WHOLE ? "block sums of integers"
                                                   : "block sums");
    draft->plan->cost = PLANES_COST * draft->operation->format.channels;
}

sfu_status sfu_gpu_plan_mean(sfu_gpu_draft *draft, sfu_error *error) {
    (void)error;
    const sfu_operation *operation = draft->operation;
    prefer_whole_numbers(draft);
    draft->plan->enqueue = enqueue_mean;
    describe(draft, sfu_is_plain_bytes(operation, operation->format.out_type),
             operation->window.mean.width);
    return SFU_OK;
}

/* ---- Kuwahara's squares -------------------------------------------------------------------- */

static sfu_precision guide_precision(const sfu_operation *operation) {
    return sfu_types[operation->format.type].is_float || operation->format.linear ? SFU_DOUBLE
                                                                                  : SFU_WHOLE;
}

static int guide_channels(const sfu_operation *operation) {
    return operation->window.quadrant.guide == SFU_GUIDE_COLOR ? operation->format.channels : 1;
}

static uint64_t square_area(const sfu_operation *operation) {
    return (uint64_t)operation->window.quadrant.side * (uint64_t)operation->window.quadrant.side;
}

/* A square's sum of squares must fit in 32 bits. */
static bool squares_can_march(const sfu_operation *operation) {
    return sfu_is_plain_bytes(operation, operation->format.out_type) &&
           operation->format.channels <= 3 &&
           square_area(operation) * 255 * 255 * guide_channels(operation) <= UINT32_MAX;
}

static void march_squares(sfu_gpu_task *task, const gpu_export_args *means, sfu_rect starts) {
    const sfu_operation *operation = task->operation;
    gpu_march_args args = march_arguments(task, means, starts);
    /* A channel's variance is at most a quarter of 255 squared. */
    uint64_t area = square_area(operation);
    uint64_t largest_spread = area * area * 255 * 255 * guide_channels(operation) / 4;
    args.records = sfu_planes_over(starts, largest_spread > UINT32_MAX ? 3 : 2);
    sfu_scratch records = sfu_stack_take(task, SFU_SINGLE, args.records).memory;
    march(task, sfu_kernel_measure_squares, GPU_SQUARE_LANES, &args, records.address);
    SFU_LAUNCH(task, choose_bytes, SFU_WHOLE, args,
               .items = sfu_ceil_div(task->rect.width, 4) * task->rect.height,
               .buffers = {records.address, task->destination.image.data});
}

static sfu_scratch choose_squares(sfu_gpu_task *task, const gpu_export_args *means,
                                  sfu_rect starts) {
    sfu_precision precision = guide_precision(task->operation);
    gpu_quadrant_args args = {.source = sfu_gpu_view(&task->source),
                              .picture = means->picture,
                              .rect = sfu_gpu_rect(task->rect),
                              .squares = means->squares,
                              .guides = guide_channels(task->operation),
                              .skip_nan = task->operation->format.skip_nan};
    args.planes = sfu_planes_for(&args.picture, sfu_window_cover(&means->window, starts),
                                 args.guides + 1 + args.skip_nan);
    sfu_scratch choices = sfu_gpu_scratch(task, (uint64_t)sfu_rect_area(task->rect));
    sfu_stack guides = sfu_stack_take(task, precision, args.planes);
    SFU_LAUNCH(task, import_guides, precision, args, .items = sfu_planes_area(&args.planes),
               .buffers = {task->source.image.data, guides.memory.address});
    double unit;
    sfu_stack sums = sfu_stack_sum_windows(task, guides, &means->window, starts, &unit);
    args.planes = sums.planes;
    args.unit = sfu_gpu_number(unit);
    SFU_LAUNCH(task, choose_squares, precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {sums.memory.address, choices.address});
    sfu_gpu_drop(task, sums.memory);
    return choices;
}

/* The four squares are one renormalized mean at four offsets. */
static void enqueue_quadrant(sfu_gpu_task *task) {
    const sfu_quadrant *quadrant = &task->operation->window.quadrant;
    gpu_export_args args = {
        .picture = sfu_gpu_picture(task->operation),
        .window = {.width = quadrant->side, .height = quadrant->side},
        .squares = {quadrant->side, quadrant->first, quadrant->second, quadrant->guide}};
    args.picture.border = SFU_BORDER_RENORMALIZE;

    /* Marching loads whole words if the squares start a multiple of 4 before the outputs. */
    int32_t before = (int32_t)sfu_round_up(-quadrant->first, 4);
    sfu_rect starts = {task->rect.x - before, task->rect.y + quadrant->first,
                       task->rect.width + before + quadrant->second,
                       task->rect.height - quadrant->first + quadrant->second};
    if (squares_can_march(task->operation) &&
        holds_window(
            sfu_gpu_threads(task, sfu_kernel_measure_squares, SFU_WHOLE, GPU_MARCH_THREADS),
            &args.window))
        march_squares(task, &args, starts);
    else
        export_means(task, args, starts,
                     task->operation->format.skip_nan ? GPU_SKIP_PIXELS : GPU_KEEP_NAN,
                     choose_squares(task, &args, starts).address);
}

sfu_status sfu_gpu_plan_quadrant(sfu_gpu_draft *draft, sfu_error *error) {
    prefer_whole_numbers(draft);
    draft->plan->enqueue = enqueue_quadrant;
    describe(draft, squares_can_march(draft->operation), draft->operation->window.quadrant.side);
    return sfu_gpu_check_precision(draft->gpu, guide_precision(draft->operation), error);
}
