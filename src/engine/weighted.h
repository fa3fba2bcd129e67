/* The stages that run where a mask separates. They are prepared by the first run that has a mask,
 * so that a plan which never gets one costs nothing more. */
#ifndef SFU_ENGINE_WEIGHTED_H
#define SFU_ENGINE_WEIGHTED_H

#include "ops/stages.h"

/* Start it zeroed. Threads may share it. */
typedef struct sfu_weighted {
    sfu_stages *_Atomic stages;
} sfu_weighted;

/* Gives a copy of `plain` that weighs by the mask. It shares their kernels and their halos. */
sfu_status sfu_weighted_get(sfu_weighted *weighted, sfu_device *device, const sfu_stages *plain,
                            const sfu_stages **stages, sfu_error *error);

/* Call it before the plain stages are freed. */
void sfu_weighted_free(sfu_weighted *weighted, sfu_device *device);

#endif
