#include "cpu/tile/masked_simd.h"

#include "cpu/tile/masked_pixels.h"

/* Calls a function with the row's step, and whether its mask is bytes, as constants. */
#define FOR_KIND_OF(row, function, ...)                                                            \
    ((row)->step == 1                                                                              \
         ? ((row)->levels ? function(1, true, __VA_ARGS__) : function(1, false, __VA_ARGS__))      \
     : (row)->levels ? function(SFU_RGB, true, __VA_ARGS__)                                        \
                     : function(SFU_RGB, false, __VA_ARGS__))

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
    FOR_KIND_OF(row, weigh_row, *row, &row->prefetch);
}

INLINE float *plane_of(int step, const sfu_masked_row *row, int plane) {
    return plane < step ? row->sums[plane] : row->divisors;
}

INLINE void shrink_vector(int step, bool has_levels, const sfu_masked_row *const rows[], int count,
                          const sfu_masked_row *first, sfu_coarse_rows coarse, bool starts,
                          size_t at, size_t some) {
    vf32 sums[SFU_RGB + 1][SFU_COARSE_ROWS] = {0};
    for (int i = 0; i < count; i++) {
        if (some == WHOLE && at % SFU_PREFETCH_SAMPLES == 0)
            sfu_prefetch_samples(&rows[i]->prefetch, at, SFU_PREFETCH_SAMPLES);
        vi32 levels[SFU_RGB];
        load_pixels(step, rows[i]->pixels, at, some, levels);
        vf32 shares = load_shares(has_levels, rows[i], at, some);
        UNROLLED(p, step + 1) {
            vf32 weighted = p < step ? as_floats(levels[p]) * shares : shares;
            UNROLLED(j, SFU_COARSE_ROWS)
            sums[p][j] =
                fma_f32(weighted, splat_f32(coarse.weights[i * SFU_COARSE_ROWS + j]), sums[p][j]);
        }
    }
    UNROLLED(p, step + 1) {
        float *plane = plane_of(step, first, p);
        if (p == step && !plane)
            break;
        UNROLLED(j, SFU_COARSE_ROWS) {
            float *to = plane + coarse.offsets[j] + at;
            store_f32(to, j == 0 && starts ? sums[p][j] : sums[p][j] + load_f32(to));
        }
    }
}

INLINE void shrink_rows(int step, bool has_levels, const sfu_masked_row *const rows[], int count,
                        sfu_coarse_rows coarse, bool starts) {
    sfu_masked_row first = *rows[0];
    EACH_VECTOR(first.count, NULL,
                shrink_vector(step, has_levels, rows, count, &first, coarse, starts, at, some));
}

static void shrink(const sfu_masked_row *const rows[], int count, const sfu_coarse_rows *coarse,
                   bool starts) {
    FOR_KIND_OF(rows[0], shrink_rows, rows, count, *coarse, starts);
}

typedef struct mixing {
    uint8_t *to;
    float gain, bias;
    bool interpolates;
    sfu_coarse_rows coarse;
    vf32 weights[SFU_COARSE_ROWS];
} mixing;

INLINE vf32 load_plane(const mixing *how, const float *plane, size_t at, size_t some) {
    if (!how->interpolates)
        return load_floats(plane, at, some);
    vf32 sum = {0};
    UNROLLED(j, SFU_COARSE_ROWS)
    sum = fma_f32(load_f32(plane + how->coarse.offsets[j] + at), how->weights[j], sum);
    return sum;
}

/* Returns the lanes whose share exceeds the ratio. */
INLINE vi32 mix_vector(int step, bool has_levels, const sfu_masked_row *row, const mixing *how,
                       size_t at, size_t some) {
    vf32 sums[SFU_RGB + 1], shares = load_shares(has_levels, row, at, some);
    UNROLLED(p, step + 1) sums[p] = load_plane(how, plane_of(step, row, p), at, some);
    vi32 levels[SFU_RGB];
    load_pixels(step, row->pixels, at, some, levels);
    mix_pixels(step, levels, shares, sums, sums[step], how->gain, how->bias);
    store_pixels(step, how->to, at, some, levels);
    return how->interpolates ? shares > sums[step] * how->coarse.most_ratio : (vi32){0};
}

INLINE void mix_row(int step, bool has_levels, sfu_masked_row row, const sfu_prefetch *prefetch,
                    mixing how, vi32 *exceeds) {
    EACH_VECTOR(row.count, prefetch,
                *exceeds |= mix_vector(step, has_levels, &row, &how, at, some));
}

static bool mix(uint8_t *to, const sfu_masked_row *row, const sfu_coarse_rows *coarse, float gain,
                float bias) {
    mixing how = {to, gain, bias, .interpolates = false};
    vi32 exceeds = {0};
    if (!coarse) {
        FOR_KIND_OF(row, mix_row, *row, &row->prefetch, how, &exceeds);
        return false;
    }
    how.interpolates = true;
    how.coarse = *coarse;
    UNROLLED(j, SFU_COARSE_ROWS) how.weights[j] = splat_f32(coarse->weights[j]);
    FOR_KIND_OF(row, mix_row, *row, &row->prefetch, how, &exceeds);
    return any_set(exceeds);
}

const sfu_masked_kernels KERNEL_TABLE(masked) = {weigh, shrink, mix};
