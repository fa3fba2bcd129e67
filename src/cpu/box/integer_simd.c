#include "cpu/box/integer_simd.h"

#include "cpu/simd/shifted.h"
#include "cpu/tile/tiles.h"

_Static_assert(LANES8 * sizeof(uint32_t) <= SFU_SLACK, "a vector of means reads that many sums");

/* Element i of an array of unsigned integers of `size` bytes. */
INLINE uint64_t get(int size, const void *array, size_t i) {
    return size == 1   ? ((const uint8_t *)array)[i]
           : size == 2 ? ((const uint16_t *)array)[i]
           : size == 4 ? ((const uint32_t *)array)[i]
                       : ((const uint64_t *)array)[i];
}

INLINE void put(int size, void *array, size_t i, uint64_t value) {
    if (size == 1)
        ((uint8_t *)array)[i] = (uint8_t)value;
    else if (size == 2)
        ((uint16_t *)array)[i] = (uint16_t)value;
    else if (size == 4)
        ((uint32_t *)array)[i] = (uint32_t)value;
    else
        ((uint64_t *)array)[i] = value;
}

/* The same for an array that may be signed, as its two's complement. */
INLINE uint64_t get_signed(int size, bool is_signed, const void *array, size_t i) {
    uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    return (get(size, array, i) ^ sign) - sign;
}

/* Flipping an i16's sign bit adds 32768, which cancels in the difference of two samples. */
#define SIGN_BIT(is_signed) ((uint16_t)((is_signed) ? 0x8000 : 0))

INLINE vu32 load_as_u32(int size, bool is_signed, const char *from) {
    return (vu32)(size == 1 ? load_u8_as_i32((const uint8_t *)from)
                            : load_u16_as_i32((const uint16_t *)from) ^ SIGN_BIT(is_signed));
}

INLINE void slide(int sample, int column, bool is_signed, char *columns, const char *entering,
                  const char *leaving, size_t count) {
    size_t lanes = SIMD_BYTES / (size_t)column, i = 0;
    _Pragma("GCC unroll 2") for (; i + lanes <= count; i += lanes) {
        char *sums = columns + i * column;
        const char *in = entering + i * sample, *out = leaving + i * sample;
        if (column == 2)
            store_u16(sums, load_u16(sums) + load_u8_as_u16((const uint8_t *)in) -
                                load_u8_as_u16((const uint8_t *)out));
        else
            store_u32(sums, load_u32(sums) + load_as_u32(sample, is_signed, in) -
                                load_as_u32(sample, is_signed, out));
    }
    for (; i < count; i++)
        put(column, columns, i,
            get(column, columns, i) + get_signed(sample, is_signed, entering, i) -
                get_signed(sample, is_signed, leaving, i));
}

/* Shuffles of a block of `size`-byte lanes: one that moves lanes up, and one that gives each lane
 * the last of its channel in the block before. */
INLINE uint8_t shift_index(int size, int lanes, int byte) {
    return (uint8_t)(byte >= lanes * size ? byte - lanes * size : NO_BYTE);
}

INLINE uint8_t carry_index(int size, int step, int byte) {
    return (uint8_t)(BLOCK - step * size + byte / size % step * size + byte % size);
}

INLINE block_u8 add_blocks(int size, block_u8 a, block_u8 b) {
    return size == 2 ? (block_u8)((block_u16)a + (block_u16)b)
                     : (block_u8)((block_u32)a + (block_u32)b);
}

INLINE block_u8 subtract_blocks(int size, block_u8 a, block_u8 b) {
    return size == 2 ? (block_u8)((block_u16)a - (block_u16)b)
                     : (block_u8)((block_u32)a - (block_u32)b);
}

