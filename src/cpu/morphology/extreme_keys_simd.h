/* Reals as signed integers of the same size, called keys, of which the least is the one wanted.
 *
 * Unlike reals, keys have one order on every device, with -0 before +0, and have room at both ends
 * for samples that are missing. No loop touches anything beyond `count` samples. */
#ifndef SFU_CPU_MORPHOLOGY_EXTREME_KEYS_SIMD_H
#define SFU_CPU_MORPHOLOGY_EXTREME_KEYS_SIMD_H

#include <stddef.h>

#include "cpu/morphology/paced_prefetch.h"
#include "cpu/simd/isa.h"

typedef struct sfu_extreme_keys_kernels {
    /* NaN comes before all numbers, or after them if it is skipped. `keys` may be `reals`. */
    void (*encode)(void *keys, const void *reals, bool is_greatest, bool skip_nan, size_t count,
                   sfu_paced_prefetch *prefetch);

    /* Any key that is no number gives NaN. `reals` may be `keys`. */
    void (*decode)(void *reals, const void *keys, bool is_greatest, size_t count,
                   sfu_paced_prefetch *prefetch);

    /* Skips the keys whose alpha, a real, is 0. */
    void (*skip_invisible)(void *keys, const void *alpha, size_t count);

    /* Sets the reals whose alpha is 0 to 0. */
    void (*clear_invisible)(void *reals, const void *alpha, size_t count);

    /* Marks keys as lying outside the image, which puts them after all others. */
    void (*mark_outside)(void *keys, size_t count);

    /* Replaces the keys that are so marked with those of `others`. */
    void (*replace_outside)(void *keys, const void *others, size_t count);
} sfu_extreme_keys_kernels;

SFU_DECLARE_REAL_KERNELS(extreme_keys)

#endif
