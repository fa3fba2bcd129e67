/* Preparing depth maps, which happens in host memory whatever the device, and defocus in one call.
 */
#include "api/context.h"
#include "api/plan.h"
#include "cpu/cpu.h"
#include "cpu/tile/tiles.h"
#include "prepare/depth.h"

static sfu_rect rect_of(const sfu_image *image) {
    return (sfu_rect){0, 0, image->width, image->height};
}

/* A CPU lends its own threads; any other device borrows those of the shared context. */
static sfu_status find_pool(sfu_device *device, sfu_pool **pool, sfu_error *error) {
    if (device->backend != &sfu_backend_cpu)
        SFU_TRY(sfu_context_open(NULL, &device, error));
    *pool = ((sfu_cpu *)device)->pool;
    return SFU_OK;
}

/* If `*image` is in device memory, makes it point to `copy`, which the caller frees. */
static sfu_status fetch(sfu_device *device, const sfu_image **image, sfu_view *copy,
                        sfu_error *error) {
    const sfu_image *original = *image;
    if (original->memory == SFU_MEMORY_HOST)
        return SFU_OK;
    sfu_image like = *original;
    like.memory = SFU_MEMORY_HOST;
    SFU_TRY(sfu_view_alloc(device, &like, rect_of(original), copy, error));
    *image = &copy->image;
    return sfu_convert((sfu_context *)device, original, &copy->image, error);
}

static sfu_status alloc_shares(sfu_device *device, const sfu_image *image, sfu_view *shares,
                               sfu_error *error) {
    return sfu_view_alloc(device, &(sfu_image){.type = SFU_F32, .channels = 1}, rect_of(image),
                          shares, error);
}

/* `copies` are of the image, the depth and the result, where those cannot be used as they are. */
static sfu_status prepare(sfu_device *device, const sfu_defocus_params *params,
                          const sfu_image *image, const sfu_image *depth, const sfu_image *prepared,
                          sfu_view copies[3], sfu_error *error) {
    sfu_pool *pool;
    SFU_TRY(find_pool(device, &pool, error));
    SFU_TRY(fetch(device, &depth, &copies[1], error));
    SFU_TRY(fetch(device, &image, &copies[0], error));
    bool in_place = prepared->memory == SFU_MEMORY_HOST &&
                    prepared->pixel_stride == sizeof(float) &&
                    !sfu_images_overlap(prepared, image) && !sfu_images_overlap(prepared, depth);
    if (!in_place)
        SFU_TRY(alloc_shares(device, image, &copies[2], error));
    const sfu_image *shares = in_place ? prepared : &copies[2].image;
    sfu_depth_map map = {shares->data, shares->width, shares->height,
                         shares->row_stride / (ptrdiff_t)sizeof(float)};
    SFU_TRY(sfu_depth_shares(params, image, depth, &map, pool, error));
    return in_place ? SFU_OK : sfu_convert((sfu_context *)device, shares, prepared, error);
}

static sfu_status check_inputs(const sfu_device *device, const sfu_defocus_params *params,
                               const sfu_image *image, const sfu_image *depth, sfu_params *resolved,
                               sfu_error *error) {
    SFU_TRY(sfu_params_resolve(&sfu_filter_defocus, params, resolved, error));
    SFU_TRY(sfu_image_check(image, "source", error));
    SFU_TRY(sfu_memory_check(device, image, "source", error));
    SFU_TRY(sfu_image_check(depth, "depth map", error));
    return sfu_memory_check(device, depth, "depth map", error);
}

sfu_status sfu_depth_prepare(sfu_context *context, const sfu_defocus_params *params,
                             const sfu_image *image, const sfu_image *depth,
                             const sfu_image *prepared, sfu_error *error) {
    sfu_device *device;
    sfu_params resolved;
    SFU_TRY(sfu_context_open(context, &device, error));
    SFU_TRY(check_inputs(device, params, image, depth, &resolved, error));
    SFU_TRY(sfu_destination_check(prepared, "prepared depth", error));
    SFU_TRY(sfu_memory_check(device, prepared, "prepared depth", error));
    if (prepared->type != SFU_F32 || prepared->channels != 1 || prepared->width != image->width ||
        prepared->height != image->height)
        return SFU_INVALID(error, "the prepared depth must be one f32 channel of %dx%d",
                           image->width, image->height);
    sfu_view copies[3] = {0};
    sfu_status status = prepare(device, &resolved.defocus, image, depth, prepared, copies, error);
    for (size_t i = 0; i < SFU_COUNT(copies); i++)
        sfu_view_free(device, &copies[i]);
    return status;
}

sfu_status sfu_defocus(sfu_context *context, const sfu_defocus_params *params,
                       const sfu_image *source, const sfu_image *depth,
                       const sfu_image *destination, sfu_error *error) {
    sfu_device *device;
    sfu_view shares;
    SFU_TRY(sfu_context_open(context, &device, error));
    SFU_TRY(check_inputs(device, params, source, depth, &(sfu_params){0}, error));
    SFU_TRY(alloc_shares(device, source, &shares, error));
    sfu_status status = sfu_depth_prepare(context, params, source, depth, &shares.image, error);
    sfu_run_params run = {.struct_size = sizeof run,
                          .source = source,
                          .depth = &shares.image,
                          .destination = destination};
    if (status == SFU_OK)
        status = sfu_filter_once(context, "defocus", params, &run, error);
    sfu_view_free(device, &shares);
    return status;
}
