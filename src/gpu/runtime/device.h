/* An open GPU of either API. */
#ifndef SFU_GPU_RUNTIME_DEVICE_H
#define SFU_GPU_RUNTIME_DEVICE_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "base/pool.h"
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
    sfu_gpu_properties properties;
    int block_size;          /* a power of two */
    sfu_pool *pool;          /* packs and unpacks host pixels */
    uint64_t budget;         /* bytes on the device for one run */
    const char *only_method; /* for tests: the name of the one method that may be planned */

    pthread_mutex_t lock;       /* guards what follows */
    struct sfu_workspace *idle; /* those that no run is using */
    sfu_gpu_function functions[SFU_KERNEL_COUNT][SFU_PRECISIONS];
} sfu_gpu;

/* Fails in the child of a fork, where no driver may be called and no lock taken. */
sfu_status sfu_gpu_check_process(const sfu_gpu_api *api, sfu_error *error);

sfu_status sfu_gpu_check_precision(const sfu_gpu *gpu, sfu_precision precision, sfu_error *error);

/* Loads or compiles the kernel on its first use. */
sfu_status sfu_gpu_function_of(sfu_gpu *gpu, sfu_gpu_kernel kernel, sfu_precision precision,
                               sfu_gpu_function *function, sfu_error *error);

#endif
