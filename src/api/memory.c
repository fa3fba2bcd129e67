/* Images that the library allocates, and copies between images. */
#include <stdlib.h>

#include "api/context.h"
#include "base/error.h"

sfu_status sfu_memory_check(const sfu_device *device, const sfu_image *image, const char *role,
                            sfu_error *error) {
    if (image->memory != SFU_MEMORY_HOST && !device->backend->has_device_memory)
        return SFU_INVALID(error, "the %s is in device memory, which %s cannot reach", role,
                           device->name);
    return SFU_OK;
}

sfu_status sfu_view_alloc(sfu_device *device, const sfu_image *like, sfu_rect rect, sfu_view *view,
                          sfu_error *error) {
    sfu_image *image = &view->image;
    view->origin = (sfu_point){rect.x, rect.y};
    *image = sfu_image_packed(NULL, (sfu_type)like->type, rect.width, rect.height, like->channels);
    image->order = like->order;
    image->alpha = like->alpha;
    image->memory = like->memory;

    ptrdiff_t bytes;
    if (__builtin_mul_overflow(image->row_stride, image->height, &bytes))
        return SFU_NO_MEMORY(error);
    if (image->memory == SFU_MEMORY_DEVICE)
        return device->backend->allocate(device, (size_t)bytes, &image->data, error);
    image->data = malloc((size_t)bytes);
    return image->data ? SFU_OK : SFU_NO_MEMORY(error);
}

void sfu_view_free(sfu_device *device, sfu_view *view) {
    if (view->image.data && view->image.memory == SFU_MEMORY_DEVICE)
        device->backend->free(device, view->image.data);
    else
        free(view->image.data);
    view->image.data = NULL;
}

sfu_status sfu_view_detach(sfu_device *device, const sfu_job *job, sfu_rect rect, sfu_view *view,
                           sfu_view *copy, sfu_error *error) {
    if (!view->image.data)
        return SFU_OK;
    sfu_view part = sfu_view_crop(view, rect);
    if (!sfu_images_overlap(&part.image, &job->destination.image))
        return SFU_OK;
    SFU_TRY(sfu_view_alloc(device, &view->image, rect, copy, error));
    sfu_job copying = {.source = part, .destination = *copy, .stream = job->stream};
    *view = *copy;
    return device->backend->copy(device, &copying, error);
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
