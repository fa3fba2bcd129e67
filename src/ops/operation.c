#include "ops/operation.h"

#include "filters/filter.h"
#include "ops/layers.h"

/* An outer product that was rounded to single precision still has factors. */
#define SINGLE_FACTOR_TOLERANCE 5e-7

static const char *const type_names[] = {"", "u8", "u16", "f32", "f64"};

static sfu_status place_region(sfu_rect region, sfu_operation *operation, sfu_error *error) {
    sfu_rect whole = {0, 0, operation->size.width, operation->size.height};
    operation->region = region.width ? sfu_rect_intersect(region, whole) : whole;
    if (sfu_rect_is_empty(operation->region))
        return SFU_INVALID(error, "region %d,%d,%d,%d lies outside the %dx%d image", region.x,
                           region.y, region.width, region.height, whole.width, whole.height);
    return SFU_OK;
}

sfu_status sfu_operation_build(const sfu_filter *filter, const void *params, const sfu_image *like,
                               int32_t out_type, sfu_operation *operation, sfu_error *error) {
    *operation = (sfu_operation){.kind = SFU_OP_COPY, .passes = 1};
    sfu_params resolved;
    SFU_TRY(sfu_params_resolve(filter, params, &resolved, error));
    SFU_TRY(sfu_shape_check(like, "source", error));
    if (!out_type)
        out_type = like->type;
    if (!sfu_type_size(out_type))
        return SFU_INVALID(error, "the output's type %d is no sample type", out_type);
    if (out_type != like->type && !sfu_type_is_float(out_type))
        return SFU_INVALID(error, "the output's type must be the source's (%s), f32 or f64, not %s",
                           type_names[like->type], type_names[out_type]);

    bool floats = sfu_type_is_float(like->type);
    operation->size = (sfu_size){like->width, like->height};
    operation->channels = like->channels;
    operation->colours = like->channels - (like->alpha != SFU_ALPHA_NONE);
    operation->type = (sfu_type)like->type;
    operation->out_type = (sfu_type)out_type;
    operation->alpha = (sfu_alpha)like->alpha;
    operation->border = (sfu_border)resolved.common.border;
    operation->linear = resolved.common.light == SFU_LIGHT_LINEAR && !floats;
    operation->skip_nan = resolved.common.nan == SFU_NAN_SKIP && floats;
    SFU_TRY(place_region(resolved.common.region, operation, error));
    return filter->build(&resolved, operation, error);
}

sfu_status sfu_operation_finish_sum(sfu_operation *operation, sfu_error *error) {
    sfu_sum *sum = &operation->sum;
    bool doubles = operation->type == SFU_F64 || operation->out_type == SFU_F64;
    for (int k = 0; k < sum->kernel_count; k++) {
        sum->kernels[k].factor_tolerance = doubles ? 0 : SINGLE_FACTOR_TOLERANCE;
        SFU_TRY(sfu_kernel_finish(&sum->kernels[k], operation->border, error));
    }

    const sfu_kernel *kernel = &sum->kernels[0];
    if (!isfinite(kernel->absolute_sum))
        return SFU_INVALID(error, "the kernel's weights are too large to add up");
    if (sum->method == SFU_METHOD_SEPARABLE && !kernel->row)
        return SFU_INVALID(error, "method separable needs a kernel that is one row times one "
                                  "column (rank one), and this one is not");
    if (sum->method == SFU_METHOD_RESAMPLE && operation->out_type != SFU_U8)
        return SFU_INVALID(error, "method resample is exact enough for u8 results only, not %s",
                           type_names[operation->out_type]);

    operation->kind = SFU_OP_SUM;
    operation->halo =
        (sfu_halo){kernel->anchor.x, kernel->anchor.y, kernel->width - 1 - kernel->anchor.x,
                   kernel->height - 1 - kernel->anchor.y};
    return SFU_OK;
}

void sfu_operation_free(sfu_operation *operation) {
    for (int k = 0; k < SFU_MAX_KERNELS; k++)
        sfu_kernel_free(&operation->sum.kernels[k]);
    sfu_layers_free(operation->layers);
}
