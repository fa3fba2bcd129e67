/* Runs a filter's stages on a device, over any rectangle of the image. */
#ifndef SFU_ENGINE_ENGINE_H
#define SFU_ENGINE_ENGINE_H

#include "base/error.h"
#include "ops/stages.h"

/* Stages that are prepared for a device. Running does not change it. */
typedef struct sfu_engine {
    sfu_device *device;
    sfu_stages stages;
    sfu_rect region; /* outside it the source is copied */
} sfu_engine;

/* Has the back end prepare each stage. Free the engine after a failure too. */
sfu_status sfu_engine_prepare(sfu_engine *engine, sfu_error *error);
void sfu_engine_free(sfu_engine *engine);

/* Fills the job's destination: filters within the region and the mask, and copies the rest. The
 * job's `inputs` are the filter's. Its views have been checked, and may overlap. */
sfu_status sfu_engine_run(const sfu_engine *engine, const sfu_job *job, sfu_error *error);

#endif
