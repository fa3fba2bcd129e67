/* Planes of the keys of key.h, for morphology and the median. */
#ifndef SFU_GPU_MORPHOLOGY_KEYS_H
#define SFU_GPU_MORPHOLOGY_KEYS_H

#include "gpu/common/planes.h"

/* Loads all that a footprint's bounds cover. */
sfu_gpu_planes sfu_gpu_load_keys(sfu_gpu_task *task, sfu_rect bounds);

/* Stores planes that hold one key for each output, and releases them. */
void sfu_gpu_store_keys(sfu_gpu_task *task, sfu_gpu_planes keys);

#endif
