/* Correlation through the FFT; see fft.c. */
#ifndef SFU_GPU_FFT_FFT_H
#define SFU_GPU_FFT_FFT_H

#include "gpu/common/correlation.h"

/* The FFT needs every weight in the table. Only a Gaussian can be larger than this. */
static inline bool sfu_gpu_fft_takes(const sfu_kernel *kernel) {
    return SFU_MAX(kernel->width, kernel->height) <= SFU_MAX_KERNEL_SIDE;
}

/* Fills in the cheapest tiles that fit the memory budget, and their cost. */
void sfu_gpu_fft_choose(sfu_correlator *correlator, const sfu_gpu_plan *plan, int planes);

/* Puts the twiddle factors in the plan's table, and reserves room there for the kernels' spectra.
 */
void sfu_gpu_fft_load(sfu_correlator *correlator, sfu_gpu_plan *plan);

/* Fills in that room. */
void sfu_gpu_fft_precompute(sfu_gpu_task *task, const sfu_correlator *correlator);

void sfu_gpu_fft_run(sfu_gpu_task *task, const sfu_correlation *how, const sfu_gpu_planes *in,
                     const sfu_gpu_planes *out);

#endif
