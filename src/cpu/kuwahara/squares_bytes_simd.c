#include "cpu/kuwahara/squares_bytes_simd.h"

#include "cpu/kuwahara/squares_swar.h"

/* Calls an inline function with the number of planes of `sums`, and their pairing, as constants. */
#define FOR_LAYOUT(function, sums, ...)                                                            \
    ((sums)->paired          ? ((sums)->channels == 1 ? function(1, true, __VA_ARGS__)             \
                                                      : function(2, true, __VA_ARGS__))            \
     : (sums)->channels == 1 ? function(1, false, __VA_ARGS__)                                     \
     : (sums)->channels == 2 ? function(2, false, __VA_ARGS__)                                     \
     : (sums)->channels == 3 ? function(3, false, __VA_ARGS__)                                     \
                             : function(4, false, __VA_ARGS__))

/* ---- Sums ---- */

/* Adds `change` to a vector of columns, and carries their prefix sums on. */
INLINE void advance(const sfu_byte_sums *sums, int plane, ptrdiff_t x, vu32 change, vu32 *carry) {
    ptrdiff_t at = (ptrdiff_t)plane * sums->stride + x;
    vu32 columns = load_u32(sums->columns + at) + change;
    store_u32(sums->columns + at, columns);
    store_u32(sums->prefixes + at, running_sum_u32(columns, carry));
}

INLINE void slide_planes(int planes, bool paired, bool has_scores, sfu_byte_sums sums,
                         const uint32_t *entering, const uint32_t *leaving, int32_t count,
                         const sfu_prefetch *prefetch) {
    const int halves = planes > 1 ? 2 : 1;
    vu32 carries[5] = {0};
    for (int32_t x = 0; x < count; x += LANES32) {
        if (x % SFU_PREFETCH_SAMPLES == 0)
            sfu_prefetch_samples(prefetch, x, SFU_PREFETCH_SAMPLES);
        vu32 in = load_u32(entering + x), out = load_u32(leaving + x);
        vi32 complement = {0};
        UNROLLED(half, halves) {
            vu16 a = planes > 1 ? pair_of(in, half) : (vu16)in;
            vu16 b = planes > 1 ? pair_of(out, half) : (vu16)out;
            vi16 change = (vi16)(a - b);
            complement += dot_i16(change, (vi16)((a ^ 255) - b));
            /* A falling lower sum borrows from the upper one of its pair, but adding the change
             * to the column carries that back, since no column is negative. */
            if (paired || half + 2 >= planes) {
                advance(&sums, half, x, (vu32)a - (vu32)b, &carries[half]);
            } else {
                advance(&sums, half, x, (vu32)dot_i16(change, (vi16)splat_u32(1)), &carries[half]);
                advance(&sums, half + 2, x, (vu32)((vi32)change >> 16), &carries[half + 2]);
            }
        }
        if (has_scores)
            advance(&sums, planes, x, (vu32)complement, &carries[planes]);
    }
}

static void slide(const sfu_byte_sums *sums, const uint32_t *entering, const uint32_t *leaving,
                  int32_t count, const sfu_prefetch *prefetch) {
    if (sums->has_scores)
        FOR_LAYOUT(slide_planes, sums, true, *sums, entering, leaving, count, prefetch);
    else
        FOR_LAYOUT(slide_planes, sums, false, *sums, entering, leaving, count, prefetch);
}

INLINE void slide_colours(int colours, sfu_byte_sums sums, int alpha, const uint32_t *entering,
                          const uint32_t *leaving, int32_t count) {
    vu32 carries[3] = {0};
    for (int32_t x = 0; x < count; x += LANES32) {
        vu32 changes[3];
        weighted_changes(colours, alpha, load_u32(entering + x), load_u32(leaving + x), changes);
        UNROLLED(c, colours) {
            advance(&sums, c, x, changes[c], &carries[c]);
        }
    }
}

static void slide_weighted(const sfu_byte_sums *sums, int alpha, const uint32_t *entering,
                           const uint32_t *leaving, int32_t count) {
    UNROLLED(last, 3) {
        if (sums->channels == last + 1)
            slide_colours(last + 1, *sums, alpha, entering, leaving, count);
    }
}

INLINE vu32 square_sum(const sfu_byte_sums *sums, int plane, ptrdiff_t x) {
    const uint32_t *before = sums->prefixes + (ptrdiff_t)plane * sums->stride + x - 1;
    return load_u32(before + sums->side) - load_u32(before);
}

INLINE vf32 area_of(const sfu_byte_squares *squares, ptrdiff_t x) {
    return load_f32(squares->widths + x) * (float)squares->height;
}

/* ---- Scores and means ---- */

/* The area n of a square, and 255 n, as integers and as floats. */
typedef struct extent {
    vu32 area, full;
    vf32 real_area, real_full;
} extent;

INLINE extent extent_of(vf32 area) {
    return (extent){(vu32)to_i32(area), (vu32)to_i32(area * 255), area, area * 255};
}

