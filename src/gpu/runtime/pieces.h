/* Running a job in pieces that fit the device. An operation without a window blends if the job has
 * a mask, and then reads the destination too. */
#ifndef SFU_GPU_RUNTIME_PIECES_H
#define SFU_GPU_RUNTIME_PIECES_H

#include "gpu/runtime/method.h"

sfu_status sfu_gpu_run_pieces(const sfu_gpu_plan *plan, const sfu_job *job, sfu_error *error);

#endif
