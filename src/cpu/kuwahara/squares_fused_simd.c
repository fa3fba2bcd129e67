/* The loop is one long chain for each pixel. On x86, GCC only interleaves such chains if asked. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(SFU_SANITIZED)
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "cpu/kuwahara/squares_fused_simd.h"

#include "cpu/kuwahara/squares_swar.h"
#include "cpu/simd/real.h"

_Static_assert(sizeof(real) == sizeof(uint32_t), "words are transposed as reals");

/* What a pixel is made of. Each loop is compiled for one of these. */
typedef struct pixel_form {
    int planes; /* of sums: pairs of bytes, or single shorts */
    bool shorts, guide_is_fourth, has_straight_alpha;

    /* 128 is subtracted from each byte, so that a larger square's sums fit a signed 16-bit lane,
     * and 2^31 from each score, so that a signed comparison orders them. */
    bool is_centred;
} pixel_form;

enum { ALPHA = 3, COLOURS = 3 };

INLINE int words_of(pixel_form pixel) {
    return (pixel.planes + 1) / 2;
}

/* With straight alpha, a pixel is summed premultiplied, and then as it is. */
INLINE int words_summed(pixel_form pixel) {
    return words_of(pixel) + pixel.has_straight_alpha;
}

/* The energy and the score are exact modulo 2^32. For shorts they can be larger than that, so each
 * has an estimate beside it. */
INLINE int parts_of_score(pixel_form pixel) {
    return 1 + pixel.shorts;
}

INLINE int sums_of(pixel_form pixel) {
    return pixel.planes + parts_of_score(pixel) + (pixel.has_straight_alpha ? COLOURS : 0);
}

/* The largest area whose bytes need not be centred. */
enum { PLAIN_AREA = 128 };

/* The estimate of the energy drops this many low bits of each term, so that it fits 31 bits. */
enum { ESTIMATE_SHIFT = 9 };

/* ---- Sums: the planes, the energy, and with straight alpha each colour times it ---- */

INLINE vu32 guide_products(pixel_form pixel, int which, vu32 a, vu32 b) {
    if (pixel.guide_is_fourth)
        a &= which ? 0xFFFF0000 : 0;
    return pixel.guide_is_fourth && !which ? a : (vu32)dot_i16((vi16)a, (vi16)b);
}

INLINE void byte_changes(pixel_form pixel, const vu32 in[], const vu32 out[], vu32 changes[]) {
    changes[pixel.planes] = splat_u32(0);
    UNROLLED(p, pixel.planes) {
        vu16 a = pixel.planes == 1 ? (vu16)in[0] : pair_of(in[p / 2], p % 2);
        vu16 b = pixel.planes == 1 ? (vu16)out[0] : pair_of(out[p / 2], p % 2);
        changes[p] = (vu32)(a - b);
        changes[pixel.planes] += guide_products(pixel, p, changes[p],
                                                (vu32)(a + b - (uint16_t)(256 * pixel.is_centred)));
    }
}

INLINE vu32 short_of(vu32 word, int which) {
    return (vu32)(which ? (vi32)word >> 16 : dot_i16((vi16)word, (vi16)splat_u32(1)));
}

INLINE void short_changes(pixel_form pixel, const vu32 in[], const vu32 out[], vu32 changes[]) {
    const int words = words_of(pixel);
    UNROLLED(p, pixel.planes) {
        changes[p] = short_of(in[p / 2], p % 2) - short_of(out[p / 2], p % 2);
    }
    changes[pixel.planes] = changes[pixel.planes + 1] = splat_u32(0);
    UNROLLED(w, words) {
        vu32 a = guide_products(pixel, w, in[w], in[w]),
             b = guide_products(pixel, w, out[w], out[w]);
        changes[pixel.planes] += a - b;
        changes[pixel.planes + 1] += (a >> ESTIMATE_SHIFT) - (b >> ESTIMATE_SHIFT);
    }
}

/* Moves a column down a row, and the square right by that column. */
INLINE void advance(pixel_form pixel, const vu32 in[], const vu32 out[], vu32 column[],
                    const vu32 passed[], vu32 totals[]) {
    vu32 changes[SFU_FUSED_SUMS];
    if (pixel.shorts)
        short_changes(pixel, in, out, changes);
    else
        byte_changes(pixel, in, out, changes);
    if (pixel.has_straight_alpha)
        weighted_changes(COLOURS, ALPHA, in[1], out[1], changes + pixel.planes + 1);
    UNROLLED(i, sums_of(pixel)) {
        bool is_pair = !pixel.shorts && i < pixel.planes;
        vu32 sum = is_pair ? (vu32)((vu16)column[i] + (vu16)changes[i]) : column[i] + changes[i];
        column[i] = sum;
        totals[i] = is_pair ? (vu32)((vu16)totals[i] + ((vu16)sum - (vu16)passed[i]))
                            : totals[i] + (sum - passed[i]);
    }
}

