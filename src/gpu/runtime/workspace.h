/* The queues and scratch memory that a device keeps, and that its runs borrow. */
#ifndef SFU_GPU_RUNTIME_WORKSPACE_H
#define SFU_GPU_RUNTIME_WORKSPACE_H

#include "gpu/runtime/device.h"

enum { SFU_GPU_SLOTS = 16 };

/* What one piece of work needs, or a workspace has. */
typedef struct sfu_gpu_sizes {
    size_t slots[SFU_GPU_SLOTS]; /* buffers on the device */
    size_t pinned;
} sfu_gpu_sizes;

/* A queue with its scratch memory. Work on a caller's stream may still be using an idle
 * workspace, which is safe because the queue runs later work after it. */
typedef struct sfu_workspace {
    struct sfu_workspace *next;
    sfu_queue *queue;
    sfu_gpu_sizes sizes;
    void *slots[SFU_GPU_SLOTS], *pinned;
} sfu_workspace;

sfu_status sfu_workspace_take(sfu_gpu *gpu, sfu_workspace **workspace, sfu_error *error);
void sfu_workspace_return(sfu_gpu *gpu, sfu_workspace *workspace);

/* Makes each buffer at least as large as needed, with at most `limit` bytes on the device. */
sfu_status sfu_workspace_reserve(sfu_gpu *gpu, sfu_workspace *workspace,
                                 const sfu_gpu_sizes *needed, uint64_t limit, sfu_error *error);

/* Waits for its work, and frees its memory. */
void sfu_workspace_empty(sfu_gpu *gpu, sfu_workspace *workspace);

/* The bytes on the device. */
uint64_t sfu_gpu_total(const sfu_gpu_sizes *sizes);

/* The back end's `allocate` and `free`. */
sfu_status sfu_gpu_allocate(sfu_device *device, size_t bytes, void **address, sfu_error *error);
void sfu_gpu_free(sfu_device *device, void *address);

/* All must be idle. Without a driver, as after a fork, only the host's memory is freed. */
void sfu_workspaces_close(sfu_gpu *gpu, bool has_driver);

#endif
