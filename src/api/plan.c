/* Making plans, and what they can say about themselves. */
#include "api/plan.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/context.h"
#include "engine/reach.h"

static sfu_status find_format(const sfu_common_params *params, const sfu_image *like,
                              int32_t out_type, sfu_format *format, sfu_error *error) {
    SFU_TRY(sfu_shape_check(like, "source", error));
    const sfu_type_info *type = &sfu_types[like->type];
    if (!out_type)
        out_type = like->type;
    if (!sfu_type_size(out_type))
        return SFU_INVALID(error, "the output's type %d is no sample type", out_type);
    if (out_type != like->type && out_type != SFU_F32 && out_type != SFU_F64)
        return SFU_INVALID(error, "the output's type must be the source's (%s), f32 or f64, not %s",
                           type->name, sfu_types[out_type].name);
    *format =
        (sfu_format){.size = {like->width, like->height},
                     .channels = like->channels,
                     .colours = like->channels - (like->alpha != SFU_ALPHA_NONE),
                     .type = (sfu_type)like->type,
                     .out_type = (sfu_type)out_type,
                     .alpha = (sfu_alpha)like->alpha,
                     .white = type->white,
                     .linear = params->light == SFU_LIGHT_LINEAR && sfu_is_unsigned(like->type)};
    return SFU_OK;
}

static sfu_status set_missing_data(int32_t nan, sfu_number nodata, sfu_format *format,
                                   sfu_error *error) {
    if (nodata.is_set && !sfu_format_set_nodata(format, nodata.value))
        return SFU_INVALID(error, "nodata %.15g is not a value of the image's type, %s",
                           nodata.value, sfu_types[format->type].name);
    format->skip_nan = nan != SFU_NAN_PROPAGATE && sfu_may_be_non_finite(format);
    format->preserve_nan = format->skip_nan && nan != SFU_NAN_SKIP;
    return SFU_OK;
}

static sfu_status set_borders(sfu_borders borders, sfu_format *format, sfu_error *error) {
    bool zero_is_missing = format->has_nodata && format->nodata == 0;
    if (sfu_has_border(borders, SFU_BORDER_CONSTANT) && !sfu_format_holds(format, borders.value))
        return SFU_INVALID(error, "border-value %.15g is not a value of the image's type, %s",
                           borders.value, sfu_types[format->type].name);
    if (zero_is_missing && sfu_has_border(borders, SFU_BORDER_ZERO) &&
        sfu_has_border(borders, SFU_BORDER_RENORMALIZE))
        return SFU_INVALID(error, "with nodata 0, border zero cannot be combined with renormalize");

    /* Every method knows the zero border, which then needs no padding. */
    if (borders.value == 0 && format->alpha == SFU_ALPHA_NONE && !zero_is_missing) {
        borders.x = borders.x == SFU_BORDER_CONSTANT ? SFU_BORDER_ZERO : borders.x;
        borders.y = borders.y == SFU_BORDER_CONSTANT ? SFU_BORDER_ZERO : borders.y;
    }
    sfu_format_set_borders(format, borders);
    return SFU_OK;
}

sfu_status sfu_plan_format(const sfu_filter *filter, const sfu_params *params,
                           const sfu_image *like, int32_t out_type, sfu_format *format,
                           sfu_error *error) {
    const sfu_more_common_params *more = sfu_more_common(filter, params);
    SFU_TRY(find_format(&params->common, like, out_type, format, error));
    format->inverts_mask = more->invert_mask;
    SFU_TRY(set_missing_data(params->common.nan, more->nodata, format, error));
    return set_borders(sfu_borders_of(filter, params), format, error);
}

static sfu_status place_regions(sfu_rect first, const sfu_more_common_params *more, sfu_rect image,
                                sfu_regions *regions, sfu_error *error) {
    *regions = (sfu_regions){.image = image, .feather = more->feather.value};
    SFU_TRY(sfu_regions_add(regions, (sfu_rects){&first, first.width > 0}, false, error));
    SFU_TRY(sfu_regions_add(regions, more->regions, false, error));
    return sfu_regions_add(regions, more->ellipses, true, error);
}

static void describe(sfu_plan *plan) {
    int length = snprintf(plan->description, sizeof plan->description,
                          "%s on %s: ", plan->filter->info.name, plan->engine.device->name);
    sfu_stages_describe(&plan->engine.stages, plan->description + length,
                        sizeof plan->description - (size_t)length);
}

static sfu_status build(sfu_plan *plan, const void *params, const sfu_image *like, int32_t out_type,
                        sfu_error *error) {
    sfu_stages *stages = &plan->engine.stages;
    sfu_params resolved;
    SFU_TRY(sfu_params_resolve(plan->filter, params, &resolved, error));
    SFU_TRY(sfu_plan_format(plan->filter, &resolved, like, out_type, &stages->format, error));
    const sfu_more_common_params *more = sfu_more_common(plan->filter, &resolved);
    stages->output = sfu_image_rect(&stages->format);
    SFU_TRY(
        place_regions(resolved.common.region, more, stages->output, &plan->engine.regions, error));
    SFU_TRY(plan->filter->build(&resolved, stages, error));
    SFU_TRY(sfu_engine_prepare(&plan->engine, error));
    describe(plan);
    return SFU_OK;
}

sfu_status sfu_plan_create(sfu_context *context, const char *filter, const void *params,
                           const sfu_image *like, int32_t out_type, sfu_plan **plan,
                           sfu_error *error) {
    if (!plan)
        return SFU_INVALID(error, "there is no place for the plan");
    *plan = NULL;
    const sfu_filter *found = sfu_filter_named(filter, error);
    if (!found)
        return SFU_ERROR_INVALID;
    sfu_device *device;
    SFU_TRY(sfu_context_open(context, &device, error));
    sfu_plan *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return SFU_NO_MEMORY(error);
    fresh->filter = found;
    fresh->engine.device = device;
    sfu_status status = build(fresh, params, like, out_type, error);
    if (status == SFU_OK)
        *plan = fresh;
    else
        sfu_plan_destroy(fresh);
    return status;
}

void sfu_plan_destroy(sfu_plan *plan) {
    if (plan)
        sfu_engine_free(&plan->engine);
    free(plan);
}

const char *sfu_plan_describe(const sfu_plan *plan) {
    return plan->description;
}

sfu_size sfu_plan_grain(const sfu_plan *plan) {
    const sfu_stages *stages = &plan->engine.stages;
    return stages->count ? stages->stage[stages->count - 1].prepared.grain : (sfu_size){1, 1};
}

sfu_size sfu_plan_output_size(const sfu_plan *plan) {
    return (sfu_size){plan->engine.stages.output.width, plan->engine.stages.output.height};
}

sfu_rect sfu_plan_input_rect(const sfu_plan *plan, sfu_rect output) {
    sfu_rect whole = plan->engine.stages.output;
    output = sfu_rect_intersect(output, (sfu_rect){0, 0, whole.width, whole.height});
    if (sfu_rect_is_empty(output))
        return (sfu_rect){0};
    output.x += whole.x;
    output.y += whole.y;
    return sfu_reach(&plan->engine.stages, output);
}
