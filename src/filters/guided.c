/* guided: smoothing by a local linear fit to a guide. ops/guided.h defines it. */
#include "filters/filter.h"

#define MAX_RADIUS 2048

#define ROW(field, ...)                                                                            \
    SFU_ROW(sfu_guided_params, field, SFU_PARAM_NUMBER, .name = #field, __VA_ARGS__)

static const sfu_param_info table[] = {
    ROW(radius, .short_name = 'r', .value_name = "R", .whole = 1,
        .help = "the window is 2R+1 pixels across", SFU_RANGE(0, MAX_RADIUS), SFU_DEFAULT(8)),
    ROW(epsilon, .value_name = "E",
        .help = "detail with less variance than this is smoothed away, where white is 1",
        SFU_RANGE(0, 1e24), SFU_DEFAULT(0.01)),
    SFU_USUAL_ROWS(sfu_guided_params),
};

static const sfu_input_info inputs[] = {
    {"guide", "guide", "a picture of the same size, whose edges the result follows",
     .default_text = "the image itself", .kind = SFU_INPUT_COLOURS, .needs_halo = true},
};

static sfu_status check(const sfu_params *params, sfu_error *error) {
    return sfu_check_one_border(&sfu_filter_guided, params, error);
}

static sfu_status build(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    const sfu_format *format = &stages->format;
    int32_t radius = (int32_t)params->guided.radius.value, across = radius, down = radius;
    if (radius == 0)
        return SFU_OK;
    if (format->border == SFU_BORDER_RENORMALIZE) {
        across = SFU_MIN(radius, format->size.width - 1);
        down = SFU_MIN(radius, format->size.height - 1);
    }
    /* Integers without nodata have no way to show that a result is missing. */
    bool skips_nan = format->skip_nan || !sfu_may_be_non_finite(format);
    sfu_stage *stage;
    SFU_TRY(sfu_stages_add(stages, format->out_type, &stage, error));
    stage->inputs[stage->input_count++] = SFU_FIRST_INPUT;
    stage->operation.window = (sfu_window){.kind = SFU_WINDOW_GUIDED,
                                           .halo = {2 * across, 2 * down, 2 * across, 2 * down},
                                           .guided = {params->guided.epsilon.value, skips_nan}};
    return SFU_OK;
}

const sfu_filter sfu_filter_guided = {
    .info = {.name = "guided",
             .help = "smooth, and keep the edges of the image or of a guide",
             .params_size = sizeof(sfu_guided_params)},
    .params = table,
    .param_count = SFU_COUNT(table),
    .check = check,
    .build = build,
    .inputs = inputs,
    .input_count = SFU_COUNT(inputs),
};
