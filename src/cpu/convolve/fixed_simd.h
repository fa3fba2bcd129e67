/* Weighted sums of 8-bit samples in 16-bit words. Bytes are read and written exactly; all other
 * rows have slack. */
#ifndef SFU_CPU_CONVOLVE_FIXED_SIMD_H
#define SFU_CPU_CONVOLVE_FIXED_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* ---- Symmetric weights ---- */

/* A level is held times 2^7, so that two of them add up within 16 bits. */
#define SFU_FRACTION_BITS 7
#define SFU_MAX_FIXED_RADIUS 30
#define SFU_MAX_FIXED_TAPS (2 * SFU_MAX_FIXED_RADIUS + 1)

/* Weight k, in units of 2^-16, applies to the sum of rows k and taps - 1 - k. With an odd count,
 * the last so takes the middle row twice. */
typedef struct sfu_fixed_weights {
    int32_t taps;
    uint16_t weights[SFU_MAX_FIXED_RADIUS + 1];
} sfu_fixed_weights;

/* What a fold makes: fixed-point levels, rounded ones, or floats. */
enum { SFU_FOLD_WORDS, SFU_FOLD_BYTES, SFU_FOLD_FLOATS, SFU_FOLD_KINDS };

/* ---- Any weights, a byte each ---- */

/* A word holds two samples less 128: a row's in its lower byte, and that of the row above in its
 * upper. `weights` holds theirs likewise, twice over; they sum to 255 at most. */
typedef struct sfu_paired_term {
    int32_t row, column;
    uint32_t weights;
    int32_t shift;
} sfu_paired_term;

/* A term is its two products' sum >> shift. A result is base + ((start + the first `added` terms -
 * the rest) >> fraction_bits), clamped to a byte. No step may overflow 16 signed bits. */
typedef struct sfu_paired_sum {
    int32_t count, added;
    int16_t start, base;
    int32_t fraction_bits;
    const sfu_paired_term *terms;
} sfu_paired_sum;

typedef struct sfu_fixed_kernels {
    /* Both are a sfu_word_maker. */
    void (*to_fixed)(uint16_t *to, const uint8_t *from, const uint16_t *above, size_t count);
    void (*to_pairs)(uint16_t *to, const uint8_t *from, const uint16_t *above, size_t count);

    void (*fold[SFU_FOLD_KINDS])(void *to, const uint16_t *const rows[],
                                 const sfu_fixed_weights *weights, size_t count,
                                 const sfu_prefetch *prefetch);

    /* Term i takes its words from places[i]. */
    void (*sum_pairs)(uint8_t *to, const uint16_t *const places[], const sfu_paired_sum *sum,
                      size_t count, const sfu_prefetch *prefetch);
    double paired_term_cost; /* in fma */
} sfu_fixed_kernels;

SFU_DECLARE_KERNELS(fixed)

#endif
