/* The planes of one tile of layers.c, which tile.c reads and writes, and composite.c composites. */
#ifndef SFU_CPU_DEFOCUS_WORKER_H
#define SFU_CPU_DEFOCUS_WORKER_H

#include "cpu/defocus/blurs.h"
#include "cpu/tile/planes.h"

/* Each plane's pointer is to the tile's first pixel, and rectangles count from there. */
typedef struct sfu_layers_worker {
    const sfu_cpu_job *job;
    const sfu_layers *layers;
    const sfu_blurs *blurs;
    const sfu_layers_kernels *kernels;
    sfu_planes planes;
    ptrdiff_t pitch, real_size;

    /* These have a margin: the operation's halo, folded to the image. `masked` holds b or m v. */
    sfu_point margin;
    void *depth, *matte, *purity, *membership, *masked, *values[SFU_MAX_PLANES];

    /* These have none. */
    void *transmittance, *weight, *gains, *blurred, *results[SFU_MAX_PLANES];
    void *subject[SFU_MAX_PLANES]; /* f, where the matte is above 0 */

    void *spare;   /* a row */
    void *scratch; /* for the blurs */

    sfu_point origin; /* of the tile, in the image */
    sfu_rect tile;
    sfu_rect occupied; /* the part of the tile and its margin that has pixels */
    sfu_rect binned;   /* the pixels that any layer can spread onto the tile */
    sfu_rect outline;  /* round the pixels whose matte is above 0; if empty, there is no purity */
    sfu_bin bins[SFU_MAX_BINS];
} sfu_layers_worker;

static inline sfu_rect grow(sfu_rect rect, sfu_point by) {
    return (sfu_rect){rect.x - by.x, rect.y - by.y, rect.width + 2 * by.x, rect.height + 2 * by.y};
}

static inline sfu_patch patch_of(const sfu_layers_worker *worker, sfu_rect rect) {
    return (sfu_patch){rect.width, rect.height, worker->pitch};
}

static inline void *corner(const sfu_layers_worker *worker, void *plane, sfu_rect rect) {
    return (char *)plane + (rect.y * worker->pitch + rect.x) * worker->real_size;
}

/* The rectangle of bounds that count from the corner of `within`. */
static inline sfu_rect rect_of(sfu_bin bounds, sfu_rect within) {
    return (sfu_rect){within.x + bounds.left, within.y + bounds.top, bounds.right - bounds.left,
                      bounds.bottom - bounds.top};
}

/* Reads the depths, the matte and the values, sorts the depths into bins, and separates the
 * subject. */
void sfu_read_layers_tile(sfu_layers_worker *worker);

/* Makes the results of the planes that one of the aperture's kernels filters. Returns false if
 * memory ran out. */
bool sfu_composite_layers(const sfu_layers_worker *worker, int kernel, sfu_worker *thread);

void sfu_write_layers_tile(const sfu_layers_worker *worker);

#endif
