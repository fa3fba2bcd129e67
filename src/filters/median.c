/* median: the middle sample of a window, or any other percentile. */
#include "filters/footprint.h"
#include "ops/rank.h"

#define MAX_RADIUS 255

static const sfu_param_info table[] = {
    SFU_FOOTPRINT_ROWS(sfu_median_params, MAX_RADIUS),
    SFU_ROW(sfu_median_params, percentile, SFU_PARAM_NUMBER, .name = "percentile",
            .value_name = "P", .help = "0 takes the least sample, and 100 the greatest",
            SFU_RANGE(0, 100), SFU_DEFAULT(50)),
    SFU_FOOTPRINT_LAST_ROWS(sfu_median_params),
};

static sfu_status check(const sfu_params *params, sfu_error *error) {
    return sfu_footprint_check(params, MAX_RADIUS, error);
}

/* Only a window with depth can exceed these limits. */
static sfu_status check_sides(sfu_sides sides, sfu_error *error) {
    int64_t rows = (int64_t)sides.height * sides.depth;
    if (rows <= SFU_RANK_MOST_ROWS && rows * sides.width <= SFU_RANK_MOST_PIXELS)
        return SFU_OK;
    return SFU_INVALID(error,
                       "the window is %dx%dx%d; a median's may have %d voxels, and %d rows in all "
                       "its slices",
                       sides.width, sides.height, sides.depth, SFU_RANK_MOST_PIXELS,
                       SFU_RANK_MOST_ROWS);
}

static sfu_status build(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    SFU_TRY(check_sides(sfu_footprint_sides(params, &stages->z), error));
    sfu_operation *operation;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_RANK, &operation, error));
    sfu_rank *rank = &operation->window.rank;
    rank->percentile = params->median.percentile.value;
    SFU_TRY(sfu_footprint_create(params, &stages->z, &rank->footprint, error));
    operation->window.halo = sfu_footprint_halo(&rank->footprint);
    return SFU_OK;
}

const sfu_filter sfu_filter_median = {
    .info = {"median", "the middle sample of a window: removes specks, and keeps edges",
             sizeof(sfu_median_params), 0},
    .params = table,
    .param_count = SFU_COUNT(table),
    .check = check,
    .build = build,
};
