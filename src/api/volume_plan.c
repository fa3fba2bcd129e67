/* Making plans for volumes, out of the 2-D plans that engine/slabs.h describes. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/volume.h"
#include "base/growable.h"

/* Lifts a double's sum of integers that should be an exact half, so that it rounds up. */
#define ROUNDING_BIAS 1e-8

/* What a plan is being made from. */
typedef struct request {
    sfu_context *context;
    const sfu_filter *filter;
    sfu_params params; /* resolved; they become those of the layers */
    sfu_z_params z;
    sfu_operation operation;
    sfu_volume kernel;   /* it has no slices if the filter takes none */
    double sum, divisor; /* of the window's weights, and of a kernel's as they were given */
    int32_t *method;     /* in `params`, if the filter has one */
    bool has_negative;   /* whether any weight is negative */
} request;

static sfu_status unsupported(const char *what, sfu_error *error) {
    return SFU_INVALID(error, "%s cannot be used on a volume", what);
}

/* ---- The window along z -------------------------------------------------------------------- */

static sfu_status check_number(const char *name, double value, double least, double most,
                               bool is_whole, sfu_error *error) {
    if (value >= least && value <= most && !(is_whole && value != floor(value)))
        return SFU_OK;
    return SFU_INVALID(error, "%s %.15g along z must be a %snumber from %.15g to %.15g", name,
                       value, is_whole ? "whole " : "", least, most);
}

/* The parameter along z that goes with the pair in row `index` of the filter's table. */
static sfu_status third_of(const request *asked, size_t index, sfu_pair pair, sfu_number given,
                           double *value, sfu_error *error) {
    const sfu_param_info *row = &asked->filter->params[index];
    if (!given.is_set && pair.x != pair.y)
        return SFU_INVALID(error, "%s differs between x and y, so give one for z too", row->name);
    *value = given.is_set ? given.value : pair.x;
    return check_number(row->name, *value, row->minimum, row->maximum, row->whole, error);
}

/* Takes the weights of a separable window, folded to reach no further than the volume is deep.
 * Without `weights`, they are all alike. */
static sfu_status set_weights(sfu_slabs *slabs, sfu_border border, const double *weights,
                              int32_t taps, sfu_error *error) {
    int32_t anchor = taps / 2;
    slabs->anchor = SFU_MIN(anchor, slabs->slices);
    slabs->taps = slabs->anchor + 1 + SFU_MIN(taps - 1 - anchor, slabs->slices);
    slabs->layer_count = 1;
    if (slabs->taps > SFU_MAX_KERNEL_SIDE)
        return SFU_INVALID(error, "the window is %d slices deep; the limit is %d", taps,
                           SFU_MAX_KERNEL_SIDE);
    if (!(slabs->weights = calloc((size_t)slabs->taps, sizeof(double))))
        return SFU_NO_MEMORY(error);
    for (int32_t i = 0; i < taps; i++)
        slabs->weights[slabs->anchor + sfu_fold_offset(border, i - anchor, slabs->slices)] +=
            weights ? weights[i] : 1.0 / taps;
    return SFU_OK;
}

static sfu_status plan_box(request *asked, sfu_slabs *slabs, sfu_error *error) {
    enum { SIZE_ROW = 1 };
    sfu_box_params *box = &asked->params.box;
    if (box->passes.value > 1)
        return unsupported("passes", error);
    if (box->rounding == SFU_ROUNDING_DOWN)
        return unsupported("rounding down", error);
    double side = 2 * box->radius.value + 1, taps;
    sfu_pair size = box->size.is_set ? box->size : (sfu_pair)SFU_SET_XY(side, side);
    SFU_TRY(third_of(asked, SIZE_ROW, size, asked->z.size, &taps, error));
    return set_weights(slabs, asked->operation.format.border, NULL, (int32_t)taps, error);
}

static sfu_status plan_gaussian(request *asked, sfu_slabs *slabs, sfu_error *error) {
    enum { SIGMA_ROW = 0 };
    sfu_gaussian_params *gaussian = &asked->params.gaussian;
    asked->method = &gaussian->method;
    if (gaussian->method == SFU_METHOD_RESAMPLE)
        return unsupported("method resample", error);
    double sigma;
    SFU_TRY(third_of(asked, SIGMA_ROW, gaussian->sigma, asked->z.sigma, &sigma, error));
    int32_t taps = 2 * sfu_gaussian_radius(sigma) + 1;
    double *weights = calloc((size_t)taps, sizeof *weights);
    if (!weights)
        return SFU_NO_MEMORY(error);
    sfu_gaussian_weights(sigma, weights);
    sfu_status status = set_weights(slabs, asked->operation.format.border, weights, taps, error);
    free(weights);
    return status;
}

