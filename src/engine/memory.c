#include "engine/memory.h"

#include <stdlib.h>

#include "base/error.h"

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

sfu_status sfu_flat_view(const sfu_image *like, double colour, double alpha, sfu_rect rect,
                         sfu_view *view, sfu_error *error) {
    size_t size = sfu_types[like->type].size;
    char *samples = malloc((size_t)like->channels * size);
    *view = (sfu_view){
        sfu_image_packed(samples, (sfu_type)like->type, rect.width, rect.height, like->channels),
        {rect.x, rect.y}};
    view->image.alpha = like->alpha;
    view->image.pixel_stride = view->image.row_stride = 0;
    if (!samples)
        return SFU_NO_MEMORY(error);
    for (int c = 0; c < like->channels; c++) {
        bool is_alpha = like->alpha != SFU_ALPHA_NONE && c == like->channels - 1;
        sfu_sample_set(samples + (size_t)c * size, like->type, is_alpha ? alpha : colour);
    }
    return SFU_OK;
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
