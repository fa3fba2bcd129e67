/* The helpers of generic.h for AVX2 with FMA. */
#ifndef SFU_CPU_SIMD_AVX2_H
#define SFU_CPU_SIMD_AVX2_H

#include <immintrin.h>

#define SIMD_HAS_SHUFFLE 1
#define SIMD_HAS_FMA 1
#define SIMD_HAS_DOT_BYTES 1
#define SIMD_HAS_LOOK_UP 0

/* ---- Arithmetic ---- */

INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) {
    return _mm256_fmadd_ps(a, b, c);
}
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) {
    return _mm256_fmadd_pd(a, b, c);
}
INLINE vf32 fnma_f32(vf32 a, vf32 b, vf32 c) {
    return _mm256_fnmadd_ps(a, b, c);
}
INLINE vf64 fnma_f64(vf64 a, vf64 b, vf64 c) {
    return _mm256_fnmadd_pd(a, b, c);
}
INLINE vf32 min_f32(vf32 a, vf32 b) {
    return _mm256_min_ps(a, b);
}
INLINE vf32 max_f32(vf32 a, vf32 b) {
    return _mm256_max_ps(a, b);
}
INLINE vf64 min_f64(vf64 a, vf64 b) {
    return _mm256_min_pd(a, b);
}
INLINE vf64 max_f64(vf64 a, vf64 b) {
    return _mm256_max_pd(a, b);
}
INLINE vu8 min_u8(vu8 a, vu8 b) {
    return (vu8)_mm256_min_epu8((__m256i)a, (__m256i)b);
}
INLINE vu16 min_u16(vu16 a, vu16 b) {
    return (vu16)_mm256_min_epu16((__m256i)a, (__m256i)b);
}
INLINE vu16 max_u16(vu16 a, vu16 b) {
    return (vu16)_mm256_max_epu16((__m256i)a, (__m256i)b);
}
INLINE vi16 min_i16(vi16 a, vi16 b) {
    return (vi16)_mm256_min_epi16((__m256i)a, (__m256i)b);
}
INLINE vi16 max_i16(vi16 a, vi16 b) {
    return (vi16)_mm256_max_epi16((__m256i)a, (__m256i)b);
}
INLINE vi32 max_i32(vi32 a, vi32 b) {
    return (vi32)_mm256_max_epi32((__m256i)a, (__m256i)b);
}
INLINE vi64 min_i64(vi64 a, vi64 b) {
    return (vi64)_mm256_blendv_pd((__m256d)a, (__m256d)b, (__m256d)(a > b));
}
INLINE vi64 max_i64(vi64 a, vi64 b) {
    return (vi64)_mm256_blendv_pd((__m256d)b, (__m256d)a, (__m256d)(a > b));
}
INLINE vi32 min_i32(vi32 a, vi32 b) {
    return (vi32)_mm256_min_epi32((__m256i)a, (__m256i)b);
}
INLINE vu8 max_u8(vu8 a, vu8 b) {
    return (vu8)_mm256_max_epu8((__m256i)a, (__m256i)b);
}
INLINE vi32 dot_i16(vi16 a, vi16 b) {
    return (vi32)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}
