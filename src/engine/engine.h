/* Runs a filter's stages on a device, over any rectangle of the image. */
#ifndef SFU_ENGINE_ENGINE_H
#define SFU_ENGINE_ENGINE_H

#include "base/error.h"
#include "engine/weighted.h"
#include "prepare/regions.h"

/* Stages that are prepared for a device. Running changes only `weighted`. */
typedef struct sfu_engine {
    sfu_device *device;
    sfu_stages stages;
    sfu_weighted weighted;
    sfu_regions regions; /* if there are any, the source is copied outside them */
} sfu_engine;

/* Has the back end prepare each stage. Free the engine after a failure too. */
sfu_status sfu_engine_prepare(sfu_engine *engine, sfu_error *error);
void sfu_engine_free(sfu_engine *engine);

/* Fills the job's destination: filters within the regions and the mask, and copies the rest. The
 * job's `inputs` are the filter's. Its views have been checked, and may overlap. */
sfu_status sfu_engine_run(const sfu_engine *engine, const sfu_job *job, sfu_error *error);

#endif
