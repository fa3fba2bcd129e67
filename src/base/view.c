#include "base/view.h"

#include <stdlib.h>

#include "base/error.h"

/* Keeps every count of samples in a row, halo included, far inside 64 bits. */
#define MAX_CHANNELS 1000000

/* No address space is larger, and three such spans still add up without overflow. */
#define MAX_SPAN ((int64_t)1 << 60)

size_t sfu_type_size(int32_t type) {
    return type >= 0 && (size_t)type < SFU_TYPE_SLOTS ? sfu_types[type].size : 0;
}

/* Wraps rather than overflows: such an image is refused when it is used. */
static int64_t times(int64_t stride, int32_t count) {
    return (int64_t)((uint64_t)stride * (uint64_t)count);
}

sfu_image sfu_image_packed(void *data, sfu_type type, int32_t width, int32_t height,
                           int32_t channels) {
    sfu_image image = {
        .type = type, .width = width, .height = height, .channels = channels, .data = data};
    image.channel_stride = (int64_t)sfu_type_size(type);
    image.pixel_stride = times(image.channel_stride, channels);
    image.row_stride = times(image.pixel_stride, width);
    return image;
}

sfu_image sfu_image_planar(void *data, sfu_type type, int32_t width, int32_t height,
                           int32_t channels) {
    sfu_image image = sfu_image_packed(data, type, width, height, 1);
    image.channels = channels;
    image.channel_stride = times(image.row_stride, height);
    return image;
}

sfu_image sfu_image_crop(const sfu_image *image, sfu_rect rect) {
    return sfu_view_crop(&(sfu_view){.image = *image}, rect).image;
}

sfu_view sfu_view_crop(const sfu_view *view, sfu_rect rect) {
    sfu_view part = {view->image, {rect.x, rect.y}};
    part.image.data = sfu_view_pixel(view, rect.x, rect.y);
    part.image.width = rect.width;
    part.image.height = rect.height;
    return part;
}

double sfu_view_get(const sfu_view *view, int32_t x, int32_t y, int channel) {
    return sfu_sample_get(sfu_view_sample(view, x, y, channel), view->image.type);
}

typedef struct axis {
    const char *name;
    int64_t stride, count;
} axis;

static void list_axes(const sfu_image *image, axis axes[3]) {
    axes[0] = (axis){"row", image->row_stride, image->height};
    axes[1] = (axis){"pixel", image->pixel_stride, image->width};
    axes[2] = (axis){"channel", image->channel_stride, image->channels};
}

sfu_extent sfu_image_extent(const sfu_image *image) {
    axis axes[3];
    list_axes(image, axes);
    sfu_extent extent = {(uintptr_t)image->data,
                         (uintptr_t)image->data + sfu_type_size(image->type)};
    for (int i = 0; i < 3; i++)
        *(axes[i].stride < 0 ? &extent.first : &extent.end) +=
            (uintptr_t)(axes[i].stride * (axes[i].count - 1));
    return extent;
}

bool sfu_images_overlap(const sfu_image *a, const sfu_image *b) {
    sfu_extent first = sfu_image_extent(a), second = sfu_image_extent(b);
    return first.first < second.end && second.first < first.end;
}

sfu_status sfu_shape_check(const sfu_image *image, const char *role, sfu_error *error) {
    if (!image)
        return SFU_INVALID(error, "the %s is missing", role);
    if (!sfu_type_size(image->type))
        return SFU_INVALID(error, "the %s's type %d is no sample type", role, image->type);
    if (image->width < 1 || image->height < 1 || image->width > SFU_MAX_SIDE ||
        image->height > SFU_MAX_SIDE)
        return SFU_INVALID(error, "the %s is %dx%d; width and height must be from 1 to %d", role,
                           image->width, image->height, SFU_MAX_SIDE);
    if (image->channels < 1 || image->channels > MAX_CHANNELS)
        return SFU_INVALID(error, "the %s has %d channels; it must have from 1 to %d", role,
                           image->channels, MAX_CHANNELS);
    if (image->alpha < SFU_ALPHA_NONE || image->alpha > SFU_ALPHA_PREMULTIPLIED)
        return SFU_INVALID(error, "the %s's alpha %d is no kind of alpha", role, image->alpha);
    if (image->alpha != SFU_ALPHA_NONE && image->channels < 2)
        return SFU_INVALID(error, "the %s has one channel, so it cannot have alpha", role);
    return SFU_OK;
}

sfu_status sfu_image_check(const sfu_image *image, const char *role, sfu_error *error) {
    SFU_TRY(sfu_shape_check(image, role, error));
    if (!image->data)
        return SFU_INVALID(error, "the %s has no data", role);
    if (image->order < SFU_ORDER_RGBA || image->order > SFU_ORDER_ABGR)
        return SFU_INVALID(error, "the %s's order %d is no channel order", role, image->order);
    bool is_bgr = image->channels == 3 && image->alpha == SFU_ALPHA_NONE;
    if (image->order == SFU_ORDER_BGRA && image->channels != 4 && !is_bgr)
        return SFU_INVALID(error,
                           "the %s has %d channels; the order BGRA needs 4, or 3 without alpha",
                           role, image->channels);
    if (image->order == SFU_ORDER_ABGR && image->channels != 4)
        return SFU_INVALID(error, "the %s has %d channels; the order ABGR needs 4", role,
                           image->channels);
    if (image->memory != SFU_MEMORY_HOST && image->memory != SFU_MEMORY_DEVICE)
        return SFU_INVALID(error, "the %s's memory %d is no kind of memory", role, image->memory);
    if (image->reserved)
        return SFU_INVALID(error, "the %s's reserved field must be 0", role);

    int64_t size = (int64_t)sfu_type_size(image->type);
    if ((uintptr_t)image->data % (uintptr_t)size)
        return SFU_INVALID(error, "the %s's data is not aligned to its %d-byte samples", role,
                           (int)size);
    axis axes[3];
    list_axes(image, axes);
    for (int i = 0; i < 3; i++) {
        int64_t limit = MAX_SPAN / axes[i].count;
        if (axes[i].stride > limit || axes[i].stride < -limit)
            return SFU_INVALID(error, "the %s's %s stride %lld is too large", role, axes[i].name,
                               (long long)axes[i].stride);
        if (axes[i].count > 1 && axes[i].stride % size)
            return SFU_INVALID(error, "the %s's %s stride %lld is no multiple of %d bytes", role,
                               axes[i].name, (long long)axes[i].stride, (int)size);
    }
    return SFU_OK;
}

sfu_status sfu_destination_check(const sfu_image *image, const char *role, sfu_error *error) {
    SFU_TRY(sfu_image_check(image, role, error));

    /* Each axis must step over all that the axes with shorter strides cover. */
    axis axes[3];
    list_axes(image, axes);
    for (int i = 0; i < 3; i++) {
        int64_t covered = (int64_t)sfu_type_size(image->type);
        for (int j = 0; j < 3; j++)
            if (j != i && llabs(axes[j].stride) <= llabs(axes[i].stride))
                covered += llabs(axes[j].stride) * (axes[j].count - 1);
        if (axes[i].count > 1 && llabs(axes[i].stride) < covered)
            return SFU_INVALID(error, "the %s's %s stride %lld makes its samples overlap", role,
                               axes[i].name, (long long)axes[i].stride);
    }
    return SFU_OK;
}
