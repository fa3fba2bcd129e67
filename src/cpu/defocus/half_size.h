/* A wide blur at half size: the means of 2x2 pixels are blurred with a kernel half as wide, and the
 * result is enlarged bilinearly. The transforms then cover a quarter of the area.
 *
 * Shrinking and enlarging blur a little themselves, so the small kernel is drawn narrower, to keep
 * the variance of the whole. What remains is a rim about two pixels softer. In a photo, 99.9% of
 * the results are within 1 level of 255 of the full-size blur. */
#ifndef SFU_CPU_DEFOCUS_HALF_SIZE_H
#define SFU_CPU_DEFOCUS_HALF_SIZE_H

#include "ops/layers.h"
#include "ops/operation.h"

/* Whether the kernel is wide and solid enough, and the operation's results coarse enough. */
bool sfu_suits_half_size(const sfu_operation *operation, const sfu_kernel *kernel);

/* `half` is finished, and the caller frees it whatever the result. */
sfu_status sfu_kernel_halve(const sfu_kernel *kernel, sfu_kernel *half, sfu_error *error);

/* The small plane of outputs has this many pixels more than half of the full one, on each axis. */
#define SFU_HALF_SIZE_EXTRA 2

/* How far the blur reads, in full-size pixels. An output needs the small pixels on both its sides.
 */
static inline sfu_point sfu_half_size_reach(const sfu_kernel *half) {
    return (sfu_point){2 * half->anchor.x + 3, 2 * half->anchor.y + 3};
}

#endif
