/* The loops that keep a transform's noise and non-finite samples out of the wrong results. */
#ifndef SFU_CPU_FFT_RANGE_SIMD_H
#define SFU_CPU_FFT_RANGE_SIMD_H

#include <stddef.h>

#include "cpu/simd/isa.h"
#include "sfumato.h"

/* The range of a tile's magnitudes. NaN counts as infinite. */
typedef struct sfu_fft_range {
    double peak;
    double floor; /* the least of the blocks' peaks */
    bool has_negative;
} sfu_fft_range;

/* The samples whose magnitudes lie from `low` to `high`. They are filtered divided by `unit`, a
 * power of two, so that they neither overflow nor underflow. */
typedef struct sfu_fft_band {
    double low, high, unit;
} sfu_fft_band;

/* The nearest magnitudes on either side of a band's lower end. Zeros do not count. */
typedef struct sfu_fft_gap {
    double above, below; /* the latter is 0 if there is none */
} sfu_fft_gap;

enum { SFU_FFT_SUM_VECTORS = 4 };

/* Each `count` is a whole number of the widest vectors. */
typedef struct sfu_range_kernels {
    /* Blocks start in every column, but only in every `block.height`-th row, and one must fit in
     * `size`. The peak and the sign include each row's padding up to a whole vector; the floor does
     * not. `spare` is a row with room for one more vector. */
    sfu_fft_range (*scan)(const void *samples, ptrdiff_t pitch, sfu_size size, sfu_size block,
                          void *spare);

    /* Zeroes the samples that are not finite. There `counts` gets 1, and `signs` the sign of an
     * infinity; elsewhere they get 0. Returns whether there was an infinity. */
    bool (*remove_non_finite)(void *samples, void *counts, void *signs, size_t count);

    /* Given the sums of those two over each window, with errors below a quarter, puts NaN or an
     * infinity wherever the count is not 0. Without infinities, `signs` is NULL. */
    void (*restore_non_finite)(void *results, const void *counts, const void *signs, size_t count);

    /* Copies a band's samples, divided by its unit, and zeros in place of the rest. */
    sfu_fft_gap (*extract_band)(void *to, const void *samples, sfu_fft_band band, size_t count);

    /* Writes max(results * unit, least) where `reach` is above `threshold`, and 0 elsewhere.
     * `reach` may be the results themselves. */
    void (*mask_results)(void *to, const void *results, const void *reach, double threshold,
                         double unit, double least, size_t count);

    void (*add)(void *sums, const void *results, size_t count);

    /* Adds the sum of weights[t] * samples[x + t * stride] to each sums[x]. It rounds `width` up to
     * SFU_FFT_SUM_VECTORS vectors. */
    void (*add_weighted)(void *sums, const void *samples, ptrdiff_t stride, const void *weights,
                         int32_t taps, int32_t width);
} sfu_range_kernels;

SFU_DECLARE_REAL_KERNELS(range)

#endif
