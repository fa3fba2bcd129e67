#ifndef SFU_API_CONTEXT_H
#define SFU_API_CONTEXT_H

#include "ops/backend.h"

/* A context is its device: the public type is never defined. NULL gives the shared one. */
sfu_status sfu_context_open(sfu_context *context, sfu_device **device, sfu_error *error);

/* Opens the device that `params` names. */
sfu_status sfu_device_open(const sfu_context_params *params, sfu_device **device, sfu_error *error);

/* Refuses device memory on a device that has none. */
sfu_status sfu_memory_check(const sfu_device *device, const sfu_image *image, const char *role,
                            sfu_error *error);

#endif
