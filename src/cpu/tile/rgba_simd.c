#include "cpu/tile/rgba_simd.h"

#include "cpu/simd/real.h"

static void premultiply(const sfu_rgba_planes *given, const void *pixels, size_t count) {
    sfu_rgba_planes to = *given;
    EACH_CHUNK(at, count, LANES) {
        vu32 words = load_u32((const char *)pixels + at * SFU_RGBA);
        vf32 levels[SFU_RGBA];
        UNROLLED(c, SFU_RGBA)
        levels[c] = __builtin_convertvector((vi32)(words >> 8 * to.slots[c] & 255), vf32);
        vf32 alpha = levels[SFU_RGBA_ALPHA] / 255;
        UNROLLED(c, SFU_RGBA)
        store_f32(to.planes[c] + at, c == SFU_RGBA_ALPHA ? alpha : levels[c] * alpha);
    }
}

INLINE vu32 round_level(vf32 level) {
    return (vu32) __builtin_convertvector(before_truncation(level, 255), vi32);
}

static void unpremultiply(void *pixels, const sfu_rgba_planes *given, const float *divisors,
                          float gain, size_t count) {
    sfu_rgba_planes from = *given;
    EACH_CHUNK(at, count, LANES) {
        vf32 divisor = load_f32(divisors + at), colours[SFU_RGBA_ALPHA];
        UNROLLED(c, SFU_RGBA_ALPHA) colours[c] = load_f32(from.planes[c] + at) / divisor;
        vu32 alpha = round_level(load_f32(from.planes[SFU_RGBA_ALPHA] + at) * 255);
        vu32 words = alpha << 8 * from.slots[SFU_RGBA_ALPHA];
        UNROLLED(c, SFU_RGBA_ALPHA) words |= round_level(colours[c] * gain) << 8 * from.slots[c];
        store_u32((char *)pixels + at * SFU_RGBA, words & (vu32)((vi32)alpha > 0));
    }
}

const sfu_rgba_kernels KERNEL_TABLE(rgba) = {premultiply, unpremultiply};
