/* Work on each sample of a row alone. Every kernel writes exactly `count` samples. It may read a
 * vector past the end of a row of reals, but never past a row of stored samples. */
#ifndef SFU_CPU_TILE_SAMPLE_SIMD_H
#define SFU_CPU_TILE_SAMPLE_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "base/types.h"
#include "cpu/simd/isa.h"

typedef struct sfu_sample_kernels {
    /* Indexed by the stored sfu_type. Integers round half up and clamp; NaN gives 0. */
    void (*widen[SFU_TYPE_SLOTS])(void *reals, const void *stored, size_t count);
    void (*narrow[SFU_TYPE_SLOTS])(void *stored, const void *reals, size_t count);
    void (*look_up)(void *reals, const uint8_t *stored, const void *table, size_t count);

    /* The sRGB curve, where white is `full`, continued beyond black and white. */
    void (*decode)(void *row, double full, size_t count);
    void (*encode)(void *row, double full, size_t count);

    /* Good to 0.02, where white is 255, and not continued beyond white. */
    void (*encode_bytes)(void *row, size_t count);

    /* That, and then narrowing to u8, in one pass. */
    void (*store_encoded)(void *stored, const void *reals, size_t count);

    /* to = from * factor + offset */
    void (*scale)(void *to, const void *from, double factor, double offset, size_t count);

    /* row += other */
    void (*add)(void *row, const void *other, size_t count);

    /* row /= full. Scaling whole levels by `full` then gives them back exactly. */
    void (*unscale)(void *row, double full, size_t count);

    /* row *= weights, and 0 where the weight is, whatever the row held. */
    void (*weigh)(void *row, const void *weights, size_t count);

    /* row = factor * row / divisors, and `fill` where the divisor is 0. */
    void (*divide)(void *row, const void *divisors, double factor, double fill, size_t count);

    /* Sets the row to 0 where low <= alpha < high. */
    void (*clear)(void *row, const void *alpha, double low, double high, size_t count);

    /* NaN stays NaN. */
    void (*clamp)(void *row, double low, double high, size_t count);

    /* Sets the samples that equal `mark` to NaN. */
    void (*mark_to_nan)(void *row, double mark, size_t count);

    /* Sets the samples from `low` to `high`, ends included, to `value`. */
    void (*replace_range)(void *row, double low, double high, double value, size_t count);

    /* Sets the row to `value` where `tested`, which may be the row, is NaN. */
    void (*replace_nan)(void *row, const void *tested, double value, size_t count);

    /* valid = weights (1 if that is NULL), and 0 where it or the row is NaN. */
    void (*find_valid)(void *valid, const void *row, const void *weights, size_t count);

    /* row = samples and valid = 1, or both 0 where a sample is NaN. The samples need no slack. */
    void (*split_valid)(void *row, void *valid, const void *samples, size_t count);

    /* Sets NaN and infinity to 0 where alpha is 0. */
    void (*clear_hidden_non_finite)(void *row, const void *alpha, size_t count);

    /* As `weigh`, but the row stays as it is where the weight is 0 and `own` is not. */
    void (*weigh_unless_light)(void *row, const void *weights, const void *own, size_t count);

    /* row += factor * values * weights (1 if that is NULL), where the value is finite. */
    void (*add_finite)(void *row, const void *values, const void *weights, double factor,
                       size_t count);

    /* Turns a blurred row into the unsharp mask of the original. */
    void (*unsharp)(void *row, const void *original, double amount, double threshold, size_t count);

    /* Turns a mask's samples into shares from 0 to 1. NaN counts as a sample of 0. */
    void (*to_shares)(void *row, double white, bool inverts, size_t count);

    /* How many samples equal the first, from that one on. */
    size_t (*run_length)(const void *row, size_t count);

    /* row = other + share * (row - other), and exactly one of the two where the share is 0 or 1. */
    void (*mix)(void *row, const void *other, const void *shares, size_t count);

    /* Sets the row to `other` where `tested` is 0. */
    void (*replace_zero)(void *row, const void *tested, const void *other, size_t count);
} sfu_sample_kernels;

SFU_DECLARE_REAL_KERNELS(sample)

#endif
