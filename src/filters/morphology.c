/* erode and dilate, and the filters that are made of them: opening, closing and tophat. */
#include "filters/footprint.h"

#define MAX_RADIUS 2048

static const sfu_param_info table[] = {
    SFU_FOOTPRINT_ROWS(sfu_morphology_params, MAX_RADIUS),
    SFU_FOOTPRINT_LAST_ROWS(sfu_morphology_params),
};

static const sfu_param_info tophat_table[] = {
    SFU_FOOTPRINT_ROWS(sfu_tophat_params, MAX_RADIUS),
    SFU_ROW(sfu_tophat_params, dark, SFU_PARAM_FLAG, .name = "dark",
            .help = "find dark details instead: the closing minus the image", SFU_NO_DEFAULT),
    SFU_FOOTPRINT_LAST_ROWS(sfu_tophat_params),
};

static sfu_status check(const sfu_params *params, sfu_error *error) {
    return sfu_footprint_check(params, MAX_RADIUS, error);
}

/* A rectangle that reaches the image's length both ways already sees all that any border has. */
static sfu_status shrink_to_image(sfu_footprint *footprint, sfu_size image, sfu_error *error) {
    sfu_rect bounds = footprint->bounds;
    sfu_size size = {SFU_MIN(bounds.width, 2 * image.width + 1),
                     SFU_MIN(bounds.height, 2 * image.height + 1)};
    bool is_centred = bounds.x == -(bounds.width / 2) && bounds.y == -(bounds.height / 2);
    if (!sfu_footprint_is_rectangle(footprint) || !is_centred ||
        (size.width == bounds.width && size.height == bounds.height))
        return SFU_OK;
    sfu_footprint_free(footprint);
    return sfu_footprint_rectangle(footprint, size, error);
}

/* Adds an erosion or a dilation of the stage before. */
static sfu_status add_extreme(const sfu_params *params, bool dilates, sfu_type out_type,
                              sfu_stages *stages, sfu_error *error) {
    sfu_stage *stage;
    SFU_TRY(sfu_stages_add(stages, out_type, &stage, error));
    stage->operation.format.linear = false; /* a transfer curve changes no order */
    sfu_window *window = &stage->operation.window;
    *window = (sfu_window){.kind = SFU_WINDOW_EXTREME, .extreme = {.is_greatest = dilates}};
    sfu_footprint *footprint = &window->extreme.footprint;
    SFU_TRY(sfu_footprint_create(params, footprint, error));
    SFU_TRY(shrink_to_image(footprint, stages->format.size, error));
    if (dilates)
        sfu_footprint_flip(footprint);
    window->halo = sfu_footprint_halo(footprint);
    return SFU_OK;
}

/* Adds an opening or a closing of the source. */
static sfu_status add_pair(const sfu_params *params, bool closes, sfu_type out_type,
                           sfu_stages *stages, sfu_error *error) {
    SFU_TRY(add_extreme(params, closes, stages->format.type, stages, error));
    return add_extreme(params, !closes, out_type, stages, error);
}

static sfu_status build_erode(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    return add_extreme(params, false, stages->format.out_type, stages, error);
}

static sfu_status build_dilate(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    return add_extreme(params, true, stages->format.out_type, stages, error);
}

static sfu_status build_opening(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    return add_pair(params, false, stages->format.out_type, stages, error);
}

static sfu_status build_closing(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    return add_pair(params, true, stages->format.out_type, stages, error);
}

static sfu_status build_tophat(const sfu_params *params, sfu_stages *stages, sfu_error *error) {
    bool is_dark = params->tophat.dark;
    SFU_TRY(add_pair(params, is_dark, stages->format.type, stages, error));
    int background = stages->stage[stages->count - 1].result;
    sfu_stage *difference;
    SFU_TRY(sfu_stages_add_on(stages, SFU_SOURCE, stages->format.out_type, &difference, error));
    difference->inputs[difference->input_count++] = background;
    difference->operation.window =
        (sfu_window){.kind = SFU_WINDOW_FORMULA,
                     .formula = {is_dark ? SFU_INPUT_MINUS_SOURCE : SFU_SOURCE_MINUS_INPUT}};
    return SFU_OK;
}

#define MORPHOLOGY_FILTER(name, help)                                                              \
    const sfu_filter sfu_filter_##name = {                                                         \
        .info = {#name, help, sizeof(sfu_morphology_params), 0},                                   \
        .params = table,                                                                           \
        .param_count = SFU_COUNT(table),                                                           \
        .check = check,                                                                            \
        .build = build_##name,                                                                     \
    }

MORPHOLOGY_FILTER(erode, "the least value in a window, which shrinks what is bright");
MORPHOLOGY_FILTER(dilate, "the greatest value in a window, which grows what is bright");
MORPHOLOGY_FILTER(opening, "erode and then dilate, which removes small bright details");
MORPHOLOGY_FILTER(closing, "dilate and then erode, which fills small dark gaps");

const sfu_filter sfu_filter_tophat = {
    .info = {"tophat", "keep small bright details, and subtract their background",
             sizeof(sfu_tophat_params), 0},
    .params = tophat_table,
    .param_count = SFU_COUNT(tophat_table),
    .reserved = offsetof(sfu_tophat_params, reserved),
    .check = check,
    .build = build_tophat,
};
