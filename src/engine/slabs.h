/* Runs a linear filter on a volume with the back ends' 2-D operations alone.
 *
 * Each slice is filtered along x and y into a ring of float slices. That ring is then seen as one
 * image with a slice in each row, and a kernel of one column combines them along z. The ring's wrap
 * border lets the window slide on without moving a slice. A 3-D kernel is a sum of 2-D ones, its
 * layers: for each output, every layer filters one slice into the ring, and the column is all ones.
 *
 * The ring holds a band of each slice's rows at a time. On a GPU it lies in that GPU's memory,
 * unless voxels.h has work to do on the host. */
#ifndef SFU_ENGINE_SLABS_H
#define SFU_ENGINE_SLABS_H

#include "engine/engine.h"
#include "engine/reach.h"
#include "engine/volume.h"
#include "engine/voxels.h"

typedef struct sfu_slabs {
    sfu_voxels voxels;
    sfu_z_axis z;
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

/* The source's slices that these of the output need. Under wrap they may lie past an end. */
sfu_interval sfu_slabs_reach(const sfu_slabs *slabs, sfu_interval output);

/* The job's destination does not overlap its source. */
sfu_status sfu_slabs_run(const sfu_slabs *slabs, const sfu_slab_job *job, sfu_error *error);

#endif
