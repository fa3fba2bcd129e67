/* Plans for the linear filters on a volume, made of the 2-D plans that engine/slabs.h describes. */
#include <stdio.h>
#include <stdlib.h>

#include "api/volume.h"
#include "filters/weights.h"

/* A weighted sum of integers that is exactly a half may come out a little less in double precision.
 * Adding this makes it round up all the same. */
#define ROUNDING_BIAS 1e-8

/* The request, and what is derived from it while the plan is built. A layer is the 2-D plan that
 * filters each slice: a separable filter has one, and a 3-D kernel one for each of its slices. */
typedef struct builder {
    sfu_context *context;
    const sfu_filter *filter;
    sfu_params params; /* they become those of the layers */
    sfu_z_params z;
    sfu_volume kernel; /* it has no slices if the filter takes none */
    sfu_operation operation;
    sfu_volume_weights weights;
    sfu_weight_facts kernel_facts;
    int32_t *method; /* in `params`, if the filter has one */
} builder;

static bool renormalizes(const builder *asked, const sfu_slabs *slabs) {
    return sfu_volume_has_border(&asked->operation.format, slabs->z.border, SFU_BORDER_RENORMALIZE);
}

static bool asks_to_skip(const builder *asked) {
    int32_t nan = asked->params.common.nan;
    return nan == SFU_NAN_SKIP || nan == SFU_NAN_PRESERVE;
}

/* ---- The window along z -------------------------------------------------------------------- */

static sfu_status check_depth(const sfu_slabs *slabs, sfu_error *error) {
    if (slabs->taps <= SFU_MAX_KERNEL_SIDE)
        return SFU_OK;
    return SFU_INVALID(error, "the window is %d slices deep; the limit is %d", slabs->taps,
                       SFU_MAX_KERNEL_SIDE);
}

/* A tap that reaches further than the volume is deep is added to the nearer tap that reads the same
 * slice under the border. */
static sfu_status plan_box(const sfu_volume_request *given, sfu_slabs *slabs, sfu_error *error) {
    const sfu_box_params *box = &given->params.box;
    if (box->passes.value > 1)
        return sfu_not_on_a_volume("passes", error);
    if (box->rounding == SFU_ROUNDING_DOWN)
        return sfu_not_on_a_volume("rounding down", error);
    int32_t depth;
    SFU_TRY(sfu_volume_depth(given, box->radius, box->size, &depth, error));
    sfu_z_axis z = slabs->z;
    slabs->anchor = SFU_MIN(depth / 2, z.slices);
    slabs->taps = slabs->anchor + 1 + SFU_MIN((depth - 1) / 2, z.slices);
    SFU_TRY(check_depth(slabs, error));
    if (!(slabs->weights = calloc((size_t)slabs->taps, sizeof(double))))
        return SFU_NO_MEMORY(error);
    for (int32_t i = 0; i < depth; i++)
        slabs->weights[slabs->anchor + sfu_fold_offset(z.border, i - depth / 2, z.slices)] +=
            1.0 / depth;
    return SFU_OK;
}

/* Accounts for one axis of a derivative in the sum of the 3-D weights, and in that of their
 * magnitudes. Both are products over the axes. */
static sfu_status measure_derivative(builder *asked, sfu_gaussian_axis axis, sfu_error *error) {
    if (axis.order == 0 || axis.sigma == 0)
        return SFU_OK;
    double *weights, sum = 0, magnitude = 0;
    int32_t radius;
    SFU_TRY(
        sfu_gaussian_axis_weights(axis, SFU_BORDER_ZERO, SFU_MAX_SIDE, &weights, &radius, error));
    for (int32_t i = 0; i <= 2 * radius; i++) {
        sum += weights[i];
        magnitude += fabs(weights[i]);
    }
    free(weights);
    asked->weights.sum *= sum;
    asked->weights.magnitude *= magnitude;
    asked->weights.has_negative = true;
    return SFU_OK;
}

