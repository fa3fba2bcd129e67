#include "gpu/runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/runtime/workspace.h"

enum { USUAL_BLOCK_SIZE = 256, LARGEST_BLOCK_SIZE = 1024 };

sfu_status sfu_gpu_check_process(const sfu_gpu_api *api, sfu_error *error) {
    pid_t process = api->process;
    if (process == 0 || process == getpid())
        return SFU_OK;
    return SFU_FAIL(error, SFU_ERROR_DEVICE,
                    "%s was used before this process was forked, and GPU drivers do not survive a "
                    "fork: start the process afresh (spawn), or use the CPU",
                    api->backend->name);
}

static sfu_status start_driver(sfu_gpu_api *api, int *count, sfu_error *error) {
    SFU_TRY(sfu_gpu_check_process(api, error));
    /* Set first, so that the child of a fork never waits for this lock. */
    api->process = getpid();
    pthread_mutex_lock(&api->lock);
    *count = api->count;
    sfu_status status = *count > 0 ? SFU_OK : api->driver->start(count, error);
    if (status == SFU_OK)
        api->count = *count;
    pthread_mutex_unlock(&api->lock);
    return status;
}

static sfu_status describe(const sfu_gpu_api *api, int index, sfu_gpu_facts *facts,
                           sfu_error *error) {
    SFU_TRY(api->driver->describe(index, facts, error));
    if (facts->defect)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "%s: %s", facts->description, facts->defect);
    return SFU_OK;
}

void sfu_gpu_list(sfu_gpu_api *api, sfu_device_visitor visit, void *user) {
    sfu_error error;
    int count;
    if (start_driver(api, &count, &error) != SFU_OK) {
        visit(user, &(sfu_device_info){api->backend->name, error.message, false});
        return;
    }
    for (int index = 0; index < count; index++) {
        char name[32];
        sfu_gpu_facts facts;
        snprintf(name, sizeof name, "%s:%d", api->backend->name, index);
        bool usable = describe(api, index, &facts, &error) == SFU_OK;
        visit(user, &(sfu_device_info){name, usable ? facts.description : error.message, usable});
    }
}

static sfu_status connect_to(sfu_gpu *gpu, int index, sfu_error *error) {
    int count;
    SFU_TRY(start_driver(gpu->api, &count, error));
    if (index >= count)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "there is no such device; the last is %s:%d",
                        gpu->api->backend->name, count - 1);
    SFU_TRY(describe(gpu->api, index, &gpu->facts, error));
    return gpu->driver->open(index, &gpu->connection, error);
}

sfu_status sfu_gpu_open(sfu_gpu_api *api, const char *which, const sfu_context_params *params,
                        sfu_device **device, sfu_error *error) {
    const char *name = api->backend->name;
    size_t digits = which ? strspn(which, "0123456789") : 0;
    if (which && (digits == 0 || digits > 9 || which[digits]))
        return SFU_FAIL(error, SFU_ERROR_DEVICE,
                        "there is no device %s:%s; they are numbered, as in %s:0", name, which,
                        name);
    if (params->block_size < 0 || params->block_size > LARGEST_BLOCK_SIZE)
        return SFU_INVALID(error, "block size %d is outside 1..%d", params->block_size,
                           LARGEST_BLOCK_SIZE);
    sfu_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return SFU_NO_MEMORY(error);
    *gpu = (sfu_gpu){.device.backend = api->backend,
                     .api = api,
                     .driver = api->driver,
                     .block_size = GPU_LEAST_THREADS,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    int index = which ? (int)strtol(which, NULL, 10) : 0;
    snprintf(gpu->device.name, sizeof gpu->device.name, "%s:%d", name, index);

    sfu_error cause;
    sfu_status status = connect_to(gpu, index, &cause);
    if (status != SFU_OK) {
        sfu_error_set(error, "cannot use %s: %s", which ? gpu->device.name : name, cause.message);
        free(gpu);
        return status;
    }
    while (gpu->block_size < (params->block_size ? params->block_size : USUAL_BLOCK_SIZE))
        gpu->block_size *= 2;
    gpu->budget = params->memory_budget ? params->memory_budget : gpu->facts.memory;
    *device = &gpu->device;
    return SFU_OK;
}

void sfu_gpu_close(sfu_device *device) {
    sfu_gpu *gpu = (sfu_gpu *)device;
    bool has_driver = sfu_gpu_check_process(gpu->api, NULL) == SFU_OK;
    /* A run that needed no scratch memory may still be queued on a caller's stream. */
    if (has_driver)
        gpu->driver->drain(gpu->connection);
    sfu_workspaces_close(gpu, has_driver);
    if (has_driver)
        gpu->driver->close(gpu->connection);
    free(gpu);
}

sfu_status sfu_gpu_check_precision(const sfu_gpu *gpu, sfu_precision precision, sfu_error *error) {
    if (precision != SFU_DOUBLE || gpu->facts.has_double)
        return SFU_OK;
    return SFU_FAIL(error, SFU_ERROR_DEVICE,
                    "%s has no double precision (fp64), which f64 samples, extreme weights and "
                    "kuwahara on floats or in linear light need",
                    gpu->device.name);
}

sfu_status sfu_gpu_allocate(sfu_device *device, size_t bytes, void **address, sfu_error *error) {
    sfu_gpu *gpu = (sfu_gpu *)device;
    SFU_TRY(sfu_gpu_check_process(gpu->api, error));
    return sfu_gpu_claim(gpu, SFU_ON_DEVICE, bytes, address, error);
}

void sfu_gpu_free(sfu_device *device, void *address) {
    sfu_gpu *gpu = (sfu_gpu *)device;
    if (!address || sfu_gpu_check_process(gpu->api, NULL) != SFU_OK)
        return;
    gpu->driver->drain(gpu->connection);
    gpu->driver->free(gpu->connection, SFU_ON_DEVICE, address);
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
