#include "cpu/convolve/fixed_simd.h"

#include "cpu/simd/shifted.h"
#include "cpu/tile/tiles.h"

enum { VECTORS = 8, CHUNK = VECTORS * LANES16, FEW_TERMS = 14 };
_Static_assert(CHUNK * sizeof(uint16_t) <= SFU_SLACK, "the last chunk runs into the slack");

/* ---- Symmetric weights ---- */

/* Truncation takes half a unit from each product on average, which is added back. A sum of zeros
 * loses nothing, though. With many terms, correcting it too would show where the border
 * renormalizes, so it is then left at 0. */
INLINE int early_correction(int32_t terms) {
    return terms > FEW_TERMS ? 0 : terms / 2;
}

INLINE vu16 with_late_correction(vu16 sum, int start, int32_t terms) {
    return terms > FEW_TERMS ? sum + (~(vu16)(sum == (uint16_t)start) & (uint16_t)(terms / 2))
                             : sum;
}

/* The taps are a list of rows, or else places along one row. */
typedef struct taps {
    bool is_across;
    void *const *rows;
    const uint16_t *row;
    size_t step;
} taps;

INLINE void add_rows(vu16 sums[VECTORS], void *const rows[], const sfu_fixed_weights *weights,
                     size_t at) {
    int32_t last = weights->taps - 1;
    if (last % 2 == 0) {
        const uint16_t *middle = (uint16_t *)rows[last / 2] + at;
        vu16 weight = splat_u16(weights->weights[last / 2]);
        UNROLLED(v, VECTORS) sums[v] += mul_high_u16(load_u16(middle + v * LANES16) << 1, weight);
    }
    for (int32_t k = 0; k < weights->taps / 2; k++) {
        const uint16_t *near = (uint16_t *)rows[k] + at, *far = (uint16_t *)rows[last - k] + at;
        KEEP_ADDRESS(near);
        KEEP_ADDRESS(far);
        vu16 weight = splat_u16(weights->weights[k]);
        UNROLLED(v, VECTORS)
        sums[v] += mul_high_u16(load_u16(near + v * LANES16) + load_u16(far + v * LANES16), weight);
    }
}

/* The left tap of each pair is shifted, and the right one is loaded, which keeps both the vector
 * units and the load units busy. */
INLINE void add_across(vu16 sums[VECTORS], const uint16_t *row, size_t step,
                       const sfu_fixed_weights *weights) {
    int32_t radius = weights->taps / 2;
    int32_t together = SIMD_SHIFTS_IN_REGISTERS ? LANES16 / (int32_t)step + 1 : radius;
    const uint16_t *right = row + 2 * (size_t)radius * step;
    vu16 weight = splat_u16(weights->weights[radius]);
    UNROLLED(v, VECTORS)
    sums[v] += mul_high_u16(load_u16(row + (size_t)radius * step + v * LANES16) << 1, weight);
    for (int32_t k = 0; k < radius;) {
        int32_t end = SFU_MIN(k + together, radius);
        vector_run left;
        load_run(&left, row + (size_t)k * step, VECTORS,
                 (size_t)(end - 1 - k) * step * sizeof *row);
        run_shift shift = shift_by(sizeof *row, 0);
        do {
            KEEP_ADDRESS(right);
            weight = splat_u16(weights->weights[k]);
            UNROLLED(v, VECTORS)
            sums[v] += mul_high_u16(
                (vu16)shifted_vector(&left, v, shift) + load_u16(right + v * LANES16), weight);
            shift = move_shift(shift, (ptrdiff_t)(step * sizeof *row));
            right -= step;
        } while (++k < end);
    }
}

INLINE void sum_chunk(bool bytes, void *to, taps of, const sfu_fixed_weights *weights, size_t at) {
    int32_t terms = (weights->taps + 1) / 2;
    int start =
        early_correction(terms) + weights->lift + (bytes ? 1 << (SFU_FRACTION_BITS - 1) : 0);
    vu16 sums[VECTORS];
    UNROLLED(v, VECTORS) sums[v] = splat_u16((uint16_t)start);
    if (of.is_across)
        add_across(sums, of.row + at, of.step, weights);
    else
        add_rows(sums, of.rows, weights, at);
    if (terms > FEW_TERMS) {
        UNROLLED(v, VECTORS) sums[v] = with_late_correction(sums[v], start, terms);
    }
    UNROLLED(v, VECTORS) {
        if (!bytes)
            store_u16((uint16_t *)to + v * LANES16, sums[v]);
        else if (v % 2)
            store_u8((uint8_t *)to + v / 2 * LANES8,
                     narrow_u16(sums[v - 1] >> SFU_FRACTION_BITS, sums[v] >> SFU_FRACTION_BITS));
    }
}

INLINE void sum_as_fixed(void *to, taps of, const sfu_fixed_weights *weights, size_t count,
                         const sfu_prefetch *prefetch) {
    for (size_t at = 0; at < count; at += CHUNK) {
        sfu_prefetch_samples(prefetch, at, CHUNK);
        sum_chunk(false, (uint16_t *)to + at, of, weights, at);
    }
}

INLINE void sum_as_bytes(void *to, taps of, const sfu_fixed_weights *weights, size_t count,
                         const sfu_prefetch *prefetch) {
    uint8_t few[CHUNK], *target = count < CHUNK ? few : to;
    size_t length = count < CHUNK ? CHUNK : count;
    sfu_fixed_weights unaliased = *weights;
    EACH_CHUNK(at, length, CHUNK) {
        sfu_prefetch_samples(prefetch, at, CHUNK);
        sum_chunk(true, target + at, of, &unaliased, at);
    }
    if (target == few)
        memcpy(to, few, count);
}

