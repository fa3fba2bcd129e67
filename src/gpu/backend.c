#include "gpu/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "gpu/common/copy.h"
#include "gpu/planner.h"
#include "gpu/runtime/pieces.h"

enum { SMALLEST_BLOCK_SIZE = 64, USUAL_BLOCK_SIZE = 256, LARGEST_BLOCK_SIZE = 1024 };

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

static sfu_status describe(const sfu_gpu_api *api, int index, sfu_gpu_properties *properties,
                           sfu_error *error) {
    SFU_TRY(api->driver->describe(index, properties, error));
    if (properties->why_unusable)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "%s: %s", properties->description,
                        properties->why_unusable);
    return SFU_OK;
}

static void list_devices(sfu_gpu_api *api, sfu_device_visitor visit, void *user) {
    sfu_error error;
    int count;
    if (start_driver(api, &count, &error) != SFU_OK) {
        visit(user, &(sfu_device_info){api->backend->name, error.message, false});
        return;
    }
    for (int index = 0; index < count; index++) {
        char name[32];
        sfu_gpu_properties properties;
        snprintf(name, sizeof name, "%s:%d", api->backend->name, index);
        bool usable = describe(api, index, &properties, &error) == SFU_OK;
        visit(user,
              &(sfu_device_info){name, usable ? properties.description : error.message, usable});
    }
}

static sfu_status connect_to(sfu_gpu *gpu, int index, sfu_error *error) {
    int count;
    SFU_TRY(start_driver(gpu->api, &count, error));
    if (index >= count)
        return SFU_FAIL(error, SFU_ERROR_DEVICE, "there is no such device; the last is %s:%d",
                        gpu->api->backend->name, count - 1);
    SFU_TRY(describe(gpu->api, index, &gpu->properties, error));
    return gpu->driver->open(index, gpu->connection, error);
}

static sfu_status open_device(sfu_gpu_api *api, const char *which, const sfu_context_params *params,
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
    sfu_gpu *gpu = calloc(1, sizeof *gpu + api->driver->connection_size);
    sfu_pool *pool = sfu_pool_create(params->threads ? params->threads : sfu_usable_cores());
    if (!gpu || !pool) {
        sfu_pool_destroy(pool);
        free(gpu);
        return SFU_NO_MEMORY(error);
    }
    *gpu = (sfu_gpu){.device.backend = api->backend,
                     .api = api,
                     .driver = api->driver,
                     .connection = (sfu_connection *)(gpu + 1),
                     .block_size = SMALLEST_BLOCK_SIZE,
                     .pool = pool,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    int index = which ? (int)strtol(which, NULL, 10) : 0;
    snprintf(gpu->device.name, sizeof gpu->device.name, "%s:%d", name, index);

    sfu_error cause;
    sfu_status status = connect_to(gpu, index, &cause);
    if (status != SFU_OK) {
        sfu_error_set(error, "cannot use %s: %s", which ? gpu->device.name : name, cause.message);
        sfu_pool_destroy(pool);
        free(gpu);
        return status;
    }
    while (gpu->block_size < (params->block_size ? params->block_size : USUAL_BLOCK_SIZE))
        gpu->block_size *= 2;
    gpu->budget = params->memory_budget ? params->memory_budget : gpu->properties.memory;
    *device = &gpu->device;
    return SFU_OK;
}

static void close_device(sfu_device *device) {
    sfu_gpu *gpu = (sfu_gpu *)device;
    bool has_driver = sfu_gpu_check_process(gpu->api, NULL) == SFU_OK;
    /* A run that needed no scratch memory may still be queued on a caller's stream. */
    if (has_driver)
        gpu->driver->synchronize(gpu->connection);
    sfu_workspaces_close(gpu, has_driver);
    if (has_driver)
        gpu->driver->close(gpu->connection);
    sfu_pool_destroy(gpu->pool);
    free(gpu);
}

static sfu_status run(sfu_device *device, const sfu_operation *operation,
                      const sfu_prepared *prepared, const sfu_job *job, sfu_error *error) {
    (void)device, (void)operation;
    return sfu_gpu_run_pieces(prepared->state, job, error);
}

#define DEFINE_BACKEND(api)                                                                        \
    static sfu_gpu_api api##_api = {&sfu_backend_##api, &sfu_driver_##api,                         \
                                    .lock = PTHREAD_MUTEX_INITIALIZER};                            \
    static void list_##api(sfu_device_visitor visit, void *user) {                                 \
        list_devices(&api##_api, visit, user);                                                     \
    }                                                                                              \
    static sfu_status open_##api(const char *which, const sfu_context_params *params,              \
                                 sfu_device **device, sfu_error *error) {                          \
        return open_device(&api##_api, which, params, device, error);                              \
    }                                                                                              \
    const sfu_backend sfu_backend_##api = {.name = #api,                                           \
                                           .has_device_memory = true,                              \
                                           .list = list_##api,                                     \
                                           .open = open_##api,                                     \
                                           .close = close_device,                                  \
                                           .prepare = sfu_gpu_prepare,                             \
                                           .release = sfu_gpu_release_plan,                        \
                                           .run = run,                                             \
                                           .copy = sfu_gpu_copy,                                   \
                                           .blend = sfu_gpu_blend,                                 \
                                           .allocate = sfu_gpu_allocate,                           \
                                           .free = sfu_gpu_free};

DEFINE_BACKEND(cuda)
DEFINE_BACKEND(opencl)
