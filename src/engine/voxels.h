/* The pointwise steps of a filter on a volume, on the host and in double precision.
 *
 * A back end divides by the weights of alpha and missing data at the end of each operation. On a
 * volume they must first pass through all three axes. So here they are loaded into planes of their
 * own (see sfu_plane_layout), which the back end filters as plain numbers. */
#ifndef SFU_ENGINE_VOXELS_H
#define SFU_ENGINE_VOXELS_H

#include "ops/operation.h"

typedef struct sfu_voxels {
    sfu_operation operation; /* its format and pointwise steps; it has no window */
    double sum;              /* of the window's weights */
    bool has_negative;       /* whether any of them is negative */
    sfu_plane_layout layout;
    int inside; /* a plane of ones, whose sums tell how much of a window is inside; or -1 */
    int planes;
} sfu_voxels;

/* Lays out the planes. `is_separable` says whether each axis can renormalize by itself. */
sfu_voxels sfu_voxels_of(const sfu_operation *operation, double sum, bool has_negative,
                         bool is_separable);

/* Whether any plane holds weights, by which the others are divided. */
bool sfu_voxels_have_weights(const sfu_voxels *voxels);

/* Whether the planes differ from the stored samples. */
bool sfu_voxels_need_loading(const sfu_voxels *voxels);

/* Turns `count` voxels, with their samples in RGBA order, into interleaved planes. */
void sfu_voxels_load(const sfu_voxels *voxels, const double *samples, size_t count, double *planes);

/* Replaces the source's `samples` with the results that the filtered `planes` give, unrounded. */
void sfu_voxels_store(const sfu_voxels *voxels, const double *planes, size_t count,
                      double *samples);

#endif
