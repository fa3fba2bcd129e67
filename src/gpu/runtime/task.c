#include "gpu/runtime/task.h"

sfu_scratch sfu_gpu_scratch(sfu_gpu_task *task, uint64_t bytes) {
    /* No method holds as many as SFU_GPU_SLOTS at once. */
    int slot = __builtin_ctz(~task->slots_in_use);
    task->slots_in_use |= 1u << slot;
    task->sizes.slots[slot] = SFU_MAX(task->sizes.slots[slot], bytes);
    task->is_too_large |= bytes > task->gpu->facts.largest_buffer;
    return (sfu_scratch){task->workspace ? task->workspace->slots[slot] : NULL, slot};
}

void sfu_gpu_drop(sfu_gpu_task *task, sfu_scratch scratch) {
    task->slots_in_use &= ~(1u << scratch.slot);
}

static sfu_gpu_function function_of(sfu_gpu_task *task, sfu_gpu_kernel kernel,
                                    sfu_precision precision) {
    sfu_gpu_function function = {0};
    if (task->status == SFU_OK)
        task->status = sfu_gpu_function_of(task->gpu, kernel, precision, &function, task->error);
    if (task->status == SFU_OK && function.most_threads < GPU_LEAST_THREADS)
        task->status = SFU_FAIL(task->error, SFU_ERROR_DEVICE,
                                "%s runs %s on only %d threads at once, and it needs %d",
                                task->gpu->device.name, sfu_gpu_entry_of(kernel, precision).symbol,
                                function.most_threads, GPU_LEAST_THREADS);
    return function;
}

static int threads_within(const sfu_gpu *gpu, int most) {
    int threads = gpu->block_size;
    while (threads > most && threads > GPU_LEAST_THREADS)
        threads /= 2;
    return threads;
}

int sfu_gpu_threads(sfu_gpu_task *task, sfu_gpu_kernel kernel, sfu_precision precision, int most) {
    int allowed = function_of(task, kernel, precision).most_threads;
    return threads_within(task->gpu, SFU_MIN(allowed, most));
}

void sfu_gpu_enqueue(sfu_gpu_task *task, const sfu_gpu_call *call) {
    sfu_gpu_function function = function_of(task, call->kernel, call->precision);
    int threads = call->threads ? call->threads : threads_within(task->gpu, function.most_threads);
    int64_t blocks = call->items ? sfu_ceil_div(call->items, threads) : call->blocks;
    task->is_too_large |= blocks * threads > INT32_MAX;
    if (!task->workspace || task->status != SFU_OK)
        return;
    sfu_gpu_launch launch = {.function = function.handle,
                             .blocks = (uint32_t)blocks,
                             .threads = (uint32_t)threads,
                             .shared_bytes = (uint32_t)call->shared_bytes,
                             .buffers = call->buffers,
                             .arguments = call->arguments,
                             .arguments_size = call->arguments_size};
    task->status = task->gpu->driver->launch(task->workspace->queue, &launch, task->error);
}

gpu_view sfu_gpu_view(const sfu_view *view) {
    const sfu_image *image = &view->image;
    int64_t size = (int64_t)sfu_type_size(image->type);
    return (gpu_view){.row_stride = image->row_stride,
                      .pixel_stride = image->pixel_stride,
                      .channel_stride = image->channel_stride,
                      .rect = sfu_gpu_rect(sfu_view_rect(view)),
                      .type = image->type,
                      .channels = image->channels,
                      .order = image->order,
                      .is_packed = image->order == SFU_ORDER_RGBA &&
                                   image->pixel_stride == size * image->channels &&
                                   (image->channels == 1 || image->channel_stride == size)};
}

gpu_picture sfu_gpu_picture(const sfu_operation *operation) {
    return (gpu_picture){.full = sfu_gpu_number(operation->format.white),
                         .width = operation->format.size.width,
                         .height = operation->format.size.height,
                         .border = operation->format.border,
                         .colours = operation->format.colours,
                         .alpha = operation->format.alpha,
                         .linear = operation->format.linear};
}

bool sfu_is_plain_bytes(const sfu_operation *operation, int32_t out_type) {
    unsigned supported = SFU_FEATURE_OFFSET | SFU_FEATURE_OTHER_TYPE;
    return operation->format.type == SFU_U8 && out_type == SFU_U8 &&
           operation->format.channels <= 4 && !(sfu_operation_features(operation) & ~supported);
}

void sfu_gpu_byte_views(const sfu_gpu_task *task, gpu_view *source, gpu_view *destination) {
    sfu_view in = task->source, out = task->destination;
    const sfu_window *window = &task->operation->window;
    bool takes_luma =
        window->kind == SFU_WINDOW_QUADRANT && window->quadrant.guide == SFU_GUIDE_LUMA;
    if (in.image.order == out.image.order && !takes_luma)
        in.image.order = out.image.order = SFU_ORDER_RGBA;
    *source = sfu_gpu_view(&in);
    *destination = sfu_gpu_view(&out);
}
