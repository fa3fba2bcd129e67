/* bilateral: the mean of the neighbours that are near in place and in colour. */
#include "filters/filter.h"

#define MAX_RADIUS 64

#define ROW(field, ...) SFU_ROW(sfu_bilateral_params, field, SFU_PARAM_NUMBER, __VA_ARGS__)

static const sfu_param_info table[] = {
    ROW(sigma, .name = "sigma", .short_name = 's', .value_name = "S",
        .help = "how far to smooth, in pixels", SFU_RANGE(0, 2500), SFU_DEFAULT(3)),
    ROW(sigma_range, .name = "sigma-range", .value_name = "T",
        .help = "colours that differ by much more than this do not mix, where white is 1",
        SFU_RANGE(1e-12, 1e12), SFU_DEFAULT(0.1)),
    ROW(radius, .name = "radius", .short_name = 'r', .value_name = "R", .whole = 1,
        .help = "the window's radius", SFU_RANGE(0, MAX_RADIUS),
        SFU_DEFAULT_DEPENDS("2S, rounded up, and at most 64")),
    SFU_USUAL_ROWS(sfu_bilateral_params),
};

static sfu_status build(const sfu_params *resolved, sfu_stages *stages, sfu_error *error) {
    const sfu_bilateral_params *params = &resolved->bilateral;
    double sigma = params->sigma.value;
    int32_t radius =
        (int32_t)(params->radius.is_set ? params->radius.value : fmin(ceil(2 * sigma), MAX_RADIUS));
    if (radius == 0 || sigma == 0)
        return SFU_OK;
    sfu_operation *operation;
    SFU_TRY(sfu_stages_add_last(stages, SFU_WINDOW_BILATERAL, &operation, error));
    operation->window.halo = (sfu_halo){radius, radius, radius, radius};
    operation->window.bilateral = (sfu_range_weights){radius, sigma, params->sigma_range.value};
    return SFU_OK;
}

const sfu_filter sfu_filter_bilateral = {
    .info = {.name = "bilateral",
             .help = "average the neighbours of like colour, which keeps the edges",
             .params_size = sizeof(sfu_bilateral_params)},
    .params = table,
    .param_count = SFU_COUNT(table),
    .build = build,
};
