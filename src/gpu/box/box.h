/* Window sums and means, which the box and Kuwahara's squares share. */
#ifndef SFU_GPU_BOX_BOX_H
#define SFU_GPU_BOX_BOX_H

#include "gpu/common/planes.h"

#include "gpu/box/arguments.h"

/* ---- van_herk.c ---- */

extern const sfu_gpu_method sfu_gpu_method_van_herk;

/* The method's `prepare`. Integers are summed exactly, unless weights or linear light need reals.
 */
void sfu_gpu_prepare_means(sfu_gpu_plan *plan);

/* The sum of the window at each pixel of `rect`. Releases `planes`. Sums of reals are scaled by
 * `*unit`, a power of two that keeps them finite. */
sfu_gpu_planes sfu_gpu_sum_windows(sfu_gpu_task *task, sfu_gpu_planes planes,
                                   const gpu_window *window, sfu_rect rect, double *unit);

/* Loads the source, sums the windows in `rect`, and stores their means. */
void sfu_gpu_store_means(sfu_gpu_task *task, gpu_store_args args, sfu_rect rect,
                         const void *positions);

/* ---- sliding_window.c ---- */

/* Whether a block of so many threads holds the window, with a quarter of its columns left over. */
static inline bool sfu_gpu_can_slide(int threads, int32_t window_width) {
    return window_width <= 3 * SFU_MIN(threads, GPU_SLIDING_THREADS);
}

/* Launches a kernel that is built on sliding_window.h. `args` is the first member of the call's
 * arguments, and gets its step and band here. Returns false, and launches nothing, if the device
 * limits this kernel to blocks that are too small for the window. */
bool sfu_gpu_slide(sfu_gpu_task *task, sfu_gpu_call call, gpu_sliding_args *args, int lanes,
                   bool is_rgb);

#endif