INLINE void store_scores(int planes, bool paired, const vu32 totals[4], vu32 complement,
                         extent size, const sfu_byte_squares *squares, ptrdiff_t x) {
    vf32 estimate = size.real_area * -2 * to_f32((vi32)(complement >> 1));
    vu32 low = -(size.area * complement);
    UNROLLED(plane, planes) {
        vu32 sum = totals[plane];
        vf32 real_sum = to_f32((vi32)sum);
        low += paired ? (vu32)dot_i16((vi16)sum, (vi16)((size.full | size.full << 16) - sum))
                      : sum * (size.full - sum);
        estimate = fma_f32(real_sum, size.real_full - real_sum, estimate);
    }
    store_u32(squares->low + x, low);
    /* `low` is the exact score modulo 2^32. The terms are under 2^48, so the estimate in floats is
     * within 2^28 of the score. Their difference, in units of 2^30, is within 2 of 4 * high. */
    vi32 quarters =
        to_i32(fma_f32(estimate, splat_f32(0x1p-30f), splat_f32(2))) - ((vi32)low >> 30);
    if (!paired)
        store_i32(squares->high + x, quarters >> 2);
}

/* Exact for a sum of up to 2^16 bytes: a quotient is either halfway between whole numbers, or
 * more than 2^-17 from halfway, which exceeds the error of the division. */
INLINE vu32 rounded_quotient(vf32 sum, vf32 divisor) {
    return (vu32)to_i32(sum / divisor + 0.5f);
}

/* The same by a reciprocal, at its place in a word. Adding 1/4 rounds halves up, and moves every
 * quotient 1 / (4 area) from halfway, which exceeds the error of 1.5 / 2^16. Adding 2^23 leaves the
 * nearest whole number in the lowest bits of the float, and the shift or mask removes the rest. */
INLINE vu32 rounded_product(vf32 sum, vf32 reciprocal, int byte) {
    vu32 bits = (vu32)fma_f32(sum + 0.25f, reciprocal, splat_f32(0x1p23f));
    return byte ? bits << 8 * byte : bits & 255;
}

INLINE vi32 channel_sum(const vu32 totals[4], bool paired, int channel) {
    vu32 pair = totals[channel % 2];
    return (vi32)(!paired ? totals[channel] : channel < 2 ? pair & 0xFFFF : pair >> 16);
}

/* `common_area` is that of every square if they are `uniform`. */
INLINE void measure_planes(int planes, bool paired, sfu_byte_sums sums, sfu_byte_squares squares,
                           bool uniform, int32_t common_area, int32_t first, int32_t end) {
    const vf32 reciprocal = splat_f32(uniform ? 1 / (float)common_area : 0);
    const extent common = extent_of(splat_f32((float)common_area));
    const int channels = paired && planes == 2 ? 4 : planes;
    for (ptrdiff_t x = first; x < end; x += LANES32) {
        extent size = uniform ? common : extent_of(area_of(&squares, x));
        vu32 totals[4] = {0}, word = {0};
        UNROLLED(plane, planes) {
            totals[plane] = square_sum(&sums, plane, x);
            KEEP_IN_REGISTER(totals[plane]);
        }
        if (sums.has_scores)
            store_scores(planes, paired, totals, square_sum(&sums, planes, x), size, &squares, x);
        if (!sums.has_means)
            continue;
        UNROLLED(channel, channels) {
            vf32 sum = to_f32(channel_sum(totals, paired, channel));
            word |= uniform ? rounded_product(sum, reciprocal, channel)
                            : rounded_quotient(sum, max_f32(size.real_area, splat_f32(1)))
                                  << 8 * channel;
        }
        store_u32(squares.means + x, word);
    }
}

static void measure(const sfu_byte_sums *sums, const sfu_byte_squares *squares, int32_t area,
                    int32_t first, int32_t end) {
    if (area >= 2 && area <= SFU_RECIPROCAL_AREA)
        FOR_LAYOUT(measure_planes, sums, *sums, *squares, true, area, first, end);
    else
        FOR_LAYOUT(measure_planes, sums, *sums, *squares, false, 0, first, end);
}

INLINE void weigh_colours(int colours, sfu_byte_sums weighted, sfu_byte_sums plain, int alpha,
                          sfu_byte_squares squares, int32_t count) {
    const bool may_wrap = (int64_t)plain.side * squares.height * 255 * 255 > INT32_MAX;
    const int plane = plain.paired ? alpha % 2 : alpha, shift = plain.paired ? 16 * (alpha / 2) : 0;
    const uint32_t mask = plain.paired ? 0xFFFF : UINT32_MAX;
    for (int32_t x = 0; x < count; x += LANES32) {
        vf32 total = to_f32((vi32)(square_sum(&plain, plane, x) >> shift & mask));
        vu32 opacity = rounded_quotient(total, max_f32(area_of(&squares, x), splat_f32(1)));
        vf32 sums[3];
        UNROLLED(c, colours) {
            /* From 2^31 up, the conversion takes the sum for negative. */
            sums[c] = to_f32((vi32)square_sum(&weighted, c, x));
            if (may_wrap)
                sums[c] += (vf32)((sums[c] < 0) & (vi32)splat_f32(0x1p32f));
        }
        store_u32(squares.means + x, weighted_mean(colours, alpha, sums, total, opacity));
    }
}