static sfu_status find_gaussian_z(const builder *asked, sfu_gaussian_axis *axis, sfu_error *error) {
    const sfu_filter *filter = asked->filter;
    const sfu_gaussian_params *given = &asked->params.gaussian;
    double order;
    SFU_TRY(sfu_volume_third(filter, "sigma", given->sigma, asked->z.sigma, &axis->sigma, error));
    SFU_TRY(sfu_volume_third(filter, "truncate", given->truncate, asked->z.truncate,
                             &axis->truncate, error));
    /* A derivative along x or y alone is no reason to ask for one along z. */
    sfu_pair orders = given->order.x == given->order.y ? given->order : (sfu_pair){0};
    SFU_TRY(sfu_volume_third(filter, "order", orders, asked->z.order, &order, error));
    axis->order = (int)order;
    if (axis->truncate * axis->sigma > SFU_MAX_GAUSSIAN_RADIUS)
        return SFU_INVALID(error, "truncate times sigma is %g slices; the limit is %d",
                           axis->truncate * axis->sigma, SFU_MAX_GAUSSIAN_RADIUS);
    return SFU_OK;
}

static sfu_status plan_gaussian(builder *asked, sfu_slabs *slabs, sfu_error *error) {
    sfu_gaussian_params *given = &asked->params.gaussian;
    asked->method = &given->method;
    if (given->method == SFU_METHOD_RESAMPLE)
        return sfu_not_on_a_volume("method resample", error);
    sfu_gaussian_axis axes[3] = {{given->sigma.x, given->truncate.x, (int)given->order.x},
                                 {given->sigma.y, given->truncate.y, (int)given->order.y}};
    SFU_TRY(find_gaussian_z(asked, &axes[2], error));
    for (size_t i = 0; i < SFU_COUNT(axes); i++)
        SFU_TRY(measure_derivative(asked, axes[i], error));
    if (asked->weights.has_negative) {
        if (renormalizes(asked, slabs))
            return SFU_INVALID(error, "border renormalize cannot be used with a derivative, whose "
                                      "weights sum to 0");
        if (asks_to_skip(asked))
            return SFU_INVALID(error,
                               "a derivative cannot skip missing samples. Set nan to propagate");
        asked->operation.format.skip_nan = asked->operation.format.preserve_nan = false;
    }
    SFU_TRY(sfu_gaussian_axis_weights(axes[2], slabs->z.border, slabs->z.slices, &slabs->weights,
                                      &slabs->anchor, error));
    slabs->taps = 2 * slabs->anchor + 1;
    return check_depth(slabs, error);
}

static sfu_status plan_sharpen(builder *asked, sfu_slabs *slabs, sfu_error *error) {
    sfu_sharpen_params given = asked->params.sharpen;
    sfu_pointwise *pointwise = &asked->operation.pointwise;
    pointwise->unsharp = true;
    pointwise->amount = given.amount.value;
    pointwise->threshold = given.threshold.value;
    asked->filter = &sfu_filter_gaussian;
    asked->params.gaussian =
        (sfu_gaussian_params){.struct_size = sizeof(sfu_gaussian_params),
                              .sigma = given.sigma,
                              .truncate = SFU_SET_XY(SFU_USUAL_TRUNCATE, SFU_USUAL_TRUNCATE)};
    return plan_gaussian(asked, slabs, error);
}

static sfu_status measure_kernel(builder *asked, const sfu_slabs *slabs, sfu_error *error) {
    sfu_weight_facts *facts = &asked->kernel_facts;
    SFU_TRY(sfu_measure_weights(&asked->params.convolve, &asked->kernel, renormalizes(asked, slabs),
                                facts, error));
    asked->weights.sum = facts->sum;
    asked->weights.magnitude = facts->absolute_sum;
    asked->weights.has_negative = facts->has_negative;
    asked->operation.format.skip_nan &= facts->can_skip;
    asked->operation.format.preserve_nan &= facts->can_skip;
    if (facts->has_negative && asked->operation.format.skip_nan && asked->operation.format.alpha)
        return sfu_not_on_a_volume("skipping with both alpha and negative weights", error);
    return SFU_OK;
}

