#include "cpu/kernels/real/taps.h"

#include "cpu/simd/real.h"

/* Two sums of six vectors, two weights and one load fill sixteen registers. */
enum { VECTORS = 6, CHUNK = VECTORS * LANES };

INLINE vreal weight_of(const sfu_tap *tap, int sum) {
    return splat_real(((const real *)&tap->weights)[sum]);
}

INLINE void add_taps(int sums, vreal first[VECTORS], vreal second[VECTORS], const sfu_tap *tap,
                     const sfu_tap *end, void *const rows[], size_t step, size_t at) {
    for (; tap < end; tap++) {
        const real *from = (const real *)rows[tap->row] + (size_t)tap->column * step + at;
        vreal first_weight = weight_of(tap, 0), second_weight = weight_of(tap, 1);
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

static void weigh(const sfu_tap_step *sums, void *const rows[], size_t step, size_t count) {
    real *first_target = rows[sums->targets[0]], *second_target = rows[sums->targets[1]];
    const sfu_tap_run *runs = sums->runs, *runs_end = runs + sums->run_count;
    size_t length = count < CHUNK ? CHUNK : count;
    EACH_CHUNK(at, length, CHUNK) {
        vreal first[VECTORS] = {0}, second[VECTORS] = {0};
        const sfu_tap *tap = sums->taps;
        for (const sfu_tap_run *run = runs; run < runs_end; tap += run->count, run++) {
            if (run->sums == SFU_BOTH_SUMS)
                add_taps(SFU_BOTH_SUMS, first, second, tap, tap + run->count, rows, step, at);
            else if (run->sums == SFU_FIRST_SUM)
                add_taps(SFU_FIRST_SUM, first, second, tap, tap + run->count, rows, step, at);
            else
                add_taps(SFU_SECOND_SUM, first, second, tap, tap + run->count, rows, step, at);
        }
        UNROLL for (int v = 0; v < VECTORS; v++)
            store_real(first_target + at + v * LANES, first[v]);
        UNROLL for (int v = 0; v < VECTORS; v++)
            store_real(second_target + at + v * LANES, second[v]);
    }
}

static void add(void *to, const void *const rows[], int terms, size_t count) {
    enum { ABREAST = 4 };
    for (size_t at = 0; at < count; at += ABREAST * LANES) {
        vreal sums[ABREAST];
        UNROLL for (int v = 0; v < ABREAST; v++) sums[v] =
            load_real((const real *)rows[0] + at + v * LANES);
        for (int term = 1; term < terms; term++) {
            UNROLL for (int v = 0; v < ABREAST; v++) sums[v] +=
                load_real((const real *)rows[term] + at + v * LANES);
        }
        UNROLL for (int v = 0; v < ABREAST; v++) store_real((real *)to + at + v * LANES, sums[v]);
    }
}

const sfu_taps_kernels REAL_KERNEL_TABLE(taps) = {weigh, add};
