#include "cpu/convolve/fixed_simd.h"

#include "cpu/simd/simd.h"
#include "cpu/tile/tiles.h"

enum { VECTORS = 8, CHUNK = VECTORS * LANES16, FEW_TERMS = 14 };
_Static_assert(CHUNK * sizeof(uint16_t) <= SFU_SLACK, "the last chunk runs into the slack");

/* ---- Symmetric weights ---- */

static void to_fixed(uint16_t *to, const uint8_t *from, size_t count) {
    size_t i = 0;
    _Pragma("GCC unroll 2") for (; i + LANES16 <= count; i += LANES16)
        store_u16(to + i, load_u8_as_u16(from + i) << SFU_FRACTION_BITS);
    for (; i < count; i++)
        to[i] = (uint16_t)(from[i] << SFU_FRACTION_BITS);
}

INLINE void sum_chunk(bool bytes, void *to, void *const rows[], const sfu_fixed_weights *weights,
                      size_t at) {
    /* Truncation takes half a unit from each product on average, which is added back. A sum of
     * zeros loses nothing, though. With many terms, correcting it too would show where the border
     * renormalizes, so it is then left at 0. */
    int32_t last = weights->taps - 1, terms = last / 2 + 1;
    bool keeps_zero = terms > FEW_TERMS;
    int start = (keeps_zero ? 0 : terms / 2) + (bytes ? 1 << (SFU_FRACTION_BITS - 1) : 0);
    vu16 sums[VECTORS];
    UNROLLED(v, VECTORS) sums[v] = splat_u16((uint16_t)start);
    for (int32_t k = 0; k < terms; k++) {
        const uint16_t *near = (uint16_t *)rows[k] + at, *far = (uint16_t *)rows[last - k] + at;
        KEEP_ADDRESS(near);
        KEEP_ADDRESS(far);
        vu16 weight = splat_u16(weights->weights[k]);
        UNROLLED(v, VECTORS)
        sums[v] += mul_high_u16(load_u16(near + v * LANES16) + load_u16(far + v * LANES16), weight);
    }
    if (keeps_zero) {
        UNROLLED(v, VECTORS) sums[v] += ~(vu16)(sums[v] == (uint16_t)start) & (uint16_t)(terms / 2);
    }
    UNROLLED(v, VECTORS) {
        if (!bytes)
            store_u16((uint16_t *)to + v * LANES16, sums[v]);
        else if (v % 2)
            store_u8((uint8_t *)to + v / 2 * LANES8,
                     narrow_u16(sums[v - 1] >> SFU_FRACTION_BITS, sums[v] >> SFU_FRACTION_BITS));
    }
}

static void sum_as_fixed(void *to, void *const rows[], const sfu_fixed_weights *weights,
                         size_t count, const sfu_prefetch *prefetch) {
    for (size_t at = 0; at < count; at += CHUNK) {
        sfu_prefetch_samples(prefetch, at, CHUNK);
        sum_chunk(false, (uint16_t *)to + at, rows, weights, at);
    }
}

static void sum_as_bytes(void *to, void *const rows[], const sfu_fixed_weights *weights,
                         size_t count, const sfu_prefetch *prefetch) {
    uint8_t few[CHUNK], *target = count < CHUNK ? few : to;
    size_t length = count < CHUNK ? CHUNK : count;
    EACH_CHUNK(at, length, CHUNK) {
        sfu_prefetch_samples(prefetch, at, CHUNK);
        sum_chunk(true, target + at, rows, weights, at);
    }
    if (target == few)
        memcpy(to, few, count);
}

static void sum_as_floats(void *to, void *const rows[], const sfu_fixed_weights *weights,
                          size_t count, const sfu_prefetch *prefetch) {
    for (size_t at = 0; at < count; at += CHUNK) {
        uint16_t sums[CHUNK];
        sfu_prefetch_samples(prefetch, at, CHUNK);
        sum_chunk(false, sums, rows, weights, at);
        for (size_t i = 0; i < CHUNK && at + i < count; i += LANES32)
            store_f32((float *)to + at + i,
                      __builtin_convertvector(load_u16_as_i32(sums + i), vf32) *
                          (1.0f / (1 << SFU_FRACTION_BITS)));
    }
}

/* ---- Any weights, a byte each ---- */

static void to_pairs(uint16_t *to, const uint8_t *from, const uint16_t *above, size_t count) {
    size_t i = 0;
    _Pragma("GCC unroll 2") for (; i + LANES16 <= count; i += LANES16)
        store_u16(to + i, load_u16(above + i) << 8 | (load_u8_as_u16(from + i) ^ 128));
    for (; i < count; i++)
        to[i] = (uint16_t)(above[i] << 8 | (from[i] ^ 128));
}

INLINE void add_pairs(bool adds, vi16 sums[VECTORS], const uint16_t *from,
                      const sfu_paired_term *term) {
    KEEP_ADDRESS(from);
    vu8 weights = (vu8)splat_u32(term->weights);
    UNROLLED(v, VECTORS) {
        vi16 products = dot_bytes(weights, load_i8(from + v * LANES16)) >> term->shift;
        sums[v] = adds ? sums[v] + products : sums[v] - products;
    }
}

static void sum_pairs(uint8_t *to, const uint16_t *const places[], const sfu_paired_sum *given,
                      size_t count, const sfu_prefetch *prefetch) {
    sfu_paired_sum sum = *given;
    uint8_t few[CHUNK], *target = count < CHUNK ? few : to;
    size_t length = count < CHUNK ? CHUNK : count;
    EACH_CHUNK(at, length, CHUNK) {
        sfu_prefetch_samples(prefetch, at, CHUNK);
        vi16 sums[VECTORS];
        UNROLLED(v, VECTORS) sums[v] = splat_i16(sum.start);
        for (int32_t i = 0; i < sum.added; i++)
            add_pairs(true, sums, places[i] + at, &sum.terms[i]);
        for (int32_t i = sum.added; i < sum.count; i++)
            add_pairs(false, sums, places[i] + at, &sum.terms[i]);
        UNROLLED(v, VECTORS / 2)
        store_u8(target + at + v * LANES8,
                 clamp_i16_to_u8((sums[2 * v] >> sum.fraction_bits) + sum.base,
                                 (sums[2 * v + 1] >> sum.fraction_bits) + sum.base));
    }
    if (target == few)
        memcpy(to, few, count);
}

const sfu_fixed_kernels KERNEL_TABLE(fixed) = {
    .to_fixed = to_fixed,
    .to_pairs = to_pairs,
    .sum_symmetric = {sum_as_fixed, sum_as_bytes, sum_as_floats},
    .sum_pairs = sum_pairs,
    .paired_term_cost = SIMD_HAS_DOT_BYTES ? 2.3 : 5,
};
