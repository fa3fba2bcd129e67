/* Chooses the method for an operation, and passes the back end's calls on to it. */
#ifndef SFU_CPU_PLANNER_H
#define SFU_CPU_PLANNER_H

#include "cpu/method.h"

/* The registered methods, by index from 0; NULL past the last. */
const sfu_cpu_method *sfu_cpu_method_at(size_t index);

sfu_status sfu_cpu_prepare(sfu_device *device, const sfu_operation *operation,
                           sfu_prepared *prepared, sfu_error *error);

/* The same, but it never chooses `excluded`. */
sfu_status sfu_cpu_prepare_without(const sfu_cpu *cpu, const sfu_operation *operation,
                                   const sfu_cpu_method *excluded, sfu_prepared *prepared,
                                   sfu_error *error);

void sfu_cpu_release(sfu_device *device, const sfu_operation *operation, sfu_prepared *prepared);
sfu_status sfu_cpu_run(sfu_device *device, const sfu_operation *operation,
                       const sfu_prepared *prepared, const sfu_job *job, sfu_error *error);

#endif
