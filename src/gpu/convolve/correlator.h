/* Correlating planes with kernels: directly, in two passes, or through the FFT. */
#ifndef SFU_GPU_CONVOLVE_CORRELATOR_H
#define SFU_GPU_CONVOLVE_CORRELATOR_H

#include "gpu/common/correlation.h"

#include "gpu/convolve/arguments.h"

/* A correlator by one method, or by the cheapest for SFU_METHOD_AUTO, for `planes` planes of the
 * plan's image. Its cost is infinite if the method cannot take these kernels. */
sfu_correlator sfu_correlator_by(sfu_method method, const sfu_gpu_plan *plan,
                                 const sfu_kernel kernels[], int count, int planes);

/* Puts the weights in the plan's table, once the plan has its precision. A method whose correlator
 * may be the FFT must also call the second from its `precompute`. */
void sfu_correlator_load(sfu_correlator *correlator, sfu_gpu_plan *plan,
                         const sfu_kernel kernels[]);
void sfu_correlator_precompute(sfu_gpu_task *task, const sfu_correlator *correlator);

/* The planes that the task's outputs need. */
gpu_planes sfu_correlation_input(const sfu_gpu_task *task, const sfu_correlation *how, int count);

/* The sums for the task's outputs. Releases `in`. */
sfu_gpu_planes sfu_correlate_planes(sfu_gpu_task *task, const sfu_correlation *how,
                                    sfu_gpu_planes in);

/* One pass of a separable correlator, along the rows of planes that are stored transposed. */
sfu_gpu_planes sfu_correlate_rows(sfu_gpu_task *task, const sfu_correlation *how,
                                  sfu_gpu_planes in);

#endif
