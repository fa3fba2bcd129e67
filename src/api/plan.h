#ifndef SFU_API_PLAN_H
#define SFU_API_PLAN_H

#include "filters/filter.h"
#include "ops/backend.h"

struct sfu_plan {
    sfu_device *device;
    const sfu_filter *filter;
    sfu_operation operation;
    sfu_prepared prepared; /* has no state for a copy */
    sfu_plan *between;     /* for all passes but the last, if that one changes the type */
    char description[256];
};

/* The input that so many passes need for a rectangle, all in the image's coordinates. */
sfu_rect sfu_plan_reach(const sfu_plan *plan, sfu_rect rect, int passes);

/* Finds the part of `view` that serves as the input of `rect`. False if it holds too little. */
bool sfu_plan_find_input(const sfu_plan *plan, sfu_rect rect, const sfu_view *view,
                         sfu_rect *input);

/* Runs the operation's passes. The job meets all that a back end expects. */
sfu_status sfu_plan_run_passes(const sfu_plan *plan, const sfu_job *job, sfu_error *error);

/* The smallest part of `rect` outside which a mask is 0, if it is in host memory. */
sfu_rect sfu_mask_bounds(const sfu_view *mask, sfu_rect rect);

/* Plans for the whole of the run's source, runs once, and destroys the plan. */
sfu_status sfu_filter_once(sfu_context *context, const char *filter, const void *params,
                           const sfu_run_params *run, sfu_error *error);

#endif
