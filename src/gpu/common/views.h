/* Views, formats and numbers, as kernels take them. */
#ifndef SFU_GPU_COMMON_VIEWS_H
#define SFU_GPU_COMMON_VIEWS_H

#include "gpu/runtime/method.h"

/* The kernel language's names for these. */
typedef int32_t i32;
typedef int64_t i64;
#define HAS_DOUBLE 1
#include "gpu/common/arguments.h"

static inline gpu_number sfu_gpu_number(double value) {
    return (gpu_number){.as_double = value, .as_float = (float)value};
}

static inline gpu_rect sfu_gpu_rect(sfu_rect rect) {
    return (gpu_rect){rect.x, rect.y, rect.width, rect.height};
}

gpu_view sfu_gpu_view(const sfu_view *view);
gpu_mask sfu_gpu_mask(const sfu_view *mask);
gpu_format sfu_gpu_format(const sfu_format *format);

/* The views for a kernel that treats all channels alike. If source and destination have the same
 * channel order, both are given as RGBA, which lets the kernel move 32-bit words. */
void sfu_gpu_byte_views(const sfu_gpu_task *task, gpu_view *source, gpu_view *destination);

#endif
