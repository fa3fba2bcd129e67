/* Runs a filter on a volume with the back ends' 2-D operations alone.
 *
 * Each slice is filtered along x and y into a ring of float slices. That ring is then seen as one
 * image with a slice in each row, and a kernel of one column combines them along z. The ring's wrap
 * border lets the window slide on without moving a slice. A 3-D kernel is a sum of 2-D ones, its
 * layers: for each output, every layer filters one slice into the ring, and the column is all ones.
 *
 * The ring lies in host memory, and holds a band of each slice's rows at a time. */
#ifndef SFU_ENGINE_SLABS_H
#define SFU_ENGINE_SLABS_H

#include "engine/engine.h"
#include "engine/voxels.h"

typedef struct sfu_slabs {
    sfu_voxels voxels;
    int32_t slices;       /* of the whole volume */
    int32_t taps, anchor; /* the window along z */
    double *weights;      /* of those taps */
    sfu_type ring_type;   /* f64 if sfu_slabs_are_pointwise */

    /* Each reads the source, or the planes if those need loading. */
    const sfu_engine **layers;
    int32_t layer_count; /* 1 if the window is separable along z, and otherwise `taps` */

    const sfu_engine *column; /* on one channel, SFU_MAX_SIDE wide and sfu_slabs_ring_slices high */
} sfu_slabs;

/* Whether the results go through sfu_voxels_store. */
static inline bool sfu_slabs_are_pointwise(const sfu_slabs *slabs) {
    return sfu_voxels_need_loading(&slabs->voxels) || slabs->voxels.operation.pointwise.unsharp;
}

int32_t sfu_slabs_ring_slices(const sfu_slabs *slabs);

/* What a part of the output needs of the source. Under the wrap border this may reach past an edge,
 * but it is never longer than the volume. */
sfu_cuboid sfu_slabs_reach(const sfu_slabs *slabs, sfu_cuboid output);

/* Some slices of a volume. `first` is number `z` of the whole. */
typedef struct sfu_slab {
    sfu_view first;
    int32_t z, slices;
    int64_t slice_stride;
} sfu_slab;

static inline sfu_view sfu_slab_slice(const sfu_slab *slab, int32_t z) {
    sfu_view view = slab->first;
    view.image.data = (char *)view.image.data + (z - slab->z) * slab->slice_stride;
    return view;
}

/* Whether `source` holds all that `output` needs. */
bool sfu_slabs_are_served(const sfu_slabs *slabs, sfu_cuboid output, const sfu_slab *source);

/* Its views have been checked, and may overlap. */
typedef struct sfu_slab_job {
    sfu_slab source, destination;
    void *stream;
    sfu_reporter reporter;
} sfu_slab_job;

sfu_status sfu_slabs_run(const sfu_slabs *slabs, const sfu_slab_job *job, sfu_error *error);

#endif
