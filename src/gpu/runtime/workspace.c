#include "gpu/runtime/workspace.h"

#include <stdlib.h>

/* True if that freed anything. */
static bool empty_idle_workspaces(sfu_gpu *gpu) {
    uint64_t freed = 0;
    pthread_mutex_lock(&gpu->lock);
    for (sfu_workspace *workspace = gpu->idle; workspace; workspace = workspace->next) {
        freed += sfu_gpu_total(&workspace->sizes);
        sfu_workspace_empty(gpu, workspace);
    }
    pthread_mutex_unlock(&gpu->lock);
    return freed > 0;
}

/* If the device is full, it frees the idle workspaces' memory and tries again. */
static sfu_status allocate(sfu_gpu *gpu, sfu_gpu_memory kind, size_t bytes, void **address,
                           sfu_error *error) {
    if (bytes > gpu->properties.largest_buffer)
        return SFU_FAIL(
            error, SFU_ERROR_MEMORY,
            "out of GPU memory: %zu bytes are more than the %llu of %s's largest buffer", bytes,
            (unsigned long long)gpu->properties.largest_buffer, gpu->device.name);
    sfu_status status = gpu->driver->allocate(gpu->connection, kind, bytes, address, error);
    if (status == SFU_ERROR_MEMORY && empty_idle_workspaces(gpu))
        status = gpu->driver->allocate(gpu->connection, kind, bytes, address, error);
    return status;
}

sfu_status sfu_gpu_allocate(sfu_device *device, size_t bytes, void **address, sfu_error *error) {
    sfu_gpu *gpu = (sfu_gpu *)device;
    SFU_TRY(sfu_gpu_check_process(gpu->api, error));
    return allocate(gpu, SFU_ON_DEVICE, bytes, address, error);
}

void sfu_gpu_free(sfu_device *device, void *address) {
    sfu_gpu *gpu = (sfu_gpu *)device;
    if (!address || sfu_gpu_check_process(gpu->api, NULL) != SFU_OK)
        return;
    gpu->driver->synchronize(gpu->connection);
    gpu->driver->free(gpu->connection, SFU_ON_DEVICE, address);
}

sfu_status sfu_workspace_take(sfu_gpu *gpu, sfu_workspace **workspace, sfu_error *error) {
    pthread_mutex_lock(&gpu->lock);
    *workspace = gpu->idle;
    if (gpu->idle)
        gpu->idle = gpu->idle->next;
    pthread_mutex_unlock(&gpu->lock);
    if (*workspace)
        return SFU_OK;

    sfu_workspace *made = calloc(1, sizeof *made + gpu->driver->queue_size);
    if (!made)
        return SFU_NO_MEMORY(error);
    made->queue = (sfu_queue *)(made + 1);
    sfu_status status = gpu->driver->open_queue(gpu->connection, made->queue, error);
    if (status == SFU_OK)
        *workspace = made;
    else
        free(made);
    return status;
}

void sfu_workspace_return(sfu_gpu *gpu, sfu_workspace *workspace) {
    pthread_mutex_lock(&gpu->lock);
    workspace->next = gpu->idle;
    gpu->idle = workspace;
    pthread_mutex_unlock(&gpu->lock);
}

uint64_t sfu_gpu_total(const sfu_gpu_sizes *sizes) {
    uint64_t total = 0;
    for (int i = 0; i < SFU_GPU_SLOTS; i++)
        total += sizes->slots[i];
    return total;
}

static void discard(sfu_gpu *gpu, const sfu_workspace *workspace, sfu_gpu_memory kind,
                    void **address, size_t *size) {
    if (*size == 0)
        return;
    if (gpu->driver->wait(workspace->queue, NULL) != SFU_OK)
        gpu->driver->synchronize(gpu->connection);
    gpu->driver->free(gpu->connection, kind, *address);
    *address = NULL;
    *size = 0;
}

void sfu_workspace_empty(sfu_gpu *gpu, sfu_workspace *workspace) {
    for (int i = 0; i < SFU_GPU_SLOTS; i++)
        discard(gpu, workspace, SFU_ON_DEVICE, &workspace->slots[i], &workspace->sizes.slots[i]);
    discard(gpu, workspace, SFU_PINNED, &workspace->pinned, &workspace->sizes.pinned);
}

static sfu_status grow(sfu_gpu *gpu, const sfu_workspace *workspace, sfu_gpu_memory kind,
                       void **address, size_t *size, size_t needed, sfu_error *error) {
    if (needed <= *size)
        return SFU_OK;
    discard(gpu, workspace, kind, address, size);
    SFU_TRY(allocate(gpu, kind, needed, address, error));
    *size = needed;
    return SFU_OK;
}

sfu_status sfu_workspace_reserve(sfu_gpu *gpu, sfu_workspace *workspace,
                                 const sfu_gpu_sizes *needed, uint64_t limit, sfu_error *error) {
    sfu_gpu_sizes *held = &workspace->sizes;
    uint64_t total = 0;
    for (int i = 0; i < SFU_GPU_SLOTS; i++)
        total += SFU_MAX(held->slots[i], needed->slots[i]);
    for (int i = 0; total > limit && i < SFU_GPU_SLOTS; i++)
        if (held->slots[i] > needed->slots[i])
            discard(gpu, workspace, SFU_ON_DEVICE, &workspace->slots[i], &held->slots[i]);

    sfu_status status =
        grow(gpu, workspace, SFU_PINNED, &workspace->pinned, &held->pinned, needed->pinned, error);
    for (int i = 0; status == SFU_OK && i < SFU_GPU_SLOTS; i++)
        status = grow(gpu, workspace, SFU_ON_DEVICE, &workspace->slots[i], &held->slots[i],
                      needed->slots[i], error);
    if (status != SFU_OK)
        sfu_workspace_empty(gpu, workspace);
    return status;
}

void sfu_workspaces_close(sfu_gpu *gpu, bool has_driver) {
    for (sfu_workspace *workspace = gpu->idle, *next; workspace; workspace = next) {
        next = workspace->next;
        if (has_driver) {
            sfu_workspace_empty(gpu, workspace);
            gpu->driver->close_queue(workspace->queue);
        }
        free(workspace);
    }
}