static sfu_status plan_kernel(builder *asked, sfu_slabs *slabs, sfu_error *error) {
    sfu_convolve_params *params = &asked->params.convolve;
    if (params->valid)
        return sfu_not_on_a_volume("valid", error);
    SFU_TRY(measure_kernel(asked, slabs, error));
    asked->method = &params->method;
    asked->operation.pointwise.offset = params->offset.value;
    params->offset.is_set = params->normalize = 0;

    int32_t taps = slabs->taps = slabs->layer_count = asked->kernel.slices, anchor = taps / 2;
    if (asked->z.anchor.is_set) {
        double given = asked->z.anchor.value;
        if (!(given >= 0 && given < taps && given == floor(given)))
            return SFU_INVALID(error, "anchor %.15g along z must be a whole number from 0 to %d",
                               given, taps - 1);
        anchor = (int32_t)given;
    }
    slabs->anchor = asked->filter == &sfu_filter_convolve ? taps - 1 - anchor : anchor;
    if (!(slabs->weights = calloc((size_t)taps, sizeof(double))))
        return SFU_NO_MEMORY(error);
    for (int32_t i = 0; i < taps; i++)
        slabs->weights[i] = 1;
    return SFU_OK;
}

/* ---- The 2-D plans ------------------------------------------------------------------------- */

static sfu_status create_layer(const builder *asked, const sfu_params *params, int32_t index,
                               sfu_volume_plan *plan, sfu_error *error) {
    sfu_slabs *slabs = &plan->slabs;
    const sfu_format *format = &asked->operation.format;
    sfu_image like =
        sfu_image_packed(NULL, sfu_voxels_need_loading(&slabs->voxels) ? SFU_F64 : format->type,
                         format->size.width, format->size.height, slabs->voxels.planes);
    SFU_TRY(sfu_plan_create(asked->context, asked->filter->info.name, params, &like,
                            (int32_t)slabs->ring_type, &plan->layers[index], error));
    slabs->layers[index] = &plan->layers[index]->engine;
    return SFU_OK;
}

static sfu_status create_kernel_layer(const builder *asked, int32_t index, sfu_volume_plan *plan,
                                      sfu_error *error) {
    const sfu_volume *kernel = &asked->kernel;
    int32_t width = kernel->slice.width, height = kernel->slice.height;
    int32_t z = asked->filter == &sfu_filter_convolve ? kernel->slices - 1 - index : index;
    double *weights = calloc((size_t)width * height, sizeof *weights);
    if (!weights)
        return SFU_NO_MEMORY(error);
    sfu_view slice = sfu_volume_slice(kernel, z);
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++)
            weights[(size_t)y * width + x] = sfu_applied_weight(&asked->kernel_facts, &slice, x, y);
    sfu_image image = sfu_image_packed(weights, SFU_F64, width, height, 1);
    sfu_params params = asked->params;
    params.convolve.kernel.image = &image;
    sfu_status status = create_layer(asked, &params, index, plan, error);
    free(weights);
    return status;
}

/* Some borders are applied after all three axes, from a filtered plane that is 1 inside the volume.
 * The layers then use the zero border. */
static int32_t layer_border(const builder *asked, const sfu_slabs *slabs, sfu_border border) {
    bool is_added_later = (border == SFU_BORDER_RENORMALIZE && asked->kernel.slices) ||
                          (border == SFU_BORDER_CONSTANT && slabs->voxels.inside >= 0);
    return (int32_t)(is_added_later ? SFU_BORDER_ZERO : border);
}

/* The layers filter plain numbers. engine/voxels.c handles linear light and missing data. */
static sfu_status create_layers(builder *asked, sfu_volume_plan *plan, sfu_error *error) {
    sfu_slabs *slabs = &plan->slabs;
    sfu_common_params *common = &asked->params.common;
    common->struct_size = asked->filter->info.params_size;
    common->light = SFU_LIGHT_STORED;
    common->nan = SFU_NAN_PROPAGATE;
    sfu_more_common_params *more =
        (sfu_more_common_params *)sfu_more_common(asked->filter, &asked->params);
    sfu_borders borders = asked->operation.format.borders;
    common->border = layer_border(asked, slabs, borders.x);
    more->border_y = layer_border(asked, slabs, borders.y);
    more->border_value = (sfu_number)SFU_SET(borders.value);
    more->nodata.is_set = 0;

    /* A weight must be exactly 0 where nothing is valid, which an FFT's noise would hide. */
    if (asked->method && sfu_voxels_have_weights(&slabs->voxels) &&
        *asked->method != SFU_METHOD_SEPARABLE)
        *asked->method = SFU_METHOD_DIRECT;

    plan->layers = calloc((size_t)slabs->layer_count, sizeof(sfu_plan *));
    slabs->layers = calloc((size_t)slabs->layer_count, sizeof(sfu_engine *));
    if (!plan->layers || !slabs->layers)
        return SFU_NO_MEMORY(error);
    if (!asked->kernel.slices)
        return create_layer(asked, &asked->params, 0, plan, error);
    for (int32_t i = 0; i < slabs->layer_count; i++)
        SFU_TRY(create_kernel_layer(asked, i, plan, error));
    return SFU_OK;
}

