#ifndef SFU_CPU_BOX_REACH_H
#define SFU_CPU_BOX_REACH_H

#include "ops/operation.h"

/* A mean's halo, less what could only ever add zeros. Skipping NaN counts a zero border's zeros. */
static inline sfu_halo sfu_mean_reach(const sfu_operation *operation) {
    sfu_halo halo = operation->window.halo;
    if (operation->format.border != SFU_BORDER_RENORMALIZE &&
        (operation->format.border != SFU_BORDER_ZERO || operation->format.skip_nan))
        return halo;
    int32_t across = operation->format.size.width - 1, down = operation->format.size.height - 1;
    return (sfu_halo){SFU_MIN(halo.left, across), SFU_MIN(halo.top, down),
                      SFU_MIN(halo.right, across), SFU_MIN(halo.bottom, down)};
}

#endif
