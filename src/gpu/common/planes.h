/* Planes of reals in scratch memory: the way from pixels to a method and back, for any type. */
#ifndef SFU_GPU_COMMON_PLANES_H
#define SFU_GPU_COMMON_PLANES_H

#include "gpu/runtime/method.h"

typedef struct sfu_stack {
    gpu_planes planes;
    sfu_precision precision;
    sfu_scratch memory;
} sfu_stack;

static inline gpu_axis sfu_axis(int32_t first, int32_t count) {
    return (gpu_axis){.first = first, .count = count};
}

/* The shape of `count` planes. */
gpu_planes sfu_planes_shape(gpu_axis x, gpu_axis y, int count);

/* Planes that hold all of `rect`. */
gpu_planes sfu_planes_over(sfu_rect rect, int count);

/* Planes that stand for all of `rect`, but hold no more than the border needs: a window far larger
 * than the image then costs no memory. */
gpu_planes sfu_planes_for(const gpu_picture *picture, sfu_rect rect, int count);

static inline int64_t sfu_planes_area(const gpu_planes *planes) {
    return (int64_t)planes->x.count * planes->y.count;
}

/* What the windows of the outputs in `rect` cover. */
sfu_rect sfu_window_cover(const gpu_window *window, sfu_rect rect);

sfu_stack sfu_stack_take(sfu_gpu_task *task, sfu_precision precision, gpu_planes planes);

/* The planes of a mean or a weighted sum. Gives their number. `skip_nan` is one of GPU_KEEP_NAN
 * and the like. */
int sfu_planes_layout(const sfu_operation *operation, int kernels, int skip_nan,
                      gpu_layout *layout);

/* Both fill in the views and the planes of `args`, and importing also takes the stack. `depths` and
 * `choices` may be NULL where the arguments do not call for them. */
sfu_stack sfu_stack_import(sfu_gpu_task *task, gpu_import_args args, const void *depths);
void sfu_stack_export(sfu_gpu_task *task, const sfu_stack *stack, gpu_export_args args,
                      const void *table, const void *choices);

/* The sums of each window in `rect`, which drops `stack`. Sums of reals are scaled by `*unit`, a
 * power of two that keeps them finite. */
sfu_stack sfu_stack_sum_windows(sfu_gpu_task *task, sfu_stack stack, const gpu_window *window,
                                sfu_rect rect, double *unit);

#endif
