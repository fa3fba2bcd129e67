#include "gpu/backend.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/common/copy.h"
#include "gpu/runtime/pieces.h"

static void free_plan(sfu_gpu_plan *plan) {
    free(plan->correlators);
    free(plan);
}

static sfu_status complete(sfu_gpu *gpu, sfu_gpu_draft *draft, sfu_error *error) {
    static sfu_status (*const methods[])(sfu_gpu_draft *, sfu_error *) = {
        [SFU_WINDOW_MEAN] = sfu_gpu_plan_mean,         [SFU_WINDOW_SUM] = sfu_gpu_plan_sum,
        [SFU_WINDOW_QUADRANT] = sfu_gpu_plan_quadrant, [SFU_WINDOW_SECTOR] = sfu_gpu_plan_sector,
        [SFU_WINDOW_LAYERS] = sfu_gpu_plan_layers,
    };
    SFU_TRY(sfu_gpu_check_precision(gpu, draft->plan->precision, error));
    SFU_TRY(methods[draft->operation->window.kind](draft, error));
    SFU_TRY(sfu_gpu_check_precision(gpu, draft->plan->precision, error));
    return sfu_table_upload(&draft->table, gpu, &draft->plan->table, error);
}

static sfu_status prepare(sfu_device *device, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    sfu_gpu *gpu = (sfu_gpu *)device;
    SFU_TRY(sfu_gpu_check_process(gpu->api, error));
    sfu_gpu_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return SFU_NO_MEMORY(error);
    plan->precision = sfu_precision_for(operation->format.type, operation->format.out_type);
    plan->grain = (sfu_size){4, 1};
    plan->halo = operation->window.halo;
    sfu_gpu_draft draft = {gpu, operation, plan, .table.precision = plan->precision};
    sfu_status status = complete(gpu, &draft, error);
    free(draft.table.reals);
    if (status != SFU_OK) {
        free_plan(plan);
        return status;
    }
    prepared->state = plan;
    prepared->grain = plan->grain;
    prepared->halo = plan->halo;
    snprintf(prepared->method, sizeof prepared->method, "%s%s", draft.method,
             plan->precision == SFU_WHOLE    ? ""
             : plan->precision == SFU_DOUBLE ? ", f64"
                                             : ", f32");
    return SFU_OK;
}

static void release(sfu_device *device, const sfu_operation *operation, sfu_prepared *prepared) {
    (void)operation;
    sfu_gpu_plan *plan = prepared->state;
    sfu_gpu_free(device, plan->table);
    free_plan(plan);
}

static sfu_status run(sfu_device *device, const sfu_operation *operation,
                      const sfu_prepared *prepared, const sfu_job *job, sfu_error *error) {
    return sfu_gpu_run_pieces((sfu_gpu *)device, operation, prepared->state, job, error);
}

#define DEFINE_BACKEND(api)                                                                        \
    static sfu_gpu_api api##_api = {&sfu_backend_##api, &sfu_driver_##api,                         \
                                    .lock = PTHREAD_MUTEX_INITIALIZER};                            \
    static void list_##api(sfu_device_visitor visit, void *user) {                                 \
        sfu_gpu_list(&api##_api, visit, user);                                                     \
    }                                                                                              \
    static sfu_status open_##api(const char *which, const sfu_context_params *params,              \
                                 sfu_device **device, sfu_error *error) {                          \
        return sfu_gpu_open(&api##_api, which, params, device, error);                             \
    }                                                                                              \
    const sfu_backend sfu_backend_##api = {.name = #api,                                           \
                                           .has_device_memory = true,                              \
                                           .list = list_##api,                                     \
                                           .open = open_##api,                                     \
                                           .close = sfu_gpu_close,                                 \
                                           .prepare = prepare,                                     \
                                           .release = release,                                     \
                                           .run = run,                                             \
                                           .copy = sfu_gpu_copy,                                   \
                                           .blend = sfu_gpu_blend,                                 \
                                           .allocate = sfu_gpu_allocate,                           \
                                           .free = sfu_gpu_free};

DEFINE_BACKEND(cuda)
DEFINE_BACKEND(opencl)