/* The prefix sums of a block, in log steps (Hillis and Steele), continuing those of `before`. */
INLINE block_u8 sum_block(int sum, int step, block_u8 block, block_u8 before) {
    int lanes = BLOCK / sum;
    if (step < lanes)
        block = add_blocks(sum, block, SHUFFLE(block, shift_index, sum, step));
    if (2 * step < lanes)
        block = add_blocks(sum, block, SHUFFLE(block, shift_index, sum, 2 * step));
    if (4 * step < lanes)
        block = add_blocks(sum, block, SHUFFLE(block, shift_index, sum, 4 * step));
    KEEP_IN_REGISTER(block); /* keeps these additions off the dependency chain between blocks */
    return add_blocks(sum, block, SHUFFLE(before, carry_index, sum, step));
}

/* Byte `byte` of a block of `to`-byte lanes that is made of narrower ones, from lane `first` on. */
INLINE uint8_t widen_index(int from, int to, int first, int byte) {
    return (uint8_t)(byte % to < from ? (first + byte / to) * from + byte % to : NO_BYTE);
}

typedef struct sliding {
    char *sums, *columns;
    const char *entering, *leaving;
    bool is_signed;
} sliding;

/* Takes one block of samples, from sample `at` on. Returns the last block of sums. */
INLINE block_u8 accumulate_block(int sample, int column, int sum, int step, sliding rows, size_t at,
                                 block_u8 before) {
    block_u8 in =
        (block_u8)(*(const block_u16 *)(rows.entering + at * sample) ^ SIGN_BIT(rows.is_signed));
    block_u8 out =
        (block_u8)(*(const block_u16 *)(rows.leaving + at * sample) ^ SIGN_BIT(rows.is_signed));
    UNROLL for (int first = 0; first < BLOCK / sample; first += BLOCK / column) {
        block_u8 *columns = (block_u8 *)(rows.columns + (at + first) * column);
        block_u8 block =
            add_blocks(column, *columns, SHUFFLE(in, widen_index, sample, column, first));
        *columns = block =
            subtract_blocks(column, block, SHUFFLE(out, widen_index, sample, column, first));
        UNROLL for (int part = 0; part < BLOCK / column; part += BLOCK / sum) {
            before = sum_block(
                sum, step, column == sum ? block : SHUFFLE(block, widen_index, column, sum, part),
                before);
            *(block_u8 *)(rows.sums + (at + first + part) * sum) = before;
        }
    }
    return before;
}

/* The same in whole vectors, for sums of 32 bits. `lanes` counts from 0. */
typedef struct permutes {
    vu32 lanes;
    vu32 carries[2]; /* give each lane of the next two vectors the last of its channel in this */
} permutes;

INLINE vu32 sum_vector(int step, vu32 values, vu32 lanes) {
    UNROLLED(level, 4) {
        uint32_t distance = (uint32_t)step << level;
        if (distance < LANES32)
            values += permute_u32(values, (lanes - distance) % LANES32) & (vu32)(lanes >= distance);
    }
    return values;
}

/* Takes two vectors, so that only one permute waits for the sums before. Returns the second. */
INLINE vu32 accumulate_vectors(int sample, int column, int step, sliding rows, size_t at,
                               const permutes *by, vu32 before) {
    char *columns = rows.columns + at * column;
    slide(sample, column, rows.is_signed, columns, rows.entering + at * sample,
          rows.leaving + at * sample, 2 * LANES32);
    vu32 sums[2];
    UNROLLED(v, 2) {
        const char *from = columns + v * LANES32 * column;
        sums[v] =
            sum_vector(step, column == 2 ? load_as_u32(2, false, from) : load_u32(from), by->lanes);
    }
    sums[1] += permute_u32(sums[0], by->carries[0]);
    KEEP_IN_REGISTER(sums[1]);
    UNROLLED(v, 2) {
        sums[v] += permute_u32(before, by->carries[v]);
        store_u32((uint32_t *)rows.sums + at + v * LANES32, sums[v]);
    }
    return sums[1];
}

