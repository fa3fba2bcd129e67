/* Running a job in pieces that fit the device. */
#ifndef SFU_GPU_RUNTIME_PIECES_H
#define SFU_GPU_RUNTIME_PIECES_H

#include "gpu/runtime/method.h"

sfu_status sfu_gpu_run_pieces(sfu_gpu *gpu, const sfu_operation *operation,
                              const sfu_gpu_plan *plan, const sfu_job *job, sfu_error *error);

#endif
