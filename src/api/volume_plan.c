/* Checking the parameters of a filter on a volume, and making its plan. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/context.h"
#include "api/volume.h"
#include "base/growable.h"
#include "filters/footprint.h"

/* ---- Parameters ---------------------------------------------------------------------------- */

/* NULL if the filter has no parameter of that name. */
static const sfu_param_info *row_named(const sfu_filter *filter, const char *name) {
    for (size_t i = 0; i < filter->param_count; i++)
        if (strcmp(filter->params[i].name, name) == 0)
            return &filter->params[i];
    return NULL;
}

sfu_status sfu_volume_third(const sfu_filter *filter, const char *name, sfu_pair pair,
                            sfu_number given, double *value, sfu_error *error) {
    const sfu_param_info *row = row_named(filter, name);
    if (!given.is_set && pair.x != pair.y)
        return SFU_INVALID(error, "%s differs between x and y, so give one for z too", name);
    *value = given.is_set ? given.value : pair.x;
    if (*value >= row->minimum && *value <= row->maximum &&
        !(row->whole && *value != floor(*value)))
        return SFU_OK;
    return SFU_INVALID(error, "%s %.15g along z must be a %snumber from %.15g to %.15g", name,
                       *value, row->whole ? "whole " : "", row->minimum, row->maximum);
}

sfu_status sfu_volume_depth(const sfu_volume_request *request, sfu_number radius, sfu_pair size,
                            int32_t *depth, sfu_error *error) {
    double side = 2 * radius.value + 1, value;
    SFU_TRY(sfu_volume_third(request->filter, "size",
                             size.is_set ? size : (sfu_pair)SFU_SET_XY(side, side), request->z.size,
                             &value, error));
    *depth = (int32_t)value;
    return SFU_OK;
}

static bool is_linear(const sfu_filter *filter) {
    return filter == &sfu_filter_box || filter == &sfu_filter_gaussian ||
           filter == &sfu_filter_sharpen || row_named(filter, "kernel");
}

static sfu_status take_z(sfu_volume_request *request, const sfu_z_params *given, sfu_error *error) {
    const sfu_filter *filter = request->filter;
    sfu_z_params *z = &request->z;
    SFU_TRY(sfu_growable_copy(z, sizeof *z, given, "z", error));
    const char *weights = row_named(filter, "kernel") ? "kernel" : "footprint";
    const struct {
        const char *name;
        bool is_set;
    } fields[] = {{"sigma", z->sigma.is_set},   {"size", z->size.is_set},
                  {"anchor", z->anchor.is_set}, {weights, z->kernel},
                  {"order", z->order.is_set},   {"truncate", z->truncate.is_set}};
    for (size_t i = 0; i < SFU_COUNT(fields); i++)
        if (fields[i].is_set && !row_named(filter, fields[i].name))
            return SFU_INVALID(error, "the z parameters set a field that %s does not take",
                               filter->info.name);
    if (z->reserved || z->reserved_pointer || z->more_reserved)
        return SFU_INVALID(error, "the reserved fields of the z parameters must be 0");
    if (z->border < 0 || z->border > SFU_BORDER_CONSTANT)
        return SFU_INVALID(error, "the border along z, %d, is no sfu_border", z->border);
    if (!z->kernel)
        return SFU_OK;
    SFU_TRY(sfu_volume_take(&request->kernel, z->kernel, weights, error));
    if (request->kernel.slice.memory != SFU_MEMORY_HOST)
        return SFU_INVALID(error, "the %s must be in host memory", weights);
    return SFU_OK;
}

/* Checks the parameters with a 2-D kernel of ones in place of the real one, whose weights are
 * checked later, over all its slices. */
static sfu_status resolve_with_kernel(sfu_volume_request *request, sfu_convolve_params given,
                                      sfu_error *error) {
    const sfu_volume *kernel = &request->kernel;
    if (given.kernel.image || given.kernel.name || !kernel->slices)
        return SFU_INVALID(error, "a volume needs a kernel of three axes, and no other");
    if (kernel->slices > SFU_MAX_KERNEL_SIDE)
        return SFU_INVALID(error, "the kernel has %d slices; the limit is %d", kernel->slices,
                           SFU_MAX_KERNEL_SIDE);
    static const double one = 1;
    sfu_image shape = kernel->slice;
    shape.type = SFU_F64;
    shape.data = (void *)&one;
    shape.row_stride = shape.pixel_stride = shape.channel_stride = 0;
    given.kernel.image = &shape;
    SFU_TRY(sfu_params_resolve(request->filter, &given, &request->params, error));
    request->params.convolve.kernel.image = NULL;
    return SFU_OK;
}

/* A derivative along z changes the default border, as one along x or y does. */
static void choose_default_border(sfu_gaussian_params *params, const sfu_z_params *z) {
    double order = z->order.is_set ? z->order.value : params->order.is_set ? params->order.x : 0;
    double sigma = z->sigma.is_set ? z->sigma.value : params->sigma.is_set ? params->sigma.x : 1;
    if (!params->border && order > 0 && sigma > 0)
        params->border = SFU_BORDER_REFLECT;
}

