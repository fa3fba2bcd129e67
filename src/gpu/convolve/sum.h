/* What the methods for weighted sums share. */
#ifndef SFU_GPU_CONVOLVE_SUM_H
#define SFU_GPU_CONVOLVE_SUM_H

#include "gpu/convolve/correlator.h"

/* What loading and storing planes adds to a correlator's cost. */
#define SFU_PLANES_COST 200

/* The precision that the plan's types and weights need. */
sfu_precision sfu_sum_precision(const sfu_gpu_plan *plan);

/* For one kernel. Without a weight at the anchor, an output that is renormalized may have none. */
static inline bool sfu_sum_always_has_weight(const sfu_operation *operation) {
    const sfu_kernel *kernel = operation->window.sum.kernels;
    return operation->format.border != SFU_BORDER_RENORMALIZE ||
           sfu_kernel_weight(kernel, kernel->anchor.x, kernel->anchor.y) != 0;
}

#endif
