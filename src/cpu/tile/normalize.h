/* Scaling a filtered plane by the weight that went into it, which the renormalize border makes
 * vary.
 */
#ifndef SFU_CPU_TILE_NORMALIZE_H
#define SFU_CPU_TILE_NORMALIZE_H

#include "cpu/tile/planes.h"

/* The pixels whose windows no edge cuts. If there are none, it lies where the cuts meet. */
static inline sfu_rect sfu_uncut_rect(const sfu_operation *operation) {
    sfu_halo halo = operation->window.halo;
    sfu_size size = operation->format.size;
    return (sfu_rect){SFU_MIN(halo.left, size.width - 1), SFU_MIN(halo.top, size.height - 1),
                      SFU_MAX(size.width - halo.left - halo.right, 0),
                      SFU_MAX(size.height - halo.top - halo.bottom, 0)};
}

/* Whether results are divided by the weight inside the image. Layers have done that already. */
static inline bool sfu_renormalizes(const sfu_operation *operation) {
    return operation->format.border == SFU_BORDER_RENORMALIZE &&
           operation->window.kind != SFU_WINDOW_LAYERS;
}

/* The sum of one kernel's weights; 1 for a mean. */
double sfu_whole_weight(const sfu_operation *operation, int kernel);

/* Whether a renormalized window can have no weight inside the image, for a hole at its anchor. */
static inline bool sfu_may_miss_image(const sfu_operation *operation, int kernel) {
    const sfu_kernel *weights = &operation->window.sum.kernels[kernel];
    return operation->window.kind == SFU_WINDOW_SUM &&
           operation->format.border == SFU_BORDER_RENORMALIZE &&
           sfu_kernel_weight(weights, weights->anchor.x, weights->anchor.y) == 0;
}

/* Fills in the planes' `edges`, for the renormalize border. */
void sfu_edges_set_up(sfu_planes *planes, sfu_arena *arena);

/* Makes the weights that went into a row sum to `gain`. */
void sfu_normalize(const sfu_planes *planes, sfu_span span, int kernel, double gain, void *row);

#endif
