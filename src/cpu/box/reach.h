/* The extent of a mean's window. */
#ifndef SFU_CPU_BOX_REACH_H
#define SFU_CPU_BOX_REACH_H

#include "ops/operation.h"

/* The halo, cut to the image's size where the pixels beyond add nothing. With a zero border they
 * do add something if samples can be missing, since each zero counts as a valid sample. */
static inline sfu_halo sfu_mean_reach(const sfu_operation *operation) {
    const unsigned zero_stays_zero = SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA |
                                     SFU_FEATURE_LINEAR_LIGHT | SFU_FEATURE_OTHER_TYPE |
                                     SFU_FEATURE_OTHER_WHITE;
    const sfu_format *format = &operation->format;
    sfu_halo halo = operation->window.halo;
    if (format->border != SFU_BORDER_RENORMALIZE &&
        (format->border != SFU_BORDER_ZERO || sfu_operation_features(operation) & ~zero_stays_zero))
        return halo;
    int32_t across = format->size.width - 1, down = format->size.height - 1;
    return (sfu_halo){SFU_MIN(halo.left, across), SFU_MIN(halo.top, down),
                      SFU_MIN(halo.right, across), SFU_MIN(halo.bottom, down)};
}

/* The width and height by which the sum of the window at (x, y) is divided. */
static inline sfu_size sfu_mean_size(const sfu_operation *operation, int32_t x, int32_t y) {
    sfu_halo halo = operation->window.halo;
    sfu_size image = operation->format.size;
    if (operation->format.border != SFU_BORDER_RENORMALIZE)
        return (sfu_size){operation->window.mean.width, operation->window.mean.height};
    return (sfu_size){sfu_window_inside(x, halo.left, halo.right, image.width),
                      sfu_window_inside(y, halo.top, halo.bottom, image.height)};
}

#endif