static sfu_status plan_sharpen(request *asked, sfu_slabs *slabs, sfu_error *error) {
    sfu_sharpen_params given = asked->params.sharpen;
    sfu_pointwise *pointwise = &asked->operation.pointwise;
    pointwise->unsharp = true;
    pointwise->amount = given.amount.value;
    pointwise->threshold = given.threshold.value;
    asked->filter = &sfu_filter_gaussian;
    asked->params.gaussian =
        (sfu_gaussian_params){.struct_size = sizeof(sfu_gaussian_params), .sigma = given.sigma};
    return plan_gaussian(asked, slabs, error);
}

static double kernel_weight(const sfu_volume *kernel, int32_t x, int32_t y, int32_t z) {
    sfu_view layer = {.image = kernel->slice};
    layer.image.data = (char *)layer.image.data + z * kernel->slice_stride;
    return sfu_view_get(&layer, x, y, 0);
}

/* Checks each weight, and decides what their signs allow, by the rules of filters/convolve.c. */
static sfu_status measure_kernel(request *asked, sfu_error *error) {
    const sfu_convolve_params *params = &asked->params.convolve;
    const sfu_volume *kernel = &asked->kernel;
    long double sum = 0, magnitude = 0;
    for (int32_t z = 0; z < kernel->slices; z++)
        for (int32_t y = 0; y < kernel->slice.height; y++)
            for (int32_t x = 0; x < kernel->slice.width; x++) {
                double weight = kernel_weight(kernel, x, y, z);
                if (!isfinite(weight))
                    return SFU_INVALID(error, "the kernel has a weight of %g", weight);
                sum += weight;
                magnitude += fabs(weight);
            }
    double rounding = kernel->slice.type == SFU_F32 ? FLT_EPSILON : DBL_EPSILON;
    if (params->normalize && fabsl(sum) <= rounding * magnitude)
        return SFU_INVALID(error, "cannot normalize a kernel whose sum is 0");
    asked->divisor = params->normalize ? (double)sum : 1;
    asked->sum = params->normalize ? 1 : (double)sum;

    long double signed_sum = params->normalize ? fabsl(sum) : sum;
    bool has_negative = signed_sum < magnitude, can_skip = 2 * signed_sum >= magnitude;
    if (has_negative && params->border == SFU_BORDER_RENORMALIZE)
        return SFU_INVALID(error, "border renormalize needs a kernel without negative weights");
    if (!can_skip && (params->nan == SFU_NAN_SKIP || params->nan == SFU_NAN_PRESERVE))
        return SFU_INVALID(error,
                           "this kernel has too much negative weight to skip missing samples");
    asked->has_negative = has_negative;
    asked->operation.format.skip_nan &= can_skip;
    asked->operation.format.preserve_nan &= can_skip;
    if (has_negative && asked->operation.format.skip_nan && asked->operation.format.alpha)
        return unsupported("skipping with both alpha and negative weights", error);
    return SFU_OK;
}

static sfu_status plan_kernel(request *asked, sfu_slabs *slabs, sfu_error *error) {
    sfu_convolve_params *params = &asked->params.convolve;
    if (params->valid)
        return unsupported("valid", error);
    SFU_TRY(measure_kernel(asked, error));
    asked->method = &params->method;
    asked->operation.pointwise.offset = params->offset.value;
    params->offset.is_set = params->normalize = 0;

    int32_t taps = slabs->taps = slabs->layer_count = asked->kernel.slices, anchor = taps / 2;
    if (asked->z.anchor.is_set) {
        SFU_TRY(check_number("anchor", asked->z.anchor.value, 0, taps - 1, true, error));
        anchor = (int32_t)asked->z.anchor.value;
    }
    slabs->anchor = asked->filter == &sfu_filter_convolve ? taps - 1 - anchor : anchor;
    if (!(slabs->weights = calloc((size_t)taps, sizeof(double))))
        return SFU_NO_MEMORY(error);
    for (int32_t i = 0; i < taps; i++)
        slabs->weights[i] = 1;
    return SFU_OK;
}

