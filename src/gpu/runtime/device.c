#include "gpu/runtime/device.h"

#include <unistd.h>

sfu_status sfu_gpu_check_process(const sfu_gpu_api *api, sfu_error *error) {
    pid_t process = api->process;
    if (process == 0 || process == getpid())
        return SFU_OK;
    return SFU_FAIL(error, SFU_ERROR_DEVICE,
                    "%s was used before this process was forked, and GPU drivers do not survive a "
                    "fork: start the process afresh (spawn), or use the CPU",
                    api->backend->name);
}

sfu_status sfu_gpu_check_precision(const sfu_gpu *gpu, sfu_precision precision, sfu_error *error) {
    if (precision != SFU_DOUBLE || gpu->properties.has_double)
        return SFU_OK;
    return SFU_FAIL(error, SFU_ERROR_DEVICE,
                    "%s has no double precision (fp64), which f64 samples, extreme weights and "
                    "kuwahara on floats, with nodata or in linear light need",
                    gpu->device.name);
}

sfu_status sfu_gpu_function_of(sfu_gpu *gpu, sfu_gpu_kernel kernel, sfu_precision precision,
                               sfu_gpu_function *function, sfu_error *error) {
    SFU_TRY(sfu_gpu_check_precision(gpu, precision, error));
    sfu_status status = SFU_OK;
    pthread_mutex_lock(&gpu->lock);
    *function = gpu->functions[kernel][precision];
    if (!function->handle) {
        sfu_gpu_entry entry = sfu_gpu_entry_of(kernel, precision);
        status = gpu->driver->find(gpu->connection, &entry, function, error);
        if (status == SFU_OK)
            gpu->functions[kernel][precision] = *function;
    }
    pthread_mutex_unlock(&gpu->lock);
    return status;
}
