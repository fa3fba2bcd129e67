#include "cpu/kuwahara/squares_words_simd.h"

#include "cpu/kuwahara/squares_swar.h"

enum { BLOCKS = SIMD_BYTES / BLOCK };

/* The indices of the shuffles that take four pixels to four words, and back. */
#define SPREAD(channels, i) ((i) % 4 < (channels) ? (i) / 4 * (channels) + (i) % 4 : NO_BYTE)
#define SQUEEZE(channels, i)                                                                       \
    ((i) < 4 * (channels) ? (i) / (channels)*4 + (i) % (channels) : NO_BYTE)

/* The last pixel at which a vector may start: its last block spans 16 bytes. */
INLINE int32_t last_start(int32_t count, int channels) {
    return count - 4 * (BLOCKS - 1) - (16 + channels - 1) / channels;
}

INLINE void spread_pixels(const uint8_t *bytes, int channels, ptrdiff_t stride, uint32_t *words,
                          int32_t count) {
    int32_t x = 0;
    if (SIMD_HAS_SHUFFLE && stride == channels) {
        vu8 indices = load_blocks((const uint8_t[]){EACH_BYTE(SPREAD, channels)}, 0);
        _Pragma("GCC unroll 4") for (; x <= last_start(count, channels); x += LANES32) store_u8(
            words + x, shuffle_u8(load_blocks(bytes + x * channels, 4 * channels), indices));
    }
    for (; x < count; x++) {
        uint32_t word = 0;
        UNROLLED(c, channels) {
            word |= (uint32_t)bytes[x * stride + c] << 8 * c;
        }
        words[x] = word;
    }
}

INLINE void squeeze_pixels(const uint32_t *words, int channels, ptrdiff_t stride, uint8_t *bytes,
                           int32_t count) {
    int32_t x = 0;
    if (SIMD_HAS_SHUFFLE && stride == channels) {
        vu8 indices = load_blocks((const uint8_t[]){EACH_BYTE(SQUEEZE, channels)}, 0);
        for (; x <= last_start(count, channels); x += LANES32) {
            /* In order, since each block overwrites the unused end of the one before. */
            vu8 squeezed = shuffle_u8(load_u8(words + x), indices);
            UNROLL for (int block = 0; block < BLOCKS; block++)
                memcpy(bytes + (x + 4 * block) * channels, (uint8_t *)&squeezed + 16 * block, 16);
        }
    }
    for (; x < count; x++) {
        uint32_t word = words[x];
        UNROLLED(c, channels) {
            bytes[x * stride + c] = word >> 8 * c;
        }
    }
}

static void from_packed(const uint8_t *bytes, int channels, ptrdiff_t stride, uint32_t *words,
                        int32_t count) {
    UNROLLED(last, 4) {
        if (channels == last + 1)
            spread_pixels(bytes, last + 1, stride, words, count);
    }
}

static void to_packed(const uint32_t *words, int channels, ptrdiff_t stride, uint8_t *bytes,
                      int32_t count) {
    UNROLLED(last, 4) {
        if (channels == last + 1)
            squeeze_pixels(words, last + 1, stride, bytes, count);
    }
}

INLINE void merge_rows(const void *const rows[], bool shorts, uint16_t flip, int channels,
                       uint32_t *words, int32_t count) {
    const void *from[4];
    memcpy(from, rows, channels * sizeof *rows);
    const uint32_t signs = !shorts ? 0 : channels == 2 ? flip * 0x10001u : flip;
    int32_t x = 0;
    for (; x + LANES32 <= count; x += LANES32) {
        vu32 word = splat_u32(signs);
        UNROLLED(c, channels) {
            word ^= shorts ? (vu32)load_u16_as_i32((const uint16_t *)from[c] + x) << 16 * c
                           : (vu32)load_u8_as_i32((const uint8_t *)from[c] + x) << 8 * c;
        }
        store_u32(words + x, word);
    }
    for (; x < count; x++) {
        words[x] = signs;
        for (int c = 0; c < channels; c++)
            words[x] ^= shorts ? (uint32_t)((const uint16_t *)from[c])[x] << 16 * c
                               : (uint32_t)((const uint8_t *)from[c])[x] << 8 * c;
    }
}

/* Words hold signed shorts, so a u16 has its top bit flipped. */
INLINE uint16_t flip_of(sfu_type type) {
    return type == SFU_U16 ? 0x8000 : 0;
}

static void from_planar(const void *const rows[], sfu_type type, int channels, uint32_t *words,
                        int32_t count) {
    UNROLLED(last, 4) {
        if (channels == last + 1 && type == SFU_U8)
            merge_rows(rows, false, 0, last + 1, words, count);
    }
    UNROLLED(last, 2) {
        if (channels == last + 1 && type != SFU_U8)
            merge_rows(rows, true, flip_of(type), last + 1, words, count);
    }
}

/* The compiler vectorizes these loops well. */
static void to_planar(const uint32_t *words, sfu_type type, int channels, void *const rows[],
                      int32_t count) {
    bool shorts = type != SFU_U8;
    uint16_t flip = flip_of(type);
    for (int c = 0; c < channels; c++) {
        void *to = rows[c];
        for (int32_t x = 0; shorts && x < count; x++)
            ((uint16_t *)to)[x] = (uint16_t)(words[x] >> 16 * c ^ flip);
        for (int32_t x = 0; !shorts && x < count; x++)
            ((uint8_t *)to)[x] = (uint8_t)(words[x] >> 8 * c);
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

static void largest(const uint32_t *words, uint32_t mask, bool as_fourth, uint32_t *result,
                    int32_t count) {
    for (int32_t x = 0; x < count; x += LANES32) {
        vu32 word = load_u32(words + x), most = word & mask;
        most = (vu32)max_u8((vu8)most, (vu8)(most >> 16));
        most = (vu32)max_u8((vu8)most, (vu8)(most >> 8));
        store_u32(result + x, as_fourth ? word | most << 24 : most & 255);
    }
}

static void weigh(const uint32_t *words, uint32_t weights, bool as_fourth, uint32_t *result,
                  int32_t count) {
    vi16 even = (vi16)pair_of(splat_u32(weights), 0), odd = (vi16)pair_of(splat_u32(weights), 1);
    for (int32_t x = 0; x < count; x += LANES32) {
        vu32 word = load_u32(words + x);
        vi32 sum = dot_i16((vi16)pair_of(word, 0), even) + dot_i16((vi16)pair_of(word, 1), odd);
        vu32 mean = (vu32)(sum + 128) >> 8;
        store_u32(result + x, as_fourth ? word | mean << 24 : mean);
    }
}

/* Each short is compared in the upper half of a lane, where the guide ends up. */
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

const sfu_words_kernels KERNEL_TABLE(words) = {from_packed, to_packed,   from_planar,
                                               to_planar,   premultiply, clear_invisible,
                                               largest,     weigh,       guide_shorts};
