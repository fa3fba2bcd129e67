/* The bilateral filter (see ops/bilateral.h), tap by tap. The bordered pixels are first decoded
 * into records, so that a tap of up to three colours is one load. Weights are within 0.002%. */
#include "ops/bilateral.h"

#include "gpu/common/views.h"

#include "gpu/bilateral/arguments.h"

#define INSTRUCTIONS_PER_TAP 25

static int groups_of(const sfu_operation *operation) {
    return (int)sfu_ceil_div(operation->format.colours, GPU_RECORD_COLOURS);
}

static void prepare(sfu_gpu_plan *plan) {
    double side = 2 * plan->operation->window.bilateral.radius + 1;
    double groups = groups_of(plan->operation);
    plan->cost = INSTRUCTIONS_PER_TAP * side * side * groups * groups;
}

static void enqueue(sfu_gpu_task *task) {
    const sfu_operation *operation = task->operation;
    const sfu_range_weights *weights = &operation->window.bilateral;
    sfu_precision precision = task->plan->precision;
    int32_t radius = weights->radius;
    sfu_rect rect = task->rect;
    sfu_rect covered = {rect.x - radius, rect.y - radius, rect.width + 2 * radius,
                        rect.height + 2 * radius};
    gpu_bilateral_args args = {sfu_gpu_view(&task->source),
                               sfu_gpu_view(&task->destination),
                               sfu_gpu_format(&operation->format),
                               sfu_gpu_number(fmin(sfu_spatial_exponent(weights, 1, 0), 1e4)),
                               sfu_gpu_number(sfu_range_exponent(operation)),
                               sfu_gpu_rect(covered),
                               radius,
                               groups_of(operation)};
    sfu_scratch records = sfu_gpu_scratch(task, (uint64_t)(sfu_rect_area(covered) * args.groups) *
                                                    4 * sfu_real_size(precision));
    SFU_LAUNCH(task, sfu_kernel_load_records, precision, args, .items = sfu_rect_area(covered),
               .buffers = {task->source.image.data, records.address});
    SFU_LAUNCH(task, sfu_kernel_average_disc, precision, args, .items = sfu_rect_area(rect),
               .buffers = {task->source.image.data, records.address, task->destination.image.data});
}

const sfu_gpu_method sfu_gpu_method_bilateral = {
    .name = "bilateral",
    .kind = SFU_WINDOW_BILATERAL,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES,
    .prepare = prepare,
    .enqueue = enqueue,
};
