#include "cpu/tile/masked_simd.h"

#include "cpu/tile/masked_pixels.h"

INLINE vf32 load_floats(const float *row, size_t at, size_t some) {
    if (some == WHOLE)
        return load_f32(row + at);
    float few[LANES] = {0};
    return load_f32(memcpy(few, row + at, some * sizeof(float)));
}

INLINE void store_floats(float *row, size_t at, size_t some, vf32 values) {
    float few[LANES];
    store_f32(some == WHOLE ? row + at : few, values);
    if (some != WHOLE)
        memcpy(row + at, few, some * sizeof(float));
}

INLINE vf32 load_shares(bool has_levels, const sfu_masked_row *row, size_t at, size_t some) {
    if (!has_levels)
        return load_floats(row->shares, at, some);
    vi32 levels;
    load_pixels(1, row->levels, at, some, &levels);
    return shares_of(levels);
}

INLINE void weigh_vector(int step, bool has_levels, const sfu_masked_row *row, size_t at,
                         size_t some) {
    vi32 levels[SFU_RGB];
    load_pixels(step, row->pixels, at, some, levels);
    vf32 shares = load_shares(has_levels, row, at, some);
    UNROLLED(c, step) store_floats(row->sums[c], at, some, as_floats(levels[c]) * shares);
    store_floats(row->divisors, at, some, shares);
}

INLINE void weigh_row(int step, bool has_levels, sfu_masked_row row, const sfu_prefetch *prefetch) {
    EACH_VECTOR(row.count, prefetch, weigh_vector(step, has_levels, &row, at, some));
}

static void weigh(const sfu_masked_row *row) {
    if (row->step == 1 && row->levels)
        weigh_row(1, true, *row, &row->prefetch);
    else if (row->step == 1)
        weigh_row(1, false, *row, &row->prefetch);
    else if (row->levels)
        weigh_row(SFU_RGB, true, *row, &row->prefetch);
    else
        weigh_row(SFU_RGB, false, *row, &row->prefetch);
}

typedef struct mixing {
    uint8_t *to;
    float gain, bias, most_ratio;
} mixing;

/* Returns the lanes whose share exceeds the limit. */
INLINE vi32 mix_vector(int step, bool has_levels, const sfu_masked_row *row, mixing how, size_t at,
                       size_t some) {
    vi32 levels[SFU_RGB];
    vf32 sums[SFU_RGB], shares = load_shares(has_levels, row, at, some);
    vf32 divisors = load_floats(row->divisors, at, some);
    load_pixels(step, row->pixels, at, some, levels);
    UNROLLED(c, step) sums[c] = load_floats(row->sums[c], at, some);
    mix_pixels(step, levels, shares, sums, divisors, how.gain, how.bias);
    store_pixels(step, how.to, at, some, levels);
    return shares > divisors * how.most_ratio;
}

INLINE bool mix_row(int step, bool has_levels, sfu_masked_row row, const sfu_prefetch *prefetch,
                    mixing how) {
    vi32 exceeds = {0};
    EACH_VECTOR(row.count, prefetch, exceeds |= mix_vector(step, has_levels, &row, how, at, some));
    return any_set(exceeds);
}

static bool mix(uint8_t *to, const sfu_masked_row *row, float gain, float bias, float most_ratio) {
    mixing how = {to, gain, bias, most_ratio};
    if (row->step == 1)
        return row->levels ? mix_row(1, true, *row, &row->prefetch, how)
                           : mix_row(1, false, *row, &row->prefetch, how);
    return row->levels ? mix_row(SFU_RGB, true, *row, &row->prefetch, how)
                       : mix_row(SFU_RGB, false, *row, &row->prefetch, how);
}

const sfu_masked_kernels KERNEL_TABLE(masked) = {weigh, mix};
