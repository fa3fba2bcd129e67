#include "gpu/runtime/table.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/runtime/workspace.h"

size_t sfu_table_append(sfu_gpu_table *table, size_t count) {
    size_t first = table->count;
    table->count += (size_t)sfu_round_up((int64_t)count, 4);
    if (table->count > table->capacity && !table->has_failed) {
        size_t capacity = SFU_MAX(table->count, table->capacity + table->capacity / 2);
        void *grown = realloc(table->values, capacity * sizeof *table->values);
        table->has_failed = !grown;
        if (grown) {
            table->values = grown;
            table->capacity = capacity;
        }
    }
    if (!table->has_failed)
        memset(table->values + first, 0, (table->count - first) * sizeof *table->values);
    return first;
}

void sfu_table_set(sfu_gpu_table *table, size_t index, double value) {
    if (!table->has_failed)
        table->values[index] = value;
}

static sfu_status send(sfu_gpu *gpu, sfu_queue *queue, void *address, const void *reals,
                       size_t bytes, sfu_error *error) {
    SFU_TRY(gpu->driver->begin(queue, NULL, error));
    SFU_TRY(gpu->driver->upload(queue, address, reals, bytes, error));
    SFU_TRY(gpu->driver->end(queue, error));
    return gpu->driver->wait(queue, error);
}

sfu_status sfu_table_upload(sfu_gpu_table *table, sfu_gpu *gpu, sfu_precision precision,
                            sfu_error *error) {
    if (table->has_failed)
        return SFU_NO_MEMORY(error);
    if (table->count == 0)
        return SFU_OK;
    for (size_t i = 0; precision == SFU_SINGLE && i < table->count; i++)
        memcpy((float *)table->values + i, &(float){(float)table->values[i]}, sizeof(float));
    size_t bytes = table->count * sfu_real_size(precision);
    SFU_TRY(sfu_gpu_allocate(&gpu->device, bytes, &table->address, error));
    sfu_workspace *workspace;
    sfu_status status = sfu_workspace_take(gpu, &workspace, error);
    if (status == SFU_OK) {
        status = send(gpu, workspace->queue, table->address, table->values, bytes, error);
        sfu_workspace_return(gpu, workspace);
    }
    if (status != SFU_OK)
        sfu_gpu_free(&gpu->device, table->address);
    return status;
}
