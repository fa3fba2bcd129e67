#include "cpu/kuwahara/squares_words_simd.h"

#include "cpu/kuwahara/opacity.h"

enum { BLOCKS = SIMD_BYTES / 16, IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };

INLINE vu8 in_every_block(const uint8_t indices[16]) {
    return load_blocks(indices, 0);
}

/* The shuffles that take four pixels to four words and back, by the number of channels. */
#define X 0x80
static const uint8_t spread[3][16] = {{0, X, X, X, 1, X, X, X, 2, X, X, X, 3, X, X, X},
                                      {0, 1, X, X, 2, 3, X, X, 4, 5, X, X, 6, 7, X, X},
                                      {0, 1, 2, X, 3, 4, 5, X, 6, 7, 8, X, 9, 10, 11, X}};
static const uint8_t squeeze[3][16] = {{0, 4, 8, 12, X, X, X, X, X, X, X, X, X, X, X, X},
                                       {0, 1, 4, 5, 8, 9, 12, 13, X, X, X, X, X, X, X, X},
                                       {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, X, X, X, X}};
#undef X

/* The last pixel at which a vector may start: its last block spans 16 bytes. */
INLINE int32_t last_start(int32_t count, int channels) {
    return count - 4 * (BLOCKS - 1) - (16 + channels - 1) / channels;
}

INLINE void spread_pixels(const uint8_t *bytes, int channels, uint32_t *words, int32_t count) {
    int32_t x = 0;
    if (SIMD_HAS_SHUFFLE && channels < 4) {
        vu8 indices = in_every_block(spread[channels - 1]);
        _Pragma("GCC unroll 4") for (; x <= last_start(count, channels); x += LANES32) store_u8(
            words + x, shuffle_u8(load_blocks(bytes + x * channels, 4 * channels), indices));
    }
    for (; x < count; x++) {
        uint32_t word = 0;
        UNROLLED(c, channels) {
            word |= (uint32_t)bytes[x * channels + c] << 8 * c;
        }
        words[x] = word;
    }
}

INLINE void squeeze_pixels(const uint32_t *words, int channels, uint8_t *bytes, int32_t count) {
    int32_t x = 0;
    if (SIMD_HAS_SHUFFLE && channels < 4) {
        vu8 indices = in_every_block(squeeze[channels - 1]);
        for (; x <= last_start(count, channels); x += LANES32) {
            /* In order, since each block overwrites the idle end of the one before. */
            vu8 squeezed = shuffle_u8(load_u8(words + x), indices);
            UNROLL for (int block = 0; block < BLOCKS; block++)
                memcpy(bytes + (x + 4 * block) * channels, (uint8_t *)&squeezed + 16 * block, 16);
        }
    }
    for (; x < count; x++) {
        uint32_t word = words[x];
        UNROLLED(c, channels) {
            bytes[x * channels + c] = word >> 8 * c;
        }
    }
}

INLINE void merge_rows(const void *const rows[], int channels, uint32_t *words, int32_t count) {
    const uint8_t *from[4];
    memcpy(from, rows, channels * sizeof *rows);
    int32_t x = 0;
    for (; x + LANES32 <= count; x += LANES32) {
        vu32 word = {0};
        UNROLLED(c, channels) {
            word |= (vu32)load_u8_as_i32(from[c] + x) << 8 * c;
        }
        store_u32(words + x, word);
    }
    for (; x < count; x++) {
        words[x] = 0;
        for (int c = 0; c < channels; c++)
            words[x] |= (uint32_t)from[c][x] << 8 * c;
    }
}

/* Calls an inline function with `channels` as a constant. */
#define FOR_CHANNELS(function, from, channels, to, count)                                          \
    ((channels) == 1   ? function(from, 1, to, count)                                              \
     : (channels) == 2 ? function(from, 2, to, count)                                              \
     : (channels) == 3 ? function(from, 3, to, count)                                              \
                       : function(from, 4, to, count))

static void from_packed(const uint8_t *bytes, int channels, uint32_t *words, int32_t count) {
    if (channels == 4 && IS_LITTLE_ENDIAN)
        memcpy(words, bytes, count * sizeof *words);
    else
        FOR_CHANNELS(spread_pixels, bytes, channels, words, count);
}

static void to_packed(const uint32_t *words, int channels, uint8_t *bytes, int32_t count) {
    if (channels == 4 && IS_LITTLE_ENDIAN)
        memcpy(bytes, words, count * sizeof *words);
    else
        FOR_CHANNELS(squeeze_pixels, words, channels, bytes, count);
}

static void from_planar(const void *const rows[], int channels, uint32_t *words, int32_t count) {
    FOR_CHANNELS(merge_rows, rows, channels, words, count);
}

