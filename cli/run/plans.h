/* Keeps the plans of the latest shapes, so that files and frames of one shape share them. */
#ifndef CLI_RUN_PLANS_H
#define CLI_RUN_PLANS_H

#include "run/recipe.h"

cli_plans *cli_plans_create(int step_count, sfu_error *error);

/* Does nothing with NULL. */
void cli_plans_destroy(cli_plans *plans);

/* The type that a step gives for an input of `shape`: only the last one has --out-type. */
int32_t cli_step_out_type(const cli_recipe *recipe, int step, const sfu_image *shape);

/* The plan of one step for an input of `shape`, or NULL. Any thread may call this. */
const sfu_plan *cli_plans_borrow(const cli_recipe *recipe, int step, const sfu_image *shape,
                                 sfu_error *error);

/* Does nothing with NULL. */
void cli_plans_give_back(cli_plans *plans, const sfu_plan *plan);

#endif
