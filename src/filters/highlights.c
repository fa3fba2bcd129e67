#include "filters/highlights.h"

#include <math.h>

#include "ops/highlights.h"

static sfu_type plane_type(const sfu_format *format) {
    return format->type == SFU_F64 || format->out_type == SFU_F64 ? SFU_F64 : SFU_F32;
}

/* Appends a formula that makes one plane from the source's stored colours. */
static sfu_status add_formula(sfu_stages *stages, sfu_formula formula, sfu_stage **added,
                              sfu_error *error) {
    SFU_TRY(sfu_stages_add_on(stages, SFU_SOURCE, plane_type(&stages->format), added, error));
    (*added)->planes = 1;
    (*added)->operation.format.linear = false;
    (*added)->operation.window = (sfu_window){SFU_WINDOW_FORMULA, .formula = formula};
    return SFU_OK;
}

/* Only the image's own pixels count, so that a sky is no less dense at the image's edge. */
static sfu_status add_density(sfu_stages *stages, int bright, double radius, int *density,
                              sfu_error *error) {
    sfu_stage *stage;
    SFU_TRY(sfu_stages_add_on(stages, bright, plane_type(&stages->format), &stage, error));
    int32_t reach = (int32_t)ceil(SFU_DENSITY_REACH * radius), side = 2 * reach + 1;
    stage->operation.window =
        (sfu_window){SFU_WINDOW_MEAN, {reach, reach, reach, reach}, .mean = {side, side, false}};
    sfu_borders borders = stages->format.borders;
    borders.x = borders.x == SFU_BORDER_WRAP ? borders.x : SFU_BORDER_RENORMALIZE;
    borders.y = borders.y == SFU_BORDER_WRAP ? borders.y : SFU_BORDER_RENORMALIZE;
    sfu_format_set_borders(&stage->operation.format, borders);
    *density = stage->result;
    return SFU_OK;
}

static sfu_status add_gains(sfu_stages *stages, sfu_formula formula, int *gains, sfu_error *error) {
    sfu_stage *stage;
    SFU_TRY(add_formula(stages, (sfu_formula){SFU_BRIGHT, .threshold = formula.threshold}, &stage,
                        error));
    int bright = stage->result, density, near_density = 0;
    SFU_TRY(add_density(stages, bright, formula.radius, &density, error));
    if (formula.has_depths)
        SFU_TRY(
            add_density(stages, bright, formula.radius / SFU_DENSITY_RATIO, &near_density, error));

    SFU_TRY(add_formula(stages, formula, &stage, error));
    stage->inputs[stage->input_count++] = density;
    if (formula.has_depths) {
        stage->inputs[stage->input_count++] = near_density;
        stage->inputs[stage->input_count++] = SFU_FIRST_INPUT;
    }
    *gains = stage->result;
    return SFU_OK;
}

sfu_status sfu_add_lens_stage(const sfu_bokeh_params *lens, double radius, int input_count,
                              sfu_stages *stages, sfu_stage **added, sfu_error *error) {
    sfu_formula formula = {SFU_HIGHLIGHT_GAINS, lens->highlight_threshold.value,
                           lens->highlights.value, radius, .has_depths = input_count > 0};
    double most_gain = formula.gain * fmin(1, radius / SFU_HIGHLIGHT_RADIUS);
    int gains = 0;
    if (most_gain > 0)
        SFU_TRY(add_gains(stages, formula, &gains, error));

    SFU_TRY(sfu_stages_add_on(stages, SFU_SOURCE, stages->format.out_type, added, error));
    sfu_stage *stage = *added;
    for (int i = 0; i < input_count; i++)
        stage->inputs[stage->input_count++] = SFU_FIRST_INPUT + i;
    if (most_gain > 0) {
        stage->operation.pointwise.highlight_gain = most_gain;
        stage->operation.pointwise.gain_input = stage->input_count;
        stage->inputs[stage->input_count++] = gains;
    }
    return SFU_OK;
}