/* The plan that filters along z. It adds the offset too, unless sfu_voxels_store will. */
static sfu_status create_column(sfu_context *context, sfu_volume_plan *plan, sfu_error *error) {
    sfu_slabs *slabs = &plan->slabs;
    const sfu_pointwise *pointwise = &slabs->voxels.operation.pointwise;
    double offset =
        sfu_slabs_are_pointwise(slabs) ? 0 : pointwise->offset + pointwise->rounding_bias;
    sfu_image kernel = sfu_image_packed(slabs->weights, SFU_F64, 1, slabs->taps, 1);
    sfu_image ring =
        sfu_image_packed(NULL, slabs->ring_type, SFU_MAX_SIDE, sfu_slabs_ring_slices(slabs), 1);
    sfu_convolve_params params = {.struct_size = sizeof params,
                                  .border = SFU_BORDER_WRAP,
                                  .kernel = {.image = &kernel},
                                  .anchor = SFU_SET_XY(0, slabs->anchor),
                                  .offset = SFU_SET(offset),
                                  .method = SFU_METHOD_DIRECT};
    SFU_TRY(sfu_plan_create(context, "correlate", &params, &ring, 0, &plan->column, error));
    slabs->column = &plan->column->engine;
    return SFU_OK;
}

/* ---- The whole plan ------------------------------------------------------------------------ */

/* Before rounding, an integer result of a box or a kernel is often exactly a half. Single precision
 * could put it on the wrong side, so the ring then holds doubles. */
static sfu_status lay_out_ring(builder *asked, sfu_slabs *slabs, sfu_error *error) {
    const sfu_format *format = &asked->operation.format;
    bool has_halves =
        asked->filter != &sfu_filter_gaussian && !sfu_types[format->out_type].is_float;
    asked->operation.pointwise.rounding_bias = has_halves ? ROUNDING_BIAS : 0;
    SFU_TRY(sfu_voxels_set_up(&slabs->voxels, &asked->operation, slabs->z.border, asked->weights,
                              error));
    bool is_double = has_halves || sfu_slabs_are_pointwise(slabs) || format->type == SFU_F64 ||
                     format->out_type == SFU_F64;
    slabs->ring_type = is_double ? SFU_F64 : SFU_F32;
    return SFU_OK;
}

sfu_status sfu_volume_plan_linear(const sfu_volume_request *request, sfu_volume_plan *plan,
                                  sfu_error *error) {
    const sfu_filter *filter = request->filter;
    builder asked = {
        request->context,
        filter,
        request->params,
        request->z,
        request->kernel,
        sfu_operation_on(&plan->format),
        .weights = {.sum = 1, .magnitude = 1, .is_separable = !request->kernel.slices}};
    sfu_slabs *slabs = &plan->slabs;
    *slabs = (sfu_slabs){.z = plan->z, .layer_count = 1};
    SFU_TRY(filter == &sfu_filter_box        ? plan_box(request, slabs, error)
            : filter == &sfu_filter_gaussian ? plan_gaussian(&asked, slabs, error)
            : filter == &sfu_filter_sharpen  ? plan_sharpen(&asked, slabs, error)
                                             : plan_kernel(&asked, slabs, error));
    SFU_TRY(lay_out_ring(&asked, slabs, error));
    SFU_TRY(create_layers(&asked, plan, error));
    SFU_TRY(create_column(asked.context, plan, error));
    snprintf(plan->description, sizeof plan->description, "%s of a volume, by %s; along z: %s",
             filter->info.name, plan->layers[0]->description,
             plan->column->engine.stages.stage[0].prepared.method);
    return SFU_OK;
}