INLINE vi16 dot_bytes(vu8 a, vi8 b) {
    return (vi16)_mm256_maddubs_epi16((__m256i)a, (__m256i)b);
}
INLINE vu32 running_sum_u32(vu32 values, vu32 *carry) {
    values += (vu32)((vu64)values << 32);
    values += (vu32)_mm256_shuffle_epi8(
        (__m256i)values,
        _mm256_setr_epi32(-1, -1, 0x07060504, 0x07060504, -1, -1, 0x07060504, 0x07060504));
    /* Only the carry's lower half is kept up. */
    __m128i before = _mm256_castsi256_si128((__m256i)*carry);
    __m128i low = _mm_add_epi32(_mm256_castsi256_si128((__m256i)values), before);
    __m128i high =
        _mm_add_epi32(_mm256_extracti128_si256((__m256i)values, 1), _mm_shuffle_epi32(low, 0xFF));
    *carry = (vu32)_mm256_castsi128_si256(_mm_shuffle_epi32(high, 0xFF));
    return (vu32)_mm256_setr_m128i(low, high);
}
INLINE vf32 running_sum_f32(vf32 values, vf32 *carry) {
    values += (vf32)((vu64)values << 32);
    values += _mm256_shuffle_ps(_mm256_setzero_ps(), values, 0x50);
    vf32 totals = _mm256_permute_ps(values, 0xFF);
    vf32 swapped = _mm256_permute2f128_ps(totals, totals, 1);
    vf32 sums = values + _mm256_blend_ps(_mm256_setzero_ps(), swapped, 0xF0) + *carry;
    *carry += totals + swapped;
    return sums;
}
INLINE vf64 running_sum_f64(vf64 values, vf64 *carry) {
    values += _mm256_unpacklo_pd(_mm256_setzero_pd(), values);
    vf64 totals = _mm256_permute_pd(values, 0xF);
    vf64 swapped = _mm256_permute2f128_pd(totals, totals, 1);
    vf64 sums = values + _mm256_blend_pd(_mm256_setzero_pd(), swapped, 0xC) + *carry;
    *carry += totals + swapped;
    return sums;
}
INLINE vf32 sqrt_f32(vf32 a) {
    return _mm256_sqrt_ps(a);
}
INLINE vf64 sqrt_f64(vf64 a) {
    return _mm256_sqrt_pd(a);
}
INLINE vf32 rough_inverse_f32(vf32 a) {
    return _mm256_rcp_ps(a);
}
INLINE vu16 mul_high_u16(vu16 a, vu16 b) {
    return (vu16)_mm256_mulhi_epu16((__m256i)a, (__m256i)b);
}
INLINE vu32 mul_high_u32(vu32 a, vu32 b) {
    __m256i even = _mm256_mul_epu32((__m256i)a, (__m256i)b);
    __m256i odd = _mm256_mul_epu32((__m256i)((vu64)a >> 32), (__m256i)((vu64)b >> 32));
    return (vu32)_mm256_blend_epi32(_mm256_shuffle_epi32(even, 0xF5), odd, 0xAA);
}
INLINE bool any_set(vi32 mask) {
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
}
INLINE unsigned count_set_i16(vi16 mask) {
    return (unsigned)__builtin_popcount((unsigned)_mm256_movemask_epi8((__m256i)mask)) / 2;
}
INLINE uint64_t zero_lanes_i32(const vi32 vectors[4]) {
    __m256i bytes =
        _mm256_packs_epi16(_mm256_packs_epi32((__m256i)vectors[0], (__m256i)vectors[1]),
                           _mm256_packs_epi32((__m256i)vectors[2], (__m256i)vectors[3]));
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return (uint32_t)_mm256_movemask_epi8((__m256i)((vi8)bytes == 0));
}
INLINE bool all_negative_f32(vf32 a) {
    return (unsigned)_mm256_movemask_ps(a) >= 0xFF;
}
INLINE bool all_negative_f64(vf64 a) {
    return (unsigned)_mm256_movemask_pd(a) >= 0xF;
}

/* ---- Widening loads ---- */

INLINE vu16 load_u8_as_u16(const uint8_t *from) {
    return (vu16)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
}
INLINE vi32 load_u8_as_i32(const uint8_t *from) {
    return (vi32)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)from));
}
INLINE vi32 load_u16_as_i32(const uint16_t *from) {
    return (vi32)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}

/* ---- Half precision ---- */

