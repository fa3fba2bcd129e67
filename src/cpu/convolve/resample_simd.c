#include "cpu/convolve/resample_simd.h"

#include "cpu/simd/simd.h"
#include "cpu/tile/tiles.h"

_Static_assert(LANES8 * sizeof(float) <= SFU_SLACK, "a vector of bytes takes that many floats");

typedef struct shrinking {
    float *coarse[SFU_SPLINE_ORDER];
    vf32 weights[SFU_SHRINK_ROWS][SFU_SPLINE_ORDER];
} shrinking;

INLINE void shrink_vector(bool bytes, const shrinking *into, bool starts, size_t at,
                          const void *const rows[], size_t row_at) {
    vf32 sums[SFU_SPLINE_ORDER] = {starts ? (vf32){0} : load_f32(into->coarse[0] + at),
                                   load_f32(into->coarse[1] + at), load_f32(into->coarse[2] + at)};
    UNROLL for (int i = 0; i < SFU_SHRINK_ROWS; i++) {
        vf32 samples =
            bytes ? __builtin_convertvector(load_u8_as_i32((const uint8_t *)rows[i] + row_at), vf32)
                  : load_f32((const float *)rows[i] + row_at);
        UNROLL for (int j = 0; j < SFU_SPLINE_ORDER; j++) sums[j] =
            fma_f32(samples, into->weights[i][j], sums[j]);
    }
    UNROLL for (int j = 0; j < SFU_SPLINE_ORDER; j++) store_f32(into->coarse[j] + at, sums[j]);
}

INLINE void shrink(bool bytes, float *const coarse[], bool starts, const void *const given[],
                   const float *const weights[], size_t count, const sfu_prefetch *prefetch) {
    shrinking into = {.coarse = {coarse[0], coarse[1], coarse[2]}};
    const void *rows[SFU_SHRINK_ROWS];
    UNROLL for (int i = 0; i < SFU_SHRINK_ROWS; i++) {
        rows[i] = given[i];
        UNROLL for (int j = 0; j < SFU_SPLINE_ORDER; j++) into.weights[i][j] =
            splat_f32(weights[i][j]);
    }
    size_t at = 0;
    for (; bytes ? at + LANES32 <= count : at < count; at += LANES32) {
        if (at % SFU_PREFETCH_SAMPLES == 0)
            sfu_prefetch_samples(prefetch, at, SFU_PREFETCH_SAMPLES);
        shrink_vector(bytes, &into, starts, at, rows, at);
    }
    if (at >= count)
        return;
    uint8_t last[SFU_SHRINK_ROWS][LANES32] = {0};
    for (int i = 0; i < SFU_SHRINK_ROWS; i++)
        memcpy(last[i], (const uint8_t *)given[i] + at, count - at);
    shrink_vector(true, &into, starts, at, (const void *[]){last[0], last[1], last[2], last[3]}, 0);
}

static void shrink_floats(float *const coarse[], bool starts, const void *const rows[],
                          const float *const weights[], size_t count,
                          const sfu_prefetch *prefetch) {
    shrink(false, coarse, starts, rows, weights, count, prefetch);
}

static void shrink_bytes(float *const coarse[], bool starts, const void *const rows[],
                         const float *const weights[], size_t count, const sfu_prefetch *prefetch) {
    shrink(true, coarse, starts, rows, weights, count, prefetch);
}

INLINE vf32 enlarged(const vf32 coarse[], const vf32 weights[], float start) {
    vf32 sum = splat_f32(start);
    UNROLLED(j, SFU_SPLINE_ORDER) sum = fma_f32(coarse[j], weights[j], sum);
    return sum;
}

static void enlarge_floats(float *to, const float *const given[], const float weights[],
                           size_t count, const sfu_prefetch *prefetch) {
    const float *coarse[SFU_SPLINE_ORDER] = {given[0], given[1], given[2]};
    vf32 splats[SFU_SPLINE_ORDER], samples[SFU_SPLINE_ORDER];
    UNROLLED(j, SFU_SPLINE_ORDER) splats[j] = splat_f32(weights[j]);
    for (size_t at = 0; at < count; at += LANES32) {
        if (at % SFU_PREFETCH_SAMPLES == 0)
            sfu_prefetch_samples(prefetch, at, SFU_PREFETCH_SAMPLES);
        UNROLLED(j, SFU_SPLINE_ORDER) samples[j] = load_f32(coarse[j] + at);
        store_f32(to + at, enlarged(samples, splats, 0));
    }
}

/* No weight is negative, but renormalized ones may add up to slightly more than 1. */
INLINE vu8 enlarged_bytes(vf32 coarse[4][SFU_SPLINE_ORDER], const float weights[]) {
    vf32 splats[SFU_SPLINE_ORDER];
    vi32 levels[4];
    UNROLLED(j, SFU_SPLINE_ORDER) splats[j] = splat_f32(weights[j]);
    UNROLLED(v, 4) levels[v] = __builtin_convertvector(enlarged(coarse[v], splats, 0.5f), vi32);
    return clamp_i16_to_u8((vi16)narrow_i32(levels[0], levels[1]),
                           (vi16)narrow_i32(levels[2], levels[3]));
}

static void enlarge_bytes(const sfu_enlarged_row rows[], int row_count, const float *const given[],
                          size_t count, sfu_prefetch_block upcoming) {
    const float *coarse[SFU_SPLINE_ORDER] = {given[0], given[1], given[2]};
    size_t length = count < LANES8 ? LANES8 : count;
    EACH_CHUNK(at, length, LANES8) {
        vf32 samples[4][SFU_SPLINE_ORDER];
        UNROLLED(v, 4) {
            UNROLLED(j, SFU_SPLINE_ORDER) samples[v][j] = load_f32(coarse[j] + at + v * LANES32);
        }
        if (at % SFU_PREFETCH_SAMPLES == 0)
            sfu_prefetch_rows(upcoming, row_count, at, SFU_PREFETCH_SAMPLES);
        if (count < LANES8) {
            for (int i = 0; i < row_count; i++) {
                vu8 few = enlarged_bytes(samples, rows[i].weights);
                memcpy(rows[i].to, &few, count);
            }
            return;
        }
        for (int i = 0; i < row_count; i++)
            store_u8(rows[i].to + at, enlarged_bytes(samples, rows[i].weights));
    }
}

INLINE void sum_several(size_t vectors, sfu_vector_sums of, size_t first) {
    vf32 sums[8] = {0};
    const float *from = of.from + first * of.from_stride;
    for (int32_t t = 0; t < of.taps; t++, from += of.tap_stride) {
        vf32 weight = splat_f32(of.weights[t]);
        UNROLL for (size_t i = 0; i < vectors; i++) sums[i] =
            fma_f32(load_f32(from + i * of.from_stride), weight, sums[i]);
    }
    UNROLL for (size_t i = 0; i < vectors; i++)
        store_f32(of.to + (first + i) * of.to_stride, sums[i]);
}

static void sum_vectors(const sfu_vector_sums *sums) {
    sfu_vector_sums of = *sums;
    size_t i = 0;
    for (; i + 8 <= of.count; i += 8)
        sum_several(8, of, i);
    for (; i < of.count; i++)
        sum_several(1, of, i);
}

const sfu_resample_kernels KERNEL_TABLE(resample) = {
    .shrink = {shrink_floats, shrink_bytes},
    .enlarge_floats = enlarge_floats,
    .enlarge_bytes = enlarge_bytes,
    .sum_vectors = sum_vectors,
};
