#ifndef SFU_CPU_CPU_H
#define SFU_CPU_CPU_H

#include "ops/backend.h"

extern const sfu_backend sfu_backend_cpu;

/* Its members of the same names. */
sfu_status sfu_cpu_copy(sfu_device *device, const sfu_job *job, sfu_error *error);
sfu_status sfu_cpu_blend(sfu_device *device, const sfu_format *format, const sfu_job *job,
                         sfu_error *error);

#endif
