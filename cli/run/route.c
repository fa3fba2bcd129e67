#include "run/route.h"

#include <math.h>
#include <string.h>

#include "media/word_list.h"

/* The filters that do the same to each channel, and favour neither high values nor low ones. Those
 * of the first list have a sigma or a window that can be scaled. */
static const char scalable_filters[] = " gaussian sharpen box median ";
static const char other_plane_filters[] = " convolve correlate bokeh pixelate ";

/* The parameters that may be given to them. Any other, such as a threshold in levels of RGB, sends
 * the step through RGB. Those of the second list cannot be scaled. */
static const char scalable_params[] =
    " sigma radius size amount passes region regions invert-mask border light method ";
static const char other_plane_params[] = " ellipse feather kernel anchor normalize blades rotation "
                                         "aperture correlate footprint ";

/* Every filter has these, and yet they have no say in which pixels are filtered. */
static const char not_placing_params[] = " border border-y border-value light nan nodata ";

/* ---- Parameters by name -------------------------------------------------------------------- */

static const sfu_param_info *find_param(const sfu_filter_info *filter, const char *name) {
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(filter->name, i)); i++)
        if (strcmp(param->name, name) == 0)
            return param;
    return NULL;
}

/* A parameter's bytes reach up to the next parameter, whatever its kind. */
static size_t size_of_param(const sfu_filter_info *filter, const sfu_param_info *param) {
    uint32_t end = filter->params_size;
    const sfu_param_info *other;
    for (size_t i = 0; (other = sfu_param_at(filter->name, i)); i++)
        if (other->offset > param->offset && other->offset < end)
            end = other->offset;
    return end - param->offset;
}

static bool is_default(const cli_recipe_step *step, const sfu_param_info *param) {
    const void *field = (const char *)step->params + param->offset;
    const sfu_number *number = field;
    if (param->kind == SFU_PARAM_NUMBER)
        return !number->is_set || number->value == param->default_value;
    if (param->kind == SFU_PARAM_CHOICE && *(const int32_t *)field == param->default_value)
        return true;
    for (size_t i = 0; i < size_of_param(step->filter, param); i++)
        if (((const char *)field)[i] != 0)
            return false;
    return true;
}

static bool places_the_filter(const sfu_param_info *param) {
    for (size_t i = 0; sfu_filter_at(i); i++)
        if (!find_param(sfu_filter_at(i), param->name))
            return false;
    return !cli_list_has(not_placing_params, param->name);
}

/* ---- Lengths for chroma -------------------------------------------------------------------- */

/* A window of odd sides keeps its centre, and is a pixel off at most. That is too much for a side
 * of 3, and an even side has no centre to keep. Gives 0 for those. */
static double scale_side(double side, int step) {
    if (step == 1 || side == 1)
        return side;
    return fmod(side, 2) == 1 && side > 2 * step ? 2 * floor(side / (2 * step)) + 1 : 0;
}

static bool scale_lengths(const sfu_filter_info *filter, sfu_point step, char *params) {
    const sfu_param_info *sigma = find_param(filter, "sigma"), *size = find_param(filter, "size");
    sfu_pair *pair = (sfu_pair *)(params + (sigma ? sigma : size)->offset);
    if (sigma) {
        sfu_pair given =
            pair->is_set ? *pair : (sfu_pair)SFU_SET_XY(sigma->default_value, sigma->default_value);
        *pair = (sfu_pair)SFU_SET_XY(given.x / step.x, given.y / step.y);
        return true;
    }
    const sfu_param_info *radius = find_param(filter, "radius");
    sfu_number *number = (sfu_number *)(params + radius->offset);
    double side = 2 * (number->is_set ? number->value : radius->default_value) + 1;
    sfu_pair given = pair->is_set ? *pair : (sfu_pair)SFU_SET_XY(side, side);
    *number = (sfu_number){0};
    *pair = (sfu_pair)SFU_SET_XY(scale_side(given.x, step.x), scale_side(given.y, step.y));
    return pair->x > 0 && pair->y > 0;
}

