#ifndef SFU_API_PLAN_H
#define SFU_API_PLAN_H

#include "engine/engine.h"
#include "filters/filter.h"

struct sfu_plan {
    const sfu_filter *filter;
    sfu_engine engine;
    char description[256];
};

/* Keeps every sum of an origin, a size and a halo inside 32 bits. */
#define SFU_MAX_ORIGIN (8LL * SFU_MAX_SIDE)

/* The format of a run's source and destination, by the filter's resolved parameters. */
sfu_status sfu_plan_format(const sfu_filter *filter, const sfu_params *params,
                           const sfu_image *like, int32_t out_type, sfu_format *format,
                           sfu_error *error);

/* Plans for the whole of the run's source, runs once, and destroys the plan. */
sfu_status sfu_filter_once(sfu_context *context, const char *filter, const void *params,
                           const sfu_run_params *run, sfu_error *error);

#endif
