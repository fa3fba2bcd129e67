/* The back end's `copy` and `blend`, which need no plan. */
#ifndef SFU_GPU_COMMON_COPY_H
#define SFU_GPU_COMMON_COPY_H

#include "ops/backend.h"

sfu_status sfu_gpu_copy(sfu_device *device, const sfu_job *job, sfu_error *error);
sfu_status sfu_gpu_blend(sfu_device *device, const sfu_format *format, const sfu_job *job,
                         sfu_error *error);

#endif
