/* The pointwise formulas of ops/window.h. Each result is rounded once. */
#include "gpu/common/views.h"
#include "gpu/pointwise/arguments.h"
#include "ops/highlights.h"

#define INSTRUCTIONS_PER_SAMPLE 60

static void prepare(sfu_gpu_plan *plan) {
    plan->cost = INSTRUCTIONS_PER_SAMPLE * plan->operation->format.channels;
}

static void enqueue_difference(sfu_gpu_task *task, const sfu_formula *formula) {
    gpu_formula_args args = {sfu_gpu_view(&task->source), sfu_gpu_view(&task->inputs[0]),
                             sfu_gpu_view(&task->destination),
                             sfu_gpu_format(&task->operation->format),
                             .reverses = formula->kind == SFU_INPUT_MINUS_SOURCE};
    SFU_LAUNCH(task, sfu_kernel_subtract_pixels, task->plan->precision, args,
               .items = sfu_rect_area(task->rect),
               .buffers = {task->source.image.data, task->destination.image.data,
                           task->inputs[0].image.data});
}

static void enqueue_highlights(sfu_gpu_task *task, const sfu_formula *formula) {
    const sfu_view *inputs = task->inputs;
    double bright_start = sfu_bright_start(formula->threshold);
    gpu_highlights_args args = {.source = sfu_gpu_view(&task->source),
                                .destination = sfu_gpu_view(&task->destination),
                                .density = sfu_gpu_view(&inputs[0]),
                                .near_density = sfu_gpu_view(&inputs[1]),
                                .depth = sfu_gpu_view(&inputs[2]),
                                .format = sfu_gpu_format(&task->operation->format),
                                .bright_start = sfu_gpu_number(bright_start),
                                .bright_end = sfu_gpu_number(bright_start + SFU_BRIGHT_RAMP),
                                .threshold = sfu_gpu_number(formula->threshold),
                                .lamp_density = sfu_gpu_number(SFU_LAMP_DENSITY),
                                .area_density = sfu_gpu_number(SFU_AREA_DENSITY),
                                .gain = sfu_gpu_number(formula->gain),
                                .radius = sfu_gpu_number(formula->radius / SFU_HIGHLIGHT_RADIUS),
                                .density_ratio = SFU_DENSITY_RATIO,
                                .has_depths = formula->has_depths};
    sfu_gpu_kernel kernel =
        formula->kind == SFU_BRIGHT ? sfu_kernel_find_bright : sfu_kernel_find_highlight_gains;
    SFU_LAUNCH(task, kernel, task->plan->precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {task->source.image.data, task->destination.image.data,
                           inputs[0].image.data, inputs[1].image.data, inputs[2].image.data});
}

static void enqueue(sfu_gpu_task *task) {
    const sfu_formula *formula = &task->operation->window.formula;
    (sfu_is_difference(formula) ? enqueue_difference : enqueue_highlights)(task, formula);
}

const sfu_gpu_method sfu_gpu_method_pointwise = {
    .name = "pointwise",
    .kind = SFU_WINDOW_FORMULA,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES,
    .prepare = prepare,
    .enqueue = enqueue,
};
