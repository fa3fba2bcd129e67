#include "cpu/kuwahara/squares_bytes_simd.h"

#include "cpu/kuwahara/opacity.h"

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

INLINE void slide_planes(int planes, bool paired, bool has_shortfall, sfu_byte_sums sums,
                         const uint32_t *entering, const uint32_t *leaving, int32_t count,
                         const sfu_prefetch *prefetch) {
    const int halves = planes > 1 ? 2 : 1;
    vu32 carries[5] = {0};
    for (int32_t x = 0; x < count; x += LANES32) {
        if (x % SFU_PREFETCH_SAMPLES == 0)
            sfu_prefetch_samples(prefetch, x, SFU_PREFETCH_SAMPLES);
        vu32 in = load_u32(entering + x), out = load_u32(leaving + x);
        vi32 shortfall = {0};
        UNROLLED(half, halves) {
            vu16 a = planes > 1 ? pair_of(in, half) : (vu16)in;
            vu16 b = planes > 1 ? pair_of(out, half) : (vu16)out;
            vi16 change = (vi16)(a - b);
            shortfall += dot_i16(change, (vi16)((a ^ 255) - b));
            /* In a pair, a borrow from the upper sum is paid back as the lower one is added to. */
            if (paired || half + 2 >= planes) {
                advance(&sums, half, x, (vu32)a - (vu32)b, &carries[half]);
            } else {
                advance(&sums, half, x, (vu32)dot_i16(change, (vi16)splat_u32(1)), &carries[half]);
                advance(&sums, half + 2, x, (vu32)((vi32)change >> 16), &carries[half + 2]);
            }
        }
        if (has_shortfall)
            advance(&sums, planes, x, (vu32)shortfall, &carries[planes]);
    }
}

