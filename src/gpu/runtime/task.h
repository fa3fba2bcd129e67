/* One piece of a job, as the methods see it: all its pixels are on the device.
 *
 * A method is called twice for each piece. The first time nothing is launched and all addresses are
 * NULL, which measures the scratch memory that it needs. After a failure, calls do nothing, so a
 * method need not check them. */
#ifndef SFU_GPU_RUNTIME_TASK_H
#define SFU_GPU_RUNTIME_TASK_H

#include "gpu/runtime/workspace.h"

typedef struct sfu_gpu_plan sfu_gpu_plan;

typedef struct sfu_gpu_task {
    sfu_gpu *gpu;
    const sfu_operation *operation;
    const sfu_gpu_plan *plan;
    sfu_rect rect; /* of the destination */
    sfu_view source, destination, mask, inputs[SFU_MAX_INPUTS];
    sfu_view host_inputs[SFU_MAX_INPUTS]; /* packed host copies of those that came from the host */
    const sfu_view *slices;               /* the job's */

    sfu_workspace *workspace; /* NULL while measuring */
    sfu_gpu_sizes sizes;
    unsigned slots_in_use;
    bool is_too_large; /* for one launch */
    sfu_status status;
    sfu_error *error;
} sfu_gpu_task;

typedef struct sfu_scratch {
    void *address;
    int slot;
} sfu_scratch;

sfu_scratch sfu_gpu_scratch(sfu_gpu_task *task, uint64_t bytes);

/* Lets later launches reuse the memory. */
void sfu_gpu_release(sfu_gpu_task *task, sfu_scratch scratch);

typedef struct sfu_gpu_call {
    sfu_gpu_kernel kernel;
    sfu_precision precision;
    int64_t items; /* one thread runs for each; if this is 0, `blocks` and `threads` are given */
    int64_t blocks;
    int threads;
    size_t shared_bytes;
    const void *buffers[GPU_BUFFERS];
    const void *arguments;
    size_t arguments_size;
} sfu_gpu_call;

void sfu_gpu_enqueue(sfu_gpu_task *task, const sfu_gpu_call *call);

/* The rest are members of sfu_gpu_call, as designated initialisers. */
#define SFU_LAUNCH(task, kernel_, precision_, args, ...)                                           \
    sfu_gpu_enqueue(task, &(sfu_gpu_call){.kernel = (kernel_),                                     \
                                          .precision = (precision_),                               \
                                          .arguments = &(args),                                    \
                                          .arguments_size = sizeof(args),                          \
                                          __VA_ARGS__})

/* The block size for a kernel: the context's, unless the device or `most` limits it. */
int sfu_gpu_threads(sfu_gpu_task *task, sfu_gpu_kernel kernel, sfu_precision precision, int most);

#endif
