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

/* Adds a stage that reads `image`, and takes over the footprint. */
static sfu_status add_stage(sfu_footprint footprint, bool dilates, int image, sfu_type out_type,
                            sfu_stages *stages, sfu_error *error) {
    sfu_stage *stage;
    sfu_status status = sfu_stages_add_on(stages, image, out_type, &stage, error);
    if (status != SFU_OK) {
        sfu_footprint_free(&footprint);
        return status;
    }
    if (dilates)
        sfu_footprint_flip(&footprint);
    stage->operation.format.linear = false; /* a transfer curve changes no order */
    stage->operation.window = (sfu_window){SFU_WINDOW_EXTREME, sfu_footprint_halo(&footprint),
                                           .extreme = {footprint, dilates}};
    return SFU_OK;
}

static int latest_image(const sfu_stages *stages) {
    return stages->count ? stages->stage[stages->count - 1].result : SFU_SOURCE;
}

/* A box is a rectangle in each slice, and then a line along z. A side that reaches the image's
 * length both ways already sees all that any border has. */
static sfu_status add_box(sfu_sides sides, bool dilates, sfu_type out_type, sfu_stages *stages,
                          sfu_error *error) {
    const sfu_format *format = &stages->format;
    sfu_sides flat = {SFU_MIN(sides.width, 2 * format->size.width + 1),
                      SFU_MIN(sides.height, 2 * format->size.height + 1), 1};
    sfu_sides line = {1, 1, SFU_MIN(sides.depth, 2 * stages->z.axis.slices + 1)};
    int image = latest_image(stages);
    sfu_footprint footprint;
    SFU_TRY(sfu_footprint_rectangle(&footprint, flat, error));
    SFU_TRY(add_stage(footprint, dilates, image, line.depth > 1 ? format->type : out_type, stages,
                      error));
    if (line.depth == 1)
        return SFU_OK;

    /* Only the second stage preserves the image's holes. */
    int rectangles = latest_image(stages);
    stages->stage[stages->count - 1].operation.format.preserve_nan = false;
    SFU_TRY(sfu_footprint_rectangle(&footprint, line, error));
    footprint.may_lack_slices = stages->z.axis.border == SFU_BORDER_RENORMALIZE;
    SFU_TRY(add_stage(footprint, dilates, format->preserve_nan ? image : rectangles, out_type,
                      stages, error));
    sfu_stage *along_z = &stages->stage[stages->count - 1];
    along_z->inputs[along_z->input_count++] = rectangles;
    return SFU_OK;
}

/* Adds an erosion or a dilation of the stage before. */
static sfu_status add_extreme(const sfu_params *params, bool dilates, sfu_type out_type,
                              sfu_stages *stages, sfu_error *error) {
    /* A rectangle's result of alpha 0 drops its colours. That is safe if no alpha lies below 0. */
    sfu_sides sides = sfu_footprint_sides(params, &stages->z);
    bool is_separable = sides.depth == 1 || stages->format.alpha == SFU_ALPHA_NONE ||
                        sfu_types[stages->format.type].lowest == 0;
    if (is_separable && sfu_footprint_is_box(params, &stages->z))
        return add_box(sides, dilates, out_type, stages, error);
    sfu_footprint footprint;
    SFU_TRY(sfu_footprint_create(params, &stages->z, &footprint, error));
    return add_stage(footprint, dilates, latest_image(stages), out_type, stages, error);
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
    int background = latest_image(stages);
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
