/* defocus: depth of field from a depth map. */
#include "filters/aperture.h"
#include "filters/defocus_layers.h"
#include "prepare/depth.h"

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
    SFU_LENS_COMMON_ROWS(sfu_defocus_params),
};

static const sfu_input_info inputs[] = {
    {"depth", "depth map", "each pixel's depth, as a picture or an array of any size",
     .channels = 1, .is_required = true, .needs_halo = true, .is_prepared = true},
};

static sfu_status check(const sfu_params *params, sfu_error *error) {
    if (params->defocus.focus.is_set && params->defocus.focus_at.is_set)
        return SFU_INVALID(error, "give focus or focus-at, not both");
    return sfu_lens_check(params, error);
}

static double radius_for(const sfu_defocus_params *params, sfu_size size) {
    double usual = fmin(SFU_MAX(size.width, size.height) / 100.0, MAX_RADIUS);
    return params->radius.is_set ? params->radius.value : usual;
}

static sfu_status build(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    double radius = radius_for(&params->defocus, stages->format.size);
    if (radius == 0)
        return SFU_OK;
    sfu_stage *stage;
    SFU_TRY(sfu_stages_add(stages, stages->format.out_type, &stage, error));
    stage->inputs[stage->input_count++] = SFU_FIRST_INPUT;
    return sfu_layers_build(params, radius, &stage->operation, error);
}

static sfu_status prepare(const sfu_params *params, const sfu_preparation *work, sfu_error *error) {
    sfu_size size = {work->image->width, work->image->height};
    return sfu_depth_shares(&params->defocus, radius_for(&params->defocus, size), work->image,
                            work->given[0], work->prepared[0], work->pool, error);
}

const sfu_filter sfu_filter_defocus = {
    .info = {"defocus", "add depth of field from a depth map", sizeof(sfu_defocus_params), 1},
    .params = rows,
    .param_count = SFU_COUNT(rows),
    .reserved = offsetof(sfu_defocus_params, reserved),
    .check = check,
    .build = build,
    .inputs = inputs,
    .input_count = SFU_COUNT(inputs),
    .prepare = prepare,
};
