/* The helpers of generic.h for AVX-512, as Ice Lake, Zen 4 and later processors have it. */
#ifndef SFU_CPU_SIMD_AVX512_H
#define SFU_CPU_SIMD_AVX512_H

#include <immintrin.h>

#define SIMD_HAS_SHUFFLE 1
#define SIMD_HAS_FMA 1
#define SIMD_HAS_DOT_BYTES 1
#define SIMD_HAS_LOOK_UP 1

/* ---- Arithmetic ---- */

INLINE vf32 fma_f32(vf32 a, vf32 b, vf32 c) {
    return _mm512_fmadd_ps(a, b, c);
}
INLINE vf64 fma_f64(vf64 a, vf64 b, vf64 c) {
    return _mm512_fmadd_pd(a, b, c);
}
INLINE vf32 fnma_f32(vf32 a, vf32 b, vf32 c) {
    return _mm512_fnmadd_ps(a, b, c);
}
INLINE vf64 fnma_f64(vf64 a, vf64 b, vf64 c) {
    return _mm512_fnmadd_pd(a, b, c);
}

/* Defines min_NAME and max_NAME from the intrinsics with a suffix, which take an `operand`. */
#define MIN_AND_MAX(name, suffix, operand)                                                         \
    INLINE v##name min_##name(v##name a, v##name b) {                                              \
        return (v##name)_mm512_min_##suffix((operand)a, (operand)b);                               \
    }                                                                                              \
    INLINE v##name max_##name(v##name a, v##name b) {                                              \
        return (v##name)_mm512_max_##suffix((operand)a, (operand)b);                               \
    }
MIN_AND_MAX(u8, epu8, __m512i)
MIN_AND_MAX(u16, epu16, __m512i)
MIN_AND_MAX(i16, epi16, __m512i)
MIN_AND_MAX(i32, epi32, __m512i)
MIN_AND_MAX(i64, epi64, __m512i)
MIN_AND_MAX(f32, ps, __m512)
MIN_AND_MAX(f64, pd, __m512d)

INLINE vi32 dot_i16(vi16 a, vi16 b) {
    return (vi32)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}
INLINE vi16 dot_bytes(vu8 a, vi8 b) {
    return (vi16)_mm512_maddubs_epi16((__m512i)a, (__m512i)b);
}

/* The vector moved up by some 32-bit lanes, with zeros in their place. */
#define MOVED_UP(vector, lanes)                                                                    \
    (__typeof__(vector))_mm512_alignr_epi32((__m512i)(vector), _mm512_setzero_si512(), 16 - (lanes))

#define RUNNING_SUM(name, lanes)                                                                   \
    INLINE v##name running_sum_##name(v##name values, v##name *carry) {                            \
        if ((lanes) == 16)                                                                         \
            values += MOVED_UP(values, 1);                                                         \
        values += MOVED_UP(values, 2);                                                             \
        values += MOVED_UP(values, 4);                                                             \
        values += MOVED_UP(values, 8);                                                             \
        vu64 last = splat_u64((lanes) == 16 ? 0xF0000000F : 0xF0000000E);                          \
        v##name sums = values + *carry;                                                            \
        *carry += (v##name)_mm512_permutexvar_epi32((__m512i)last, (__m512i)values);               \
        return sums;                                                                               \
    }
RUNNING_SUM(u32, 16)
RUNNING_SUM(f32, 16)
RUNNING_SUM(f64, 8)