INLINE vf32 load_f16_as_f32(const uint16_t *from) {
    return _mm256_cvtph_ps(_mm_loadu_si128((const void *)from));
}
INLINE void store_f32_as_f16(uint16_t *to, vf32 a) {
    _mm_storeu_si128((void *)to, _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

/* ---- Narrowing ---- */

INLINE vu8 narrow_u16(vu16 a, vu16 b) {
    return (vu8)_mm256_permute4x64_epi64(_mm256_packus_epi16((__m256i)a, (__m256i)b), 0xD8);
}
INLINE vu16 narrow_i32(vi32 a, vi32 b) {
    return (vu16)_mm256_permute4x64_epi64(_mm256_packus_epi32((__m256i)a, (__m256i)b), 0xD8);
}
INLINE vi32 truncate_f64(vf64 a, vf64 b) {
    return (vi32)_mm256_setr_m128i(_mm256_cvttpd_epi32(a), _mm256_cvttpd_epi32(b));
}
INLINE vu8 narrow_i32_to_u8(vi32 a, vi32 b, vi32 c, vi32 d) {
    __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32((__m256i)a, (__m256i)b),
                                        _mm256_packs_epi32((__m256i)c, (__m256i)d));
    return (vu8)_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}
INLINE vu8 clamp_i16_to_u8(vi16 a, vi16 b) {
    return narrow_u16((vu16)a, (vu16)b);
}

/* ---- Moving lanes ---- */

INLINE vu8 load_blocks(const void *address, ptrdiff_t stride) {
    return (vu8)_mm256_loadu2_m128i((const void *)((const char *)address + stride), address);
}
INLINE void store_blocks(void *address, ptrdiff_t stride, vu8 value) {
    _mm256_storeu2_m128i((void *)((char *)address + stride), address, (__m256i)value);
}
INLINE vu8 shuffle_u8(vu8 bytes, vu8 indices) {
    return (vu8)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)indices);
}
INLINE vf32 pick_of_8_f32(const float table[8], vu32 indices) {
    return _mm256_permutevar8x32_ps(load_f32(table), (__m256i)indices);
}
INLINE block_u8 shuffle_block(block_u8 bytes, block_u8 indices) {
    return (block_u8)_mm_shuffle_epi8((__m128i)bytes, (__m128i)indices);
}

INLINE void transpose_blocks_f32(vf32 rows[4]) {
    vf32 low01 = _mm256_unpacklo_ps(rows[0], rows[1]),
         high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    vf32 low23 = _mm256_unpacklo_ps(rows[2], rows[3]),
         high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm256_shuffle_ps(low01, low23, 0x44);
    rows[1] = _mm256_shuffle_ps(low01, low23, 0xEE);
    rows[2] = _mm256_shuffle_ps(high01, high23, 0x44);
    rows[3] = _mm256_shuffle_ps(high01, high23, 0xEE);
}
INLINE void transpose_blocks_f64(vf64 rows[2]) {
    vf64 low = _mm256_unpacklo_pd(rows[0], rows[1]);
    rows[1] = _mm256_unpackhi_pd(rows[0], rows[1]);
    rows[0] = low;
}

INLINE void transpose_f32(vf32 rows[LANES32]) {
    vf32 pairs[8], quads[8];
    UNROLL for (int i = 0; i < 8; i += 2) {
        pairs[i] = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    }
    UNROLL for (int i = 0; i < 8; i += 2) {
        int from = i / 4 * 4 + i % 4 / 2;
        quads[i] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0x44);
        quads[i + 1] = _mm256_shuffle_ps(pairs[from], pairs[from + 2], 0xEE);
    }
    UNROLL for (int i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quads[i], quads[i + 4], 0x31);
    }
}
INLINE void transpose_f64(vf64 rows[LANES64]) {
    vf64 pairs[4];
    UNROLL for (int i = 0; i < 4; i += 2) {
        pairs[i] = _mm256_unpacklo_pd(rows[i], rows[i + 1]);
        pairs[i + 1] = _mm256_unpackhi_pd(rows[i], rows[i + 1]);
    }
    UNROLL for (int i = 0; i < 2; i++) {
        rows[i] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x20);
        rows[i + 2] = _mm256_permute2f128_pd(pairs[i], pairs[i + 2], 0x31);
    }
}

#endif
