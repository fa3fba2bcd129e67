/* Images that the library allocates, in host or device memory. */
#ifndef SFU_ENGINE_MEMORY_H
#define SFU_ENGINE_MEMORY_H

#include "ops/backend.h"

/* Allocates packed pixels over `rect`, otherwise like `like`. The view has no data on failure. */
sfu_status sfu_view_alloc(sfu_device *device, const sfu_image *like, sfu_rect rect, sfu_view *view,
                          sfu_error *error);
void sfu_view_free(sfu_device *device, sfu_view *view);

/* Makes a host view that repeats one pixel over `rect`, with the type and channels of `like`. Free
 * it with sfu_view_free. */
sfu_status sfu_flat_view(const sfu_image *like, double colour, double alpha, sfu_rect rect,
                         sfu_view *view, sfu_error *error);

/* If `rect` of `view` shares bytes with the job's destination, copies it to `copy`, which the
 * caller frees, and makes `view` that. */
sfu_status sfu_view_detach(sfu_device *device, const sfu_job *job, sfu_rect rect, sfu_view *view,
                           sfu_view *copy, sfu_error *error);

#endif
