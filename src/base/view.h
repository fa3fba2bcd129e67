/* An image placed in the whole picture, with its channels in one order. */
#ifndef SFU_BASE_VIEW_H
#define SFU_BASE_VIEW_H

#include "base/geometry.h"
#include "base/types.h"

/* Inside the library, coordinates are those of the whole image, and channel numbers mean red,
 * green, blue, then alpha, however they are stored. An absent view has no data. */
typedef struct sfu_view {
    sfu_image image;
    sfu_point origin;
} sfu_view;

static inline sfu_rect sfu_view_rect(const sfu_view *view) {
    return (sfu_rect){view->origin.x, view->origin.y, view->image.width, view->image.height};
}

/* Where a channel is stored among the pixel's samples. */
static inline int sfu_channel_slot(const sfu_image *image, int channel) {
    if ((image->order == SFU_ORDER_BGRA || image->order == SFU_ORDER_ABGR) && channel < 3)
        channel = 2 - channel;
    if (image->order == SFU_ORDER_ARGB || image->order == SFU_ORDER_ABGR)
        channel = (channel + 1) % image->channels;
    return channel;
}

/* The address of a pixel's first stored sample. */
static inline char *sfu_view_pixel(const sfu_view *view, int32_t x, int32_t y) {
    return (char *)view->image.data + (y - view->origin.y) * view->image.row_stride +
           (x - view->origin.x) * view->image.pixel_stride;
}

static inline char *sfu_view_sample(const sfu_view *view, int32_t x, int32_t y, int channel) {
    return sfu_view_pixel(view, x, y) +
           sfu_channel_slot(&view->image, channel) * view->image.channel_stride;
}

/* One sample of a host view, for code outside the hot loops. */
double sfu_view_get(const sfu_view *view, int32_t x, int32_t y, int channel);

/* The part of `view` that `rect`, in the whole image's coordinates, covers. */
sfu_view sfu_view_crop(const sfu_view *view, sfu_rect rect);

static inline sfu_view sfu_volume_slice(const sfu_volume *volume, int32_t z) {
    sfu_view view = {.image = volume->slice};
    view.image.data = (char *)view.image.data + z * volume->slice_stride;
    return view;
}

/* The addresses from an image's lowest byte to just past its highest. */
typedef struct sfu_extent {
    uintptr_t first, end;
} sfu_extent;

sfu_extent sfu_image_extent(const sfu_image *image);

/* Whether their extents do. */
bool sfu_images_overlap(const sfu_image *a, const sfu_image *b);

/* Checks type, size, channels and alpha. `role` names the image in the message. */
sfu_status sfu_shape_check(const sfu_image *image, const char *role, sfu_error *error);

/* Checks the address, strides, order and memory as well. */
sfu_status sfu_image_check(const sfu_image *image, const char *role, sfu_error *error);

/* Checks too that no two samples share an address. */
sfu_status sfu_destination_check(const sfu_image *image, const char *role, sfu_error *error);

#endif
