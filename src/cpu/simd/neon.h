/* The helpers of generic.h for the NEON of 64-bit Arm. */
#ifndef SFU_CPU_SIMD_NEON_H
#define SFU_CPU_SIMD_NEON_H

#include <arm_neon.h>

#define SIMD_HAS_SHUFFLE 1
#define SIMD_HAS_FMA 1
#define SIMD_HAS_DOT_BYTES 0
#define SIMD_HAS_LOOK_UP 0

/* ---- Arithmetic ---- */

INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) {
    return vfmaq_f32(c, a, b);
}
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) {
    return vfmaq_f64(c, a, b);
}
INLINE vf32 fnma_f32(vf32 a, vf32 b, vf32 c) {
    return vfmsq_f32(c, a, b);
}
INLINE vf64 fnma_f64(vf64 a, vf64 b, vf64 c) {
    return vfmsq_f64(c, a, b);
}

/* Comparisons, since fmin passes on every NaN, and fminnm the signalling ones that a file can hold.
 */
INLINE vf32 min_f32(vf32 a, vf32 b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}
INLINE vf32 max_f32(vf32 a, vf32 b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}
INLINE vf64 min_f64(vf64 a, vf64 b) {
    return vbslq_f64(vcltq_f64(a, b), a, b);
}
INLINE vf64 max_f64(vf64 a, vf64 b) {
    return vbslq_f64(vcgtq_f64(a, b), a, b);
}

INLINE vu8 min_u8(vu8 a, vu8 b) {
    return vminq_u8(a, b);
}
INLINE vu16 min_u16(vu16 a, vu16 b) {
    return vminq_u16(a, b);
}
INLINE vu16 max_u16(vu16 a, vu16 b) {
    return vmaxq_u16(a, b);
}
INLINE vi16 min_i16(vi16 a, vi16 b) {
    return vminq_s16(a, b);
}
INLINE vi16 max_i16(vi16 a, vi16 b) {
    return vmaxq_s16(a, b);
}
INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}
INLINE vi64 min_i64(vi64 a, vi64 b) {
    return select_i64(a < b, a, b);
}
INLINE vi64 max_i64(vi64 a, vi64 b) {
    return select_i64(a > b, a, b);
}
INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)vminq_s32((int32x4_t)a, (int32x4_t)b);
}
INLINE vu8 max_u8(vu8 a, vu8 b) {
    return vmaxq_u8(a, b);
}
INLINE vi32 dot_i16(vi16 a, vi16 b) {
    return vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
}
INLINE vi16 dot_bytes(vu8 a, vi8 b) {
    return (vi16)((vu16)a & 255) * ((vi16)((vu16)b << 8) >> 8) +
           (vi16)((vu16)a >> 8) * ((vi16)b >> 8);
}
INLINE vu32 running_sum_u32(vu32 values, vu32 *carry) {
    values += (vu32)vextq_u32(vdupq_n_u32(0), values, 3);
    values += (vu32)vextq_u32(vdupq_n_u32(0), values, 2);
    values += *carry;
    *carry = vdupq_laneq_u32(values, 3);
    return values;
}
INLINE vf32 running_sum_f32(vf32 values, vf32 *carry) {
    values += (vf32)vextq_f32(vdupq_n_f32(0), values, 3);
    values += (vf32)vextq_f32(vdupq_n_f32(0), values, 2);
    vf32 sums = values + *carry;
    *carry += (vf32)vdupq_laneq_f32(values, 3);
    return sums;
}
INLINE vf64 running_sum_f64(vf64 values, vf64 *carry) {
    values += (vf64)vextq_f64(vdupq_n_f64(0), values, 1);
    vf64 sums = values + *carry;
    *carry += (vf64)vdupq_laneq_f64(values, 1);
    return sums;
}
INLINE vf32 sqrt_f32(vf32 a) {
    return vsqrtq_f32(a);
}
INLINE vf64 sqrt_f64(vf64 a) {
    return vsqrtq_f64(a);
}
INLINE vf32 rough_inverse_f32(vf32 a) {
    vf32 estimate = vrecpeq_f32(a);
    return estimate * vrecpsq_f32(a, estimate);
}
INLINE vu16 mul_high_u16(vu16 a, vu16 b) {
    return vuzp2q_u16((uint16x8_t)vmull_u16(vget_low_u16(a), vget_low_u16(b)),
                      (uint16x8_t)vmull_high_u16(a, b));
}
INLINE vu32 mul_high_u32(vu32 a, vu32 b) {
    return vuzp2q_u32((uint32x4_t)vmull_u32(vget_low_u32(a), vget_low_u32(b)),
                      (uint32x4_t)vmull_high_u32(a, b));
}
INLINE bool any_set(vi32 mask) {
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}
INLINE unsigned count_set_i16(vi16 mask) {
    return (unsigned)-vaddvq_s16(mask);
}
INLINE uint64_t zero_lanes_i32(const vi32 vectors[4]) {
    vi16 low = vqmovn_high_s32(vqmovn_s32(vectors[0]), vectors[1]);
    vi16 high = vqmovn_high_s32(vqmovn_s32(vectors[2]), vectors[3]);
    vu16 bits = {1, 2, 4, 8, 16, 32, 64, 128};
    return vaddvq_u16((vceqzq_s16(low) & bits) | (vceqzq_s16(high) & (bits << 8)));
}
INLINE bool all_negative_f32(vf32 a) {
    return vmaxvq_s32((int32x4_t)a) < 0;
}
INLINE bool all_negative_f64(vf64 a) {
    return (((vi64)a)[0] & ((vi64)a)[1]) < 0;
}

