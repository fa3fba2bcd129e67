#include "api/context.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/growable.h"

#define MAX_THREADS 4096
#define TEXT_(number) #number
#define TEXT(number) TEXT_(number)

const char *sfu_version(void) {
    return TEXT(SFU_VERSION_MAJOR) "." TEXT(SFU_VERSION_MINOR) "." TEXT(SFU_VERSION_PATCH);
}

sfu_status sfu_context_create(const sfu_context_params *params, sfu_context **context,
                              sfu_error *error) {
    if (!context)
        return SFU_INVALID(error, "there is no place for the context");
    *context = NULL;
    sfu_context_params own;
    SFU_TRY(sfu_growable_copy(&own, sizeof own, params, "context", error));
    if (own.reserved)
        return SFU_INVALID(error, "the context's reserved field must be 0");
    if (own.threads < 0 || own.threads > MAX_THREADS)
        return SFU_INVALID(error, "threads %d is out of range: it must be from 0 (all) to %d",
                           own.threads, MAX_THREADS);
    if (own.block_size < 0)
        return SFU_INVALID(error, "block-size %d must not be negative", own.block_size);
    sfu_device *device;
    SFU_TRY(sfu_device_open(&own, &device, error));
    *context = (sfu_context *)device;
    return SFU_OK;
}

void sfu_context_destroy(sfu_context *context) {
    sfu_device *device = (sfu_device *)context;
    if (device)
        device->backend->close(device);
}

sfu_status sfu_context_open(sfu_context *context, sfu_device **device, sfu_error *error) {
    static _Atomic(sfu_context *) shared;
    if (!context)
        context = shared;
    if (!context) {
        sfu_context *fresh;
        SFU_TRY(sfu_context_create(NULL, &fresh, error));
        if (atomic_compare_exchange_strong(&shared, &context, fresh))
            context = fresh;
        else
            sfu_context_destroy(fresh);
    }
    *device = (sfu_device *)context;
    return SFU_OK;
}

const char *sfu_context_device(const sfu_context *context) {
    sfu_device *device;
    return sfu_context_open((sfu_context *)context, &device, NULL) == SFU_OK ? device->name : "cpu";
}
