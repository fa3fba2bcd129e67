/* Scales a filtered row so that the weights that went into it have a given sum. Under the
 * renormalize border that factor changes from pixel to pixel near the image's edges. */
#ifndef SFU_CPU_TILE_NORMALIZE_H
#define SFU_CPU_TILE_NORMALIZE_H

#include "cpu/tile/pixels.h"

/* The pixels whose windows lie wholly inside the image. If there are none, it is empty, and starts
 * at the first pixel whose window clears the left and top edges, or else at the last. */
static inline sfu_rect sfu_interior(const sfu_operation *operation) {
    sfu_halo halo = operation->window.halo;
    sfu_size size = operation->format.size;
    return (sfu_rect){SFU_MIN(halo.left, size.width - 1), SFU_MIN(halo.top, size.height - 1),
                      SFU_MAX(size.width - halo.left - halo.right, 0),
                      SFU_MAX(size.height - halo.top - halo.bottom, 0)};
}

/* The sum of one kernel's weights; 1 for any other window. */
double sfu_whole_weight(const sfu_operation *operation, int kernel);

bool sfu_has_hole_at_anchor(const sfu_operation *operation, int kernel);

/* Whether a renormalized kernel can have no weight inside the image, as it has none at its anchor.
 */
bool sfu_may_miss_image(const sfu_operation *operation, int kernel);

typedef struct sfu_normalizer {
    const sfu_pixels *pixels;
    int step; /* samples from one pixel to the next */
    void *factors;
    bool renormalizes;
    sfu_rect interior;

    /* For each kernel and each column left or right of the interior: how much more it must be
     * scaled than the interior of its row. */
    void *edges[SFU_MAX_KERNELS];
} sfu_normalizer;

/* `spare` is a row that sfu_normalize may overwrite. */
void sfu_normalizer_set_up(sfu_normalizer *normalizer, const sfu_pixels *pixels, int step,
                           void *spare, sfu_arena *arena);

/* Whether only the ends of row y need scaling to keep the kernel's own sum. */
static inline bool sfu_scales_only_ends(const sfu_normalizer *normalizer, int32_t y) {
    sfu_rect interior = normalizer->interior;
    return !normalizer->renormalizes ||
           (interior.width > 0 && y >= interior.y && y < interior.y + interior.height);
}

/* Does that, for the first kernel. The row needs no slack. */
void sfu_normalize_ends(const sfu_normalizer *normalizer, sfu_span span, void *row);

void sfu_normalize(const sfu_normalizer *normalizer, sfu_span span, int kernel, double wanted_sum,
                   void *row);

#endif
