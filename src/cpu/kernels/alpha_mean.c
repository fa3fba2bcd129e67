#include "cpu/kernels/alpha_mean.h"

#include "cpu/simd/simd.h"

/* A pixel's four sums fill one block. */
enum { PIXEL = 4, ALPHA = 3 };

/* Shuffles: two pixels of bytes to 16-bit lanes, as they are or with alpha for each colour; one of
 * those pixels to 32-bit lanes; and a block's last lane to all. */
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

INLINE uint8_t last_lane_index(int lane, int byte) {
    return (uint8_t)(lane * 4 + byte % 4);
}

INLINE block_u8 weigh_pair(bool premultiplied, block_u8 pixels, int pair) {
    block_u16 weights =
        (block_u16)SHUFFLE(pixels, alpha_index, pair) | (block_u16){0, 0, 0, 255, 0, 0, 0, 255};
    if (premultiplied)
        weights = (block_u16)(weights != 0) & 255;
    return (block_u8)((block_u16)SHUFFLE(pixels, sample_index, pair) * weights);
}

/* Takes `count` pixels, up to four. Without `sums` it only slides. */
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
                    const char *leaving, size_t count, const sfu_ahead *ahead) {
    block_u32 total = sums ? sums[-1] : (block_u32){0};
    size_t at = 0;
    for (; at + BLOCK <= count; at += BLOCK) {
        if (at % FETCH_SAMPLES == 0)
            sfu_fetch_ahead(ahead, at, FETCH_SAMPLES);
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

INLINE vf32 last_lanes(vf32 pixels) {
    return (vf32)shuffle_u8((vu8)pixels,
                            load_blocks((const uint8_t[]){EACH_BYTE(last_lane_index, ALPHA)}, 0));
}

/* `halves` makes sums of 32 bits fit the signed conversion; `unit` is what an opaque column adds.
 */
INLINE vi32 finish_vector(bool premultiplied, const uint32_t *ends, const uint32_t *starts,
                          const float *widths, float unit, int halves) {
    vi32 is_alpha = (vi32)load_blocks((const int32_t[]){0, 0, 0, -1}, 0);
    vf32 sums =
        __builtin_convertvector((vi32)((load_u32(ends) - load_u32(starts)) >> halves), vf32);
    vf32 alpha = last_lanes(sums), opaque = load_f32(widths) * unit;
    vf32 shares =
        premultiplied ? min_f32(sums, alpha) / opaque : sums / select_f32(is_alpha, opaque, alpha);
    vf32 levels = fma_f32(shares, splat_f32(255), splat_f32(0.5f));
    return __builtin_convertvector((vf32)((last_lanes(levels) >= 1) & (vi32)levels), vi32);
}

INLINE void finish(bool premultiplied, uint8_t *pixels, const uint32_t *ends,
                   const uint32_t *starts, const float *widths, int32_t height,
                   int32_t largest_area, size_t count) {
    int halves = largest_area > (int32_t)(SFU_MAX_ALPHA_AREA / 2);
    float unit = (float)height * (halves ? 255 * 127.5f : 255 * 255);
    uint8_t few[LANES8], *target = count < LANES8 ? few : pixels;
    size_t length = count < LANES8 ? LANES8 : count;
    EACH_CHUNK(at, length, LANES8) {
        vi32 levels[4];
        UNROLL for (size_t v = 0; v < 4; v++) {
            size_t i = at + v * LANES32;
            levels[v] =
                finish_vector(premultiplied, ends + i, starts + i, widths + i, unit, halves);
        }
        store_u8(target + at, narrow_i32_to_u8(levels[0], levels[1], levels[2], levels[3]));
    }
    if (target == few)
        memcpy(pixels, few, count);
}

#define DEFINE(form, premultiplied)                                                                \
    static void slide_##form(void *columns, const void *entering, const void *leaving,             \
                             size_t count) {                                                       \
        advance(premultiplied, NULL, columns, entering, leaving, count, NULL);                     \
    }                                                                                              \
    static __attribute__((nonnull(1))) void accumulate_##form(                                     \
        void *sums, void *columns, const void *entering, const void *leaving, int step,            \
        size_t count, const sfu_ahead *ahead) {                                                    \
        (void)step;                                                                                \
        advance(premultiplied, sums, columns, entering, leaving, count, ahead);                    \
    }                                                                                              \
    static void finish_##form(uint8_t *pixels, const uint32_t *ends, const uint32_t *starts,       \
                              const float *widths, int32_t height, int32_t largest_area,           \
                              size_t count) {                                                      \
        finish(premultiplied, pixels, ends, starts, widths, height, largest_area, count);          \
    }

DEFINE(straight, false)
DEFINE(premultiplied, true)

const sfu_alpha_mean_kernels KERNEL_TABLE(alpha_mean) = {
    {{1, 4, 4, slide_straight, accumulate_straight, NULL, NULL},
     {1, 4, 4, slide_premultiplied, accumulate_premultiplied, NULL, NULL}},
    {finish_straight, finish_premultiplied},
};
