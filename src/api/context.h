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

/* Allocates packed pixels over `rect`, otherwise like `like`. The view has no data on failure. */
sfu_status sfu_view_alloc(sfu_device *device, const sfu_image *like, sfu_rect rect, sfu_view *view,
                          sfu_error *error);
void sfu_view_free(sfu_device *device, sfu_view *view);

/* If `rect` of `view` shares bytes with the job's destination, copies it to `copy`, which the
 * caller frees, and makes `view` that. */
sfu_status sfu_view_detach(sfu_device *device, const sfu_job *job, sfu_rect rect, sfu_view *view,
                           sfu_view *copy, sfu_error *error);

#endif
