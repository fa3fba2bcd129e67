/* An open GPU of either API, and the workspaces that its runs borrow. */
#ifndef SFU_GPU_DEVICE_H
#define SFU_GPU_DEVICE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "filters/backend.h"
#include "gpu/driver.h"

/* One API in this process. */
typedef struct sfu_gpu_api {
    const sfu_backend *backend;
    const sfu_gpu_driver *driver;
    pthread_mutex_t lock;
    _Atomic pid_t process; /* the one that started the driver, or 0 */
    int count;             /* of devices, once it has started */
} sfu_gpu_api;

enum { SFU_GPU_SLOTS = 16 };

/* What one piece of work needs, or a workspace has. */
typedef struct sfu_gpu_sizes {
    size_t slots[SFU_GPU_SLOTS]; /* buffers on the device */
    size_t pinned;
} sfu_gpu_sizes;

/* A queue with its scratch memory. Work on a caller's stream may still be using an idle one; the
 * queue keeps later work behind that. */
typedef struct sfu_workspace {
    struct sfu_workspace *next;
    sfu_queue *queue;
    sfu_gpu_sizes sizes;
    void *slots[SFU_GPU_SLOTS], *pinned;
} sfu_workspace;

typedef struct sfu_gpu {
    sfu_device device;
    sfu_gpu_api *api;
    const sfu_gpu_driver *driver;
    sfu_session *session;
    sfu_gpu_facts facts;
    int block_size;  /* a power of two */
    uint64_t budget; /* bytes on the device for one run */

    pthread_mutex_t lock; /* guards what follows */
    sfu_workspace *idle;
    sfu_gpu_function functions[SFU_KERNEL_COUNT][SFU_PRECISIONS];
} sfu_gpu;

void sfu_gpu_list(sfu_gpu_api *api, sfu_device_visitor visit, void *user);
sfu_status sfu_gpu_open(sfu_gpu_api *api, const char *which, const sfu_context_params *params,
                        sfu_device **device, sfu_error *error);
void sfu_gpu_close(sfu_device *device);

/* Fails in the child of a fork, where no driver may be called and no lock taken. */
sfu_status sfu_gpu_check_process(const sfu_gpu_api *api, sfu_error *error);

sfu_status sfu_gpu_check_precision(const sfu_gpu *gpu, sfu_precision precision, sfu_error *error);

sfu_status sfu_gpu_allocate(sfu_device *device, size_t bytes, void **address, sfu_error *error);
void sfu_gpu_free(sfu_device *device, void *address);

sfu_status sfu_gpu_function_of(sfu_gpu *gpu, sfu_gpu_kernel kernel, sfu_precision precision,
                               sfu_gpu_function *function, sfu_error *error);

sfu_status sfu_workspace_take(sfu_gpu *gpu, sfu_workspace **workspace, sfu_error *error);
void sfu_workspace_return(sfu_gpu *gpu, sfu_workspace *workspace);

/* Makes each buffer at least as large as needed, with at most `limit` bytes on the device. */
sfu_status sfu_workspace_reserve(sfu_gpu *gpu, sfu_workspace *workspace,
                                 const sfu_gpu_sizes *needed, uint64_t limit, sfu_error *error);

/* Waits for its work, and frees its memory. */
void sfu_workspace_empty(sfu_gpu *gpu, sfu_workspace *workspace);

/* The bytes on the device. */
uint64_t sfu_gpu_total(const sfu_gpu_sizes *sizes);

#endif
