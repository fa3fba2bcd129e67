/* box: the mean of a rectangle, once or several times in a row. */
#include "filters/filter.h"

#define MAX_RADIUS 10000

static const sfu_choice roundings[] = {
    {"nearest", SFU_ROUNDING_NEAREST}, {"down", SFU_ROUNDING_DOWN}, {0}};

static const sfu_param_info table[] = {
    SFU_ROW(sfu_box_params, radius, SFU_PARAM_NUMBER, .name = "radius", .short_name = 'r',
            .value_name = "R", .help = "the window is 2R+1 pixels across", .whole = 1,
            SFU_RANGE(0, MAX_RADIUS), SFU_DEFAULT(1)),
    SFU_ROW(sfu_box_params, size, SFU_PARAM_PAIR, .name = "size", .value_name = "WxH",
            .help = "the window's width and height, in place of a radius", .whole = 1,
            SFU_RANGE(1, 2 * MAX_RADIUS + 1), SFU_NO_DEFAULT),
    SFU_ROW(sfu_box_params, passes, SFU_PARAM_NUMBER, .name = "passes", .value_name = "N",
            .help = "filter this many times in a row", .whole = 1, SFU_RANGE(1, SFU_MAX_STAGES),
            SFU_DEFAULT(1)),
    SFU_ROW(sfu_box_params, rounding, SFU_PARAM_CHOICE, .name = "rounding",
            .help = "how integer means are rounded", .choices = roundings,
            SFU_DEFAULT_CHOICE(SFU_ROUNDING_NEAREST, "nearest")),
    SFU_USUAL_ROWS(sfu_box_params),
};

static sfu_status check(const sfu_params *params, sfu_error *error) {
    const sfu_box_params *box = &params->box;
    if (box->radius.is_set && box->size.is_set)
        return SFU_INVALID(error, "give a radius or a size, not both");
    if (box->rounding == SFU_ROUNDING_DOWN && box->light == SFU_LIGHT_LINEAR)
        return SFU_INVALID(error, "rounding down cannot be used with linear light");
    return SFU_OK;
}

/* Along an axis of one pixel, most borders only repeat that pixel. */
static bool is_flat(sfu_border border, int32_t length) {
    return length == 1 && border != SFU_BORDER_ZERO && border != SFU_BORDER_CONSTANT;
}

static sfu_status build(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    const sfu_format *format = &stages->format;
    const sfu_box_params *box = &params->box;
    bool has_alpha = format->alpha != SFU_ALPHA_NONE;
    if (box->rounding == SFU_ROUNDING_DOWN && has_alpha)
        return SFU_INVALID(error, "rounding down cannot be used with alpha");
    if (box->rounding == SFU_ROUNDING_DOWN && format->has_nodata &&
        !sfu_types[format->type].is_float)
        return SFU_INVALID(error, "rounding down cannot be used with nodata");

    int32_t width = (int32_t)(box->size.is_set ? box->size.x : 2 * box->radius.value + 1);
    int32_t height = (int32_t)(box->size.is_set ? box->size.y : 2 * box->radius.value + 1);

    width = is_flat(format->borders.x, format->size.width) ? 1 : width;
    height = is_flat(format->borders.y, format->size.height) ? 1 : height;
    if (width == 1 && height == 1 && !has_alpha)
        return SFU_OK;
    for (int left = (int)box->passes.value; left > 0; left--) {
        sfu_stage *pass;
        SFU_TRY(sfu_stages_add(stages, left > 1 ? format->type : format->out_type, &pass, error));
        pass->operation.window =
            (sfu_window){.kind = SFU_WINDOW_MEAN,
                         .halo = {width / 2, height / 2, (width - 1) / 2, (height - 1) / 2},
                         .mean = {width, height, box->rounding == SFU_ROUNDING_DOWN}};
        /* Any other mean of integers is exact. */
        if (has_alpha || format->has_nodata)
            sfu_operation_round_halves_up(&pass->operation, (int64_t)width * height);
        sfu_stages_let_mask_separate(stages);
    }
    return SFU_OK;
}

const sfu_filter sfu_filter_box = {
    .info = {"box", "the mean of a rectangular window", sizeof(sfu_box_params), 0},
    .params = table,
    .param_count = SFU_COUNT(table),
    .reserved = offsetof(sfu_box_params, reserved),
    .check = check,
    .build = build,
};
