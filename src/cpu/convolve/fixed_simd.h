/* The inner loops that sum bytes in 16-bit lanes. Rows of bytes need no slack; all others do. */
#ifndef SFU_CPU_CONVOLVE_FIXED_SIMD_H
#define SFU_CPU_CONVOLVE_FIXED_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* ---- Symmetric weights ---- */

/* Samples are fixed-point numbers with 7 fraction bits, so the sum of two fits 16 bits. */
#define SFU_FRACTION_BITS 7
#define SFU_MAX_FIXED_RADIUS 30
#define SFU_MAX_FIXED_TAPS (2 * SFU_MAX_FIXED_RADIUS + 1)

/* The first half of a symmetric kernel, in units of 2^-16. Weight k multiplies the sum of the rows
 * k and taps - 1 - k. A middle row is thus added to itself, so its weight is stored halved. */
typedef struct sfu_fixed_weights {
    int32_t taps;
    uint16_t lift; /* added to the sum, in its own units */
    uint16_t weights[SFU_MAX_FIXED_RADIUS + 1];
} sfu_fixed_weights;

/* sum_down makes this many rows at once, which lie up to 2^SFU_MOST_HALVINGS apart. */
#define SFU_FIXED_ROWS 4
#define SFU_MOST_HALVINGS 2

/* How a sum is stored: in fixed point, rounded to a byte, or as a float. */
enum { SFU_AS_FIXED, SFU_AS_BYTES, SFU_AS_FLOATS, SFU_FIXED_OUTPUTS };

/* ---- Any weights, a byte each ---- */

/* A lane holds two samples, each less 128: a row's in its lower byte, and the one above it in its
 * upper byte. Each half of `weights` holds their weights likewise, which sum to 255 at most. */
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
    /* `above` holds the pairs of the row above, and may be `to`. */
    void (*to_pairs)(uint16_t *to, const uint8_t *from, const uint16_t *above, size_t count);

    void (*sum_symmetric[SFU_FIXED_OUTPUTS])(void *to, void *const rows[],
                                             const sfu_fixed_weights *weights, size_t count,
                                             const sfu_prefetch *prefetch);

    /* The same along a row, for an odd number of taps that lie `step` samples apart. */
    void (*sum_across[SFU_FIXED_OUTPUTS])(void *to, const uint16_t *row, size_t step,
                                          const sfu_fixed_weights *weights, size_t count,
                                          const sfu_prefetch *prefetch);

    /* The same as SFU_AS_FIXED, for rows of bytes. Sum i starts at row i * spacing. If there are
     * fewer samples than SFU_MAX_VECTOR_BYTES, the rows need slack. */
    void (*sum_down)(uint16_t *const to[SFU_FIXED_ROWS], void *const bytes[], int32_t spacing,
                     const sfu_fixed_weights *weights, size_t count, sfu_prefetch_block upcoming);

    /* Term i takes its pairs from places[i]. */
    void (*sum_pairs)(uint8_t *to, const uint16_t *const places[], const sfu_paired_sum *sum,
                      size_t count, const sfu_prefetch *prefetch);
    double paired_term_cost; /* in multiply-adds */
} sfu_fixed_kernels;

SFU_DECLARE_KERNELS(fixed)

#endif
