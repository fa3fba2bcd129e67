#include "gpu/common/planes.h"

gpu_planes sfu_planes_shape(gpu_axis x, gpu_axis y, int count) {
    int32_t pitch = (int32_t)sfu_round_up(x.count, 4);
    return (gpu_planes){(int64_t)pitch * y.count, x, y, pitch, count};
}

gpu_planes sfu_planes_over(sfu_rect rect, int count) {
    return sfu_planes_shape(sfu_axis(rect.x, rect.width), sfu_axis(rect.y, rect.height), count);
}

/* A periodic border needs one period. Any other needs the image, and one sample of the border. */
static gpu_axis bordered_axis(int32_t border, int32_t first, int32_t count, int32_t length) {
    int32_t period = sfu_border_period(border, length);
    if (period)
        return (gpu_axis){
            .first = first, .count = SFU_MIN(count, period), .repeats = count > period};
    int32_t ring = border == SFU_BORDER_NEAREST ? 0 : 1, start = SFU_MAX(first, -ring);
    return sfu_axis(start, SFU_MIN(first + count, length + ring) - start);
}

gpu_planes sfu_planes_for(const gpu_format *format, sfu_rect rect, int count) {
    return sfu_planes_shape(bordered_axis(format->border, rect.x, rect.width, format->width),
                            bordered_axis(format->border, rect.y, rect.height, format->height),
                            count);
}

sfu_rect sfu_window_cover(const gpu_window *window, sfu_rect rect) {
    return (sfu_rect){rect.x - window->anchor_x, rect.y - window->anchor_y,
                      rect.width + window->width - 1, rect.height + window->height - 1};
}

sfu_gpu_planes sfu_planes_take(sfu_gpu_task *task, sfu_precision precision, gpu_planes shape) {
    uint64_t bytes = (uint64_t)shape.size * (uint64_t)shape.count * sfu_real_size(precision);
    return (sfu_gpu_planes){shape, precision, sfu_gpu_scratch(task, bytes)};
}

gpu_layout sfu_planes_layout(const sfu_operation *operation) {
    sfu_plane_layout planes = sfu_lay_out_planes(operation, operation->format.colours);
    return (gpu_layout){planes.divisors,
                        planes.alpha,
                        planes.alpha_divisor,
                        planes.mask,
                        planes.count,
                        .coverage = -1,
                        .skip_nan = operation->format.skip_nan ? GPU_SKIP_SAMPLES : GPU_KEEP_NAN,
                        .weighs_by_mask = operation->pointwise.weighs_by_mask,
                        .keeps_premultiplied = sfu_keeps_premultiplied(operation),
                        .divides_by_alpha = sfu_divides_by_alpha(operation)};
}

sfu_gpu_planes sfu_planes_load(sfu_gpu_task *task, gpu_load_args args) {
    sfu_gpu_planes planes = sfu_planes_take(task, task->plan->precision, args.planes);
    args.source = sfu_gpu_view(&task->source);
    args.mask = sfu_gpu_mask(&task->mask);
    const sfu_view *gains = &task->inputs[task->operation->pointwise.gain_input];
    args.gains = sfu_gpu_view(gains);
    SFU_LAUNCH(task, sfu_kernel_load_planes, planes.precision, args,
               .items = sfu_planes_area(&args.planes),
               .buffers = {task->source.image.data, planes.memory.address, gains->image.data,
                           task->mask.image.data});
    return planes;
}

void sfu_planes_store(sfu_gpu_task *task, const sfu_gpu_planes *planes, gpu_store_args args,
                      const void *table, const void *positions) {
    args.source = sfu_gpu_view(&task->source);
    args.destination = sfu_gpu_view(&task->destination);
    args.planes = planes->shape;
    if (task->operation->pointwise.mixes_by_mask)
        args.mask = sfu_gpu_mask(&task->mask);
    args.format.rounding_bias = sfu_gpu_number(task->operation->pointwise.rounding_bias);
    SFU_LAUNCH(task, sfu_kernel_store_planes, planes->precision, args,
               .items = sfu_rect_area(task->rect),
               .buffers = {task->source.image.data, task->destination.image.data,
                           planes->memory.address, table, positions, task->mask.image.data});
}
