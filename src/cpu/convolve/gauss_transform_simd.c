#include "cpu/convolve/gauss_transform_simd.h"

#include <math.h>

#include "cpu/simd/real.h"

/* A sum for each polynomial in each vector must fit the registers. */
enum { ORDER = SFU_GAUSS_ORDER, RANK = SFU_GAUSS_TAIL_RANK };
enum { VECTORS = SIMD_BYTES == 64 ? SFU_GAUSS_VECTORS : 2, CHUNK = VECTORS * LANES };

/* Where a chunk lies in each row. */
typedef struct chunk {
    size_t at, stride, offset;
    bool is_16_bit;
    vf32 zero; /* see load_input */
} chunk;

INLINE chunk chunk_at(size_t at, sfu_gauss_extent extent) {
    return (chunk){at * extent.spread, LANES * extent.spread, extent.offset, extent.is_16_bit,
                   splat_f32(0x1p23f + (extent.is_signed ? 32768.0f : 0))};
}

INLINE float *vector_in(float *row, chunk where, int v) {
    return row + where.at + (size_t)v * where.stride;
}

INLINE size_t input_size(chunk where) {
    return where.is_16_bit ? sizeof(uint16_t) : sizeof(float);
}

INLINE const void *input_in(const void *row, chunk where, int v) {
    return (const char *)row + (where.at + (size_t)v * where.stride) * input_size(where);
}

/* An integer becomes the mantissa of 2^23. If it is signed, flipping its sign bit adds 32768. */
INLINE vf32 load_input(const void *row, chunk where, int v) {
    const void *from = input_in(row, where, v);
    return where.is_16_bit ? (vf32)(load_u16_as_i32(from) ^ (vi32)where.zero) - where.zero
                           : load_f32(from);
}

/* The same extent, with constants that let the compiler specialize a loop for 16-bit integers. */
INLINE sfu_gauss_extent of_16_bits(sfu_gauss_extent extent) {
    return (sfu_gauss_extent){extent.count, 1, extent.offset, true, extent.is_signed};
}

/* There are too many rows for the hardware prefetcher to follow. */
INLINE void prefetch_ahead(const float *place) {
    for (size_t byte = 0; byte < CHUNK * sizeof(float); byte += SFU_CACHE_LINE)
        __builtin_prefetch((const char *)(place + SFU_GAUSS_CHUNK) + byte);
}

INLINE void sum_moments(const sfu_gauss_expansion *axis, float *const moments[],
                        void *const block[], sfu_gauss_extent extent) {
    size_t length = extent.count < CHUNK ? CHUNK : extent.count;
    EACH_CHUNK(at, length, CHUNK) {
        chunk where = chunk_at(at, extent);
        vf32 sums[ORDER][VECTORS] = {0};
        for (int32_t t = 0; t < axis->block; t++) {
            vf32 samples[VECTORS];
            UNROLLED(v, VECTORS) samples[v] = load_input(block[t], where, v);
            UNROLLED(v, VECTORS) sums[0][v] += samples[v];
            UNROLL for (int i = 1; i < ORDER; i++) {
                vf32 weight = splat_f32(axis->basis[t][i]);
                UNROLLED(v, VECTORS) sums[i][v] = fma_f32(samples[v], weight, sums[i][v]);
            }
        }
        UNROLLED(i, ORDER) {
            prefetch_ahead(moments[i] + extent.offset + at);
            UNROLLED(v, VECTORS) store_f32(moments[i] + extent.offset + at + v * LANES, sums[i][v]);
        }
    }
}

static void find_moments(const sfu_gauss_expansion *axis, float *const moments[],
                         void *const block[], sfu_gauss_extent extent) {
    if (extent.is_16_bit)
        sum_moments(axis, moments, block, of_16_bits(extent));
    else
        sum_moments(axis, moments, block, extent);
}

/* Adds moment j of two blocks that lie equally far on either side to every second coefficient. A
 * coefficient of the moment's own parity takes their sum, and any other their difference. */
INLINE void translate_pair(vf32 coefficients[ORDER][VECTORS], const float weights[ORDER], int j,
                           int parity, const float *before, const float *after) {
    vf32 both[VECTORS];
    UNROLLED(v, VECTORS) {
        vf32 first = load_f32(before + v * LANES), second = load_f32(after + v * LANES);
        both[v] = j % 2 == parity ? second + first : second - first;
    }
    UNROLL for (int i = parity; i < ORDER; i += 2) {
        vf32 weight = splat_f32(weights[i]);
        UNROLLED(v, VECTORS) coefficients[i][v] = fma_f32(both[v], weight, coefficients[i][v]);
    }
}

/* The polynomials take both signs, so they would turn an infinity into NaN, and could round a
 * subnormal sum to a negative one. In both cases the polynomial becomes a constant. */
INLINE void guard_extremes(vf32 coefficients[ORDER][VECTORS], float *const moments[],
                           int32_t blocks, size_t at) {
    UNROLLED(v, VECTORS) {
        vf32 total = {0}, magnitude = {0};
        UNROLLED(i, ORDER) magnitude += abs_real(coefficients[i][v]);
        vi32 is_ordinary = (magnitude > 0x1p-140f) & (magnitude < INFINITY);
        if (!any_set(~is_ordinary))
            continue;
        for (int32_t k = 0; k < blocks; k++)
            total += load_f32(moments[k * ORDER] + at + v * LANES);
        UNROLLED(i, ORDER) coefficients[i][v] = keep_real(is_ordinary, coefficients[i][v]);
        coefficients[0][v] += keep_real(~(magnitude < INFINITY), total);
    }
}

