/* The list of back ends, and finding a device by name. */
#include <string.h>

#include "api/context.h"
#include "base/error.h"
#include "cpu/cpu.h"
#include "gpu/backend.h"

static const sfu_backend *const backends[] = {
    &sfu_backend_cpu,
    &sfu_backend_cuda,
    &sfu_backend_opencl,
};

void sfu_devices(sfu_device_visitor visit, void *user) {
    for (size_t i = 0; visit && i < SFU_COUNT(backends); i++)
        backends[i]->list(visit, user);
}

sfu_status sfu_device_open(const sfu_context_params *params, sfu_device **device,
                           sfu_error *error) {
    const char *name = params->device ? params->device : "cpu";
    size_t length = strcspn(name, ":");
    for (size_t i = 0; i < SFU_COUNT(backends); i++)
        if (strlen(backends[i]->name) == length && strncmp(backends[i]->name, name, length) == 0)
            return backends[i]->open(name[length] ? name + length + 1 : NULL, params, device,
                                     error);
    return SFU_FAIL(error, SFU_ERROR_DEVICE,
                    "there is no device '%.80s': names start with cpu, cuda or opencl", name);
}
