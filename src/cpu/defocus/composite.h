/* Blurring the layers that one tile holds, and compositing them from front to back. */
#ifndef SFU_CPU_DEFOCUS_COMPOSITE_H
#define SFU_CPU_DEFOCUS_COMPOSITE_H

#include "cpu/defocus/blurs.h"

/* One worker's planes. Each pointer is to the tile's first pixel, and coordinates count from there.
 */
typedef struct sfu_compositor {
    const sfu_layers *layers;
    const sfu_blurs *blurs;
    const sfu_layers_kernels *kernels;
    ptrdiff_t pitch, real_size;

    /* These have a margin: the operation's halo, folded to the image. `masked` holds b or m v. */
    void *depth, *membership, *masked;

    /* These have none. */
    void *transmittance, *weight, *gains, *blurred;

    void *scratch; /* for the blurs */
    bool may_be_non_finite;

    /* The current tile. */
    sfu_size size;
    sfu_rect occupied; /* the part of the tile and its margin that has pixels */
    sfu_worker *thread;
    sfu_bin bins[SFU_MAX_BINS];
} sfu_compositor;

static inline void *sfu_compositor_at(const sfu_compositor *compositor, void *plane, int32_t x,
                                      int32_t y) {
    return (char *)plane + (y * compositor->pitch + x) * compositor->real_size;
}

/* Call once the tile's depths are in place. */
void sfu_compositor_bin_depths(sfu_compositor *compositor);

/* Fills `results` from `count` planes of values, which have the margin and share a kernel. False if
 * memory ran out. */
bool sfu_compositor_run(const sfu_compositor *compositor, int kernel, int count,
                        void *const values[], void *const results[]);

#endif
