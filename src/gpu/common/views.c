#include "gpu/common/views.h"

#define SAME(a, b) ((int)(a) == (int)(b))
_Static_assert(SAME(GPU_U8, SFU_U8) && SAME(GPU_U16, SFU_U16) && SAME(GPU_F32, SFU_F32) &&
                   SAME(GPU_F64, SFU_F64) && SAME(GPU_I16, SFU_I16) && SAME(GPU_F16, SFU_F16),
               "types");
_Static_assert(SAME(GPU_RGBA, SFU_ORDER_RGBA) && SAME(GPU_BGRA, SFU_ORDER_BGRA) &&
                   SAME(GPU_ARGB, SFU_ORDER_ARGB) && SAME(GPU_ABGR, SFU_ORDER_ABGR),
               "orders");
_Static_assert(SAME(GPU_NO_ALPHA, SFU_ALPHA_NONE) && SAME(GPU_STRAIGHT, SFU_ALPHA_STRAIGHT) &&
                   SAME(GPU_PREMULTIPLIED, SFU_ALPHA_PREMULTIPLIED),
               "kinds of alpha");
_Static_assert(SAME(GPU_RENORMALIZE, SFU_BORDER_RENORMALIZE) &&
                   SAME(GPU_REFLECT, SFU_BORDER_REFLECT) && SAME(GPU_MIRROR, SFU_BORDER_MIRROR) &&
                   SAME(GPU_NEAREST, SFU_BORDER_NEAREST) && SAME(GPU_WRAP, SFU_BORDER_WRAP) &&
                   SAME(GPU_ZERO, SFU_BORDER_ZERO),
               "borders");
_Static_assert(SAME(GPU_GUIDE_COLOR, SFU_GUIDE_COLOR) && SAME(GPU_GUIDE_VALUE, SFU_GUIDE_VALUE) &&
                   SAME(GPU_GUIDE_LUMA, SFU_GUIDE_LUMA),
               "guides");

gpu_view sfu_gpu_view(const sfu_view *view) {
    const sfu_image *image = &view->image;
    int64_t size = (int64_t)sfu_type_size(image->type);
    return (gpu_view){.row_stride = image->row_stride,
                      .pixel_stride = image->pixel_stride,
                      .channel_stride = image->channel_stride,
                      .rect = sfu_gpu_rect(sfu_view_rect(view)),
                      .type = image->type,
                      .sample_size = (i32)size,
                      .is_float = sfu_types[image->type].is_float,
                      .channels = image->channels,
                      .order = image->order,
                      .is_packed = image->order == SFU_ORDER_RGBA &&
                                   image->pixel_stride == size * image->channels &&
                                   (image->channels == 1 || image->channel_stride == size)};
}

gpu_mask sfu_gpu_mask(const sfu_view *mask) {
    return (gpu_mask){sfu_gpu_view(mask), sfu_gpu_number(sfu_types[mask->image.type].white)};
}

gpu_format sfu_gpu_format(const sfu_format *format) {
    sfu_stored_nodata stored =
        format->has_nodata ? sfu_stored_nodata_of(format) : (sfu_stored_nodata){0};
    return (gpu_format){.white = sfu_gpu_number(format->white),
                        .nodata = sfu_gpu_number(format->nodata),
                        .mark = sfu_gpu_number(stored.mark),
                        .next = sfu_gpu_number(stored.next),
                        .low = sfu_gpu_number(stored.low),
                        .high = sfu_gpu_number(stored.high),
                        .width = format->size.width,
                        .height = format->size.height,
                        .border = format->border,
                        .colours = format->colours,
                        .alpha = format->alpha,
                        .linear = format->linear,
                        .has_nodata = format->has_nodata,
                        .skip_nan = format->skip_nan,
                        .preserve_nan = format->preserve_nan,
                        .inverts_mask = format->inverts_mask};
}

void sfu_gpu_byte_views(const sfu_gpu_task *task, gpu_view *source, gpu_view *destination) {
    sfu_view in = task->source, out = task->destination;
    if (in.image.order == out.image.order)
        in.image.order = out.image.order = SFU_ORDER_RGBA;
    *source = sfu_gpu_view(&in);
    *destination = sfu_gpu_view(&out);
}