static void mean_weighted(const sfu_byte_sums *weighted, const sfu_byte_sums *plain, int alpha,
                          const sfu_byte_squares *squares, int32_t count) {
    UNROLLED(last, 3) {
        if (weighted->channels == last + 1)
            weigh_colours(last + 1, *weighted, *plain, alpha, *squares, count);
    }
}

/* ---- The choice ---- */

typedef struct candidate {
    vi32 low, high;
    vu32 mean;
    vf32 area;
} candidate;

INLINE candidate candidate_at(const sfu_byte_squares *squares, bool has_high, int32_t x) {
    candidate square = {load_i32(squares->low + x),
                        has_high ? load_i32(squares->high + x) : splat_i32(0),
                        load_u32(squares->means + x), area_of(squares, x)};
    KEEP_IN_REGISTER(square.low);
    if (has_high)
        KEEP_IN_REGISTER(square.high);
    return square;
}

typedef double doubles __attribute__((vector_size(2 * SIMD_BYTES)));
#define TO_DOUBLES(vector) __builtin_convertvector(vector, doubles)

/* Modulo 2^32. A small area's square is exact as a float. */
INLINE vu32 squared(vf32 area, bool is_large) {
    return is_large ? (vu32)to_i32(area) * (vu32)to_i32(area) : (vu32)to_i32(area * area);
}

INLINE vf32 estimated_score(candidate square, bool has_high) {
    return has_high ? fma_f32(to_f32(square.high), splat_f32(0x1p32f), to_f32(square.low))
                    : to_f32(square.low);
}

/* Compares variances exactly, by the sign of score(a) area(b)^2 - score(b) area(a)^2. An estimate
 * gives the sign if it is large. Otherwise the true difference is under 2^31, and wrapping 32-bit
 * arithmetic gives it exactly. The estimate is in floats, unless the products are above 2^45 and
 * close together. Then it is in doubles, where they are under 2^80 and are rounded only once. */
INLINE vi32 has_less_variance(candidate a, candidate b, bool has_high) {
    vf32 a_estimate = estimated_score(a, has_high) * (b.area * b.area);
    vf32 b_estimate = estimated_score(b, has_high) * (a.area * a.area),
         estimate = a_estimate - b_estimate;
    if (has_high &&
        any_set((a_estimate > 0x1p45f) & (max_f32(estimate, -estimate) < a_estimate * 0x1p-18f))) {
        doubles a_area = TO_DOUBLES(a.area), b_area = TO_DOUBLES(b.area);
        doubles a_side = (TO_DOUBLES(a.high) * 0x1p32 + TO_DOUBLES(a.low)) * (b_area * b_area);
        doubles b_side = (TO_DOUBLES(b.high) * 0x1p32 + TO_DOUBLES(b.low)) * (a_area * a_area);
        estimate = __builtin_convertvector(a_side - b_side, vf32);
    }
    if (has_high && !any_set(max_f32(estimate, -estimate) < 0x1p30f))
        return estimate < 0;
    vu32 a_factor = squared(a.area, has_high), b_factor = squared(b.area, has_high);
    vi32 exact = (vi32)((vu32)a.low * b_factor - (vu32)b.low * a_factor);
    return (estimate < -0x1p30f) | ((estimate < 0x1p30f) & (exact < 0)) | (b.area == 0);
}

INLINE candidate better(candidate earlier, candidate later, bool uniform, bool has_high) {
    vi32 stays = earlier.low < later.low;
    if (!uniform)
        stays = has_less_variance(earlier, later, has_high);
    else if (has_high)
        stays = earlier.high + stays < later.high;
    return (candidate){
        select_i32(stays, earlier.low, later.low), select_i32(stays, earlier.high, later.high),
        select_u32(stays, earlier.mean, later.mean), select_f32(stays, earlier.area, later.area)};
}

INLINE void choose_among(const sfu_byte_squares given[4], bool uniform, bool has_high,
                         uint32_t *words, int32_t first, int32_t end) {
    const sfu_byte_squares four[4] = {given[0], given[1], given[2], given[3]};
    for (int32_t x = first; x < end; x += LANES32) {
        candidate pairs[2];
        UNROLLED(i, 2) {
            pairs[i] = better(candidate_at(&four[2 * i], has_high, x),
                              candidate_at(&four[2 * i + 1], has_high, x), uniform, has_high);
        }
        store_u32(words + x, better(pairs[0], pairs[1], uniform, has_high).mean);
    }
}

static void choose(const sfu_byte_squares four[4], bool uniform, uint32_t *words, int32_t first,
                   int32_t end) {
    UNROLLED(variant, 4) {
        if (variant == uniform + 2 * (four->high != NULL))
            choose_among(four, variant & 1, variant & 2, words, first, end);
    }
}

const sfu_byte_squares_kernels KERNEL_TABLE(byte_squares) = {slide, slide_weighted, measure,
                                                             mean_weighted, choose};