/* A row starts with the totals of a square of zeros. */
INLINE void centre_totals(pixel_form pixel, int32_t area, vu32 totals[]) {
    UNROLLED(p, pixel.planes) {
        vu32 zeros = (vu32)splat_i16(-128);
        totals[p] = (vu32)splat_i16((int16_t)(-128 * area));
        totals[pixel.planes] += guide_products(pixel, p, zeros, zeros) * (uint32_t)area;
    }
}

/* ---- Squares: the mean's words, then the score ---- */

INLINE void measure_bytes(pixel_form pixel, const vu32 totals[], int32_t area, pair_divider divider,
                          vu32 square[]) {
    vu32 score = totals[pixel.planes] * (uint32_t)area + (pixel.is_centred ? 1u << 31 : 0);
    UNROLLED(p, pixel.planes) {
        vu32 mean = pair_mean(divider, (vu16)totals[p], p % 2);
        square[p / 2] = p % 2 ? square[p / 2] | mean : mean;
        score -= guide_products(pixel, p, totals[p], totals[p]);
    }
    square[words_of(pixel)] = score;
    if (!pixel.has_straight_alpha)
        return;
    vf32 weighted[COLOURS];
    UNROLLED(c, COLOURS) {
        weighted[c] = to_f32((vi32)totals[pixel.planes + 1 + c]);
    }
    vf32 total = to_f32(((vi32)totals[1] >> 16) + (pixel.is_centred ? 128 * area : 0));
    square[0] = weighted_mean(COLOURS, ALPHA, weighted, total, square[0] >> 8 * ALPHA);
}

/* Sums are under 2^22, so a float can add 1/4 to them. That rounds halves up, which only an even
 * area gives, and moves every quotient further from halfway than the error of the reciprocal.
 * Adding 1.5 * 2^23 leaves the nearest whole number in the lowest bits. The terms of the score are
 * under 2^46, so its estimate is within 2^26. */
INLINE void measure_shorts(pixel_form pixel, const vu32 totals[], int32_t area, vu32 square[]) {
    const int words = words_of(pixel);
    vu32 score = totals[pixel.planes] * (uint32_t)area;
    vf32 estimate = to_f32((vi32)totals[pixel.planes + 1]) * (float)(area << ESTIMATE_SHIFT);
    UNROLLED(p, pixel.planes) {
        vf32 sum = to_f32((vi32)totals[p]);
        vu32 mean = (vu32)fma_f32(sum + (area % 2 ? 0 : 0.25f), splat_f32(1 / (float)area),
                                  splat_f32(0x1.8p23f));
        square[p / 2] = p % 2 ? square[p / 2] | mean << 16 : mean & 0xFFFF;
        if (!pixel.guide_is_fourth || p == 3) {
            score -= totals[p] * totals[p];
            estimate = fnma_f32(sum, sum, estimate);
        }
    }
    square[words] = score;
    square[words + 1] = (vu32)estimate;
}

INLINE void keep_better(pixel_form pixel, const vu32 earlier[], vu32 later[]) {
    const int words = words_of(pixel), count = words + parts_of_score(pixel);
    vi32 stays = (vi32)earlier[words] < (vi32)later[words];
    if (pixel.shorts) {
        vf32 estimate = (vf32)earlier[words + 1] - (vf32)later[words + 1];
        stays = select_i32(abs_real(estimate) < 0x1p30f, (vi32)(earlier[words] - later[words]),
                           (vi32)estimate) < 0;
    }
    UNROLLED(i, count) {
        later[i] = !pixel.shorts && i == words ? (vu32)min_i32((vi32)earlier[i], (vi32)later[i])
                                               : select_u32(stays, earlier[i], later[i]);
    }
}

/* ---- Rows: four pixels of each segment at a time ---- */

INLINE void load_four(const uint32_t *from, ptrdiff_t length, vf32 four[4]) {
    UNROLLED(i, 4) {
        four[i] = (vf32)load_blocks(from + i * length, 4 * length * (ptrdiff_t)sizeof *from);
    }
    transpose_blocks_real(four);
}

INLINE void store_four(uint32_t *to, ptrdiff_t length, vf32 four[4]) {
    transpose_blocks_real(four);
    UNROLLED(i, 4) {
        store_blocks(to + i * length, 4 * length * (ptrdiff_t)sizeof *to, (vu8)four[i]);
    }
}

