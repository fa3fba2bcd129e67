#ifndef SFU_CPU_CPU_H
#define SFU_CPU_CPU_H

#include "ops/backend.h"

extern const sfu_backend sfu_backend_cpu;

/* Its members of the same names. */
sfu_status sfu_cpu_prepare(sfu_device *device, sfu_operation *operation, sfu_prepared *prepared,
                           sfu_error *error);
void sfu_cpu_release(sfu_device *device, const sfu_operation *operation, sfu_prepared *prepared);
sfu_status sfu_cpu_run(sfu_device *device, const sfu_operation *operation,
                       const sfu_prepared *prepared, const sfu_job *job, sfu_error *error);
sfu_status sfu_cpu_copy(sfu_device *device, const sfu_job *job, sfu_error *error);
sfu_status sfu_cpu_blend(sfu_device *device, const sfu_operation *operation, const sfu_job *job,
                         sfu_error *error);

#endif