/* Sets the outputs to the weighted sum of the whole blocks. */
INLINE void sum_blocks(const sfu_gauss_expansion *axis, float *const block[],
                       float *const moments[], size_t at, chunk where) {
    vf32 coefficients[ORDER][VECTORS] = {0};
    float *const *middle = moments + axis->reach * ORDER;
    for (int32_t k = axis->reach; k >= 0; k--) {
        UNROLLED(j, ORDER) {
            const float *before = middle[j - k * ORDER] + at, *after = middle[j + k * ORDER] + at;
            UNROLLED(parity, 2) {
                KEEP_ADDRESS(before);
                KEEP_ADDRESS(after);
                translate_pair(coefficients, axis->translations[k][j], j, parity, before, after);
            }
            prefetch_ahead(before);
            prefetch_ahead(after);
        }
    }
    guard_extremes(coefficients, moments, 2 * axis->reach + 1, at);
    for (int32_t t = 0; t < axis->block; t++) {
        vf32 sums[VECTORS];
        float *row = block[t] + where.offset;
        if (where.stride == LANES)
            prefetch_ahead(row + where.at);
        UNROLLED(v, VECTORS) sums[v] = coefficients[0][v];
        UNROLL for (int i = 1; i < ORDER; i++) {
            vf32 weight = splat_f32(axis->basis[t][i]);
            UNROLLED(v, VECTORS) sums[v] = fma_f32(coefficients[i][v], weight, sums[v]);
        }
        UNROLLED(v, VECTORS) store_f32(vector_in(row, where, v), sums[v]);
    }
}

INLINE void add_tail_row(vf32 sums[RANK][VECTORS], const void *row, const float weights[RANK],
                         chunk where) {
    UNROLLED(v, VECTORS) {
        if (v * LANES * input_size(where) % SFU_CACHE_LINE == 0)
            __builtin_prefetch(input_in(row, where, v + 2 * VECTORS));
        vf32 samples = load_input(row, where, v);
        UNROLLED(k, RANK) sums[k][v] = fma_f32(samples, splat_f32(weights[k]), sums[k][v]);
    }
}

/* Adds one tail to the outputs. Its rows are summed outward, so that the sums so far are those
 * which the next output's window holds. */
INLINE void add_tail(bool is_after, bool prefetches, const sfu_gauss_expansion *axis,
                     float *const block[], const sfu_gauss_window *window, chunk where) {
    ptrdiff_t way = is_after ? -1 : 1, s = axis->tail - 1;
    void *const *tail = window->tails[is_after] + (is_after ? s : 0);
    float *const *targets = block + (is_after ? axis->block - 1 : 0);
    const sfu_gauss_tail_weights *weights = axis->tail_weights;
    sfu_prefetch_block upcoming = window->upcoming[is_after];

    vf32 sums[RANK][VECTORS] = {0};
    for (; s >= axis->block; s--)
        add_tail_row(sums, tail[way * s], weights[s].input, where);
    for (; s >= 0; s--) {
        add_tail_row(sums, tail[way * s], weights[s].input, where);
        for (size_t at = 0; prefetches && at < CHUNK; at += SFU_CACHE_LINE / input_size(where))
            __builtin_prefetch(
                upcoming.start + s * upcoming.pitch + (where.at + at) * upcoming.stride, 0, 2);
        float *row = targets[way * s] + where.offset;
        vf32 outputs[VECTORS];
        UNROLLED(v, VECTORS) {
            outputs[v] = load_f32(vector_in(row, where, v));
            UNROLLED(k, RANK)
            outputs[v] = fma_f32(sums[k][v], splat_f32(weights[s].output[k]), outputs[v]);
        }
        UNROLLED(v, VECTORS) store_f32(vector_in(row, where, v), outputs[v]);
    }
}

INLINE void evaluate_chunks(bool prefetches, sfu_gauss_expansion axis, float *const block[],
                            sfu_gauss_window window, sfu_gauss_extent extent) {
    size_t length = extent.count < CHUNK ? CHUNK : extent.count;
    EACH_CHUNK(at, length, CHUNK) {
        chunk where = chunk_at(at, extent);
        sum_blocks(&axis, block, window.moments, extent.offset + at, where);
        add_tail(false, prefetches, &axis, block, &window, where);
        add_tail(true, prefetches, &axis, block, &window, where);
    }
}

static void evaluate(const sfu_gauss_expansion *axis, float *const block[],
                     const sfu_gauss_window *window, sfu_gauss_extent extent) {
    bool prefetches = window->upcoming[0].stride && window->upcoming[1].stride;
    if (extent.is_16_bit && prefetches)
        evaluate_chunks(true, *axis, block, *window, of_16_bits(extent));
    else if (extent.is_16_bit)
        evaluate_chunks(false, *axis, block, *window, of_16_bits(extent));
    else if (extent.spread == 1 && prefetches)
        evaluate_chunks(true, *axis, block, *window,
                        (sfu_gauss_extent){extent.count, 1, extent.offset, false, false});
    else
        evaluate_chunks(false, *axis, block, *window, extent);
}

const sfu_gauss_kernels KERNEL_TABLE(gauss) = {find_moments, evaluate};
