/* The least of several rows, sample by sample. Dilation has loops that take the greatest instead.
 *
 * Lengths are in bytes. A loop touches nothing beyond its length, unless that is less than
 * SFU_EXTREME_CHUNK, when it works on that many bytes. */
#ifndef SFU_CPU_MORPHOLOGY_EXTREME_SIMD_H
#define SFU_CPU_MORPHOLOGY_EXTREME_SIMD_H

#include <stdint.h>

#include "cpu/morphology/paced_prefetch.h"
#include "cpu/simd/isa.h"
#include "cpu/tile/layout_simd.h"
#include "cpu/tile/stencil_simd.h"

enum { SFU_EXTREME_CHUNK = SFU_CHUNK_VECTORS * SFU_MAX_VECTOR_BYTES, SFU_MAX_TERMS = 8 };

/* The rows whose least a loop starts from. */
typedef struct sfu_terms {
    int count;
    const char *rows[SFU_MAX_TERMS];
} sfu_terms;

/* One step of van Herk's method. */
typedef struct sfu_block_step {
    void *entering;            /* gets the least of the terms */
    const void *prefix_before; /* this and `suffix` may be one of the rows above them */
    void *prefix;              /* gets the least of `entering` and `prefix_before` */
    const void *suffix;
    void *result; /* gets the least of `prefix` and `suffix` */
} sfu_block_step;

/* Two outputs, of which each is the least of the shared terms, one end, and its own terms. */
typedef struct sfu_row_pair {
    sfu_terms shared;
    const char *ends[2];
    sfu_terms own[2]; /* equally many, or none */
    char *results[2];

    /* Unless it is NULL, this gets the least of both ends and the shared terms, of which it may be
     * one. All rows must then have slack, since the length is rounded up. */
    char *columns;
} sfu_row_pair;

typedef struct sfu_extreme_loops {
    /* `to` gets the least of the terms, and may be one of them. */
    void (*combine)(void *to, const sfu_terms *terms, size_t bytes, sfu_paced_prefetch *prefetch);

    /* Each target gets the least of itself and the terms. */
    void (*accumulate)(void *const targets[], int count, const sfu_terms *terms, size_t bytes,
                       sfu_paced_prefetch *prefetch);

    void (*join)(const sfu_row_pair *pair, size_t bytes, sfu_paced_prefetch *prefetch);

    void (*step)(const sfu_block_step *rows, const sfu_terms *terms, size_t bytes,
                 sfu_paced_prefetch *prefetch);

    /* Turns each of `count` rows into the least of itself and those that follow it. */
    void (*suffixes)(void *const rows[], int count, size_t bytes);

    /* SFU_STENCIL_ROWS rows by a square of 3 x 3, and by the cross within it. */
    sfu_stencil_loop *square, *cross;
} sfu_extreme_loops;

/* By a sample's size: u8, u16, i32 and i64. The keys of extreme_keys_simd.h need only the least. */
typedef struct sfu_extreme_kernels {
    sfu_extreme_loops least[SFU_SAMPLE_SIZES], greatest[SFU_SAMPLE_SIZES];
    sfu_extreme_loops least_signed[SFU_SAMPLE_SIZES], greatest_signed[SFU_SAMPLE_SIZES]; /* i16 */

    /* `to` gets `from`, which it may be, but with 0 for each unit of `size` bytes whose alpha is 0.
     * That is the same unit of `alpha` under `mask`, so a unit may be a sample or a whole pixel. */
    void (*clear_invisible)(void *to, const void *from, const void *alpha, uint64_t mask,
                            size_t size, size_t bytes);
} sfu_extreme_kernels;

SFU_DECLARE_KERNELS(extreme)

static inline const sfu_extreme_loops *sfu_extreme_loops_for(sfu_isa isa, size_t size, bool is_i16,
                                                             bool is_greatest) {
    const sfu_extreme_kernels *kernels = sfu_extreme_kernels_for(isa);
    if (is_i16)
        return is_greatest ? &kernels->greatest_signed[size] : &kernels->least_signed[size];
    return is_greatest ? &kernels->greatest[size] : &kernels->least[size];
}

#endif
