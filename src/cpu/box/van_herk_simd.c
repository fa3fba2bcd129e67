#include "cpu/box/van_herk_simd.h"

#include "cpu/simd/real.h"
#include "cpu/simd/shifted.h"
#include "cpu/simd/stream.h"

_Static_assert(SFU_ADD_CHUNK % LANES == 0 && SFU_ADD_CHUNK * sizeof(real) <= SFU_SLACK,
               "a chunk is whole vectors, and fits the slack");

enum { VECTORS = SFU_ADD_CHUNK / LANES };

INLINE vreal next_sum(int terms, shifted_row rows[], size_t at) {
    vreal sum = (vreal)next_shifted(&rows[0], at * sizeof(real));
    UNROLLED(term, terms - 1) sum += (vreal)next_shifted(&rows[term + 1], at * sizeof(real));
    return sum;
}

INLINE void store_result(const sfu_window_rows *window, size_t at, vreal means) {
    if (SIMD_BYTES >= SFU_LEAST_STREAMING_VECTOR && window->streams && can_stream(window->result))
        stream_u8((real *)window->result + at, (vu8)means);
    else
        store_real((real *)window->result + at, means);
}

/* `terms` is a constant here, so that its loop unrolls. */
INLINE void add_terms(int terms, bool ends_window, real *to, const void *const given[],
                      size_t count, sfu_window_rows window, const sfu_prefetch *prefetch) {
    sfu_level_sums level = window.level;
    shifted_row rows[SFU_MOST_TERMS], parts[SFU_LEVEL_RADIX] = {0};
    UNROLLED(term, terms) rows[term] = begin_shifted(given[term]);
    if (level.count > 0) {
        UNROLLED(k, SFU_LEVEL_RADIX)
        parts[k] = begin_shifted((const real *)level.from + (size_t)k * level.spacing);
    }
    vreal factor = splat_real((real)window.factor);
    for (size_t chunk = 0; chunk < count; chunk += SFU_ADD_CHUNK) {
        sfu_prefetch_samples(prefetch, chunk, SFU_ADD_CHUNK);
        if (chunk < level.count) {
            UNROLLED(v, VECTORS) {
                size_t at = chunk + (size_t)v * LANES;
                store_real((real *)level.to + at, next_sum(SFU_LEVEL_RADIX, parts, at));
            }
        }
        UNROLLED(v, VECTORS) {
            size_t at = chunk + (size_t)v * LANES;
            vreal sum = next_sum(terms, rows, at);
            store_real(to + at, sum);
            if (!ends_window)
                continue;
            sum += load_real((real *)window.prefix + at);
            store_real((real *)window.prefix + at, sum);
            store_result(&window, at, (sum + load_real((const real *)window.suffix + at)) * factor);
        }
    }
}

static void add(void *to, const void *const rows[], int terms, size_t count,
                const sfu_window_rows *window, const sfu_prefetch *prefetch) {
    UNROLLED(fewer, SFU_MOST_TERMS) {
        if (terms == fewer + 1 && window)
            add_terms(fewer + 1, true, to, rows, count, *window, prefetch);
        else if (terms == fewer + 1)
            add_terms(fewer + 1, false, to, rows, count, (sfu_window_rows){0}, prefetch);
    }
}

static void end_block(void *const rows[], int32_t height, size_t at, size_t count,
                      const sfu_window_rows *window) {
    real *prefix = window->prefix, factor = (real)window->factor;
    for (size_t chunk = 0; chunk < count; chunk += SFU_ADD_CHUNK) {
        vreal sums[VECTORS];
        real *row = (real *)((char *)rows[height - 1] + at) + chunk;
        UNROLLED(v, VECTORS) sums[v] = load_real(row + v * LANES);
        for (int32_t i = height - 2; i >= 0; i--) {
            row = (real *)((char *)rows[i] + at) + chunk;
            UNROLLED(v, VECTORS) store_real(row + v * LANES, sums[v] += load_real(row + v * LANES));
        }
        UNROLLED(v, VECTORS) {
            store_result(window, chunk + (size_t)v * LANES, sums[v] * factor);
            store_real(prefix + chunk + v * LANES, (vreal){0});
        }
    }
}

const sfu_row_sums_kernels REAL_KERNEL_TABLE(row_sums) = {add, end_block, fence_streams};