static void to_planar(const uint32_t *words, int channels, void *const rows[], int32_t count) {
    for (int c = 0; c < channels; c++) {
        uint8_t *to = rows[c];
        int32_t x = 0;
        for (; x + LANES8 <= count; x += LANES8) {
            vi32 parts[4];
            UNROLLED(i, 4) {
                parts[i] = load_i32(words + x + i * LANES32) >> 8 * c & 255;
            }
            store_u8(to + x, narrow_i32_to_u8(parts[0], parts[1], parts[2], parts[3]));
        }
        for (; x < count; x++)
            to[x] = words[x] >> 8 * c;
    }
}

static void premultiply(const uint32_t *words, int alpha, uint32_t *result, int32_t count) {
    for (int32_t x = 0; x < count; x += LANES32)
        store_u32(result + x, premultiplied(load_u32(words + x), alpha));
}

static void clear_invisible(uint32_t *words, int alpha, int32_t count) {
    uint32_t alpha_byte = 255u << 8 * alpha;
    for (int32_t x = 0; x < count; x += LANES32) {
        vu32 word = load_u32(words + x);
        store_u32(words + x, word & (vu32)((word & alpha_byte) != 0));
    }
}

static void largest(const uint32_t *words, uint32_t mask, bool on_top, uint32_t *result,
                    int32_t count) {
    for (int32_t x = 0; x < count; x += LANES32) {
        vu32 word = load_u32(words + x), most = word & mask;
        most = (vu32)max_u8((vu8)most, (vu8)(most >> 16));
        most = (vu32)max_u8((vu8)most, (vu8)(most >> 8));
        store_u32(result + x, on_top ? word | most << 24 : most & 255);
    }
}

static void weigh(const uint32_t *words, uint32_t weights, bool on_top, uint32_t *result,
                  int32_t count) {
    vi16 even = (vi16)pair_of(splat_u32(weights), 0), odd = (vi16)pair_of(splat_u32(weights), 1);
    for (int32_t x = 0; x < count; x += LANES32) {
        vu32 word = load_u32(words + x);
        vi32 sum = dot_i16((vi16)pair_of(word, 0), even) + dot_i16((vi16)pair_of(word, 1), odd);
        vu32 mean = (vu32)(sum + 128) >> 8;
        store_u32(result + x, on_top ? word | mean << 24 : mean);
    }
}

static void from_shorts(const uint16_t *low, const uint16_t *high, uint32_t *words, int32_t count) {
    uint32_t middle = high ? 0x80008000 : 0x8000;
    int32_t x = 0;
    for (; x + LANES32 <= count; x += LANES32) {
        vu32 upper = high ? (vu32)load_u16_as_i32(high + x) << 16 : splat_u32(0);
        store_u32(words + x, ((vu32)load_u16_as_i32(low + x) | upper) ^ middle);
    }
    for (; x < count; x++)
        words[x] = (low[x] | (high ? (uint32_t)high[x] << 16 : 0)) ^ middle;
}

static void to_shorts(const uint32_t *words, uint16_t *low, uint16_t *high, int32_t count) {
    int32_t x = 0;
    for (; x + LANES16 <= count; x += LANES16) {
        vu32 a = load_u32(words + x), b = load_u32(words + x + LANES32);
        store_u16(low + x, narrow_i32((vi32)(a & 0xFFFF), (vi32)(b & 0xFFFF)) ^ 0x8000);
        if (high)
            store_u16(high + x, narrow_i32((vi32)(a >> 16), (vi32)(b >> 16)) ^ 0x8000);
    }
    for (; x < count; x++) {
        low[x] = (uint16_t)(words[x] ^ 0x8000);
        if (high)
            high[x] = (uint16_t)(words[x] >> 16 ^ 0x8000);
    }
}

static void guide_shorts(const uint32_t *first, uint32_t *second, int colours, bool is_luma,
                         int32_t count) {
    for (int32_t x = 0; x < count; x += LANES32) {
        vu32 pair = load_u32(first + x), last = colours > 2 ? load_u32(second + x) : splat_u32(0);
        vi32 guide = (vi32)(pair << 16);
        if (colours > 1)
            guide = select_i32((vi32)pair > guide, (vi32)pair, guide);
        if (colours > 2)
            guide = select_i32((vi32)(last << 16) > guide, (vi32)(last << 16), guide);
        if (is_luma)
            guide = (vi32)((vu32)(dot_i16((vi16)pair, (vi16)splat_u32(54 | 183 << 16)) +
                                  dot_i16((vi16)last, (vi16)splat_u32(19)) + 128)
                           << 8);
        store_u32(second + x, last | ((vu32)guide & 0xFFFF0000));
    }
}

const sfu_words_kernels KERNEL_TABLE(words) = {from_packed, to_packed,       from_planar, to_planar,
                                               premultiply, clear_invisible, largest,     weigh,
                                               from_shorts, to_shorts,       guide_shorts};
