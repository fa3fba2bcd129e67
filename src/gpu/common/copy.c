#include "gpu/common/copy.h"

#include "gpu/common/views.h"
#include "gpu/runtime/pieces.h"

static void enqueue(sfu_gpu_task *task) {
    const sfu_image *mask = &task->mask.image;
    gpu_copy_args args = {sfu_gpu_view(&task->source), sfu_gpu_view(&task->destination),
                          sfu_gpu_mask(&task->mask), sfu_gpu_format(&task->operation->format),
                          .keeps_premultiplied = sfu_keeps_premultiplied(task->operation)};
    SFU_LAUNCH(task, mask->type ? sfu_kernel_blend_pixels : sfu_kernel_copy_pixels,
               task->plan->precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {task->source.image.data, task->destination.image.data, mask->data});
}

static sfu_status run(sfu_device *device, const sfu_format *format, sfu_precision precision,
                      const sfu_job *job, sfu_error *error) {
    static const sfu_gpu_method method = {.enqueue = enqueue};
    sfu_operation operation = sfu_operation_on(format);
    sfu_gpu_plan plan = {(sfu_gpu *)device, &operation, &method, precision, .grain = {1, 1}};
    return sfu_gpu_run_pieces(&plan, job, error);
}

sfu_status sfu_gpu_copy(sfu_device *device, const sfu_job *job, sfu_error *error) {
    int32_t from = job->source.image.type, to = job->destination.image.type;
    sfu_job unmasked = *job;
    unmasked.mask = (sfu_view){0};
    return run(device, &(sfu_format){.white = 1},
               from == to ? SFU_SINGLE : sfu_precision_for(from, to), &unmasked, error);
}

sfu_status sfu_gpu_blend(sfu_device *device, const sfu_format *format, const sfu_job *job,
                         sfu_error *error) {
    sfu_precision precision =
        sfu_precision_for(job->source.image.type, job->destination.image.type);
    return run(device, format, job->mask.image.type == SFU_F64 ? SFU_DOUBLE : precision, job,
               error);
}
