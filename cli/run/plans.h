/* Keeps the plans of the latest shapes, so that files and frames of one shape share them. */
#ifndef CLI_RUN_PLANS_H
#define CLI_RUN_PLANS_H

#include <sfumato.h>

typedef struct cli_plans cli_plans;

/* The arguments of sfu_plan_create. */
typedef struct cli_plan_request {
    sfu_context *context;
    const sfu_filter_info *filter;
    const void *params;
    sfu_image shape;
    int32_t out_type;
} cli_plan_request;

cli_plans *cli_plans_create(int step_count, sfu_error *error);

/* Does nothing with NULL. */
void cli_plans_destroy(cli_plans *plans);

/* Gives NULL on failure. Any thread may call this. */
const sfu_plan *cli_plans_borrow(cli_plans *plans, const cli_plan_request *request,
                                 sfu_error *error);

/* Does nothing with NULL. */
void cli_plans_give_back(cli_plans *plans, const sfu_plan *plan);

#endif
