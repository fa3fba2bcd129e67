#include "cpu/convolve/direct_simd.h"

#include "cpu/simd/real.h"

/* ---- Runs down a column ---- */

/* Two sums of six vectors, two weights and one load fill sixteen registers. */
enum { VECTORS = SFU_TAP_VECTORS, CHUNK = VECTORS * LANES };
_Static_assert(CHUNK <= SFU_TAP_CHUNK, "short rows have room for a chunk");

/* Either sum may be NULL. */
INLINE void add_row(vreal *first, vreal *second, const real *from, const real *first_weight) {
    KEEP_ADDRESS(from);
    vreal weight = first ? splat_real(first_weight[0]) : (vreal){0};
    vreal earlier = second ? splat_real(first_weight[-1]) : (vreal){0};
    UNROLLED(v, VECTORS) {
        vreal samples = load_real(from + v * LANES);
        if (first && second)
            KEEP_IN_REGISTER(samples);
        if (first)
            first[v] = fma_real(samples, weight, first[v]);
        if (second)
            second[v] = fma_real(samples, earlier, second[v]);
    }
}

static void weigh_down(const sfu_tap_step *sums, void *const rows[], size_t step, size_t count,
                       const sfu_prefetch *prefetch) {
    real *first_target = rows[sums->target], *second_target = rows[sums->target + 1];
    const sfu_tap_run *runs = sums->runs, *runs_end = runs + sums->run_count;
    size_t length = count < CHUNK ? CHUNK : count;
    EACH_CHUNK(at, length, CHUNK) {
        vreal first[VECTORS] = {0}, second[VECTORS] = {0};
        const real *weight = sums->weights;
        sfu_prefetch_samples(prefetch, at, CHUNK);
        for (const sfu_tap_run *run = runs; run < runs_end; run++) {
            void *const *row = rows + run->row, *const *last = row + run->count;
            size_t offset = (size_t)run->column * step + at;
            add_row(first, NULL, (const real *)*row + offset, weight++);
            while (++row < last)
                add_row(first, second, (const real *)*row + offset, weight++);
            add_row(NULL, second, (const real *)*last + offset, weight);
        }
        UNROLLED(v, VECTORS) store_real(first_target + at + v * LANES, first[v]);
        UNROLLED(v, VECTORS) store_real(second_target + at + v * LANES, second[v]);
    }
}

/* ---- A run along a row ---- */

/* The vectors of sums lie LANES pixels apart, so taps that lie LANES apart can share their loads.
 * More than ten sums would spill from the registers. Short rows take fewer. */
enum { MOST_SUMS = 10, MOST_SHARED = 3 };

INLINE void add_shared(int vectors, int taps, vreal sums[], const real *from, size_t stride,
                       const real *weights) {
    vreal splats[MOST_SHARED];
    UNROLLED(tap, taps) splats[tap] = splat_real(weights[tap * LANES]);
    UNROLLED(v, vectors + taps - 1) {
        vreal samples = load_real(from);
        from += stride;
        KEEP_ADDRESS(from);
        if (taps > 1)
            KEEP_IN_REGISTER(samples);
        UNROLLED(later, taps) {
            int tap = taps - 1 - later;
            if (v >= tap && v - tap < vectors)
                sums[v - tap] = fma_real(samples, splats[tap], sums[v - tap]);
        }
    }
}

INLINE void weigh_row(int vectors, real *to, const real *from, const real *weights, size_t taps,
                      size_t step, size_t count, const sfu_prefetch *prefetch) {
    size_t stride = LANES * step, chunk = (size_t)vectors * stride;
    size_t length = count < chunk ? chunk : count;
    EACH_CHUNK(start, length, chunk) {
        for (size_t at = start; at < start + stride; at += LANES) {
            vreal sums[MOST_SUMS] = {0};
            sfu_prefetch_samples(prefetch, start + (at - start) * (size_t)vectors,
                                 (size_t)vectors * LANES);
            for (size_t phase = 0; phase < LANES; phase++) {
                size_t tap = phase;
                for (; tap + 2 * LANES < taps; tap += MOST_SHARED * LANES)
                    add_shared(vectors, 3, sums, from + at + tap * step, stride, weights + tap);
                if (tap + LANES < taps)
                    add_shared(vectors, 2, sums, from + at + tap * step, stride, weights + tap);
                else if (tap < taps)
                    add_shared(vectors, 1, sums, from + at + tap * step, stride, weights + tap);
            }
            UNROLLED(v, vectors) store_real(to + at + (size_t)v * stride, sums[v]);
        }
    }
}

static void weigh_across(const sfu_tap_step *sums, void *const rows[], size_t step, size_t count,
                         const sfu_prefetch *prefetch) {
    size_t taps = (size_t)sums->runs->count;
    for (int i = 0; i < 2; i++) {
        real *to = rows[sums->target + i];
        const real *from = rows[sums->runs->row + i];
        sfu_prefetch half = {0}; /* each of the two passes prefetches every other row */
        for (int row = i; prefetch && row < prefetch->count; row += 2)
            half.rows[half.count++] = prefetch->rows[row];
        if (count >= 2 * MOST_SUMS * LANES * step)
            weigh_row(MOST_SUMS, to, from, sums->weights, taps, step, count, &half);
        else
            weigh_row(VECTORS, to, from, sums->weights, taps, step, count, &half);
    }
}

static void weigh(const sfu_tap_step *sums, void *const rows[], size_t step, size_t count,
                  const sfu_prefetch *prefetch) {
    (sums->is_across ? weigh_across : weigh_down)(sums, rows, step, count, prefetch);
}

const sfu_taps_kernels REAL_KERNEL_TABLE(taps) = {weigh};