/* ---- The loop ---- */

/* Finds the best of four in two steps: `square` becomes the better of itself and the square to its
 * left, and then the better of that and the winner of the pair above. */
INLINE void choose(pixel_form pixel, vu32 *recent, size_t x, size_t gap, vu32 *upper,
                   vu32 square[]) {
    const int parts = words_of(pixel) + parts_of_score(pixel);
    UNROLLED(part, parts) {
        recent[x % SFU_FUSED_RECENT * parts + part] = square[part];
    }
    keep_better(pixel, recent + (x - gap) % SFU_FUSED_RECENT * parts, square);
    vu32 above[SFU_FUSED_PARTS];
    UNROLLED(part, parts) {
        above[part] = upper[part];
        upper[part] = square[part];
    }
    keep_better(pixel, above, square);
}

INLINE void step_with(pixel_form pixel, sfu_fused_row row, const sfu_prefetch *prefetch,
                      const uint32_t *entering, uint32_t *chosen, int32_t count) {
    const int words = words_of(pixel), sums = sums_of(pixel);

    /* Pixels go in and out in fours, so a segment may start up to three pixels before its halo. */
    ptrdiff_t length = (ptrdiff_t)((count + 4 * LANES32 - 1) / (4 * LANES32)) * 4;
    ptrdiff_t halo = row.side - 1 + row.gap, lead = (halo + 3) / 4 * 4;
    entering -= lead - halo;

    int32_t area = row.side * row.side;
    pair_divider divider = pair_divider_for(area);
    vu32 totals[SFU_FUSED_SUMS] = {0}, *passed = row.columns, *column = passed + row.side * sums;
    if (pixel.is_centred) {
        centre_totals(pixel, area, totals);
        divider.half += (uint16_t)(128 * area);
    }
    vu32 *leaving = row.leaving, *upper = row.upper;
    for (ptrdiff_t x = 0; x < lead + length; x += 4) {
        vf32 four[2][4];
        UNROLLED(w, words) {
            load_four(entering + w * row.word_stride + x, length, four[w]);
        }
        sfu_prefetch_samples(prefetch, x * LANES32, (size_t)4 * LANES32);
        UNROLLED(i, 4) {
            vu32 in[2] = {(vu32)four[0][i], (vu32)four[words - 1][i]}, square[SFU_FUSED_PARTS];
            if (pixel.has_straight_alpha)
                in[0] = premultiplied(in[1], ALPHA);
            advance(pixel, in, leaving, column, passed, totals);
            if (pixel.shorts)
                measure_shorts(pixel, totals, area, square);
            else
                measure_bytes(pixel, totals, area, divider, square);
            choose(pixel, row.recent, x + i, row.gap, upper, square);
            UNROLLED(w, words_summed(pixel)) {
                leaving[w] = in[w];
            }
            UNROLLED(w, words) {
                four[w][i] = (vf32)square[w];
            }
            column += sums, passed += sums;
            leaving += words_summed(pixel), upper += words + parts_of_score(pixel);
        }
        if (x < lead)
            continue;
        UNROLLED(w, words) {
            store_four(chosen + w * row.word_stride + x - lead, length, four[w]);
        }
    }
}

#define STEP(...)                                                                                  \
    step_with((pixel_form){__VA_ARGS__}, *row, &row->prefetch, entering, chosen, count)

INLINE void step_bytes(bool is_centred, const sfu_fused_row *row, const uint32_t *entering,
                       uint32_t *chosen, int32_t count) {
    if (row->guide_is_fourth)
        STEP(2, .guide_is_fourth = true, .is_centred = is_centred);
    else if (row->has_straight_alpha)
        STEP(2, .has_straight_alpha = true, .is_centred = is_centred);
    else if (row->channels == 1)
        STEP(1, .is_centred = is_centred);
    else if (row->channels > 4 && !is_centred)
        STEP(4, .is_centred = false);
    else
        STEP(2, .is_centred = is_centred);
}

static void step(const sfu_fused_row *row, const uint32_t *entering, uint32_t *chosen,
                 int32_t count) {
    if (!row->shorts && row->side * row->side > PLAIN_AREA)
        step_bytes(true, row, entering, chosen, count);
    else if (!row->shorts)
        step_bytes(false, row, entering, chosen, count);
    else if (row->guide_is_fourth)
        STEP(4, .shorts = true, .guide_is_fourth = true);
    else
        UNROLLED(last, 4) {
            if (row->channels == last + 1)
                STEP(last + 1, .shorts = true);
        }
}

const sfu_fused_squares_kernels KERNEL_TABLE(fused_squares) = {step};
