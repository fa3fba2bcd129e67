/* Correlating planes with kernels: directly, in two passes, or through the FFT. */
#ifndef SFU_GPU_CONVOLVE_CORRELATOR_H
#define SFU_GPU_CONVOLVE_CORRELATOR_H

#include "gpu/common/correlation.h"

#include "gpu/convolve/arguments.h"

/* A correlator by one method, or by the cheapest for SFU_METHOD_AUTO, for `planes` planes of the
 * plan's image. Its cost is infinite if the method cannot take these kernels. */
sfu_correlator sfu_correlator_by(sfu_method method, const sfu_gpu_plan *plan,
                                 const sfu_kernel kernels[], int count, int planes);

/* Puts the weights in the table. For the FFT, sfu_gpu_fft_load must follow. */
void sfu_correlator_load(sfu_correlator *correlator, sfu_gpu_table *table,
                         const sfu_kernel kernels[]);

/* The planes that the task's outputs need. */
gpu_planes sfu_correlation_input(const sfu_gpu_task *task, const sfu_correlation *how, int count);

/* The sums for the task's outputs. Releases `in`. */
sfu_gpu_planes sfu_correlate_planes(sfu_gpu_task *task, const sfu_correlation *how,
                                    sfu_gpu_planes in);

/* One pass of a separable correlator, along the rows of planes that are stored transposed. */
sfu_gpu_planes sfu_correlate_rows(sfu_gpu_task *task, const sfu_correlation *how,
                                  sfu_gpu_planes in);

/* The block size, and the shared memory, of the tiled direct kernels. */
int sfu_direct_threads(sfu_gpu_task *task, sfu_gpu_kernel kernel, size_t *shared_bytes);

static inline int64_t sfu_direct_tiles(sfu_rect rect, int threads) {
    return sfu_ceil_div(rect.width, GPU_TILE_WIDTH) *
           sfu_ceil_div(rect.height, threads / GPU_TILE_WIDTH * GPU_RUN);
}

#endif
