/* Chooses a method for an operation: the back end's `prepare` and `release`. */
#ifndef SFU_GPU_PLANNER_H
#define SFU_GPU_PLANNER_H

#include "gpu/runtime/method.h"

/* The registered methods, then NULL. */
extern const sfu_gpu_method *const sfu_gpu_methods[];

sfu_status sfu_gpu_prepare(sfu_device *device, const sfu_operation *operation,
                           sfu_prepared *prepared, sfu_error *error);
void sfu_gpu_release_plan(sfu_device *device, const sfu_operation *operation,
                          sfu_prepared *prepared);

#endif
