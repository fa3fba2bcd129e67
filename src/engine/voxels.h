/* The pointwise steps of a filter on a volume, on the host and in double precision.
 *
 * A back end divides by the weights of alpha and missing data at the end of each operation. On a
 * volume they must first pass through all three axes. So here they are loaded into planes of their
 * own (see sfu_plane_layout), which the back end filters as plain numbers. */
#ifndef SFU_ENGINE_VOXELS_H
#define SFU_ENGINE_VOXELS_H

#include "ops/operation.h"

/* What is known of a window's weights. */
typedef struct sfu_volume_weights {
    double sum, magnitude; /* of the weights, and of their absolute values */
    bool has_negative;
    bool is_separable; /* each axis can renormalize by itself */
} sfu_volume_weights;

/* What one voxel adds to each kind of plane. */
typedef struct sfu_voxel_planes {
    double colour, divisor, alpha, alpha_divisor;
} sfu_voxel_planes;

typedef struct sfu_voxels {
    sfu_operation operation; /* its format and pointwise steps; it has no window */
    sfu_volume_weights weights;
    sfu_plane_layout layout;
    int planes;

    /* A plane of ones, whose sums tell how much of a window is inside; or -1. The rest of the
     * window is renormalized away, or else it lies on voxels of the border. */
    int inside;
    bool renormalizes;
    sfu_voxel_planes border;
} sfu_voxels;

static inline bool sfu_volume_has_border(const sfu_format *format, sfu_border z, sfu_border which) {
    return z == which || sfu_has_border(format->borders, which);
}

/* Lays out the planes. It refuses borders that would need two planes of ones. */
sfu_status sfu_voxels_set_up(sfu_voxels *voxels, const sfu_operation *operation,
                             sfu_border z_border, sfu_volume_weights weights, sfu_error *error);

/* Whether any plane holds weights, by which the others are divided. */
bool sfu_voxels_have_weights(const sfu_voxels *voxels);

/* Whether the planes differ from the stored samples. */
bool sfu_voxels_need_loading(const sfu_voxels *voxels);

/* Turns `count` voxels, with their samples in RGBA order, into interleaved planes. */
void sfu_voxels_load(const sfu_voxels *voxels, const double *samples, size_t count, double *planes);

/* Replaces the source's `samples` with the results that the filtered `planes` give, unrounded. It
 * may change the planes. */
void sfu_voxels_store(const sfu_voxels *voxels, double *planes, size_t count, double *samples);

#endif
