/* The four bytes of a word as two pairs of 16-bit lanes. For kernels only. */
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

/* Divides sums of 2 to 256 bytes by their number, to the nearest. */
typedef struct pair_divider {
    vu16 half, multiplier;
    int shift;
} pair_divider;

/* With 2^shift < area <= 2^(shift + 1), the multiplier fits 16 bits. It is exact for these sums
 * when rounded to the nearest, if rounding it down is made up for by one more in the sum. */
INLINE pair_divider pair_divider_for(int32_t area) {
    int shift = 31 - __builtin_clz((unsigned)area - 1);
    int32_t multiplier = ((65536 << shift) + area / 2) / area;
    return (pair_divider){splat_u16((uint16_t)(area / 2 + (multiplier * area < 65536 << shift))),
                          splat_u16((uint16_t)multiplier), shift};
}

/* Gives the bytes in their places in a word. */
INLINE vu32 pair_mean(pair_divider divider, vu16 sums, int which) {
    return (vu32)(mul_high_u16(sums + divider.half, divider.multiplier) >> divider.shift
                                                                               << 8 * which);
}

#endif