static sfu_status take_params(sfu_volume_request *request, const void *params, sfu_error *error) {
    const sfu_filter *filter = request->filter;
    sfu_params given;
    SFU_TRY(sfu_growable_copy(&given, filter->info.params_size, params, filter->info.name, error));
    given.common.struct_size = filter->info.params_size;
    if (filter == &sfu_filter_gaussian)
        choose_default_border(&given.gaussian, &request->z);
    SFU_TRY(row_named(filter, "kernel")
                ? resolve_with_kernel(request, given.convolve, error)
                : sfu_params_resolve(filter, &given, &request->params, error));
    const sfu_more_common_params *more = sfu_more_common(filter, &request->params);
    if (request->params.common.region.width || more->regions.count || more->ellipses.count)
        return sfu_not_on_a_volume("a region or an ellipse", error);
    return more->invert_mask ? sfu_not_on_a_volume("a mask", error) : SFU_OK;
}

/* ---- The plan ------------------------------------------------------------------------------ */

/* The border along z is checked and simplified as it would be along x and y. */
static sfu_status find_z_border(const sfu_volume_request *request, const sfu_image *like,
                                sfu_border *border, sfu_error *error) {
    sfu_params params = request->params;
    if (request->z.border)
        params.common.border = request->z.border;
    ((sfu_more_common_params *)sfu_more_common(request->filter, &params))->border_y = 0;
    sfu_format format;
    SFU_TRY(sfu_plan_format(request->filter, &params, like, 0, &format, error));
    *border = format.borders.x;
    return SFU_OK;
}

/* The parameters of every filter with a footprint begin with the same fields as the median's. */
static sfu_status find_z_window(const sfu_volume_request *request, sfu_z_window *z,
                                sfu_error *error) {
    const sfu_median_params *params = &request->params.median;
    z->footprint = request->kernel.slices ? &request->kernel : NULL;
    SFU_TRY(sfu_footprint_check_volume(&request->params, z->footprint,
                                       (int32_t)row_named(request->filter, "radius")->maximum,
                                       error));
    if (z->footprint && request->z.size.is_set)
        return SFU_INVALID(error, "this footprint has a size of its own, so leave out the size");
    return sfu_volume_depth(request, params->radius, params->size, &z->size, error);
}

static sfu_status plan_footprint(const sfu_volume_request *request, sfu_volume_plan *plan,
                                 sfu_error *error) {
    sfu_stages *stages = &plan->stages;
    sfu_z_window z = {.axis = plan->z};
    SFU_TRY(find_z_window(request, &z, error));
    *stages = (sfu_stages){plan->format, .output = sfu_image_rect(&plan->format), .z = z};
    sfu_status status = request->filter->build(&request->params, stages, error);
    stages->z.footprint = NULL;
    SFU_TRY(status);
    SFU_TRY(sfu_stages_prepare(stages, plan->device, error));
    int length = snprintf(plan->description, sizeof plan->description,
                          "%s of a volume on %s: ", request->filter->info.name, plan->device->name);
    sfu_stages_describe(stages, plan->description + length,
                        sizeof plan->description - (size_t)length);
    return SFU_OK;
}

static sfu_status build(const sfu_volume_request *request, const sfu_volume *like, int32_t out_type,
                        sfu_volume_plan *plan, sfu_error *error) {
    sfu_volume shape;
    SFU_TRY(sfu_context_open(request->context, &plan->device, error));
    SFU_TRY(sfu_volume_copy(&shape, like, "source", error));
    SFU_TRY(sfu_plan_format(request->filter, &request->params, &shape.slice, out_type,
                            &plan->format, error));
    plan->z.slices = shape.slices;
    SFU_TRY(find_z_border(request, &shape.slice, &plan->z.border, error));
    return (is_linear(request->filter) ? sfu_volume_plan_linear : plan_footprint)(request, plan,
                                                                                  error);
}

sfu_status sfu_volume_plan_create(sfu_context *context, const char *filter, const void *params,
                                  const sfu_z_params *z, const sfu_volume *like, int32_t out_type,
                                  sfu_volume_plan **plan, sfu_error *error) {
    if (!plan)
        return SFU_INVALID(error, "there is no place for the plan");
    *plan = NULL;
    sfu_volume_request request = {.context = context, .filter = sfu_filter_named(filter, error)};
    if (!request.filter)
        return SFU_ERROR_INVALID;
    if (!is_linear(request.filter) && !row_named(request.filter, "footprint"))
        return sfu_not_on_a_volume(request.filter->info.name, error);
    SFU_TRY(take_z(&request, z, error));
    SFU_TRY(take_params(&request, params, error));
    sfu_volume_plan *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return SFU_NO_MEMORY(error);
    sfu_status status = build(&request, like, out_type, fresh, error);
    if (status == SFU_OK)
        *plan = fresh;
    else
        sfu_volume_plan_destroy(fresh);
    return status;
}

void sfu_volume_plan_destroy(sfu_volume_plan *plan) {
    if (!plan)
        return;
    sfu_stages_release(&plan->stages, plan->device);
    sfu_stages_free(&plan->stages);
    for (int32_t i = 0; plan->layers && i < plan->slabs.layer_count; i++)
        sfu_plan_destroy(plan->layers[i]);
    sfu_plan_destroy(plan->column);
    free(plan->layers);
    free(plan->slabs.layers);
    free(plan->slabs.weights);
    free(plan);
}

const char *sfu_volume_plan_describe(const sfu_volume_plan *plan) {
    return plan->description;
}
