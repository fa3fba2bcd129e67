#ifndef SFU_API_PLAN_H
#define SFU_API_PLAN_H

#include "engine/engine.h"
#include "filters/filter.h"

struct sfu_plan {
    const sfu_filter *filter;
    sfu_engine engine;
    char description[256];
};

/* Plans for the whole of the run's source, runs once, and destroys the plan. */
sfu_status sfu_filter_once(sfu_context *context, const char *filter, const void *params,
                           const sfu_run_params *run, sfu_error *error);

#endif
