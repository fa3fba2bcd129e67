#include "gpu/runtime/task.h"

sfu_scratch sfu_gpu_scratch(sfu_gpu_task *task, uint64_t bytes) {
    /* No method holds as many as SFU_GPU_SLOTS at once. */
    int slot = __builtin_ctz(~task->slots_in_use);
    task->slots_in_use |= 1u << slot;
    task->sizes.slots[slot] = SFU_MAX(task->sizes.slots[slot], bytes);
    task->is_too_large |= bytes > task->gpu->properties.largest_buffer;
    return (sfu_scratch){task->workspace ? task->workspace->slots[slot] : NULL, slot};
}

void sfu_gpu_release(sfu_gpu_task *task, sfu_scratch scratch) {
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

int sfu_gpu_threads(sfu_gpu_task *task, sfu_gpu_kernel kernel, sfu_precision precision, int most) {
    int allowed = function_of(task, kernel, precision).most_threads,
        threads = task->gpu->block_size;
    while (threads > SFU_MIN(allowed, most) && threads > GPU_LEAST_THREADS)
        threads /= 2;
    return threads;
}

void sfu_gpu_enqueue(sfu_gpu_task *task, const sfu_gpu_call *call) {
    sfu_gpu_function function = function_of(task, call->kernel, call->precision);
    int threads = call->threads ? call->threads
                                : sfu_gpu_threads(task, call->kernel, call->precision, INT32_MAX);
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
