/* What keeps a transform's noise, and samples that it cannot carry, out of the results. */
#ifndef SFU_CPU_FFT_RANGE_SIMD_H
#define SFU_CPU_FFT_RANGE_SIMD_H

#include <stddef.h>

#include "cpu/simd/isa.h"
#include "sfumato.h"

/* Magnitudes, among which NaN counts as infinite. */
typedef struct sfu_survey {
    double peak;
    double floor; /* the least of the blocks' peaks */
    bool has_negative;
} sfu_survey;

/* The samples whose magnitudes lie from `low` to `high`, in units of a power of two. */
typedef struct sfu_stratum {
    double low, high, unit;
} sfu_stratum;

/* Magnitudes on either side of a stratum's lower end. Zeros do not count. */
typedef struct sfu_seam {
    double above, below; /* the latter is 0 if there is none */
} sfu_seam;

/* Each `count` is a whole number of the widest vectors. */
typedef struct sfu_sieve_kernels {
    /* Blocks start in every column, and in rows a block apart. One must fit in `size`. But for the
     * floor, rows count up to a whole vector. `spare` is a row with slack. */
    sfu_survey (*survey)(const void *samples, ptrdiff_t pitch, sfu_size size, sfu_size block,
                         void *spare);

    /* Zeroes the samples that are not finite. There `marks` gets 1, and `signs` the sign of an
     * infinity; elsewhere they get 0. Returns whether there was an infinity. */
    bool (*sift)(void *samples, void *marks, void *signs, size_t count);

    /* Given what a window holds of each, to within a quarter, puts NaN or an infinity wherever
     * there are marks. Without infinities, `signs` is NULL. */
    void (*stamp)(void *results, const void *marks, const void *signs, size_t count);

    /* Raises what is below `least` to it. */
    void (*lift)(void *results, double least, size_t count);

    /* Copies a stratum's samples, in its unit, and zeros in place of the rest. */
    sfu_seam (*extract)(void *to, const void *samples, sfu_stratum stratum, size_t count);

    /* Multiplies results by `unit` and lifts them where `reach`, which may be the results, is above
     * `threshold`. Elsewhere it zeroes them. */
    void (*confine)(void *to, const void *results, const void *reach, double threshold, double unit,
                    double least, size_t count);

    void (*add)(void *sums, const void *results, size_t count);

    /* Adds the sum of weights[t] * samples[x + t * stride] to each sums[x], running into slack. */
    void (*weigh)(void *sums, const void *samples, ptrdiff_t stride, const void *weights,
                  int32_t taps, int32_t width);
} sfu_sieve_kernels;

SFU_DECLARE_REAL_KERNELS(sieve)

#endif
