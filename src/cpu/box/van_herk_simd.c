#include "cpu/box/van_herk_simd.h"

#include "cpu/simd/real.h"

_Static_assert(SFU_ADD_CHUNK % LANES == 0 && SFU_ADD_CHUNK * sizeof(real) <= SFU_SLACK,
               "a chunk is whole vectors, and fits the slack");

INLINE void add_level_chunk(sfu_level_sums level, size_t chunk) {
    UNROLLED(v, SFU_ADD_CHUNK / LANES) {
        const real *from = (const real *)level.from + chunk + v * LANES;
        vreal sum = load_real(from);
        UNROLLED(k, SFU_LEVEL_RADIX - 1) sum += load_real(from + (size_t)(k + 1) * level.spacing);
        store_real((real *)level.to + chunk + v * LANES, sum);
    }
}

/* `terms` is a constant here, so that its loop unrolls. */
INLINE void add_terms(int terms, bool ends_window, real *to, const void *const given[],
                      size_t count, sfu_window_rows window, const sfu_prefetch *prefetch) {
    const real *rows[SFU_MOST_TERMS];
    UNROLLED(term, terms) rows[term] = given[term];
    vreal factor = splat_real((real)window.factor);
    for (size_t chunk = 0; chunk < count; chunk += SFU_ADD_CHUNK) {
        sfu_prefetch_samples(prefetch, chunk, SFU_ADD_CHUNK);
        if (chunk < window.level.count)
            add_level_chunk(window.level, chunk);
        UNROLLED(v, SFU_ADD_CHUNK / LANES) {
            size_t at = chunk + (size_t)v * LANES;
            vreal sum = load_real(rows[0] + at);
            UNROLLED(term, terms - 1) sum += load_real(rows[term + 1] + at);
            store_real(to + at, sum);
            if (!ends_window)
                continue;
            sum += load_real((real *)window.prefix + at);
            store_real((real *)window.prefix + at, sum);
            store_real((real *)window.result + at,
                       (sum + load_real((const real *)window.suffix + at)) * factor);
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
    enum { VECTORS = SFU_ADD_CHUNK / LANES };
    real *prefix = window->prefix, *result = window->result, factor = (real)window->factor;
    for (size_t chunk = 0; chunk < count; chunk += SFU_ADD_CHUNK) {
        vreal sums[VECTORS];
        real *row = (real *)((char *)rows[height - 1] + at) + chunk;
        UNROLLED(v, VECTORS) sums[v] = load_real(row + v * LANES);
        for (int32_t i = height - 2; i >= 0; i--) {
            row = (real *)((char *)rows[i] + at) + chunk;
            UNROLLED(v, VECTORS) store_real(row + v * LANES, sums[v] += load_real(row + v * LANES));
        }
        UNROLLED(v, VECTORS) {
            store_real(result + chunk + v * LANES, sums[v] * factor);
            store_real(prefix + chunk + v * LANES, (vreal){0});
        }
    }
}

const sfu_row_sums_kernels REAL_KERNEL_TABLE(row_sums) = {add, end_block};
