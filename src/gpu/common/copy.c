#include "gpu/common/copy.h"

#include "gpu/runtime/pieces.h"

static void enqueue_pixels(sfu_gpu_task *task) {
    gpu_copy_args args = {sfu_gpu_view(&task->source), sfu_gpu_view(&task->destination),
                          sfu_gpu_view(&task->mask), sfu_gpu_picture(task->operation)};
    sfu_gpu_call call = {
        .kernel = task->plan->blends ? sfu_kernel_blend_pixels : sfu_kernel_copy_pixels,
        .precision = task->plan->precision,
        .items = sfu_rect_area(task->rect),
        .buffers = {task->source.image.data, task->destination.image.data, task->mask.image.data},
        .arguments = &args,
        .arguments_size = sizeof args};
    sfu_gpu_enqueue(task, &call);
}

sfu_status sfu_gpu_copy(sfu_device *device, const sfu_job *job, sfu_error *error) {
    int32_t from = job->source.image.type, to = job->destination.image.type;
    sfu_operation operation = {.format.white = 1};
    sfu_gpu_plan plan = {enqueue_pixels, from == to ? SFU_SINGLE : sfu_precision_for(from, to),
                         .grain = {1, 1}};
    return sfu_gpu_run_pieces((sfu_gpu *)device, &operation, &plan, job, error);
}

sfu_status sfu_gpu_blend(sfu_device *device, const sfu_format *format, const sfu_job *job,
                         sfu_error *error) {
    sfu_operation mixing = sfu_operation_on(format);
    sfu_gpu_plan plan = {enqueue_pixels,
                         sfu_precision_for(job->source.image.type, job->destination.image.type),
                         .grain = {1, 1}, .blends = true};
    if (job->mask.image.type == SFU_F64)
        plan.precision = SFU_DOUBLE;
    return sfu_gpu_run_pieces((sfu_gpu *)device, &mixing, &plan, job, error);
}
