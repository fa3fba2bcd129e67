/* Correlating planes with kernels: directly, in two passes, or through the FFT. */
#ifndef SFU_GPU_CONVOLVE_CORRELATOR_H
#define SFU_GPU_CONVOLVE_CORRELATOR_H

#include "gpu/common/planes.h"

/* Picks the cheapest method unless `forced` names one, for about `planes` planes of the draft's
 * image. It fills in all but the places in the table. */
sfu_correlator sfu_correlator_choose(const sfu_gpu_draft *draft, const sfu_kernel kernels[],
                                     int count, int planes, sfu_method forced);

/* Puts the weights in the draft's table. */
void sfu_correlator_load(sfu_correlator *correlator, sfu_gpu_table *table,
                         const sfu_kernel kernels[]);

typedef struct sfu_correlation {
    const sfu_correlator *correlator;
    gpu_picture picture;
    gpu_layout layout;
    bool has_floats;  /* the samples may be negative, outsized or not finite */
    bool may_be_weak; /* the sums may be divided by very small ones */
} sfu_correlation;

/* The planes that the task's outputs need. */
gpu_planes sfu_correlation_input(const sfu_gpu_task *task, const sfu_correlation *how, int count);

/* The sums for the task's outputs. Drops `in`. */
sfu_stack sfu_correlate_stack(sfu_gpu_task *task, const sfu_correlation *how, sfu_stack in);

/* One pass of a separable correlator, along the rows of a stack that lies on its side. */
sfu_stack sfu_correlate_rows(sfu_gpu_task *task, const sfu_correlation *how, sfu_stack in);

/* The block size, and the shared memory, of the tiled direct kernels. */
int sfu_direct_threads(sfu_gpu_task *task, sfu_gpu_kernel kernel, size_t *shared_bytes);

static inline int64_t sfu_direct_tiles(sfu_rect rect, int threads) {
    return sfu_ceil_div(rect.width, GPU_TILE_WIDTH) *
           sfu_ceil_div(rect.height, threads / GPU_TILE_WIDTH * GPU_RUN);
}

/* ---- fft.c ---- */

/* The FFT needs every weight in the table. Only a Gaussian can have more than this. */
static inline bool sfu_gpu_fft_takes(const sfu_kernel *kernel) {
    return SFU_MAX(kernel->width, kernel->height) <= SFU_MAX_KERNEL_SIDE;
}

/* Fills in the cheapest tiles that fit the memory budget, and their cost. */
void sfu_gpu_fft_choose(sfu_correlator *correlator, const sfu_gpu_draft *draft, int planes);
void sfu_gpu_fft_load(sfu_correlator *correlator, sfu_gpu_table *table);
void sfu_gpu_fft_run(sfu_gpu_task *task, const sfu_correlation *how, const sfu_stack *in,
                     const sfu_stack *out);

/* ---- resample.c ---- */

/* Whether it is a Gaussian that is wide enough, and on plain bytes. */
bool sfu_gpu_can_resample(const sfu_operation *operation);

/* Makes the draft's separable Gaussian a resampling one, which widens its halo. */
void sfu_gpu_plan_resample(sfu_gpu_draft *draft);

#endif
