#include "gpu/common/planes.h"

gpu_planes sfu_planes_shape(gpu_axis x, gpu_axis y, int count) {
    int32_t pitch = (int32_t)sfu_round_up(x.count, 4);
    return (gpu_planes){(int64_t)pitch * y.count, x, y, pitch, count};
}

gpu_planes sfu_planes_over(sfu_rect rect, int count) {
    return sfu_planes_shape(sfu_axis(rect.x, rect.width), sfu_axis(rect.y, rect.height), count);
}

/* One period of a border that repeats; otherwise the image, and one sample of what lies outside. */
static gpu_axis bordered_axis(int32_t border, int32_t first, int32_t count, int32_t length) {
    int32_t period = sfu_border_period(border, length);
    if (period)
        return (gpu_axis){
            .first = first, .count = SFU_MIN(count, period), .repeats = count > period};
    int32_t ring = border == SFU_BORDER_NEAREST ? 0 : 1, start = SFU_MAX(first, -ring);
    return sfu_axis(start, SFU_MIN(first + count, length + ring) - start);
}

gpu_planes sfu_planes_for(const gpu_picture *picture, sfu_rect rect, int count) {
    return sfu_planes_shape(bordered_axis(picture->border, rect.x, rect.width, picture->width),
                            bordered_axis(picture->border, rect.y, rect.height, picture->height),
                            count);
}

sfu_rect sfu_window_cover(const gpu_window *window, sfu_rect rect) {
    return (sfu_rect){rect.x - window->anchor_x, rect.y - window->anchor_y,
                      rect.width + window->width - 1, rect.height + window->height - 1};
}

sfu_stack sfu_stack_take(sfu_gpu_task *task, sfu_precision precision, gpu_planes planes) {
    uint64_t bytes = (uint64_t)planes.size * (uint64_t)planes.count * sfu_real_size(precision);
    return (sfu_stack){planes, precision, sfu_gpu_scratch(task, bytes)};
}

int sfu_planes_layout(const sfu_operation *operation, int kernels, int skip_nan,
                      gpu_layout *layout) {
    bool by_alpha = operation->pointwise.weighs_by_alpha;
    int count = operation->format.colours;
    *layout = (gpu_layout){-1, -1, -1, -1, .skip_nan = skip_nan};
    if (skip_nan || (by_alpha && kernels > 1)) {
        layout->divisors = count;
        count *= 2;
    }
    if (by_alpha)
        layout->alpha = count++;
    if (by_alpha && skip_nan)
        layout->alpha_divisor = count++;
    return count;
}

sfu_stack sfu_stack_import(sfu_gpu_task *task, gpu_import_args args, const void *depths) {
    sfu_stack stack = sfu_stack_take(task, task->plan->precision, args.planes);
    args.source = sfu_gpu_view(&task->source);
    SFU_LAUNCH(task, import_planes, stack.precision, args, .items = sfu_planes_area(&args.planes),
               .buffers = {task->source.image.data, stack.memory.address, depths});
    return stack;
}

void sfu_stack_export(sfu_gpu_task *task, const sfu_stack *stack, gpu_export_args args,
                      const void *table, const void *choices) {
    args.source = sfu_gpu_view(&task->source);
    args.destination = sfu_gpu_view(&task->destination);
    args.planes = stack->planes;
    SFU_LAUNCH(task, export_planes, stack->precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {task->source.image.data, task->destination.image.data,
                           stack->memory.address, table, choices});
}

static sfu_stack transpose(sfu_gpu_task *task, sfu_stack in) {
    const int side = GPU_TRANSPOSE_SIDE;
    gpu_transpose_args args = {in.planes,
                               sfu_planes_shape(in.planes.y, in.planes.x, in.planes.count)};
    sfu_stack out = sfu_stack_take(task, in.precision, args.out);
    SFU_LAUNCH(task, transpose_planes, in.precision, args,
               .blocks = sfu_ceil_div(args.in.x.count, side) * sfu_ceil_div(args.in.y.count, side) *
                         args.in.count,
               .shared_bytes = side * (side + 1) * sfu_real_size(in.precision),
               .buffers = {in.memory.address, out.memory.address});
    sfu_gpu_drop(task, in.memory);
    return out;
}

/* The blocks lie on a grid of the whole image, so that a sum does not depend on the piece. */
static sfu_stack sum_columns(sfu_gpu_task *task, sfu_stack in, gpu_axis rows, int32_t length,
                             int32_t before, double *unit) {
    double scale = 1;
    while (in.precision != SFU_WHOLE && scale * length > 1)
        scale /= 2;
    *unit *= scale;
    int32_t first_block = (int32_t)sfu_floor_div(rows.first - before, length);
    int32_t last_block = (int32_t)sfu_floor_div(rows.first + rows.count - 1 - before, length);
    gpu_windows_args args = {.in = in.planes,
                             .out = sfu_planes_shape(in.planes.x, rows, in.planes.count),
                             .scale = sfu_gpu_number(scale),
                             .length = length,
                             .before = before,
                             .first_block = first_block,
                             .blocks = last_block - first_block + 1};
    sfu_stack out = sfu_stack_take(task, in.precision, args.out);
    SFU_LAUNCH(task, sum_windows, in.precision, args,
               .items = (int64_t)args.in.x.count * args.blocks * args.in.count,
               .buffers = {in.memory.address, out.memory.address});
    sfu_gpu_drop(task, in.memory);
    return transpose(task, out);
}

sfu_stack sfu_stack_sum_windows(sfu_gpu_task *task, sfu_stack stack, const gpu_window *window,
                                sfu_rect rect, double *unit) {
    *unit = 1;
    stack = sum_columns(task, stack, sfu_axis(rect.y, rect.height), window->height,
                        window->anchor_y, unit);
    return sum_columns(task, stack, sfu_axis(rect.x, rect.width), window->width, window->anchor_x,
                       unit);
}