INLINE vf32 sqrt_f32(vf32 a) {
    return _mm512_sqrt_ps(a);
}
INLINE vf64 sqrt_f64(vf64 a) {
    return _mm512_sqrt_pd(a);
}
INLINE vf32 rough_inverse_f32(vf32 a) {
    return _mm512_rcp14_ps(a);
}
INLINE vu16 mul_high_u16(vu16 a, vu16 b) {
    return (vu16)_mm512_mulhi_epu16((__m512i)a, (__m512i)b);
}
INLINE vu32 mul_high_u32(vu32 a, vu32 b) {
    __m512i even = _mm512_mul_epu32((__m512i)a, (__m512i)b);
    __m512i odd = _mm512_mul_epu32((__m512i)((vu64)a >> 32), (__m512i)((vu64)b >> 32));
    return (vu32)_mm512_mask_shuffle_epi32(odd, 0x5555, even, _MM_PERM_DDBB);
}
INLINE bool any_set(vi32 mask) {
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
}
INLINE unsigned count_set_i16(vi16 mask) {
    return (unsigned)__builtin_popcount(_mm512_movepi16_mask((__m512i)mask));
}
INLINE uint64_t zero_lanes_i32(const vi32 vectors[4]) {
    uint64_t bits = 0;
    UNROLLED(v, 4)
    bits |= (uint64_t)_mm512_testn_epi32_mask((__m512i)vectors[v], (__m512i)vectors[v]) << 16 * v;
    return bits;
}
INLINE bool all_negative_f32(vf32 a) {
    return _mm512_movepi32_mask((__m512i)a) == 0xFFFF;
}
INLINE bool all_negative_f64(vf64 a) {
    return _mm512_movepi64_mask((__m512i)a) == 0xFF;
}

/* ---- Widening loads ---- */

INLINE vu16 load_u8_as_u16(const uint8_t *from) {
    return (vu16)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
}
INLINE vi32 load_u8_as_i32(const uint8_t *from) {
    return (vi32)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from));
}
INLINE vi32 load_u16_as_i32(const uint16_t *from) {
    return (vi32)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
}

/* ---- Half precision ---- */

INLINE vf32 load_f16_as_f32(const uint16_t *from) {
    return _mm512_cvtph_ps(_mm256_loadu_si256((const void *)from));
}
INLINE void store_f32_as_f16(uint16_t *to, vf32 a) {
    _mm256_storeu_si256((void *)to, _mm512_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

/* ---- Narrowing ---- */

/* The packing instructions work within blocks, and so interleave their two inputs. */
INLINE __m512i in_order(__m512i packed) {
    return _mm512_permutexvar_epi64((__m512i)(vu64){0, 2, 4, 6, 1, 3, 5, 7}, packed);
}
INLINE vu8 narrow_u16(vu16 a, vu16 b) {
    return (vu8)in_order(_mm512_packus_epi16((__m512i)a, (__m512i)b));
}
INLINE vu16 narrow_i32(vi32 a, vi32 b) {
    return (vu16)in_order(_mm512_packus_epi32((__m512i)a, (__m512i)b));
}
INLINE vi32 truncate_f64(vf64 a, vf64 b) {
    return (vi32)_mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvttpd_epi32(a)),
                                    _mm512_cvttpd_epi32(b), 1);
}
INLINE vu8 narrow_i32_to_u8(vi32 a, vi32 b, vi32 c, vi32 d) {
    __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32((__m512i)a, (__m512i)b),
                                        _mm512_packs_epi32((__m512i)c, (__m512i)d));
    vu32 order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (vu8)_mm512_permutexvar_epi32((__m512i)order, bytes);
}
INLINE vu8 clamp_i16_to_u8(vi16 a, vi16 b) {
    return narrow_u16((vu16)a, (vu16)b);
}

/* ---- Moving lanes ---- */

