/* The kernels of weighted sums. Samples and weights are short fractions, so every order of adding
 * gives the same bits. */
#include "cpu/convolve/direct_simd.h"
#include "cpu/tile/tiles.h"
#include "ops/harness.h"

enum { INPUTS = 6, ROWS = INPUTS + 2, RUNS = 4, MOST_TAPS = 60, LAST_COLUMN = 6 };

static double plain_sum(const sfu_tap_step *sums, int sum, void *const rows[], sfu_type type,
                        size_t step, size_t i) {
    double total = 0;
    size_t tap = 0;
    for (const sfu_tap_run *run = sums->runs; run < sums->runs + sums->run_count; run++)
        for (int k = 0; k < run->count; k++, tap++)
            total += row_get(sums->weights, type, tap) *
                     row_get(rows[run->row + sum + (sums->is_across ? 0 : k)], type,
                             i + (run->column + (sums->is_across ? k : 0)) * step);
    return total;
}

static void test_weigh(const sfu_taps_kernels *kernels, sfu_type type, bool is_across, size_t count,
                       rng *r) {
    size_t step = random_int(r, 1, 4), wrong = 0;
    sfu_tap_run runs[RUNS];
    for (sfu_tap_run *run = runs; run < runs + RUNS; run++) {
        run->row = random_int(r, 0, INPUTS - 2);
        run->column = is_across ? 0 : random_int(r, 0, LAST_COLUMN);
        run->count = random_int(r, 1, is_across ? MOST_TAPS : INPUTS - 1 - run->row);
    }
    size_t length = SFU_MAX(count, SFU_TAP_CHUNK * step);
    size_t halo = (is_across ? runs->count - 1 : LAST_COLUMN) * step;
    guarded memory[ROWS];
    void *rows[ROWS];
    for (int i = 0; i < ROWS; i++) {
        memory[i] = row_of_reals(type, length + (i < INPUTS ? halo : 0), r);
        rows[i] = memory[i].data;
    }
    guarded weights = row_create(MOST_TAPS * sfu_type_size(type), r);
    for (int i = 0; i < MOST_TAPS; i++)
        row_set(weights.data, type, i, (2 * random_int(r, -8, 8) + 1) / 16.0);
    sfu_tap_step sums = {.target = INPUTS,
                         .is_across = is_across,
                         .run_count = is_across ? 1 : random_int(r, 0, RUNS),
                         .runs = runs,
                         .weights = weights.data};
    kernels->weigh(&sums, rows, step, count, NULL);
    for (int sum = 0; sum < 2; sum++)
        for (size_t i = 0; i < count; i++)
            wrong += !is_near(row_get(rows[INPUTS + sum], type, i),
                              plain_sum(&sums, sum, rows, type, step, i), 0);
    CHECK_THAT(!wrong, "weigh %s in type %d, step %zu", is_across ? "across" : "down", type, step);
    guarded_free(&weights);
    for (int i = 0; i < ROWS; i++)
        guarded_free(&memory[i]);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    for (sfu_type type = SFU_F32; type <= SFU_F64; type++)
        for (int is_across = 0; is_across < 2; is_across++)
            test_weigh(sfu_taps_kernels_for(isa, type == SFU_F64), type, is_across, count, r);
}

int main(void) {
    return for_each_isa_and_count(test);
}
