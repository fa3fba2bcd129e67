/* An open GPU of either API. */
#ifndef SFU_GPU_RUNTIME_DEVICE_H
#define SFU_GPU_RUNTIME_DEVICE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "gpu/drivers/driver.h"
#include "ops/backend.h"

/* One API in this process. */
typedef struct sfu_gpu_api {
    const sfu_backend *backend;
    const sfu_gpu_driver *driver;
    pthread_mutex_t lock;
    _Atomic pid_t process; /* the one that started the driver, or 0 */
    int count;             /* of devices, once it has started */
} sfu_gpu_api;

typedef struct sfu_gpu {
    sfu_device device;
    sfu_gpu_api *api;
    const sfu_gpu_driver *driver;
    sfu_connection *connection;
    sfu_gpu_facts facts;
    int block_size;  /* a power of two */
    uint64_t budget; /* bytes on the device for one run */

    pthread_mutex_t lock; /* guards what follows */
    struct sfu_workspace *idle;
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

#endif