/* ---- The 2-D plans ------------------------------------------------------------------------- */

static sfu_status create_layer(const request *asked, const sfu_params *params, int32_t index,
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

static sfu_status create_kernel_layer(const request *asked, int32_t index, sfu_volume_plan *plan,
                                      sfu_error *error) {
    const sfu_volume *kernel = &asked->kernel;
    int32_t width = kernel->slice.width, height = kernel->slice.height;
    int32_t z = asked->filter == &sfu_filter_convolve ? kernel->slices - 1 - index : index;
    double *weights = calloc((size_t)width * height, sizeof *weights);
    if (!weights)
        return SFU_NO_MEMORY(error);
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++)
            weights[(size_t)y * width + x] = kernel_weight(kernel, x, y, z) / asked->divisor;
    sfu_image image = sfu_image_packed(weights, SFU_F64, width, height, 1);
    sfu_params params = asked->params;
    params.convolve.kernel.image = &image;
    sfu_status status = create_layer(asked, &params, index, plan, error);
    free(weights);
    return status;
}

/* The layers filter plain numbers: light and missing data are seen to around them. */
static sfu_status create_layers(request *asked, sfu_volume_plan *plan, sfu_error *error) {
    sfu_slabs *slabs = &plan->slabs;
    sfu_common_params *common = &asked->params.common;
    common->struct_size = asked->filter->info.params_size;
    common->light = SFU_LIGHT_STORED;
    common->nan = SFU_NAN_PROPAGATE;
    common->border = asked->operation.format.border;
    if (common->border == SFU_BORDER_RENORMALIZE && asked->kernel.slices)
        common->border = SFU_BORDER_ZERO;
    ((sfu_more_common_params *)sfu_more_common(asked->filter, &asked->params))->nodata.is_set = 0;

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

static sfu_status create_column(sfu_context *context, sfu_volume_plan *plan, sfu_error *error) {
    sfu_slabs *slabs = &plan->slabs;
    sfu_image kernel = sfu_image_packed(slabs->weights, SFU_F64, 1, slabs->taps, 1);
    sfu_image ring =
        sfu_image_packed(NULL, slabs->ring_type, SFU_MAX_SIDE, sfu_slabs_ring_slices(slabs), 1);
    sfu_convolve_params params = {.struct_size = sizeof params,
                                  .border = SFU_BORDER_WRAP,
                                  .kernel = {.image = &kernel},
                                  .anchor = SFU_SET_XY(0, slabs->anchor),
                                  .method = SFU_METHOD_DIRECT};
    SFU_TRY(sfu_plan_create(context, "correlate", &params, &ring, 0, &plan->column, error));
    slabs->column = &plan->column->engine;
    return SFU_OK;
}

/* ---- The whole plan ------------------------------------------------------------------------ */

/* Takes the kernel, and lets its first slice stand in for it while the parameters are checked. */
static sfu_status take_kernel(request *asked, const void *params, sfu_error *error) {
    sfu_convolve_params given;
    SFU_TRY(sfu_growable_copy(&given, sizeof given, params, asked->filter->info.name, error));
    if (given.kernel.image || given.kernel.name || !asked->z.kernel)
        return SFU_INVALID(error, "a volume needs a kernel of three axes, and no other");
    sfu_volume *kernel = &asked->kernel;
    SFU_TRY(sfu_volume_take(kernel, asked->z.kernel, "kernel", error));
    if (kernel->slices > SFU_MAX_KERNEL_SIDE)
        return SFU_INVALID(error, "the kernel has %d slices; the limit is %d", kernel->slices,
                           SFU_MAX_KERNEL_SIDE);
    static const double one = 1; /* measure_kernel judges the weights, all of them together */
    sfu_image shape = kernel->slice;
    shape.type = SFU_F64;
    shape.data = (void *)&one;
    shape.row_stride = shape.pixel_stride = shape.channel_stride = 0;
    given.struct_size = sizeof given;
    given.kernel.image = &shape;
    SFU_TRY(sfu_params_resolve(asked->filter, &given, &asked->params, error));
    asked->params.convolve.kernel.image = NULL;
    return SFU_OK;
}

static sfu_status take_params(request *asked, const void *params, const sfu_z_params *given,
                              sfu_error *error) {
    const sfu_filter *filter = asked->filter;
    bool has_kernel = filter == &sfu_filter_convolve || filter == &sfu_filter_correlate;
    bool has_sigma = filter == &sfu_filter_gaussian || filter == &sfu_filter_sharpen;
    if (!has_kernel && !has_sigma && filter != &sfu_filter_box)
        return unsupported(filter->info.name, error);
    sfu_z_params *z = &asked->z;
    SFU_TRY(sfu_growable_copy(z, sizeof *z, given, "z", error));
    if (z->reserved || z->reserved_pointer || (z->sigma.is_set && !has_sigma) ||
        (z->size.is_set && filter != &sfu_filter_box) ||
        ((z->kernel || z->anchor.is_set) && !has_kernel))
        return SFU_INVALID(error, "the z parameters set a field that %s does not take",
                           filter->info.name);
    SFU_TRY(has_kernel ? take_kernel(asked, params, error)
                       : sfu_params_resolve(filter, params, &asked->params, error));
    const sfu_more_common_params *more = sfu_more_common(filter, &asked->params);
    if (asked->params.common.region.width || more->regions.count || more->ellipses.count)
        return unsupported("a region or an ellipse", error);
    return more->invert_mask ? unsupported("a mask", error) : SFU_OK;
}

/* Integer results of a box or a kernel are often exact halves, which only doubles can tell. */
static void choose_precision(request *asked, sfu_slabs *slabs) {
    const sfu_format *format = &asked->operation.format;
    bool has_halves =
        asked->filter != &sfu_filter_gaussian && !sfu_types[format->out_type].is_float;
    asked->operation.pointwise.rounding_bias = has_halves ? ROUNDING_BIAS : 0;
    slabs->voxels =
        sfu_voxels_of(&asked->operation, asked->sum, asked->has_negative, !asked->kernel.slices);
    bool is_double = has_halves || sfu_slabs_are_pointwise(slabs) || format->type == SFU_F64 ||
                     format->out_type == SFU_F64;
    slabs->ring_type = is_double ? SFU_F64 : SFU_F32;
}

static sfu_status build(request *asked, const sfu_volume *like, int32_t out_type,
                        sfu_volume_plan *plan, sfu_error *error) {
    const sfu_filter *filter = asked->filter;
    sfu_slabs *slabs = &plan->slabs;
    sfu_volume shape;
    sfu_format format;
    SFU_TRY(sfu_volume_copy(&shape, like, "source", error));
    SFU_TRY(sfu_plan_format(filter, &asked->params, &shape.slice, out_type, &format, error));
    asked->operation = sfu_operation_on(&format);
    slabs->slices = shape.slices;
    SFU_TRY(filter == &sfu_filter_box        ? plan_box(asked, slabs, error)
            : filter == &sfu_filter_gaussian ? plan_gaussian(asked, slabs, error)
            : filter == &sfu_filter_sharpen  ? plan_sharpen(asked, slabs, error)
                                             : plan_kernel(asked, slabs, error));
    choose_precision(asked, slabs);
    SFU_TRY(create_layers(asked, plan, error));
    SFU_TRY(create_column(asked->context, plan, error));
    snprintf(plan->description, sizeof plan->description, "%s of a volume, by %s; along z: %s",
             filter->info.name, plan->layers[0]->description,
             plan->column->engine.stages.stage[0].prepared.method);
    return SFU_OK;
}

sfu_status sfu_volume_plan_create(sfu_context *context, const char *filter, const void *params,
                                  const sfu_z_params *z, const sfu_volume *like, int32_t out_type,
                                  sfu_volume_plan **plan, sfu_error *error) {
    if (!plan)
        return SFU_INVALID(error, "there is no place for the plan");
    *plan = NULL;
    request asked = {.context = context, .filter = sfu_filter_named(filter, error), .sum = 1};
    if (!asked.filter)
        return SFU_ERROR_INVALID;
    SFU_TRY(take_params(&asked, params, z, error));
    sfu_volume_plan *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return SFU_NO_MEMORY(error);
    sfu_status status = build(&asked, like, out_type, fresh, error);
    if (status == SFU_OK)
        *plan = fresh;
    else
        sfu_volume_plan_destroy(fresh);
    return status;
}

void sfu_volume_plan_destroy(sfu_volume_plan *plan) {
    if (!plan)
        return;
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