INLINE vu8 load_blocks(const void *address, ptrdiff_t stride) {
    const char *from = address;
    __m512i value = _mm512_castsi128_si512(_mm_loadu_si128(address));
    value = _mm512_inserti32x4(value, _mm_loadu_si128((const void *)(from + stride)), 1);
    value = _mm512_inserti32x4(value, _mm_loadu_si128((const void *)(from + 2 * stride)), 2);
    return (vu8)_mm512_inserti32x4(value, _mm_loadu_si128((const void *)(from + 3 * stride)), 3);
}
INLINE void store_blocks(void *address, ptrdiff_t stride, vu8 value) {
    char *to = address;
    _mm_storeu_si128(address, _mm512_castsi512_si128((__m512i)value));
    _mm_storeu_si128((void *)(to + stride), _mm512_extracti32x4_epi32((__m512i)value, 1));
    _mm_storeu_si128((void *)(to + 2 * stride), _mm512_extracti32x4_epi32((__m512i)value, 2));
    _mm_storeu_si128((void *)(to + 3 * stride), _mm512_extracti32x4_epi32((__m512i)value, 3));
}
INLINE vu8 shuffle_u8(vu8 bytes, vu8 indices) {
    return (vu8)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)indices);
}
INLINE vf32 pick_of_8_f32(const float table[8], vu32 indices) {
    return _mm512_permutexvar_ps((__m512i)indices, _mm512_broadcast_f32x8(_mm256_loadu_ps(table)));
}
/* Each permute searches 32 entries, and each further bit of the index halves the candidates. */
INLINE vf32 look_up_f32(const vf32 table[256 / LANES32], vi32 indices) {
    vf32 found[8];
    UNROLLED(i, 8)
    found[i] = _mm512_permutex2var_ps(table[2 * i], (__m512i)indices, table[2 * i + 1]);
    UNROLLED(bit, 3) {
        __mmask16 is_set = _mm512_test_epi32_mask((__m512i)indices, _mm512_set1_epi32(32 << bit));
        UNROLLED(i, 4 >> bit)
        found[i] = _mm512_mask_blend_ps(is_set, found[2 * i], found[2 * i + 1]);
    }
    return found[0];
}
INLINE block_u8 shuffle_block(block_u8 bytes, block_u8 indices) {
    return (block_u8)_mm_shuffle_epi8((__m128i)bytes, (__m128i)indices);
}

INLINE void transpose_blocks_f32(vf32 rows[4]) {
    vf32 low01 = _mm512_unpacklo_ps(rows[0], rows[1]),
         high01 = _mm512_unpackhi_ps(rows[0], rows[1]);
    vf32 low23 = _mm512_unpacklo_ps(rows[2], rows[3]),
         high23 = _mm512_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm512_shuffle_ps(low01, low23, 0x44);
    rows[1] = _mm512_shuffle_ps(low01, low23, 0xEE);
    rows[2] = _mm512_shuffle_ps(high01, high23, 0x44);
    rows[3] = _mm512_shuffle_ps(high01, high23, 0xEE);
}
INLINE void transpose_blocks_f64(vf64 rows[2]) {
    vf64 low = _mm512_unpacklo_pd(rows[0], rows[1]);
    rows[1] = _mm512_unpackhi_pd(rows[0], rows[1]);
    rows[0] = low;
}

/* Defines a transpose that first works within blocks, and then moves whole blocks among each four
 * rows that lie `side` apart. */
#define TRANSPOSE(name, side, shuffle)                                                             \
    INLINE void transpose_##name(v##name rows[4 * (side)]) {                                       \
        UNROLLED(i, 4) transpose_blocks_##name(rows + i * (side));                                 \
        UNROLLED(i, side) {                                                                        \
            v##name low01 = shuffle(rows[i], rows[i + (side)], 0x44);                              \
            v##name high01 = shuffle(rows[i], rows[i + (side)], 0xEE);                             \
            v##name low23 = shuffle(rows[i + 2 * (side)], rows[i + 3 * (side)], 0x44);             \
            v##name high23 = shuffle(rows[i + 2 * (side)], rows[i + 3 * (side)], 0xEE);            \
            rows[i] = shuffle(low01, low23, 0x88);                                                 \
            rows[i + (side)] = shuffle(low01, low23, 0xDD);                                        \
            rows[i + 2 * (side)] = shuffle(high01, high23, 0x88);                                  \
            rows[i + 3 * (side)] = shuffle(high01, high23, 0xDD);                                  \
        }                                                                                          \
    }
TRANSPOSE(f32, 4, _mm512_shuffle_f32x4)
TRANSPOSE(f64, 2, _mm512_shuffle_f64x2)

#endif
