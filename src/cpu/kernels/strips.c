/* The loop is one long chain for each pixel. On x86, GCC only interleaves such chains if asked. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(SFU_SANITIZED)
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "cpu/kernels/strips.h"

#include "cpu/kernels/pairs.h"
#include "cpu/simd/real.h"

_Static_assert(sizeof(real) == sizeof(uint32_t), "words are transposed as reals");

/* What a pixel is made of. Each loop is compiled for one of these. */
typedef struct form {
    bool shorts, guide_on_top;
    int planes; /* of sums: pairs of bytes, or single shorts */

    /* Bytes count from 128 so that their sums fit a signed half of a word, and
     * scores count from 2^31. */
    bool is_centred;
} form;

INLINE int words_of(form pixel) {
    return pixel.shorts ? (pixel.planes + 1) / 2 : 1;
}

/* The energy is the sum of the guides' squares, and the score n^2 times the variance, both modulo
 * 2^32. For shorts that is not all of them, so each has a rough value too. */
INLINE int parts_of_score(form pixel) {
    return 1 + pixel.shorts;
}

/* The largest area whose bytes need not be centred. */
enum { PLAIN_AREA = 128 };

/* A rough energy leaves out this many bits of each word's, so that a square's fits in 31. */
enum { ROUGH_SHIFT = 9 };

/* ---- Sums: the planes, then the energy ---- */

INLINE vu32 guide_products(form pixel, int which, vu32 a, vu32 b) {
    if (pixel.guide_on_top)
        a &= which ? 0xFFFF0000 : 0;
    return pixel.guide_on_top && !which ? a : (vu32)dot_i16((vi16)a, (vi16)b);
}

INLINE void byte_changes(form pixel, vu32 in, vu32 out, vu32 changes[]) {
    changes[pixel.planes] = splat_u32(0);
    UNROLLED(p, pixel.planes) {
        vu16 a = pixel.planes == 1 ? (vu16)in : pair_of(in, p);
        vu16 b = pixel.planes == 1 ? (vu16)out : pair_of(out, p);
        changes[p] = (vu32)(a - b);
        changes[pixel.planes] += guide_products(pixel, p, changes[p],
                                                (vu32)(a + b - (uint16_t)(256 * pixel.is_centred)));
    }
}

INLINE vu32 short_of(vu32 word, int which) {
    return (vu32)(which ? (vi32)word >> 16 : dot_i16((vi16)word, (vi16)splat_u32(1)));
}

INLINE void short_changes(form pixel, const vu32 in[], const vu32 out[], vu32 changes[]) {
    const int words = words_of(pixel);
    UNROLLED(p, pixel.planes) {
        changes[p] = short_of(in[p / 2], p % 2) - short_of(out[p / 2], p % 2);
    }
    changes[pixel.planes] = changes[pixel.planes + 1] = splat_u32(0);
    UNROLLED(w, words) {
        vu32 a = guide_products(pixel, w, in[w], in[w]),
             b = guide_products(pixel, w, out[w], out[w]);
        changes[pixel.planes] += a - b;
        changes[pixel.planes + 1] += (a >> ROUGH_SHIFT) - (b >> ROUGH_SHIFT);
    }
}

/* Moves a column down a row, and the square right by that column. */
INLINE void advance(form pixel, const vu32 in[], const vu32 out[], vu32 column[],
                    const vu32 passed[], vu32 totals[]) {
    const int count = pixel.planes + parts_of_score(pixel);
    vu32 changes[SFU_STRIP_SUMS];
    if (pixel.shorts)
        short_changes(pixel, in, out, changes);
    else
        byte_changes(pixel, in[0], out[0], changes);
    UNROLLED(i, count) {
        bool is_pair = !pixel.shorts && i < pixel.planes;
        vu32 sum = is_pair ? (vu32)((vu16)column[i] + (vu16)changes[i]) : column[i] + changes[i];
        column[i] = sum;
        totals[i] = is_pair ? (vu32)((vu16)totals[i] + ((vu16)sum - (vu16)passed[i]))
                            : totals[i] + (sum - passed[i]);
    }
}

/* A row starts with the totals of a square of zeros. */
INLINE void centre_totals(form pixel, int32_t area, vu32 totals[]) {
    UNROLLED(p, pixel.planes) {
        vu32 zeros = (vu32)splat_i16(-128);
        totals[p] = (vu32)splat_i16((int16_t)(-128 * area));
        totals[pixel.planes] += guide_products(pixel, p, zeros, zeros) * (uint32_t)area;
    }
}

/* ---- Squares: the mean's words, then the score ---- */

INLINE void measure_bytes(form pixel, const vu32 totals[], int32_t area, pair_divider divider,
                          vu32 square[]) {
    square[0] = splat_u32(0);
    square[1] = totals[pixel.planes] * (uint32_t)area + (pixel.is_centred ? 1u << 31 : 0);
    UNROLLED(p, pixel.planes) {
        square[0] |= pair_mean(divider, (vu16)totals[p], p);
        square[1] -= guide_products(pixel, p, totals[p], totals[p]);
    }
}

/* Sums are under 2^22, so a quarter can be added. That rounds halves up, where the area allows any,
 * and leaves a quotient further from a half than the reciprocal of any of these areas errs. Adding
 * 1.5 * 2^23 puts the nearest whole number in the lowest bits. Terms of the score are under 2^46,
 * so the rough one is within 2^26. */