static bool make_chroma_params(const cli_recipe_step *step, sfu_point subsampling, char *params) {
    const sfu_filter_info *filter = step->filter;
    memcpy(params, step->params, filter->params_size);
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(filter->name, i)); i++)
        if (places_the_filter(param) && strcmp(param->name, "invert-mask") != 0)
            memset(params + param->offset, 0, size_of_param(filter, param));
    return scale_lengths(filter, subsampling, params);
}

/* ---- The choice ---------------------------------------------------------------------------- */

/* Only a kernel whose weights add up to 1 commutes with the offsets of YUV. */
static bool keeps_flat_colours(const cli_recipe *recipe, const cli_recipe_step *step) {
    if (!find_param(step->filter, "kernel"))
        return true;
    const sfu_convolve_params *given = step->params;
    sfu_convolve_params params = {
        .struct_size = sizeof params, .kernel = given->kernel, .normalize = given->normalize};
    double one = 1, sum = 0;
    sfu_image source = sfu_image_packed(&one, SFU_F64, 1, 1, 1);
    sfu_image result = sfu_image_packed(&sum, SFU_F64, 1, 1, 1);
    return sfu_correlate(recipe->layout_context, &params, &source, &result, NULL) == SFU_OK &&
           fabs(sum - 1) < 1e-5;
}

cli_route cli_route_choose(const cli_recipe *recipe, const cli_recipe_step *step,
                           const cli_layout *layout, void *chroma_params) {
    const sfu_filter_info *filter = step->filter;
    int32_t border = ((const sfu_box_params *)step->params)->border; /* as every filter has it */
    bool scales = cli_list_has(scalable_filters, filter->name);
    bool on_planes = (scales || cli_list_has(other_plane_filters, filter->name)) &&
                     !layout->has_alpha && !step->linear_light && step->weights.channels <= 1 &&
                     border <= SFU_BORDER_ZERO && !recipe->settings->nodata.is_set;
    const sfu_param_info *param;
    for (size_t i = 0; on_planes && (param = sfu_param_at(filter->name, i)); i++) {
        if (is_default(step, param) || cli_list_has(scalable_params, param->name))
            continue;
        scales = false;
        on_planes = cli_list_has(other_plane_params, param->name);
    }
    if (!on_planes || !keeps_flat_colours(recipe, step))
        return (cli_route){CLI_ROUTE_RGB, false};

    sfu_point subsampling = cli_plane_step(layout, 1);
    scales = scales && subsampling.x * subsampling.y > 1 &&
             make_chroma_params(step, subsampling, chroma_params);
    /* Outside the frame, a stored 0 would be blacker than black, and green. */
    bool in_floats = border == SFU_BORDER_ZERO && layout->model == CLI_YUV;
    const sfu_param_info *method = find_param(filter, "method");
    if (method && (in_floats || layout->bits > 8) &&
        *(const int32_t *)((const char *)step->params + method->offset) == SFU_METHOD_RESAMPLE)
        return (cli_route){CLI_ROUTE_RGB, false}; /* that method is for bytes */
    return (cli_route){scales ? CLI_ROUTE_PLANES : CLI_ROUTE_FULL_PLANES, in_floats};
}

cli_recipe_step cli_route_coverage_step(const cli_recipe_step *step, sfu_convolve_params *params) {
    *params = (sfu_convolve_params){
        .struct_size = sizeof *params, .kernel.name = "identity", .offset = SFU_SET(UINT8_MAX)};
    cli_recipe_step painter = {
        .filter = sfu_filter_find("correlate"), .params = params, .mask = step->mask};
    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(step->filter->name, i)); i++) {
        if (!places_the_filter(param))
            continue;
        const sfu_param_info *own = find_param(painter.filter, param->name);
        size_t size = (size_t)io_min((int)size_of_param(step->filter, param),
                                     (int)size_of_param(painter.filter, own));
        memcpy((char *)params + own->offset, (const char *)step->params + param->offset, size);
    }
    return painter;
}