INLINE void sum_as_floats(void *to, taps of, const sfu_fixed_weights *weights, size_t count,
                          const sfu_prefetch *prefetch) {
    for (size_t at = 0; at < count; at += CHUNK) {
        uint16_t sums[CHUNK];
        sfu_prefetch_samples(prefetch, at, CHUNK);
        sum_chunk(false, sums, of, weights, at);
        for (size_t i = 0; i < CHUNK && at + i < count; i += LANES32)
            store_f32((float *)to + at + i,
                      __builtin_convertvector(load_u16_as_i32(sums + i), vf32) *
                          (1.0f / (1 << SFU_FRACTION_BITS)));
    }
}

#define DEFINE(output)                                                                             \
    static void sum_rows_as_##output(void *to, void *const rows[],                                 \
                                     const sfu_fixed_weights *weights, size_t count,               \
                                     const sfu_prefetch *prefetch) {                               \
        sum_as_##output(to, (taps){.rows = rows}, weights, count, prefetch);                       \
    }                                                                                              \
    static void sum_across_as_##output(void *to, const uint16_t *row, size_t step,                 \
                                       const sfu_fixed_weights *weights, size_t count,             \
                                       const sfu_prefetch *prefetch) {                             \
        sum_as_##output(to, (taps){true, .row = row, .step = step}, weights, count, prefetch);     \
    }
DEFINE(fixed)
DEFINE(bytes)
DEFINE(floats)

enum { ROWS = SFU_FIXED_ROWS, MOST_UNROLLED_RADIUS = 9, LINE = SFU_MAX_VECTOR_BYTES };

INLINE vu16 load_fixed(const void *row, size_t at) {
    return load_u8_as_u16((const uint8_t *)row + at) << SFU_FRACTION_BITS;
}

/* Adds every term from `first` on that lies `spacing` further. The rows of those slide toward each
 * other, so that each loads only two for all its sums. */
INLINE void add_sliding(vu16 sums[ROWS], const void *const rows[], const vu16 weights[],
                        int32_t radius, int32_t first, int32_t spacing, size_t at) {
    vu16 upper[ROWS], lower[ROWS];
    UNROLLED(i, ROWS - 1) {
        upper[i + 1] = load_fixed(rows[first + i * spacing], at);
        lower[i] = load_fixed(rows[2 * radius - first + (i + 1) * spacing], at);
    }
    _Pragma("GCC unroll 10") for (int32_t k = first; k <= radius; k += spacing) {
        UNROLLED(i, ROWS - 1) {
            upper[i] = upper[i + 1];
            lower[ROWS - 1 - i] = lower[ROWS - 2 - i];
        }
        upper[ROWS - 1] = load_fixed(rows[k + (ROWS - 1) * spacing], at);
        lower[0] = load_fixed(rows[2 * radius - k], at);
        UNROLLED(i, ROWS) {
            sums[i] += mul_high_u16(upper[i] + lower[i], weights[k]);
            KEEP_IN_REGISTER(sums[i]);
        }
    }
}

INLINE void sum_down_by(int32_t radius, int32_t spacing, uint16_t *const given[],
                        void *const bytes[], const sfu_fixed_weights *weights, size_t count,
                        sfu_prefetch_block upcoming) {
    uint16_t *to[ROWS];
    vu16 splats[SFU_MAX_FIXED_RADIUS + 1];
    UNROLLED(i, ROWS) to[i] = given[i];
    const void *rows[SFU_MAX_FIXED_TAPS + ((ROWS - 1) << SFU_MOST_HALVINGS)];
    for (int32_t i = 0; i <= 2 * radius + (ROWS - 1) * spacing; i++)
        rows[i] = bytes[i];
    for (int32_t k = 0; k <= radius; k++)
        splats[k] = splat_u16(weights->weights[k]);
    int start = early_correction(radius + 1);
    size_t length = count < LINE ? LINE : count;
    EACH_CHUNK(first, length, LINE) {
        sfu_prefetch_rows(upcoming, ROWS * spacing, first, LINE);
        _Pragma("GCC unroll 1") for (size_t at = first; at < first + LINE; at += LANES16) {
            vu16 sums[ROWS];
            UNROLLED(i, ROWS) sums[i] = splat_u16((uint16_t)start);
            for (int32_t phase = 0; phase < spacing && phase <= radius; phase++)
                add_sliding(sums, rows, splats, radius, phase, spacing, at);
            UNROLLED(i, ROWS)
            store_u16(to[i] + at, with_late_correction(sums[i], start, radius + 1));
        }
    }
}

static void sum_down(uint16_t *const to[], void *const bytes[], int32_t spacing,
                     const sfu_fixed_weights *weights, size_t count, sfu_prefetch_block upcoming) {
    int32_t radius = weights->taps / 2;
    bool is_unrolled = spacing == 1 && radius <= MOST_UNROLLED_RADIUS;
    UNROLLED(unrolled, MOST_UNROLLED_RADIUS + 1) {
        if (is_unrolled && radius == unrolled)
            sum_down_by(unrolled, 1, to, bytes, weights, count, upcoming);
    }
    UNROLLED(halvings, SFU_MOST_HALVINGS + 1) {
        if (!is_unrolled && spacing == 1 << halvings)
            sum_down_by(radius, 1 << halvings, to, bytes, weights, count, upcoming);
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
    .to_pairs = to_pairs,
    .sum_symmetric = {sum_rows_as_fixed, sum_rows_as_bytes, sum_rows_as_floats},
    .sum_across = {sum_across_as_fixed, sum_across_as_bytes, sum_across_as_floats},
    .sum_down = sum_down,
    .sum_pairs = sum_pairs,
    .paired_term_cost = SIMD_HAS_DOT_BYTES ? 2.3 : 5,
};
