/* Runs all stages over one strip of rows after another, so that their results stay small. */
#ifndef SFU_ENGINE_STRIPS_H
#define SFU_ENGINE_STRIPS_H

#include "ops/stages.h"

/* The job meets all that a back end expects, and its `inputs` are the filter's. */
sfu_status sfu_run_strips(sfu_device *device, const sfu_stages *stages, const sfu_job *job,
                          sfu_error *error);

#endif