static void slide(const sfu_byte_sums *sums, const uint32_t *entering, const uint32_t *leaving,
                  int32_t count, const sfu_prefetch *prefetch) {
    if (sums->has_shortfall)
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

/* A number of pixels, and the sum of as many full bytes, both whole and as floats. */
typedef struct extent {
    vu32 area, full;
    vf32 real_area, real_full;
} extent;

INLINE extent extent_of(vf32 area) {
    return (extent){(vu32)to_i32(area), (vu32)to_i32(area * 255), area, area * 255};
}

INLINE void store_scores(int planes, bool paired, const vu32 totals[4], vu32 shortfall, extent size,
                         const sfu_byte_squares *squares, ptrdiff_t x) {
    vf32 rough = size.real_area * -2 * to_f32((vi32)(shortfall >> 1));
    vu32 low = -(size.area * shortfall);
    UNROLLED(plane, planes) {
        vu32 sum = totals[plane];
        vf32 real_sum = to_f32((vi32)sum);
        low += paired ? (vu32)dot_i16((vi16)sum, (vi16)((size.full | size.full << 16) - sum))
                      : sum * (size.full - sum);
        rough = fma_f32(real_sum, size.real_full - real_sum, rough);
    }
    store_u32(squares->low + x, low);
    /* Terms are under 2^48, so the rough score is within 2^28. In units of 2^30, and less the lower
     * word, it is within 2 of four times the upper word. */
    vi32 quarters = to_i32(fma_f32(rough, splat_f32(0x1p-30f), splat_f32(2))) - ((vi32)low >> 30);
    if (!paired)
        store_i32(squares->high + x, quarters >> 2);
}

/* Exact for a sum of up to 2^16 bytes: a quotient that is no half lies more than 2^-17 from one,
 * which is further than the division rounds. */
INLINE vu32 rounded_quotient(vf32 sum, vf32 divisor) {
    return (vu32)to_i32(sum / divisor + 0.5f);
}

/* The quarter rounds halves up, and leaves every quotient 1 / (4 area) from a half, which is more
 * than the error of 1.5 / 2^16. Adding 2^23 puts the nearest whole number in the lowest bits,
 * below an exponent that any shift by bytes removes. */
INLINE vu32 rounded_product(vf32 sum, vf32 reciprocal, int byte) {
    vu32 bits = (vu32)fma_f32(sum + 0.25f, reciprocal, splat_f32(0x1p23f));
    return byte ? bits << 8 * byte : bits & 255;
}

INLINE vi32 channel_sum(const vu32 totals[4], bool paired, int channel) {
    vu32 pair = totals[channel % 2];
    return (vi32)(!paired ? totals[channel] : channel < 2 ? pair & 0xFFFF : pair >> 16);
}

/* `common_area` is that of every square if they are `alike`. */
INLINE void measure_planes(int planes, bool paired, sfu_byte_sums sums, sfu_byte_squares squares,
                           bool alike, int32_t common_area, int32_t first, int32_t end) {
    const vf32 reciprocal = splat_f32(alike ? 1 / (float)common_area : 0);
    const extent common = extent_of(splat_f32((float)common_area));
    const int channels = paired && planes == 2 ? 4 : planes;
    for (ptrdiff_t x = first; x < end; x += LANES32) {
        extent size = alike ? common : extent_of(area_of(&squares, x));
        vu32 totals[4] = {0}, word = {0};
        UNROLLED(plane, planes) {
            totals[plane] = square_sum(&sums, plane, x);
            KEEP_IN_REGISTER(totals[plane]);
        }
        if (sums.has_shortfall)
            store_scores(planes, paired, totals, square_sum(&sums, planes, x), size, &squares, x);
        if (!sums.has_means)
            continue;
        UNROLLED(channel, channels) {
            vf32 sum = to_f32(channel_sum(totals, paired, channel));
            word |= alike ? rounded_product(sum, reciprocal, channel)
                          : rounded_quotient(sum, max_f32(size.real_area, splat_f32(1)))
                                << 8 * channel;
        }
        store_u32(squares.means + x, word);
    }
}

static void measure(const sfu_byte_sums *sums, const sfu_byte_squares *squares, int32_t first,
                    int32_t end) {
    FOR_LAYOUT(measure_planes, sums, *sums, *squares, false, 0, first, end);
}

INLINE void measure_pairs(int planes, bool has_shortfall, sfu_byte_sums sums,
                          sfu_byte_squares squares, int32_t area, int32_t first, int32_t end) {
    pair_divider divider = pair_divider_for(area);
    vu16 full = splat_u16((uint16_t)(255 * area));
    for (int32_t x = first; x < end; x += LANES32) {
        vu32 low = -(square_sum(&sums, has_shortfall ? planes : 0, x) * (uint32_t)area);
        vu32 word = {0};
        UNROLLED(plane, planes) {
            vu16 sum = (vu16)square_sum(&sums, plane, x);
            low += (vu32)dot_i16((vi16)sum, (vi16)(full - sum));
            word |= pair_mean(divider, sum, plane);
        }
        if (has_shortfall)
            store_u32(squares.low + x, low);
        if (sums.has_means)
            store_u32(squares.means + x, word);
    }
}

static void measure_alike(const sfu_byte_sums *sums, const sfu_byte_squares *squares, int32_t area,
                          int32_t first, int32_t end) {
    /* The usual case gets a loop without branches. */
    sfu_byte_sums both = *sums;
    both.has_shortfall = both.has_means = true;
    if (!sums->paired && sums->has_shortfall && sums->has_means)
        FOR_LAYOUT(measure_planes, sums, both, *squares, true, area, first, end);
    else if (!sums->paired)
        FOR_LAYOUT(measure_planes, sums, *sums, *squares, true, area, first, end);
    else if (sums->channels == 1)
        measure_pairs(1, sums->has_shortfall, *sums, *squares, area, first, end);
    else
        measure_pairs(2, sums->has_shortfall, *sums, *squares, area, first, end);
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

INLINE vf32 rough_score(candidate square, bool has_high) {
    return has_high ? fma_f32(to_f32(square.high), splat_f32(0x1p32f), to_f32(square.low))
                    : to_f32(square.low);
}

/* Compares score(a) * area(b)^2 with score(b) * area(a)^2. Their rough difference has the right
 * sign, or else the true one is under 2^31 and shows modulo 2^32. Floats will do for that up to
 * 2^45, and where the two are far apart. In doubles they are under 2^80, and rounded only once. */
INLINE vi32 is_calmer(candidate a, candidate b, bool has_high) {
    vf32 a_rough = rough_score(a, has_high) * (b.area * b.area);
    vf32 b_rough = rough_score(b, has_high) * (a.area * a.area), rough = a_rough - b_rough;
    if (has_high && any_set((a_rough > 0x1p45f) & (max_f32(rough, -rough) < a_rough * 0x1p-18f))) {
        doubles a_area = TO_DOUBLES(a.area), b_area = TO_DOUBLES(b.area);
        doubles a_side = (TO_DOUBLES(a.high) * 0x1p32 + TO_DOUBLES(a.low)) * (b_area * b_area);
        doubles b_side = (TO_DOUBLES(b.high) * 0x1p32 + TO_DOUBLES(b.low)) * (a_area * a_area);
        rough = __builtin_convertvector(a_side - b_side, vf32);
    }
    if (has_high && !any_set(max_f32(rough, -rough) < 0x1p30f))
        return rough < 0;
    vu32 a_factor = squared(a.area, has_high), b_factor = squared(b.area, has_high);
    vi32 fine = (vi32)((vu32)a.low * b_factor - (vu32)b.low * a_factor);
    return (rough < -0x1p30f) | ((rough < 0x1p30f) & (fine < 0)) | (b.area == 0);
}

INLINE candidate better(candidate earlier, candidate later, bool alike, bool has_high) {
    vi32 stays = earlier.low < later.low;
    if (!alike)
        stays = is_calmer(earlier, later, has_high);
    else if (has_high)
        stays = earlier.high + stays < later.high;
    return (candidate){
        select_i32(stays, earlier.low, later.low), select_i32(stays, earlier.high, later.high),
        select_u32(stays, earlier.mean, later.mean), select_f32(stays, earlier.area, later.area)};
}

INLINE void choose_among(const sfu_byte_squares given[4], bool alike, bool has_high,
                         uint32_t *words, int32_t first, int32_t end) {
    const sfu_byte_squares four[4] = {given[0], given[1], given[2], given[3]};
    for (int32_t x = first; x < end; x += LANES32) {
        candidate pairs[2];
        UNROLLED(i, 2) {
            pairs[i] = better(candidate_at(&four[2 * i], has_high, x),
                              candidate_at(&four[2 * i + 1], has_high, x), alike, has_high);
        }
        store_u32(words + x, better(pairs[0], pairs[1], alike, has_high).mean);
    }
}

static void choose_alike(const sfu_byte_squares four[4], uint32_t *words, int32_t first,
                         int32_t end) {
    if (four->high)
        choose_among(four, true, true, words, first, end);
    else
        choose_among(four, true, false, words, first, end);
}

static void choose(const sfu_byte_squares four[4], uint32_t *words, int32_t first, int32_t end) {
    if (four->high)
        choose_among(four, false, true, words, first, end);
    else
        choose_among(four, false, false, words, first, end);
}

const sfu_byte_squares_kernels KERNEL_TABLE(byte_squares) = {
    slide, slide_weighted, measure, measure_alike, mean_weighted, choose_alike, choose};
