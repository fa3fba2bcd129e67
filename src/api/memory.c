/* The calls that allocate, copy and resize images. */
#include "engine/memory.h"
#include "api/context.h"
#include "base/error.h"
#include "prepare/mask.h"

sfu_status sfu_memory_check(const sfu_device *device, const sfu_image *image, const char *role,
                            sfu_error *error) {
    if (image->memory != SFU_MEMORY_HOST && !device->backend->has_device_memory)
        return SFU_INVALID(error, "the %s is in device memory, which %s cannot reach", role,
                           device->name);
    return SFU_OK;
}

sfu_status sfu_image_alloc(sfu_context *context, sfu_image *image, sfu_error *error) {
    sfu_device *device;
    SFU_TRY(sfu_context_open(context, &device, error));
    SFU_TRY(sfu_shape_check(image, "image", error));
    SFU_TRY(sfu_memory_check(device, image, "image", error));
    sfu_view view;
    SFU_TRY(
        sfu_view_alloc(device, image, (sfu_rect){0, 0, image->width, image->height}, &view, error));
    *image = view.image;
    return SFU_OK;
}

void sfu_image_free(sfu_context *context, sfu_image *image) {
    if (!image)
        return;
    sfu_view_free((sfu_device *)context, &(sfu_view){.image = *image});
    image->data = NULL;
}

sfu_status sfu_convert(sfu_context *context, const sfu_image *source, const sfu_image *destination,
                       sfu_error *error) {
    sfu_device *device;
    SFU_TRY(sfu_context_open(context, &device, error));
    SFU_TRY(sfu_image_check(source, "source", error));
    SFU_TRY(sfu_destination_check(destination, "destination", error));
    SFU_TRY(sfu_memory_check(device, source, "source", error));
    SFU_TRY(sfu_memory_check(device, destination, "destination", error));
    if (source->width != destination->width || source->height != destination->height ||
        source->channels != destination->channels)
        return SFU_INVALID(error,
                           "the source is %dx%d with %d channels, the destination %dx%d with %d",
                           source->width, source->height, source->channels, destination->width,
                           destination->height, destination->channels);
    if (source->alpha && destination->alpha && source->alpha != destination->alpha)
        return SFU_INVALID(error, "the source and the destination differ in their kind of alpha");

    sfu_job job = {.source = {.image = *source}, .destination = {.image = *destination}};
    sfu_view copy = {0};
    sfu_status status =
        sfu_view_detach(device, &job, sfu_view_rect(&job.source), &job.source, &copy, error);
    if (status == SFU_OK)
        status = device->backend->copy(device, &job, error);
    sfu_view_free(device, &copy);
    return status;
}

static sfu_status check_plane(const sfu_image *image, const char *role, sfu_error *error) {
    SFU_TRY(sfu_image_check(image, role, error));
    if (image->channels != 1 || image->memory != SFU_MEMORY_HOST)
        return SFU_INVALID(error, "the %s must be one channel in host memory", role);
    return SFU_OK;
}

sfu_status sfu_mask_resize(const sfu_image *mask, sfu_size size, sfu_point origin,
                           const sfu_image *resized, sfu_error *error) {
    SFU_TRY(check_plane(mask, "mask", error));
    SFU_TRY(check_plane(resized, "resized mask", error));
    SFU_TRY(sfu_destination_check(resized, "resized mask", error));
    if (resized->type != SFU_F32)
        return SFU_INVALID(error, "the resized mask must be f32");
    if (!sfu_rect_contains((sfu_rect){0, 0, size.width, size.height},
                           (sfu_rect){origin.x, origin.y, resized->width, resized->height}))
        return SFU_INVALID(error, "the resized mask does not lie inside the %dx%d image",
                           size.width, size.height);
    return sfu_mask_stretch(mask, size, origin, resized, error);
}

sfu_status sfu_aspect_check(const char *noun, sfu_size given, sfu_size size, sfu_error *error) {
    if (given.width > 0 && given.height > 0 && size.width > 0 && size.height > 0 &&
        sfu_may_stretch(given, size))
        return SFU_OK;
    return SFU_INVALID(error,
                       "the %.80s is %d wide and %d high, which is not the shape of a picture %d "
                       "wide and %d high; rotate or crop it to match",
                       noun ? noun : "mask", given.width, given.height, size.width, size.height);
}
