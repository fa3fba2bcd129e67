/* For inner loops on bytes under a mask: loading, mixing and storing a vector of pixels, with a
 * pixel in each 32-bit lane and a vector for each channel. A row's `step` is 1 for a plane, or
 * SFU_RGB for packed pixels.
 *
 * `some` is the number of pixels to touch, or WHOLE for a full vector that has two more pixels
 * after it. Storing such a vector overwrites those two. */
#ifndef SFU_CPU_TILE_MASKED_PIXELS_H
#define SFU_CPU_TILE_MASKED_PIXELS_H

#include "cpu/simd/real.h"
#include "cpu/tile/masked_simd.h"

enum { WHOLE = 0, PIXELS_AFTER = 2, PACKED_BLOCK = BLOCK / 4 * SFU_RGB };

/* Runs a statement for each vector of a row of `count` pixels, with `at` and `some` set. */
#define EACH_VECTOR(count, prefetch, ...)                                                          \
    do {                                                                                           \
        size_t at = 0;                                                                             \
        for (const size_t some = WHOLE; at + LANES + PIXELS_AFTER <= (count); at += LANES) {       \
            if (at % SFU_PREFETCH_SAMPLES == 0)                                                    \
                sfu_prefetch_samples(prefetch, at, SFU_PREFETCH_SAMPLES);                          \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        for (; at < (count); at += LANES) {                                                        \
            size_t some = (count)-at < LANES ? (count)-at : LANES;                                 \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

/* Shuffles of a block: one channel of four packed pixels into lanes, and four lanes into pixels. */
INLINE uint8_t channel_index(int channel, int byte) {
    return (uint8_t)(byte % 4 ? NO_BYTE : byte / 4 * SFU_RGB + channel);
}

INLINE uint8_t packing_index(int step, int byte) {
    return (uint8_t)(byte < PACKED_BLOCK ? byte / step * 4 + byte % step : NO_BYTE);
}

#define SHUFFLE_BLOCKS(vector, ...)                                                                \
    shuffle_u8(vector, load_blocks((const uint8_t[]){EACH_BYTE(__VA_ARGS__)}, 0))

INLINE void load_pixels(int step, const uint8_t *row, size_t at, size_t some, vi32 levels[]) {
    const uint8_t *from = row + at * step;
    uint8_t few[SIMD_BYTES];
    if (some != WHOLE) {
        store_u8(few, (vu8){0});
        from = memcpy(few, from, some * step);
    }
    if (step == 1) {
        levels[0] = load_u8_as_i32(from);
    } else if (SIMD_HAS_SHUFFLE) {
        vu8 pixels = load_blocks(from, PACKED_BLOCK);
        UNROLLED(c, SFU_RGB) levels[c] = (vi32)SHUFFLE_BLOCKS(pixels, channel_index, c);
    } else {
        vi32 words = {0};
        UNROLLED(i, LANES) {
            int32_t word;
            memcpy(&word, from + i * SFU_RGB, sizeof word);
            words[i] = word;
        }
        UNROLLED(c, SFU_RGB) levels[c] = words >> 8 * c & 255;
    }
}

INLINE void store_pixels(int step, uint8_t *row, size_t at, size_t some, const vi32 levels[]) {
    uint8_t few[SIMD_BYTES], *to = some == WHOLE ? row + at * step : few;
    if (step == 1) {
        vu8 bytes = narrow_i32_to_u8(levels[0], levels[0], levels[0], levels[0]);
        memcpy(to, &bytes, LANES);
    } else {
        vi32 words = levels[0] | levels[1] << 8 | levels[2] << 16;
        if (SIMD_HAS_SHUFFLE) {
            store_blocks(to, PACKED_BLOCK, SHUFFLE_BLOCKS((vu8)words, packing_index, SFU_RGB));
        } else {
            UNROLLED(i, LANES) memcpy(to + i * SFU_RGB, &(int32_t){words[i]}, sizeof(int32_t));
        }
    }
    if (some != WHOLE)
        memcpy(row + at * step, few, some * step);
}

INLINE vf32 as_floats(vi32 values) {
    return __builtin_convertvector(values, vf32);
}

/* 255 gives exactly 1. */
INLINE vf32 shares_of(vi32 levels) {
    return as_floats(levels) * (1.0F / 255);
}

/* levels += shares * (gain * sums / divisors - levels) + bias, rounded to bytes */
INLINE void mix_pixels(int step, vi32 levels[], vf32 shares, const vf32 sums[], vf32 divisors,
                       float gain, float bias) {
    vf32 of_sum = keep_real(divisors != 0, shares * gain / divisors), of_source = 1 - shares;
    UNROLLED(c, step) {
        vf32 kept = fma_f32(as_floats(levels[c]), of_source, splat_f32(bias));
        levels[c] =
            __builtin_convertvector(before_truncation(fma_f32(sums[c], of_sum, kept), 255), vi32);
    }
}

#endif
