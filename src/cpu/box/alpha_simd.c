#include "cpu/box/alpha_simd.h"

#include "cpu/simd/real.h"

/* A pixel's four sums fill one block. */
enum { PIXEL = 4, ALPHA = 3 };

/* Shuffles: two pixels of bytes to 16-bit lanes, as they are or with alpha for each colour; and one
 * of those pixels to 32-bit lanes. */
INLINE uint8_t sample_index(int pair, int byte) {
    return (uint8_t)(byte % 2 ? NO_BYTE : pair * 2 * PIXEL + byte / 2);
}

INLINE uint8_t alpha_index(int pair, int byte) {
    return (uint8_t)(byte % 2 || byte / 2 % PIXEL == ALPHA ? NO_BYTE
                                                           : sample_index(pair, byte) | ALPHA);
}

INLINE uint8_t pixel_index(int pixel, int byte) {
    return (uint8_t)(byte % 4 >= 2 ? NO_BYTE : pixel * 2 * PIXEL + byte / 4 * 2 + byte % 4);
}

INLINE block_u8 weigh_pair(bool premultiplied, block_u8 pixels, int pair) {
    block_u16 weights =
        (block_u16)SHUFFLE(pixels, alpha_index, pair) | (block_u16){0, 0, 0, 255, 0, 0, 0, 255};
    if (premultiplied)
        weights = (block_u16)(weights != 0) & 255;
    return (block_u8)((block_u16)SHUFFLE(pixels, sample_index, pair) * weights);
}

/* Takes `count` pixels, up to four. Without `sums`, it only updates the columns. */
INLINE block_u32 advance_pixels(bool premultiplied, block_u32 *sums, block_u32 *columns,
                                block_u8 in, block_u8 out, int count, block_u32 total) {
    UNROLL for (int i = 0; i < PIXEL; i++) {
        if (i >= count)
            break;
        block_u32 column =
            columns[i] +
            (block_u32)SHUFFLE(weigh_pair(premultiplied, in, i / 2), pixel_index, i % 2) -
            (block_u32)SHUFFLE(weigh_pair(premultiplied, out, i / 2), pixel_index, i % 2);
        columns[i] = column;
        if (sums)
            sums[i] = total += column;
    }
    return total;
}

INLINE void advance(bool premultiplied, block_u32 *sums, block_u32 *columns, const char *entering,
                    const char *leaving, size_t count, const sfu_prefetch *prefetch) {
    block_u32 total = sums ? sums[-1] : (block_u32){0};
    size_t at = 0;
    for (; at + BLOCK <= count; at += BLOCK) {
        if (at % SFU_PREFETCH_SAMPLES == 0)
            sfu_prefetch_samples(prefetch, at, SFU_PREFETCH_SAMPLES);
        total = advance_pixels(premultiplied, sums ? sums + at / PIXEL : NULL, columns + at / PIXEL,
                               *(const block_u8 *)(entering + at),
                               *(const block_u8 *)(leaving + at), PIXEL, total);
    }
    block_u8 in = {0}, out = {0};
    memcpy(&in, entering + at, count - at);
    memcpy(&out, leaving + at, count - at);
    advance_pixels(premultiplied, sums ? sums + at / PIXEL : NULL, columns + at / PIXEL, in, out,
                   (int)(count - at) / PIXEL, total);
}

/* LANES32 pixels, a channel in each vector. */
typedef struct quotients {
    vf32 colours[ALPHA], gain, alpha;
} quotients;

/* Sums are shifted right by `shift`, so that they fit a signed conversion. `unit` is the shifted
 * sum of one opaque column of the window. */
INLINE quotients divide_pixels(bool premultiplied, const uint32_t *ends, const uint32_t *starts,
                               const float *widths, float unit, int shift) {
    vf32 sums[PIXEL];
    UNROLLED(i, PIXEL) {
        vu32 sum = (vu32)load_blocks(ends + i * PIXEL, PIXEL * BLOCK) -
                   (vu32)load_blocks(starts + i * PIXEL, PIXEL * BLOCK);
        sums[i] = __builtin_convertvector((vi32)(sum >> shift), vf32);
    }
    transpose_blocks_real(sums);
    vf32 opaque = load_f32(widths) * unit;
    quotients made = {.gain = 255 / (premultiplied ? opaque : sums[ALPHA]),
                      .alpha = sums[ALPHA] / opaque};
    UNROLLED(c, ALPHA) made.colours[c] = sums[c];
    return made;
}

INLINE vu32 round_product(vf32 a, vf32 b) {
    return (vu32) __builtin_convertvector(fma_f32(a, b, splat_f32(0.5f)), vi32);
}

INLINE vu32 round_pixels(bool premultiplied, quotients from) {
    vu32 alpha = round_product(from.alpha, splat_f32(255)), pixels = alpha << 8 * ALPHA;
    UNROLLED(c, ALPHA) {
        vu32 level = round_product(from.colours[c], from.gain);
        pixels |= (premultiplied ? (vu32)min_i32((vi32)level, (vi32)alpha) : level) << 8 * c;
    }
    return pixels & (vu32)((vi32)alpha > 0);
}

/* Division is slow, so each vector is rounded while the next is being divided. */
INLINE void finish(bool premultiplied, uint8_t *pixels, const uint32_t *ends,
                   const uint32_t *starts, const float *widths, int32_t height,
                   int32_t largest_area, size_t count) {
    int shift = largest_area > (int32_t)(SFU_MAX_ALPHA_AREA / 2);
    float unit = (float)height * (shift ? 255 * 127.5f : 255 * 255);
    quotients last = divide_pixels(premultiplied, ends, starts, widths, unit, shift);
    size_t at = LANES8;
    for (; at < count; at += LANES8) {
        quotients next =
            divide_pixels(premultiplied, ends + at, starts + at, widths + at / PIXEL, unit, shift);
        store_u32(pixels + at - LANES8, round_pixels(premultiplied, last));
        last = next;
    }
    vu32 rest = round_pixels(premultiplied, last);
    memcpy(pixels + at - LANES8, &rest, count + LANES8 - at);
}

#define DEFINE(form, premultiplied)                                                                \
    static void slide_##form(void *columns, const void *entering, const void *leaving,             \
                             size_t count) {                                                       \
        advance(premultiplied, NULL, columns, entering, leaving, count, NULL);                     \
    }                                                                                              \
    static __attribute__((nonnull(1))) void accumulate_##form(                                     \
        void *sums, void *columns, const void *entering, const void *leaving, int step,            \
        size_t count, const sfu_prefetch *prefetch) {                                              \
        (void)step;                                                                                \
        advance(premultiplied, sums, columns, entering, leaving, count, prefetch);                 \
    }                                                                                              \
    static void finish_##form(uint8_t *pixels, const uint32_t *ends, const uint32_t *starts,       \
                              const float *widths, int32_t height, int32_t largest_area,           \
                              size_t count) {                                                      \
        finish(premultiplied, pixels, ends, starts, widths, height, largest_area, count);          \
    }

DEFINE(straight, false)
DEFINE(premultiplied, true)

const sfu_alpha_mean_kernels KERNEL_TABLE(alpha_mean) = {
    {{1, 4, 4, false, slide_straight, accumulate_straight, NULL, NULL, NULL},
     {1, 4, 4, false, slide_premultiplied, accumulate_premultiplied, NULL, NULL, NULL}},
    {finish_straight, finish_premultiplied},
};
