/* SWAR (SIMD within a register) arithmetic for the inner loops: the four bytes of a 32-bit word
 * are handled as two pairs, with each byte in a 16-bit lane of its own. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_SWAR_H
#define SFU_CPU_KUWAHARA_SQUARES_SWAR_H

#include "cpu/simd/simd.h"

INLINE vf32 to_f32(vi32 value) {
    return __builtin_convertvector(value, vf32);
}

INLINE vi32 to_i32(vf32 value) {
    return __builtin_convertvector(value, vi32);
}

/* Bytes 0 and 2, or 1 and 3. */
INLINE vu16 pair_of(vu32 words, int which) {
    return which ? (vu16)words >> 8 : (vu16)words & 255;
}

/* Divides sums of 2 to 256 bytes by their number, to the nearest, with a multiply and a shift. */
typedef struct pair_divider {
    vu16 half, multiplier;
    int shift;
} pair_divider;

/* With 2^shift < area <= 2^(shift + 1), the multiplier fits 16 bits. It is rounded to the nearest,
 * and if that is down, adding one more to the sum makes up for it. Then every mean is exact. */
INLINE pair_divider pair_divider_for(int32_t area) {
    int shift = 31 - __builtin_clz((unsigned)area - 1);
    int32_t multiplier = ((65536 << shift) + area / 2) / area;
    return (pair_divider){splat_u16((uint16_t)(area / 2 + (multiplier * area < 65536 << shift))),
                          splat_u16((uint16_t)multiplier), shift};
}

/* The means of pair `which`, at their places in a word. */
INLINE vu32 pair_mean(pair_divider divider, vu16 sums, int which) {
    return (vu32)(mul_high_u16(sums + divider.half, divider.multiplier) >> divider.shift
                                                                               << 8 * which);
}

/* ---- Straight alpha. Its byte, `alpha`, is the first of a word or follows the colours ---- */

/* Divides by 255, to the nearest. Exact for products of two bytes. */
INLINE vu16 over_255(vu16 product) {
    return mul_high_u16(product + 128, splat_u16(257));
}

INLINE vu32 premultiplied(vu32 words, int alpha) {
    vu32 opacity = words >> 8 * alpha & 255;
    vu16 factor = (vu16)(opacity | opacity << 16);
    words |= 255u << 8 * alpha;
    return (vu32)(over_255(pair_of(words, 0) * factor) | over_255(pair_of(words, 1) * factor) << 8);
}

INLINE int bits_below_colours(int alpha) {
    return alpha ? 0 : 8;
}

/* What a sum of each colour times alpha gains as one word enters it and another leaves. */
INLINE void weighted_changes(int colours, int alpha, vu32 in, vu32 out, vu32 changes[]) {
    vi16 opacities = (vi16)((in >> 8 * alpha & 255) - ((out >> 8 * alpha & 255) << 16));
    in >>= bits_below_colours(alpha), out >>= bits_below_colours(alpha);
    const vu32 halves[2] = {(in & 0xFFFF) | out << 16, in >> 16 | (out & 0xFFFF0000)};
    UNROLLED(c, colours) {
        changes[c] = (vu32)dot_i16((vi16)pair_of(halves[c / 2], c % 2), opacities);
    }
}

/* The mean word, from those sums and the sum (`total`) and mean (`opacity`) of alpha. The 2^-14
 * exceeds the error of the reciprocal, so that halves still round up. */
INLINE vu32 weighted_mean(int colours, int alpha, const vf32 sums[], vf32 total, vu32 opacity) {
    vf32 inverse = 1 / max_f32(total, splat_f32(1));
    vu32 word = {0};
    UNROLLED(c, colours) {
        word |= (vu32)to_i32(fma_f32(sums[c], inverse, splat_f32(0.5f + 0x1p-14f))) << 8 * c;
    }
    return (word << bits_below_colours(alpha) | opacity << 8 * alpha) & (vu32)(opacity != 0);
}

#endif