/* Returns how many samples it took. */
INLINE size_t accumulate_in_vectors(int sample, int column, int step, sliding rows, size_t count,
                                    const sfu_prefetch *prefetch) {
    permutes by;
    UNROLLED(i, LANES32) by.lanes[i] = (uint32_t)i;
    UNROLLED(v, 2)
    by.carries[v] =
        (uint32_t)(LANES32 - step) + (by.lanes + (uint32_t)v * LANES32) % (uint32_t)step;
    vu32 before = load_u32(rows.sums - SIMD_BYTES);
    size_t at = 0;
    for (; at + SFU_PREFETCH_SAMPLES <= count; at += SFU_PREFETCH_SAMPLES) {
        sfu_prefetch_samples(prefetch, at, SFU_PREFETCH_SAMPLES);
        UNROLL for (size_t i = 0; i < SFU_PREFETCH_SAMPLES; i += 2 * LANES32) before =
            accumulate_vectors(sample, column, step, rows, at + i, &by, before);
    }
    return at;
}

INLINE void accumulate_by(int sample, int column, int sum, int step, sliding rows, size_t count,
                          const sfu_prefetch *prefetch) {
    size_t at = 0, lanes = BLOCK / (size_t)sample;
    bool in_vectors = SIMD_HAS_PERMUTE && sum == 4;
    if (in_vectors)
        at = accumulate_in_vectors(sample, column, step, rows, count, prefetch);
    if (SIMD_HAS_SHUFFLE && sum < 8) {
        block_u8 before = *(const block_u8 *)(rows.sums + at * sum - BLOCK);
        for (; !in_vectors && at + SFU_PREFETCH_SAMPLES <= count; at += SFU_PREFETCH_SAMPLES) {
            sfu_prefetch_samples(prefetch, at, SFU_PREFETCH_SAMPLES);
            UNROLL for (size_t i = 0; i < SFU_PREFETCH_SAMPLES; i += lanes) before =
                accumulate_block(sample, column, sum, step, rows, at + i, before);
        }
        for (; at + lanes <= count; at += lanes)
            before = accumulate_block(sample, column, sum, step, rows, at, before);
    }
    slide(sample, column, rows.is_signed, rows.columns + at * column, rows.entering + at * sample,
          rows.leaving + at * sample, count - at);
    uint64_t totals[4];
    UNROLL for (int c = 0; c < step; c++) totals[c] = get(sum, rows.sums - step * sum, at + c);
    for (; at < count; at += (size_t)step) {
        UNROLL for (int c = 0; c < step; c++)
            put(sum, rows.sums, at + c,
                totals[c] += get_signed(column, rows.is_signed, rows.columns, at + c));
    }
}

INLINE void accumulate(int sample, int column, int sum, int step, sliding rows, size_t count,
                       const sfu_prefetch *prefetch) {
    if (step == 1)
        accumulate_by(sample, column, sum, 1, rows, count, prefetch);
    else if (step == 2)
        accumulate_by(sample, column, sum, 2, rows, count, prefetch);
    else if (step == 3)
        accumulate_by(sample, column, sum, 3, rows, count, prefetch);
    else
        accumulate_by(sample, column, sum, 4, rows, count, prefetch);
}

INLINE vu16 quotient_16(const uint16_t *ends, const uint16_t *starts, sfu_divider by) {
    vu16 sums = load_u16(ends) - load_u16(starts) + (uint16_t)by.bias;
    return mul_high_u16(sums, splat_u16((uint16_t)by.multiplier)) >> (int)by.shift;
}

INLINE vi32 quotient_32(const uint32_t *ends, const uint32_t *starts, sfu_divider by) {
    vu32 sums = load_u32(ends) - load_u32(starts);
    if (by.reciprocal == 0)
        return (vi32)(mul_high_u32(sums + by.bias, splat_u32(by.multiplier)) >> by.shift);
    /* Adding 2^23 makes the fma's one rounding a rounding to a whole number. */
    vf32 shifted = fma_f32(__builtin_convertvector((vi32)sums, vf32), splat_f32(by.reciprocal),
                           splat_f32(0x1p23f));
    return (vi32)shifted & 0xFF;
}

