#include "gpu/runtime/table.h"

#include <stdlib.h>
#include <string.h>

#include "gpu/runtime/method.h"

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

size_t sfu_table_reserve(sfu_gpu_table *table, size_t count) {
    size_t first = table->computed;
    table->computed += count;
    return first;
}

static sfu_status send(const sfu_gpu_plan *plan, sfu_workspace *workspace, sfu_error *error) {
    const sfu_gpu_driver *driver = plan->gpu->driver;
    const sfu_gpu_table *table = &plan->table;
    SFU_TRY(driver->begin(workspace->queue, NULL, error));
    SFU_TRY(driver->upload(workspace->queue, table->address, table->values,
                           table->count * sfu_real_size(plan->precision), error));
    if (table->computed > 0) {
        sfu_gpu_task task = {plan->gpu, plan->operation, plan, .workspace = workspace,
                             .error = error};
        plan->method->precompute(&task);
        SFU_TRY(task.status);
    }
    SFU_TRY(driver->end(workspace->queue, error));
    return driver->wait(workspace->queue, error);
}

sfu_status sfu_table_upload(sfu_gpu_plan *plan, sfu_error *error) {
    sfu_gpu *gpu = plan->gpu;
    sfu_gpu_table *table = &plan->table;
    if (table->has_failed)
        return SFU_NO_MEMORY(error);
    if (table->count == 0)
        return SFU_OK;
    for (size_t i = 0; plan->precision == SFU_SINGLE && i < table->count; i++)
        memcpy((float *)table->values + i, &(float){(float)table->values[i]}, sizeof(float));
    size_t bytes = (table->count + table->computed) * sfu_real_size(plan->precision);
    SFU_TRY(sfu_gpu_allocate(&gpu->device, bytes, &table->address, error));
    sfu_workspace *workspace;
    sfu_status status = sfu_workspace_take(gpu, &workspace, error);
    if (status == SFU_OK) {
        status = send(plan, workspace, error);
        sfu_workspace_return(gpu, workspace);
    }
    if (status != SFU_OK)
        sfu_gpu_free(&gpu->device, table->address);
    return status;
}
