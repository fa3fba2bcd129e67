/* The helpers in portable C. Each other instruction set has the same ones. */
#ifndef SFU_CPU_SIMD_GENERIC_H
#define SFU_CPU_SIMD_GENERIC_H

#include <math.h>

#include "base/half.h"

/* Whether shuffle_u8 is one instruction, and so beats moving samples one by one. */
#define SIMD_HAS_SHUFFLE 0

/* Whether fma rounds only once. */
#define SIMD_HAS_FMA 0

/* Whether dot_bytes is one instruction. */
#define SIMD_HAS_DOT_BYTES 0

/* Whether the set has look_up_f32(vectors, indices), which keeps a table of 256 floats in
 * registers. */
#define SIMD_HAS_LOOK_UP 0

#define EACH_LANE(type, lanes, expression)                                                         \
    type result = {0};                                                                             \
    for (int i = 0; i < (lanes); i++)                                                              \
        result[i] = (expression);                                                                  \
    return result

/* ---- Arithmetic ---- */

/* a * b + c, rounded once where the set can. */
INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) {
    return a * b + c;
}
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) {
    return a * b + c;
}

/* c - a * b, likewise. */
INLINE vf32 fnma_f32(vf32 a, vf32 b, vf32 c) {
    return c - a * b;
}
INLINE vf64 fnma_f64(vf64 a, vf64 b, vf64 c) {
    return c - a * b;
}

/* Each gives `b` where `a` is NaN. `b` must not be. */
INLINE vf32 min_f32(vf32 a, vf32 b) {
    return select_f32(a < b, a, b);
}
INLINE vf32 max_f32(vf32 a, vf32 b) {
    return select_f32(a > b, a, b);
}
INLINE vf64 min_f64(vf64 a, vf64 b) {
    return select_f64(a < b, a, b);
}
INLINE vf64 max_f64(vf64 a, vf64 b) {
    return select_f64(a > b, a, b);
}

INLINE vu8 min_u8(vu8 a, vu8 b) {
    return select_u8(a < b, a, b);
}
INLINE vu16 min_u16(vu16 a, vu16 b) {
    return select_u16(a < b, a, b);
}
INLINE vu16 max_u16(vu16 a, vu16 b) {
    return select_u16(a > b, a, b);
}
INLINE vi16 min_i16(vi16 a, vi16 b) {
    return select_i16(a < b, a, b);
}
INLINE vi16 max_i16(vi16 a, vi16 b) {
    return select_i16(a > b, a, b);
}
INLINE vi32 max_i32(vi32 a, vi32 b) {
    return select_i32(a > b, a, b);
}
INLINE vi64 min_i64(vi64 a, vi64 b) {
    return select_i64(a < b, a, b);
}
INLINE vi64 max_i64(vi64 a, vi64 b) {
    return select_i64(a > b, a, b);
}
INLINE vi32 min_i32(vi32 a, vi32 b) {
    return select_i32(a < b, a, b);
}
INLINE vu8 max_u8(vu8 a, vu8 b) {
    return select_u8(a > b, a, b);
}

/* The sum of the two products in each 32-bit lane, modulo 2^32. */
INLINE vi32 dot_i16(vi16 a, vi16 b) {
    return (vi32)((vu32)(((vi32)((vu32)a << 16) >> 16) * ((vi32)((vu32)b << 16) >> 16)) +
                  (vu32)(((vi32)a >> 16) * ((vi32)b >> 16)));
}

/* The sum of the two products in each 16-bit lane, which must fit. */
INLINE vi16 dot_bytes(vu8 a, vi8 b) {
    return (vi16)((vu16)a & 255) * ((vi16)((vu16)b << 8) >> 8) +
           (vi16)((vu16)a >> 8) * ((vi16)b >> 8);
}

/* The sums from the start of a row up to each lane. `carry` starts as 0, and is passed on. */
INLINE vu32 running_sum_u32(vu32 values, vu32 *carry) {
    UNROLL for (int step = 1; step < LANES32; step *= 2) {
        vu32 moved = {0};
        UNROLL for (int i = step; i < LANES32; i++) moved[i] = values[i - step];
        values += moved;
    }
    values += *carry;
    *carry = splat_u32(values[LANES32 - 1]);
    return values;
}

/* The same for reals. The order of the additions depends on the instruction set. */
#define RUNNING_SUM(name, type, lanes)                                                             \
    INLINE type running_sum_##name(type values, type *carry) {                                     \
        UNROLL for (int i = 1; i < (lanes); i++) values[i] += values[i - 1];                       \
        type sums = values + *carry;                                                               \
        *carry += splat_##name(values[(lanes)-1]);                                                 \
        return sums;                                                                               \
    }
RUNNING_SUM(f32, vf32, LANES32)
RUNNING_SUM(f64, vf64, LANES64)

INLINE vf32 sqrt_f32(vf32 a) {
    EACH_LANE(vf32, LANES32, sqrtf(a[i]));
}
INLINE vf64 sqrt_f64(vf64 a) {
    EACH_LANE(vf64, LANES64, sqrt(a[i]));
}

/* 1 / a, within 2^-11, for a from 2^-100 to 2^100. */
INLINE vf32 rough_inverse_f32(vf32 a) {
    return 1 / a;
}

/* The upper half of each product. */
INLINE vu16 mul_high_u16(vu16 a, vu16 b) {
    EACH_LANE(vu16, LANES16, (uint16_t)(((uint32_t)a[i] * b[i]) >> 16));
}
INLINE vu32 mul_high_u32(vu32 a, vu32 b) {
    EACH_LANE(vu32, LANES32, (uint32_t)(((uint64_t)a[i] * b[i]) >> 32));
}