/* One vector of means, from sample i on. */
INLINE vu8 quotients(int sample, int sum, bool is_signed, const void *ends, const void *starts,
                     size_t i, sfu_divider by) {
#define QUOTIENT(bits, k)                                                                          \
    quotient_##bits((const uint##bits##_t *)ends + i + (k)*LANES##bits,                            \
                    (const uint##bits##_t *)starts + i + (k)*LANES##bits, by)
    if (sum == 2)
        return narrow_u16(QUOTIENT(16, 0), QUOTIENT(16, 1));
    if (sample == 2)
        return (vu8)(narrow_i32(QUOTIENT(32, 0), QUOTIENT(32, 1)) ^ SIGN_BIT(is_signed));
    return narrow_i32_to_u8(QUOTIENT(32, 0), QUOTIENT(32, 1), QUOTIENT(32, 2), QUOTIENT(32, 3));
}

INLINE void divide(int sample, int sum, bool is_signed, char *means, const void *ends,
                   const void *starts, sfu_divider by, size_t count) {
    size_t lanes = SIMD_BYTES / (size_t)sample;
    if (SIMD_HAS_FMA && sample == 1 && sum == 4 && by.reciprocal != 0 && count >= lanes) {
        EACH_CHUNK(at, count, lanes) {
            store_u8(means + at, quotients(sample, sum, is_signed, ends, starts, at, by));
        }
        return;
    }
    by.reciprocal = 0;
    if (count < lanes) {
        vu8 few = quotients(sample, sum, is_signed, ends, starts, 0, by);
        memcpy(means, &few, count * sample);
        return;
    }
    EACH_CHUNK(at, count, lanes) {
        store_u8(means + at * sample, quotients(sample, sum, is_signed, ends, starts, at, by));
    }
}

/* A window's sum is below 2^52, so it can be put in a double's mantissa as it is. A signed one
 * is first made positive. */
INLINE void divide_each(int sum, bool is_signed, double *restrict means, const void *restrict ends,
                        const void *restrict starts, const float *restrict widths, double height,
                        double bias, size_t count) {
    uint64_t mask = sum == 8 ? UINT64_MAX : (UINT64_C(1) << 8 * sum % 64) - 1;
    uint64_t lift = (uint64_t)is_signed << (sum == 8 ? 51 : 31);
    for (size_t i = 0; i < count; i++) {
        union {
            uint64_t bits;
            double value;
        } shifted = {((get(sum, ends, i) - get(sum, starts, i) + lift) & mask) | UINT64_C(0x433)
                                                                                     << 52};
        means[i] = (shifted.value - (0x1p52 + (double)lift)) / (widths[i] * height) + bias;
    }
}

INLINE vi32 single_quotient(int sum, const void *ends, const void *starts, const float *widths,
                            float height, float bias, size_t i) {
    vi32 sums =
        sum == 2
            ? (load_u16_as_i32((const uint16_t *)ends + i) -
               load_u16_as_i32((const uint16_t *)starts + i)) &
                  UINT16_MAX
            : (vi32)(load_u32((const uint32_t *)ends + i) - load_u32((const uint32_t *)starts + i));
    return __builtin_convertvector(
        __builtin_convertvector(sums, vf32) / (load_f32(widths + i) * height) + bias, vi32);
}

INLINE void divide_bytes(int sum, uint8_t *means, const void *ends, const void *starts,
                         const float *widths, float height, float bias, size_t count) {
    if (count < LANES8) {
        int32_t few[LANES8];
        for (size_t at = 0; at < count; at += LANES32)
            store_i32(few + at, single_quotient(sum, ends, starts, widths, height, bias, at));
        for (size_t i = 0; i < count; i++)
            means[i] = (uint8_t)few[i];
        return;
    }
    EACH_CHUNK(at, count, LANES8) {
        vi32 levels[4];
        UNROLLED(v, 4)
        levels[v] =
            single_quotient(sum, ends, starts, widths, height, bias, at + (size_t)v * LANES32);
        store_u8(means + at, narrow_i32_to_u8(levels[0], levels[1], levels[2], levels[3]));
    }
}

/* SWAR: each 16-bit lane holds two samples. The upper bytes are summed alone, and taking that from
 * the sum of the whole lanes leaves the sum of the lower bytes. */
static void box3x3(uint8_t *const given_means[], const uint8_t *const given_rows[], int step,
                   uint16_t bias, uint16_t multiplier, size_t count) {
    enum { ROWS = SFU_BOX3X3_ROWS };
    uint8_t *means[ROWS];
    const uint8_t *rows[ROWS + 2];
    memcpy(means, given_means, sizeof means);
    memcpy(rows, given_rows, sizeof rows);
    vu16 factor = splat_u16(multiplier);
    EACH_CHUNK(at, count, LANES8) {
        vu16 lower[ROWS + 2], upper[ROWS + 2];
        UNROLL for (int i = 0; i < ROWS + 2; i++) {
            const uint8_t *from = rows[i] + at;
            vu16 a = load_u16(from), b = load_u16(from + step), c = load_u16(from + 2 * step);
            upper[i] = (a >> 8) + (b >> 8) + (c >> 8);
            lower[i] = a + b + c - (upper[i] << 8);
            if (i % 3 == 1) {
                lower[i] += bias;
                upper[i] += bias;
            }
            if (i >= 2)
                store_u16(means[i - 2] + at,
                          mul_high_u16(lower[i - 2] + lower[i - 1] + lower[i], factor) |
                              mul_high_u16(upper[i - 2] + upper[i - 1] + upper[i], factor) << 8);
        }
    }
}

/* X(the sizes of a sample, of a column's sum and of a window's, and whether they are signed) */
/* clang-format off */
#define EACH_LANE_SET(X) \
    X(1, 2, 2, 0) X(1, 2, 4, 0) X(1, 4, 4, 0) X(1, 4, 8, 0) \
    X(2, 4, 4, 0) X(2, 4, 8, 0) X(2, 4, 4, 1) X(2, 4, 8, 1)
/* clang-format on */

#define DEFINE(sample, column, sum, sign)                                                          \
    static void slide_##sample##column##sum##sign(void *columns, const void *entering,             \
                                                  const void *leaving, size_t count) {             \
        slide(sample, column, sign, columns, entering, leaving, count);                            \
    }                                                                                              \
    static void accumulate_##sample##column##sum##sign(                                            \
        void *sums, void *columns, const void *entering, const void *leaving, int step,            \
        size_t count, const sfu_prefetch *prefetch) {                                              \
        accumulate(sample, column, sum, step, (sliding){sums, columns, entering, leaving, sign},   \
                   count, prefetch);                                                               \
    }                                                                                              \
    static void divide_##sample##column##sum##sign(                                                \
        void *means, const void *ends, const void *starts, sfu_divider by, size_t count) {         \
        divide(sample, sum, sign, means, ends, starts, by, count);                                 \
    }                                                                                              \
    static void divide_each_##sample##column##sum##sign(                                           \
        double *means, const void *ends, const void *starts, const float *widths, double height,   \
        double bias, size_t count) {                                                               \
        divide_each(sum, sign, means, ends, starts, widths, height, bias, count);                  \
    }                                                                                              \
    static void divide_bytes_##sample##column##sum##sign(uint8_t *means, const void *ends,         \
                                                         const void *starts, const float *widths,  \
                                                         float height, float bias, size_t count) { \
        divide_bytes(sum, means, ends, starts, widths, height, bias, count);                       \
    }
#define ENTRY(sample, column, sum, sign)                                                           \
    {sample,                                                                                       \
     column,                                                                                       \
     sum,                                                                                          \
     sign,                                                                                         \
     slide_##sample##column##sum##sign,                                                            \
     accumulate_##sample##column##sum##sign,                                                       \
     (sum) == 8 ? NULL : divide_##sample##column##sum##sign,                                       \
     divide_each_##sample##column##sum##sign,                                                      \
     (sample) == 2 || (sum) == 8 ? NULL : divide_bytes_##sample##column##sum##sign},

EACH_LANE_SET(DEFINE)

const sfu_mean_kernels KERNEL_TABLE(mean) = {{EACH_LANE_SET(ENTRY)}, box3x3};
