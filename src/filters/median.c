/* median: the middle sample of a window, or any other percentile. */
#include "filters/footprint.h"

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

static sfu_status build(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    sfu_operation *operation;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_RANK, &operation, error));
    sfu_rank *rank = &operation->window.rank;
    rank->percentile = params->median.percentile.value;
    SFU_TRY(sfu_footprint_create(params, &rank->footprint, error));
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