/* Whether any bit is set. */
INLINE bool any_set(vi32 mask) {
    uint64_t bits = 0;
    UNROLLED(i, LANES64) bits |= ((vu64)mask)[i];
    return bits != 0;
}

/* The number of lanes that a comparison has set. */
INLINE unsigned count_set_i16(vi16 mask) {
    uint64_t sums = 0;
    UNROLLED(i, LANES64) sums += ((vu64)(mask & 1))[i];
    return (unsigned)(sums * 0x0001000100010001 >> 48);
}

/* Bit i tells whether lane i of four vectors in a row is 0. */
INLINE uint64_t zero_lanes_i32(const vi32 vectors[4]) {
    uint64_t bits = 0;
    UNROLLED(v, 4) UNROLLED(i, LANES32) bits |= (uint64_t)(vectors[v][i] == 0) << (v * LANES32 + i);
    return bits;
}

/* Whether every lane has its sign bit set. */
INLINE bool all_negative_f32(vf32 a) {
    return !any_set(~(vi32)a & INT32_MIN);
}
INLINE bool all_negative_f64(vf64 a) {
    return !any_set((vi32)(~(vi64)a & INT64_MIN));
}

/* ---- Widening loads: each reads exactly as many samples as the result has lanes ---- */

typedef uint8_t half_u8 __attribute__((vector_size(SIMD_BYTES / 2), aligned(1), may_alias));
typedef uint16_t half_u16 __attribute__((vector_size(SIMD_BYTES / 2), aligned(1), may_alias));

INLINE vu16 load_u8_as_u16(const uint8_t *from) {
    return __builtin_convertvector(*(const half_u8 *)from, vu16);
}
INLINE vi32 load_u8_as_i32(const uint8_t *from) {
    EACH_LANE(vi32, LANES32, from[i]);
}
INLINE vi32 load_u16_as_i32(const uint16_t *from) {
    return __builtin_convertvector(*(const half_u16 *)from, vi32);
}

/* ---- Half precision ---- */

INLINE vf32 load_f16_as_f32(const uint16_t *from) {
    EACH_LANE(vf32, LANES32, sfu_half_to_float(from[i]));
}

/* To nearest, with ties to even. */
INLINE void store_f32_as_f16(uint16_t *to, vf32 a) {
    for (int i = 0; i < LANES32; i++)
        to[i] = sfu_half_from_float(a[i]);
}

/* ---- Narrowing: lanes keep their order, and must fit already ---- */

INLINE vu8 narrow_u16(vu16 a, vu16 b) {
    EACH_LANE(vu8, LANES8, (uint8_t)(i < LANES16 ? a[i % LANES16] : b[i % LANES16]));
}
INLINE vu16 narrow_i32(vi32 a, vi32 b) {
    EACH_LANE(vu16, LANES16, (uint16_t)(i < LANES32 ? a[i % LANES32] : b[i % LANES32]));
}
INLINE vi32 truncate_f64(vf64 a, vf64 b) {
    EACH_LANE(vi32, LANES32, (int32_t)(i < LANES64 ? a[i % LANES64] : b[i % LANES64]));
}
INLINE vu8 narrow_i32_to_u8(vi32 a, vi32 b, vi32 c, vi32 d) {
    return narrow_u16(narrow_i32(a, b), narrow_i32(c, d));
}

/* These need not fit. */
INLINE vu16 clamp_to_byte(vi16 a) {
    return (vu16)(((a & (a > 0)) | (a > 255)) & 255);
}
INLINE vu8 clamp_i16_to_u8(vi16 a, vi16 b) {
    return narrow_u16(clamp_to_byte(a), clamp_to_byte(b));
}

/* ---- Moving lanes. A vector is made of blocks of 16 bytes ---- */

/* Block k lies at `address + k * stride`. */
INLINE vu8 load_blocks(const void *address, ptrdiff_t stride) {
    vu8 value;
    UNROLLED(k, SIMD_BYTES / BLOCK)
    memcpy((char *)&value + k * BLOCK, (const char *)address + k * stride, BLOCK);
    return value;
}
INLINE void store_blocks(void *address, ptrdiff_t stride, vu8 value) {
    UNROLLED(k, SIMD_BYTES / BLOCK)
    memcpy((char *)address + k * stride, (const char *)&value + k * BLOCK, BLOCK);
}

/* Picks bytes from within each block. An index from 0x80 up gives 0. */
INLINE vu8 shuffle_u8(vu8 bytes, vu8 indices) {
    EACH_LANE(vu8, LANES8, indices[i] < BLOCK ? bytes[i / BLOCK * BLOCK + indices[i]] : 0);
}
INLINE block_u8 shuffle_block(block_u8 bytes, block_u8 indices) {
    EACH_LANE(block_u8, BLOCK, indices[i] < BLOCK ? bytes[indices[i]] : 0);
}

/* Only the lowest three bits of an index count. */
INLINE vf32 pick_of_8_f32(const float table[8], vu32 indices) {
    EACH_LANE(vf32, LANES32, table[indices[i] % 8]);
}

/* Defines a function that takes `side` vectors, and transposes each square of that many lanes. */
#define TRANSPOSE(name, type, lanes, side)                                                         \
    INLINE void name(type rows[side]) {                                                            \
        type before[side];                                                                         \
        memcpy(before, rows, sizeof before);                                                       \
        UNROLLED(i, side) UNROLLED(j, lanes) rows[i][j] = before[j % (side)][j - j % (side) + i];  \
    }
TRANSPOSE(transpose_f32, vf32, LANES32, LANES32)
TRANSPOSE(transpose_f64, vf64, LANES64, LANES64)
TRANSPOSE(transpose_blocks_f32, vf32, LANES32, BLOCK / 4)
TRANSPOSE(transpose_blocks_f64, vf64, LANES64, BLOCK / 8)

#endif
