/* The guided filter (see ops/guided.h) on planes: moments, their window sums, the fits, their
 * window sums, and the result. The sums are van Herk's, so their cost does not depend on the
 * radius, and a NaN or a huge value affects only the windows that hold it.
 *
 * Variances are differences, so they are found in double precision where the device has it, unless
 * the samples are integers and epsilon is large. The error is then at most 1e-3 of white, or 1e-6
 * of the largest magnitude within 2R of the output. */
#include "ops/guided.h"

#include "gpu/box/box.h"
#include "gpu/guided/arguments.h"

#define INSTRUCTIONS_PER_COLOUR 2000

typedef struct group {
    gpu_guided_args args;
    sfu_precision precision;
    sfu_scratch shifts;
} group;

static void prepare(sfu_gpu_plan *plan) {
    const sfu_format *format = &plan->operation->format;
    if (plan->gpu->properties.has_double &&
        (!sfu_is_unsigned(format->type) || !sfu_fit_suits_single(plan->operation, 0.5)))
        plan->precision = SFU_DOUBLE;
    plan->cost = (double)INSTRUCTIONS_PER_COLOUR * format->colours;
}

static void launch(sfu_gpu_task *task, group *work, sfu_gpu_kernel kernel, int64_t items,
                   sfu_gpu_planes in, sfu_gpu_planes out) {
    work->args.in = in.shape;
    work->args.out = out.shape;
    SFU_LAUNCH(task, kernel, work->precision, work->args, .items = items,
               .buffers = {task->source.image.data, task->inputs[0].image.data,
                           work->shifts.address, in.memory.address, out.memory.address,
                           task->destination.image.data});
}

static void enqueue_group(sfu_gpu_task *task, group *work, sfu_fit_shape shape) {
    const gpu_format *format = &work->args.format;
    const sfu_gpu_planes none = {0};
    sfu_point radius = sfu_fit_radius(task->operation);
    gpu_window window = {2 * radius.x + 1, 2 * radius.y + 1, .anchor_x = radius.x,
                         .anchor_y = radius.y};
    int fit_planes = 1 + sfu_fit_planes(shape) + (work->args.skips_nan ? shape.colours : 0);
    gpu_planes fit_shape =
        sfu_planes_for(format, sfu_window_cover(&window, task->rect), fit_planes);
    sfu_rect fitted = {fit_shape.x.first, fit_shape.y.first, fit_shape.x.count, fit_shape.y.count};
    double unit; /* it scales the weights too, and so cancels */
    launch(task, work, sfu_kernel_find_shifts, GPU_FIT_INPUTS, none, none);

    sfu_gpu_planes moments = sfu_planes_take(
        task, work->precision,
        sfu_planes_for(format, sfu_window_cover(&window, fitted), 1 + sfu_moment_planes(shape)));
    launch(task, work, sfu_kernel_load_moments, sfu_planes_area(&moments.shape), none, moments);
    moments = sfu_gpu_sum_windows(task, moments, &window, fitted, &unit);

    sfu_gpu_planes fits = sfu_planes_take(task, work->precision, fit_shape);
    launch(task, work, sfu_kernel_fit_windows, sfu_planes_area(&fit_shape), moments, fits);
    sfu_gpu_release(task, moments.memory);
    fits = sfu_gpu_sum_windows(task, fits, &window, task->rect, &unit);

    launch(task, work, sfu_kernel_apply_fits, sfu_rect_area(task->rect), fits, none);
    sfu_gpu_release(task, fits.memory);
}

static void enqueue(sfu_gpu_task *task) {
    const sfu_format *format = &task->operation->format;
    const sfu_linear_fit *fit = &task->operation->window.guided;
    const sfu_view *guide = &task->inputs[0];
    bool wants_double = guide->image.type == SFU_F64 ||
                        (!sfu_is_unsigned(guide->image.type) && task->gpu->properties.has_double);
    sfu_precision precision = wants_double ? SFU_DOUBLE : task->plan->precision;
    sfu_fit_shape shape;
    if (task->status == SFU_OK)
        task->status = sfu_gpu_check_precision(task->gpu, precision, task->error);
    if (task->status == SFU_OK)
        task->status = sfu_find_fit_shape(format, guide, &shape, task->error);
    if (task->status != SFU_OK)
        return;

    double white = sfu_guide_white(format, guide);
    group work = {{.source = sfu_gpu_view(&task->source),
                   .guide = sfu_gpu_view(guide),
                   .destination = sfu_gpu_view(&task->destination),
                   .format = sfu_gpu_format(format),
                   .epsilon = sfu_gpu_number(fit->epsilon * white * white),
                   .guide_white = sfu_gpu_number(white),
                   .guides = shape.guides,
                   .colours = shape.colours,
                   .is_self = shape.is_self,
                   .skips_nan = fit->skips_nan},
                  precision,
                  sfu_gpu_scratch(task, GPU_FIT_INPUTS * sfu_real_size(precision))};
    for (int colour = 0; colour < format->colours; colour += shape.colours) {
        work.args.first_colour = colour;
        work.args.first_guide = shape.is_paired ? colour : 0;
        enqueue_group(task, &work, shape);
    }
}

const sfu_gpu_method sfu_gpu_method_guided = {
    .name = "guided",
    .kind = SFU_WINDOW_GUIDED,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES,
    .prepare = prepare,
    .enqueue = enqueue,
};