/* ---- Widening loads ---- */

INLINE vu16 load_u8_as_u16(const uint8_t *from) {
    return vmovl_u8(vld1_u8(from));
}
INLINE vi32 load_u8_as_i32(const uint8_t *from) {
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return (vi32)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(four))));
}
INLINE vi32 load_u16_as_i32(const uint16_t *from) {
    return (vi32)vmovl_u16((uint16x4_t)vld1_u8((const uint8_t *)from));
}

/* ---- Half precision ---- */

INLINE vf32 load_f16_as_f32(const uint16_t *from) {
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}
INLINE void store_f32_as_f16(uint16_t *to, vf32 a) {
    vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(a)));
}

/* ---- Narrowing ---- */

INLINE vu8 narrow_u16(vu16 a, vu16 b) {
    return vuzp1q_u8((uint8x16_t)a, (uint8x16_t)b);
}
INLINE vu16 narrow_i32(vi32 a, vi32 b) {
    return vuzp1q_u16((uint16x8_t)a, (uint16x8_t)b);
}
INLINE vi32 truncate_f64(vf64 a, vf64 b) {
    return vuzp1q_s32((int32x4_t)vcvtq_s64_f64(a), (int32x4_t)vcvtq_s64_f64(b));
}
INLINE vu8 narrow_i32_to_u8(vi32 a, vi32 b, vi32 c, vi32 d) {
    return narrow_u16(narrow_i32(a, b), narrow_i32(c, d));
}
INLINE vu8 clamp_i16_to_u8(vi16 a, vi16 b) {
    return vqmovun_high_s16(vqmovun_s16(a), b);
}

/* ---- Moving lanes. A vector is one block ---- */

INLINE vu8 load_blocks(const void *address, ptrdiff_t stride) {
    (void)stride;
    return vld1q_u8(address);
}
INLINE void store_blocks(void *address, ptrdiff_t stride, vu8 value) {
    (void)stride;
    vst1q_u8(address, value);
}
INLINE vu8 shuffle_u8(vu8 bytes, vu8 indices) {
    return vqtbl1q_u8(bytes, indices);
}
INLINE vf32 pick_of_8_f32(const float table[8], vu32 indices) {
    uint8x16x2_t bytes = {{load_u8(table), load_u8(table + 4)}};
    return (vf32)vqtbl2q_u8(bytes, (vu8)((indices & 7) * 0x04040404 + 0x03020100));
}
INLINE block_u8 shuffle_block(block_u8 bytes, block_u8 indices) {
    return vqtbl1q_u8(bytes, indices);
}

INLINE void transpose_f32(vf32 rows[LANES32]) {
    vf32 low02 = vzip1q_f32(rows[0], rows[2]), high02 = vzip2q_f32(rows[0], rows[2]);
    vf32 low13 = vzip1q_f32(rows[1], rows[3]), high13 = vzip2q_f32(rows[1], rows[3]);
    rows[0] = vzip1q_f32(low02, low13);
    rows[1] = vzip2q_f32(low02, low13);
    rows[2] = vzip1q_f32(high02, high13);
    rows[3] = vzip2q_f32(high02, high13);
}
INLINE void transpose_f64(vf64 rows[LANES64]) {
    vf64 low = vzip1q_f64(rows[0], rows[1]);
    rows[1] = vzip2q_f64(rows[0], rows[1]);
    rows[0] = low;
}

#endif
