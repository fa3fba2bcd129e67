/* The pointwise formulas of ops/window.h. Each result is rounded once. */
#include "gpu/common/views.h"
#include "gpu/pointwise/arguments.h"

#define INSTRUCTIONS_PER_SAMPLE 60

static void prepare(sfu_gpu_plan *plan) {
    plan->cost = INSTRUCTIONS_PER_SAMPLE * plan->operation->format.channels;
}

static void enqueue(sfu_gpu_task *task) {
    const sfu_formula *formula = &task->operation->window.formula;
    gpu_formula_args args = {
        sfu_gpu_view(&task->source),        sfu_gpu_view(&task->inputs[0]),
        sfu_gpu_view(&task->destination),   sfu_gpu_format(&task->operation->format),
        sfu_gpu_number(formula->threshold), .reverses = formula->kind == SFU_INPUT_MINUS_SOURCE};
    sfu_gpu_kernel kernel =
        formula->kind == SFU_HIGHLIGHTS ? sfu_kernel_find_highlights : sfu_kernel_subtract_pixels;
    SFU_LAUNCH(task, kernel, task->plan->precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {task->source.image.data, task->destination.image.data,
                           task->inputs[0].image.data});
}

const sfu_gpu_method sfu_gpu_method_pointwise = {
    .name = "pointwise",
    .kind = SFU_WINDOW_FORMULA,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES,
    .prepare = prepare,
    .enqueue = enqueue,
};
