/* Samples as keys: integers of the same size that compare as the samples do. Keys of one or two
 * bytes are unsigned, and wider ones are signed. Each kernel touches exactly `count` samples. */
#ifndef SFU_CPU_MEDIAN_KEYS_SIMD_H
#define SFU_CPU_MEDIAN_KEYS_SIMD_H

#include "base/types.h"
#include "cpu/simd/isa.h"

/* The state of a sample in a window. One that propagates makes the window's result missing. */
enum { SFU_LEFT_OUT = 0, SFU_PRESENT = 1, SFU_PROPAGATES = 2 };

typedef struct sfu_key_functions {
    /* NULL if samples are their own keys. `to` may be `from`. True if any sample is NaN. */
    bool (*to_keys)(void *to, const void *from, size_t count);
    void (*to_samples)(void *to, const void *from, size_t count);

    /* Sets `state` where a sample is NaN or `nodata`, which may be NaN, and SFU_PRESENT elsewhere.
     * True if there is such a sample. */
    bool (*find_missing)(uint8_t *states, const void *samples, double nodata, uint8_t state,
                         size_t count);

    bool (*has_zero)(const void *alpha, size_t count);
    void (*leave_out_zeros)(uint8_t *states, const void *alpha, size_t count);

    /* Copies keys, but gives the largest key to each sample that is not present. */
    void (*fill_gaps)(void *to, const void *from, const uint8_t *states, size_t count);
} sfu_key_functions;

typedef struct sfu_keys_kernels {
    sfu_key_functions of_type[SFU_TYPE_SLOTS];
} sfu_keys_kernels;

SFU_DECLARE_KERNELS(keys)

#endif
