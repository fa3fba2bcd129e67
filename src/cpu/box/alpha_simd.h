/* Window means of 8-bit pixels of three colours and then alpha. Each sample counts as 255 times its
 * premultiplied value, which is a whole number. Rows are as in integer_simd.h. */
#ifndef SFU_CPU_BOX_ALPHA_SIMD_H
#define SFU_CPU_BOX_ALPHA_SIMD_H

#include "cpu/box/integer_simd.h"

/* The largest window whose sums fit. */
#define SFU_MAX_ALPHA_AREA (UINT32_MAX / (255 * 255))

/* Each is indexed by whether the pixels are premultiplied. */
typedef struct sfu_alpha_mean_kernels {
    sfu_mean_lanes lanes[2]; /* they slide and accumulate, with a step of 4, but do not divide */

    /* `count` finished samples. The window of pixel i is widths[i] * height, at most
     * `largest_area`. */
    void (*finish[2])(uint8_t *pixels, const uint32_t *ends, const uint32_t *starts,
                      const float *widths, int32_t height, int32_t largest_area, size_t count);
} sfu_alpha_mean_kernels;

SFU_DECLARE_KERNELS(alpha_mean)

#endif
