/* Words of bytes with straight alpha, whose byte `alpha` is the first or follows the colours. For
 * kernels only. */
#ifndef SFU_CPU_KUWAHARA_OPACITY_H
#define SFU_CPU_KUWAHARA_OPACITY_H

#include "cpu/kuwahara/squares_swar.h"

/* Exact for products of two bytes. */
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

/* From those sums, and the sum and the mean of alpha. Adding a little more than the reciprocal errs
 * keeps halves rounding up. */
INLINE vu32 weighted_mean(int colours, int alpha, const vf32 sums[], vf32 total, vu32 opacity) {
    vf32 inverse = 1 / max_f32(total, splat_f32(1));
    vu32 word = {0};
    UNROLLED(c, colours) {
        word |= (vu32)to_i32(fma_f32(sums[c], inverse, splat_f32(0.5f + 0x1p-14f))) << 8 * c;
    }
    return (word << bits_below_colours(alpha) | opacity << 8 * alpha) & (vu32)(opacity != 0);
}

#endif
