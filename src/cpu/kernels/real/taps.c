#include "cpu/kernels/real/taps.h"

#include "cpu/simd/real.h"

/* Two sums of six vectors, two weights and one load fill sixteen registers. */
enum { VECTORS = 6, CHUNK = VECTORS * LANES };

INLINE void add_taps(int sums, vreal first[VECTORS], vreal second[VECTORS], const sfu_tap_run *run,
                     const real *weights, void *const rows[], ptrdiff_t step, size_t at) {
    void *const *row = rows + run->row;
    ptrdiff_t offset = run->column * step + (ptrdiff_t)at;
    ptrdiff_t row_step = run->row_step, offset_step = run->column_step * step;
    for (const real *end = weights + 2 * run->count; weights < end;
         weights += 2, row += row_step, offset += offset_step) {
        const real *from = (const real *)*row + offset;
        KEEP_ADDRESS(from);
        vreal first_weight = splat_real(weights[0]), second_weight = splat_real(weights[1]);
        UNROLL for (int v = 0; v < VECTORS; v++) {
            vreal samples = load_real(from + v * LANES);
            if (sums == SFU_BOTH_SUMS)
                KEEP_IN_REGISTER(samples);
            if (sums & SFU_FIRST_SUM)
                first[v] = fma_real(samples, first_weight, first[v]);
            if (sums & SFU_SECOND_SUM)
                second[v] = fma_real(samples, second_weight, second[v]);
        }
    }
}

static void weigh(const sfu_tap_step *sums, void *const rows[], size_t step, size_t count,
                  const sfu_ahead *ahead) {
    real *first_target = rows[sums->targets[0]], *second_target = rows[sums->targets[1]];
    const sfu_tap_run *runs = sums->runs, *runs_end = runs + sums->run_count;
    size_t length = count < CHUNK ? CHUNK : count;
    EACH_CHUNK(at, length, CHUNK) {
        vreal first[VECTORS] = {0}, second[VECTORS] = {0};
        const real *weights = sums->weights;
        sfu_fetch_ahead(ahead, at, CHUNK);
        for (const sfu_tap_run *run = runs; run < runs_end; weights += 2 * run->count, run++) {
            if (run->sums == SFU_BOTH_SUMS)
                add_taps(SFU_BOTH_SUMS, first, second, run, weights, rows, (ptrdiff_t)step, at);
            else if (run->sums == SFU_FIRST_SUM)
                add_taps(SFU_FIRST_SUM, first, second, run, weights, rows, (ptrdiff_t)step, at);
            else
                add_taps(SFU_SECOND_SUM, first, second, run, weights, rows, (ptrdiff_t)step, at);
        }
        UNROLL for (int v = 0; v < VECTORS; v++)
            store_real(first_target + at + v * LANES, first[v]);
        UNROLL for (int v = 0; v < VECTORS; v++)
            store_real(second_target + at + v * LANES, second[v]);
    }
}

const sfu_taps_kernels REAL_KERNEL_TABLE(taps) = {weigh};
