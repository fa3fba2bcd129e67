#include "cpu/box/masked_sums_simd.h"

#include "cpu/tile/masked_pixels.h"

/* The entering and the leaving value share a lane, so that one dot product weighs both. */
INLINE vi16 pair(vi32 entering, vi32 leaving) {
    return (vi16)((vu32)entering | (vu32)leaving << 16);
}

INLINE void slide_vector(int step, const sfu_masked_sums *sums, sfu_masked_pixels entering,
                         sfu_masked_pixels leaving, vu32 carries[], size_t at, size_t some) {
    vi32 in[SFU_RGB + 1], out[SFU_RGB + 1];
    load_pixels(step, entering.pixels, at, some, in);
    load_pixels(step, leaving.pixels, at, some, out);
    load_pixels(1, entering.levels, at, some, in + step);
    load_pixels(1, leaving.levels, at, some, out + step);
    vi16 weights = pair(in[step], -out[step]);
    UNROLLED(p, step + 1) {
        vi32 change = p < step ? dot_i16(pair(in[p], out[p]), weights) : in[p] - out[p];
        vu32 columns = load_u32(sums->columns[p] + at) + (vu32)change;
        store_u32(sums->columns[p] + at, columns);
        store_u32(sums->prefixes[p] + at, running_sum_u32(columns, &carries[p]));
    }
}

INLINE void slide_row(int step, sfu_masked_sums sums, sfu_masked_pixels entering,
                      sfu_masked_pixels leaving, size_t count, const sfu_prefetch *prefetch) {
    vu32 carries[SFU_RGB + 1] = {0};
    EACH_VECTOR(count, prefetch, slide_vector(step, &sums, entering, leaving, carries, at, some));
}

static void slide(const sfu_masked_sums *sums, sfu_masked_pixels entering,
                  sfu_masked_pixels leaving, size_t count, const sfu_prefetch *prefetch) {
    if (sums->step == 1)
        slide_row(1, *sums, entering, leaving, count, prefetch);
    else
        slide_row(SFU_RGB, *sums, entering, leaving, count, prefetch);
}

INLINE void mix_vector(int step, uint8_t *to, const sfu_masked_sums *sums, sfu_masked_pixels source,
                       int32_t width, float bias, size_t at, size_t some) {
    vf32 windows[SFU_RGB + 1];
    UNROLLED(p, step + 1) {
        const uint32_t *before = sums->prefixes[p] + at - 1;
        windows[p] = as_floats((vi32)(load_u32(before + width) - load_u32(before)));
    }
    vi32 levels[SFU_RGB], mask;
    load_pixels(step, source.pixels, at, some, levels);
    load_pixels(1, source.levels, at, some, &mask);
    mix_pixels(step, levels, shares_of(mask), windows, windows[step], 1, bias);
    store_pixels(step, to, at, some, levels);
}

INLINE void mix_row(int step, uint8_t *to, sfu_masked_sums sums, sfu_masked_pixels source,
                    int32_t width, float bias, size_t count, const sfu_prefetch *prefetch) {
    EACH_VECTOR(count, prefetch, mix_vector(step, to, &sums, source, width, bias, at, some));
}

static void mix(uint8_t *to, const sfu_masked_sums *sums, sfu_masked_pixels source, int32_t width,
                float bias, size_t count, const sfu_prefetch *prefetch) {
    if (sums->step == 1)
        mix_row(1, to, *sums, source, width, bias, count, prefetch);
    else
        mix_row(SFU_RGB, to, *sums, source, width, bias, count, prefetch);
}

const sfu_masked_sums_kernels KERNEL_TABLE(masked_sums) = {slide, mix};
