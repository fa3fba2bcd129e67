/* The Kuwahara filter, in its four styles. */
#include "filters/filter.h"
#include "ops/sector.h"

enum { MAX_RADIUS = 255 };

/* In the order of their values. */
static const sfu_choice styles[] = {{"classic", SFU_STYLE_CLASSIC},
                                    {"disjoint", SFU_STYLE_DISJOINT},
                                    {"generalized", SFU_STYLE_GENERALIZED},
                                    {"anisotropic", SFU_STYLE_ANISOTROPIC},
                                    {NULL, 0}};

static const sfu_choice guides[] = {
    {"color", SFU_GUIDE_COLOR}, {"value", SFU_GUIDE_VALUE}, {"luma", SFU_GUIDE_LUMA}, {NULL, 0}};

static const sfu_choice methods[] = {
    {"auto", SFU_METHOD_AUTO}, {"direct", SFU_METHOD_DIRECT}, {NULL, 0}};

#define ROW(field, kind, ...) SFU_ROW(sfu_kuwahara_params, field, kind, .name = #field, __VA_ARGS__)

static const sfu_param_info table[] = {
    ROW(radius, SFU_PARAM_NUMBER, .short_name = 'r', .value_name = "R", .whole = 1,
        .help = "size of the strokes; at most 64 for generalized and anisotropic",
        SFU_RANGE(0, MAX_RADIUS), SFU_DEFAULT(6)),
    ROW(style, SFU_PARAM_CHOICE, .choices = styles,
        .help = "four squares that overlap or not, or eight sectors of a disc or an ellipse",
        SFU_DEFAULT_CHOICE(SFU_STYLE_CLASSIC, "classic")),
    ROW(size, SFU_PARAM_NUMBER, .value_name = "S", .whole = 1,
        .help = "disjoint: the window's side, in place of a radius",
        SFU_RANGE(1, 2 * MAX_RADIUS + 1), SFU_DEFAULT_DEPENDS("2R+1")),
    ROW(guide, SFU_PARAM_CHOICE, .choices = guides,
        .help = "classic and disjoint: whose variance picks the square",
        SFU_DEFAULT_DEPENDS("color, or value for disjoint")),
    ROW(sharpness, SFU_PARAM_NUMBER, .value_name = "Q",
        .help = "generalized and anisotropic: how strongly the calmest sector prevails",
        SFU_RANGE(0, 64), SFU_DEFAULT(8)),
    ROW(eccentricity, SFU_PARAM_NUMBER, .value_name = "E",
        .help = "anisotropic: how far strokes stretch along edges",
        SFU_RANGE(0, SFU_MAX_ECCENTRICITY), SFU_DEFAULT(1)),
    ROW(uniformity, SFU_PARAM_NUMBER, .value_name = "SIGMA",
        .help = "anisotropic: how widely the direction of strokes is smoothed", SFU_RANGE(0, 64),
        SFU_DEFAULT(2)),
    ROW(method, SFU_PARAM_CHOICE, .choices = methods,
        .help = "direct weighs each pixel; auto weighs blocks of pixels in wide sectors",
        SFU_DEFAULT_CHOICE(SFU_METHOD_AUTO, "auto")),
    SFU_BORDER_ROW(SFU_BORDER_RENORMALIZE, "renormalize",
                   "no effect: what lies outside the image is left out"),
    SFU_LAST_ROWS(sfu_kuwahara_params, SFU_LIGHT_STORED, "stored"),
};

static bool has_sectors(const sfu_kuwahara_params *params) {
    return params->style == SFU_STYLE_GENERALIZED || params->style == SFU_STYLE_ANISOTROPIC;
}