INLINE void measure_shorts(form pixel, const vu32 totals[], int32_t area, vu32 square[]) {
    const int words = words_of(pixel);
    vu32 score = totals[pixel.planes] * (uint32_t)area;
    vf32 rough = __builtin_convertvector((vi32)totals[pixel.planes + 1], vf32) *
                 (float)(area << ROUGH_SHIFT);
    UNROLLED(p, pixel.planes) {
        vf32 sum = __builtin_convertvector((vi32)totals[p], vf32);
        vu32 mean = (vu32)fma_f32(sum + (area % 2 ? 0 : 0.25f), splat_f32(1 / (float)area),
                                  splat_f32(0x1.8p23f));
        square[p / 2] = p % 2 ? square[p / 2] | mean << 16 : mean & 0xFFFF;
        if (!pixel.guide_on_top || p == 3) {
            score -= totals[p] * totals[p];
            rough = fnma_f32(sum, sum, rough);
        }
    }
    square[words] = score;
    square[words + 1] = (vu32)rough;
}

INLINE void keep_better(form pixel, const vu32 earlier[], vu32 later[]) {
    const int words = words_of(pixel), count = words + parts_of_score(pixel);
    vi32 stays = (vi32)earlier[words] < (vi32)later[words];
    if (pixel.shorts) {
        vf32 rough = (vf32)earlier[words + 1] - (vf32)later[words + 1];
        stays = select_i32(abs_real(rough) < 0x1p30f, (vi32)(earlier[words] - later[words]),
                           (vi32)rough) < 0;
    }
    UNROLLED(i, count) {
        later[i] = !pixel.shorts && i == words ? (vu32)min_i32((vi32)earlier[i], (vi32)later[i])
                                               : select_u32(stays, earlier[i], later[i]);
    }
}

/* ---- The loop ---- */

INLINE void step_with(form pixel, sfu_strip_row row, const sfu_ahead *ahead,
                      const uint32_t *entering, uint32_t *chosen, int32_t count) {
    const int words = words_of(pixel), sums = pixel.planes + parts_of_score(pixel);
    const int parts = words + parts_of_score(pixel);

    /* Pixels go in and out in fours, so a strip may start up to three pixels before its halo. */
    ptrdiff_t length = (ptrdiff_t)((count + 4 * LANES32 - 1) / (4 * LANES32)) * 4;
    ptrdiff_t halo = row.side - 1 + row.gap, lead = (halo + 3) / 4 * 4;
    ptrdiff_t block_stride = 4 * length * (ptrdiff_t)sizeof *entering;
    entering -= lead - halo;
    chosen -= lead;

    int32_t area = row.side * row.side;
    pair_divider divider = pair_divider_for(area);
    vu32 totals[SFU_STRIP_SUMS] = {0}, *passed = row.columns, *column = passed + row.side * sums;
    if (pixel.is_centred) {
        centre_totals(pixel, area, totals);
        divider.half += (uint16_t)(128 * area);
    }
    vu32 *leaving = row.leaving, *upper = row.upper, *recent = row.recent;
    for (ptrdiff_t x = 0; x < lead + length; x += 4) {
        vf32 four[2][4];
        UNROLLED(w, words) {
            UNROLLED(i, 4) {
                const uint32_t *from = entering + w * row.word_stride + i * length + x;
                four[w][i] = (vf32)load_blocks(from, block_stride);
            }
            transpose_blocks_real(four[w]);
        }
        sfu_fetch_ahead(ahead, x * LANES32, 4 * LANES32);
        UNROLLED(i, 4) {
            vu32 in[2] = {(vu32)four[0][i], (vu32)four[words - 1][i]}, square[SFU_STRIP_PARTS];
            advance(pixel, in, leaving, column, passed, totals);
            if (pixel.shorts)
                measure_shorts(pixel, totals, area, square);
            else
                measure_bytes(pixel, totals, area, divider, square);
            UNROLLED(part, parts) {
                recent[((size_t)x % SFU_RECENT_SQUARES + i) * parts + part] = square[part];
            }
            keep_better(pixel, recent + (size_t)(x + i - row.gap) % SFU_RECENT_SQUARES * parts,
                        square);
            vu32 above[SFU_STRIP_PARTS];
            UNROLLED(part, parts) {
                above[part] = upper[part];
                upper[part] = square[part];
            }
            keep_better(pixel, above, square);
            UNROLLED(w, words) {
                leaving[w] = in[w];
                four[w][i] = (vf32)square[w];
            }
            column += sums, passed += sums, leaving += words, upper += parts;
        }
        if (x < lead)
            continue;
        UNROLLED(w, words) {
            transpose_blocks_real(four[w]);
            UNROLLED(i, 4) {
                store_blocks(chosen + w * row.word_stride + i * length + x, block_stride,
                             (vu8)four[w][i]);
            }
        }
    }
}

static void step(const sfu_strip_row *row, const uint32_t *entering, uint32_t *chosen,
                 int32_t count) {
#define STEP(...) step_with((form){__VA_ARGS__}, *row, &row->ahead, entering, chosen, count)
#define STEP_SHORTS(guide_on_top, planes) STEP(true, guide_on_top, planes, false)
#define STEP_BYTES(guide_on_top, planes)                                                           \
    (row->side * row->side > PLAIN_AREA ? STEP(false, guide_on_top, planes, true)                  \
                                        : STEP(false, guide_on_top, planes, false))
    if (row->guide_on_top)
        row->shorts ? STEP_SHORTS(true, 4) : STEP_BYTES(true, 2);
    else if (row->channels == 1)
        row->shorts ? STEP_SHORTS(false, 1) : STEP_BYTES(false, 1);
    else if (!row->shorts)
        STEP_BYTES(false, 2);
    else if (row->channels == 2)
        STEP_SHORTS(false, 2);
    else if (row->channels == 3)
        STEP_SHORTS(false, 3);
    else
        STEP_SHORTS(false, 4);
#undef STEP_BYTES
#undef STEP_SHORTS
#undef STEP
}

const sfu_strips_kernels KERNEL_TABLE(strips) = {step};
