/* Blurring the layers that one tile holds, and stacking them from the nearest. */
#ifndef SFU_CPU_DEFOCUS_COMPOSITE_H
#define SFU_CPU_DEFOCUS_COMPOSITE_H

#include "cpu/defocus/blurs.h"

/* One worker's planes. Each pointer is to the tile's first pixel, and places count from there. */
typedef struct sfu_stacker {
    const sfu_layers *layers;
    const sfu_blurs *blurs;
    const sfu_layers_kernels *kernels;
    ptrdiff_t pitch, real_size;

    /* With a margin of the operation's halo, folded to the image. */
    void *depth, *members, *slice;

    /* Without. */
    void *clear, *weight, *gains, *blurred;

    void *scratch; /* for the blurs */
    bool holds_floats;

    /* Of the tile at hand. */
    sfu_size size;
    sfu_rect occupied; /* where there are pixels */
    sfu_worker *thread;
    sfu_bin bins[SFU_MAX_BINS];
} sfu_stacker;

static inline void *sfu_stacker_at(const sfu_stacker *stacker, void *plane, int32_t x, int32_t y) {
    return (char *)plane + (y * stacker->pitch + x) * stacker->real_size;
}

/* Call once the tile's depths are in place. */
void sfu_stacker_sort(sfu_stacker *stacker);

/* Fills `results` from `count` planes of values, which have the margin and share a kernel. False if
 * memory ran out. */
bool sfu_stacker_run(const sfu_stacker *stacker, int kernel, int count, void *const values[],
                     void *const results[]);

#endif
