/* defocus: depth of field from a depth map. */
#include "ops/layers.h"

#define MAX_RADIUS 512

static const sfu_choice depth_kinds[] = {
    {"disparity", SFU_DEPTH_DISPARITY},
    {"inverted", SFU_DEPTH_INVERTED},
    {"distance", SFU_DEPTH_DISTANCE},
    {NULL, 0},
};

static const sfu_param_info rows[] = {
    SFU_ROW(sfu_defocus_params, depth_kind, SFU_PARAM_CHOICE, .name = "depth-kind",
            .help = "what the map holds: larger is nearer, larger is farther, or distances",
            .choices = depth_kinds, SFU_DEFAULT_CHOICE(SFU_DEPTH_DISPARITY, "disparity")),
    SFU_ROW(sfu_defocus_params, focus, SFU_PARAM_NUMBER, .name = "focus", .value_name = "F",
            .help = "the depth that is sharp, from 0 (far) to 1 (near)", SFU_RANGE(0, 1),
            SFU_DEFAULT_DEPENDS("the subject in the middle")),
    SFU_ROW(sfu_defocus_params, focus_at, SFU_PARAM_PAIR, .name = "focus-at", .value_name = "X,Y",
            .help = "focus on the depth under this pixel", .whole = 1,
            SFU_RANGE(0, SFU_MAX_SIDE - 1), SFU_NO_DEFAULT),
    SFU_ROW(sfu_defocus_params, focus_range, SFU_PARAM_NUMBER, .name = "focus-range",
            .value_name = "D", .help = "depths this close to the focus stay sharp", SFU_RANGE(0, 1),
            SFU_DEFAULT(0)),
    SFU_LENS_ROWS(MAX_RADIUS, "the radius of the widest blur in pixels", "1% of the longer side"),
    SFU_LENS_COMMON_ROWS,
};

static sfu_status check(const sfu_params *params, sfu_error *error) {
    if (params->defocus.focus.is_set && params->defocus.focus_at.is_set)
        return SFU_INVALID(error, "give focus or focus-at, not both");
    return sfu_lens_check(params, error);
}

double sfu_defocus_radius(const sfu_defocus_params *params, sfu_size size) {
    double usual = fmin(SFU_MAX(size.width, size.height) / 100.0, MAX_RADIUS);
    return params->radius.is_set ? params->radius.value : usual;
}

static sfu_status build(const sfu_params *params, sfu_operation *operation, sfu_error *error) {
    double radius = sfu_defocus_radius(&params->defocus, operation->size);
    return radius > 0 ? sfu_layers_build(params, radius, operation, error) : SFU_OK;
}

const sfu_filter sfu_filter_defocus = {
    .info = {"defocus", "add depth of field from a depth map", sizeof(sfu_defocus_params), 1},
    .params = rows,
    .param_count = SFU_COUNT(rows),
    .reserved = offsetof(sfu_defocus_params, reserved),
    .check = check,
    .build = build,
};
