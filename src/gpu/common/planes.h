/* Planes of reals in scratch memory. The general methods load pixels into them, and store from
 * them. */
#ifndef SFU_GPU_COMMON_PLANES_H
#define SFU_GPU_COMMON_PLANES_H

#include "gpu/common/views.h"

typedef struct sfu_gpu_planes {
    gpu_planes shape;
    sfu_precision precision;
    sfu_scratch memory;
} sfu_gpu_planes;

static inline gpu_axis sfu_axis(int32_t first, int32_t count) {
    return (gpu_axis){.first = first, .count = count};
}

/* The shape of `count` planes. */
gpu_planes sfu_planes_shape(gpu_axis x, gpu_axis y, int count);

/* Planes that hold all of `rect`. */
gpu_planes sfu_planes_over(sfu_rect rect, int count);

/* Planes that supply all of `rect`, but hold only as much of the border as differs, so that a
 * window far larger than the image costs no memory. */
gpu_planes sfu_planes_for(const gpu_format *format, sfu_rect rect, int count);

static inline int64_t sfu_planes_area(const gpu_planes *planes) {
    return (int64_t)planes->x.count * planes->y.count;
}

/* What the windows of the outputs in `rect` cover. */
sfu_rect sfu_window_cover(const gpu_window *window, sfu_rect rect);

sfu_gpu_planes sfu_planes_take(sfu_gpu_task *task, sfu_precision precision, gpu_planes shape);

/* The operation's planes, and planes that one kernel filters with no divisors. */
gpu_layout sfu_planes_layout(const sfu_operation *operation);
#define SFU_PLAIN_LAYOUT                                                                           \
    { .divisors = -1, .alpha = -1, .alpha_divisor = -1, .mask = -1, .coverage = -1 }

/* Loads the task's source into new planes, and stores planes into its destination. Both fill in the
 * views of `args`. The other buffers may be NULL where the arguments do not call for them. */
sfu_gpu_planes sfu_planes_load(sfu_gpu_task *task, gpu_load_args args);
void sfu_planes_store(sfu_gpu_task *task, const sfu_gpu_planes *planes, gpu_store_args args,
                      const void *table, const void *positions);

#endif