static sfu_status check(const sfu_params *resolved, sfu_error *error) {
    const sfu_kuwahara_params *params = &resolved->kuwahara;
    const char *style = styles[params->style - SFU_STYLE_CLASSIC].name;
    bool sectors = has_sectors(params), anisotropic = params->style == SFU_STYLE_ANISOTROPIC;
    const struct {
        const char *name, *styles;
        bool is_given, belongs;
    } options[] = {
        {"size", "disjoint", params->size.is_set != 0, params->style == SFU_STYLE_DISJOINT},
        {"guide", "classic or disjoint", params->guide != 0, !sectors},
        {"sharpness", "generalized or anisotropic", params->sharpness.is_set != 0, sectors},
        {"eccentricity", "anisotropic", params->eccentricity.is_set != 0, anisotropic},
        {"uniformity", "anisotropic", params->uniformity.is_set != 0, anisotropic},
    };
    for (size_t i = 0; i < SFU_COUNT(options); i++)
        if (options[i].is_given && !options[i].belongs)
            return SFU_INVALID(error, "%s needs the style %s, not %s", options[i].name,
                               options[i].styles, style);
    if (params->size.is_set && params->radius.is_set)
        return SFU_INVALID(error, "give a radius or a size, not both");
    if (sectors && params->radius.value > SFU_MAX_SECTOR_RADIUS)
        return SFU_INVALID(error, "radius %g is past the limit of %d for the style %s",
                           params->radius.value, SFU_MAX_SECTOR_RADIUS, style);
    return SFU_OK;
}

static sfu_window quadrant_window(const sfu_kuwahara_params *params, int32_t window) {
    bool disjoint = params->style == SFU_STYLE_DISJOINT;
    int32_t side = (window + 1) / 2, before = window / 2;
    int32_t second = disjoint ? side - before : 0, after = second + side - 1;
    sfu_guide usual_guide = disjoint ? SFU_GUIDE_VALUE : SFU_GUIDE_COLOR;
    sfu_guide guide = params->guide ? (sfu_guide)params->guide : usual_guide;
    return (sfu_window){SFU_WINDOW_QUADRANT,
                        {before, before, after, after},
                        .quadrant = {side, -before, second, guide}};
}

static sfu_window sector_window(const sfu_kuwahara_params *params) {
    bool anisotropic = params->style == SFU_STYLE_ANISOTROPIC;
    sfu_sector sector = {.radius = (int32_t)params->radius.value,
                         .anisotropic = anisotropic,
                         .sharpness = params->sharpness.value,
                         .eccentricity = anisotropic ? params->eccentricity.value : 0,
                         .uniformity = anisotropic ? params->uniformity.value : 0};
    sector.by_blocks =
        params->method != SFU_METHOD_DIRECT && sector.radius > sfu_max_exact_radius(anisotropic);
    int32_t reach = sfu_sector_reach(&sector);
    if (anisotropic)
        reach = SFU_MAX(reach, sfu_gaussian_radius(sector.uniformity) + 1);
    return (sfu_window){SFU_WINDOW_SECTOR, {reach, reach, reach, reach}, .sector = sector};
}

static sfu_status build(const sfu_params *resolved, sfu_stages *stages, sfu_error *error) {
    const sfu_kuwahara_params *params = &resolved->kuwahara;
    int32_t side =
        (int32_t)(params->size.is_set ? params->size.value : 2 * params->radius.value + 1);
    /* The given border is ignored: squares are summed with zeros outside the image, and gradients
     * repeat its edge. */
    sfu_format_set_border(&stages->format,
                          has_sectors(params) ? SFU_BORDER_NEAREST : SFU_BORDER_ZERO);
    if (side == 1)
        return SFU_OK;
    sfu_stage *stage;
    SFU_TRY(sfu_stages_add(stages, stages->format.out_type, &stage, error));
    stage->operation.window =
        has_sectors(params) ? sector_window(params) : quadrant_window(params, side);
    return SFU_OK;
}

const sfu_filter sfu_filter_kuwahara = {
    .info = {.name = "kuwahara",
             .help = "smooth like paint, and keep the edges",
             .params_size = sizeof(sfu_kuwahara_params)},
    .reserved = offsetof(sfu_kuwahara_params, reserved),
    .params = table,
    .param_count = SFU_COUNT(table),
    .check = check,
    .build = build,
};
