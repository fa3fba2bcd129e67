/* Planes of the keys of key.h, for morphology and the median. */
#ifndef SFU_GPU_MORPHOLOGY_KEYS_H
#define SFU_GPU_MORPHOLOGY_KEYS_H

#include "gpu/common/planes.h"

/* Loads all that a footprint's bounds cover. The rows of its slices are interleaved, as
 * sfu_chord_row orders them. */
sfu_gpu_planes sfu_gpu_load_keys(sfu_gpu_task *task, const sfu_footprint *footprint);

/* The rows of those planes from an output's top row, that of its first slice, to a chord. */
static inline int32_t sfu_gpu_chord_row(const sfu_footprint *footprint, sfu_chord chord) {
    return chord.y * footprint->depth + chord.slice;
}

/* Stores planes that hold one key for each output, and releases them. */
void sfu_gpu_store_keys(sfu_gpu_task *task, sfu_gpu_planes keys);

#endif
