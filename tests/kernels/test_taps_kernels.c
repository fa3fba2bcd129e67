/* The kernels of weighted sums. Samples and weights are short fractions, so every order of adding
 * gives the same bits. */
#include "cpu/kernels/real/taps.h"
#include "cpu/tiles.h"
#include "kernels/harness.h"

enum { INPUTS = 4, ROWS = INPUTS + 2, RUNS = 4, MOST_TAPS = 5 * RUNS, LAST_COLUMN = 6 };

/* A start and a step that keep `count` taps from 0 to `last`. */
static void make_steps(int32_t *start, int32_t *step, int count, int last, rng *r) {
    *start = random_int(r, 0, last);
    *step = count == 1 ? 0 : (random_int(r, 0, last) - *start) / (count - 1);
}

static void make_taps(sfu_tap_run runs[RUNS], void *weights, sfu_type type, rng *r) {
    for (sfu_tap_run *run = runs; run < runs + RUNS; run++) {
        run->sums = random_int(r, SFU_FIRST_SUM, SFU_BOTH_SUMS);
        run->count = random_int(r, 1, MOST_TAPS / RUNS);
        make_steps(&run->row, &run->row_step, run->count, INPUTS - 1, r);
        make_steps(&run->column, &run->column_step, run->count, LAST_COLUMN, r);
    }
    for (int i = 0; i < 2 * MOST_TAPS; i++)
        row_set(weights, type, i, (2 * random_int(r, -8, 8) + 1) / 16.0);
}

static double plain_sum(const sfu_tap_step *sums, int sum, void *const rows[], sfu_type type,
                        size_t step, size_t i) {
    double total = 0;
    size_t tap = 0;
    for (const sfu_tap_run *run = sums->runs; run < sums->runs + sums->run_count; run++)
        for (int k = 0; k < run->count; k++, tap++)
            if (run->sums & 1 << sum)
                total += row_get(sums->weights, type, 2 * tap + sum) *
                         row_get(rows[run->row + k * run->row_step], type,
                                 i + (run->column + k * run->column_step) * step);
    return total;
}

static void test_weigh(const sfu_taps_kernels *kernels, sfu_type type, size_t count, rng *r) {
    size_t step = random_int(r, 1, 4), wrong = 0;
    size_t length = fmax(count, (double)SFU_TAP_CHUNK_BYTES / sfu_type_size(type));
    guarded memory[ROWS];
    void *rows[ROWS];
    for (int i = 0; i < ROWS; i++) {
        memory[i] = row_of_reals(type, length + (i < INPUTS ? LAST_COLUMN * step : 0), r);
        rows[i] = memory[i].data;
    }
    sfu_tap_run runs[RUNS];
    guarded weights = row_create(2 * MOST_TAPS * sfu_type_size(type), r);
    make_taps(runs, weights.data, type, r);
    sfu_tap_step sums = {.targets = {INPUTS, INPUTS + 1},
                         .run_count = random_int(r, 0, RUNS),
                         .runs = runs,
                         .weights = weights.data};
    kernels->weigh(&sums, rows, step, count, NULL);
    for (int sum = 0; sum < 2; sum++)
        for (size_t i = 0; i < count; i++)
            wrong += !is_near(row_get(rows[INPUTS + sum], type, i),
                              plain_sum(&sums, sum, rows, type, step, i), 0);
    CHECK_THAT(!wrong, "weigh in type %d, step %zu", type, step);
    guarded_free(&weights);
    for (int i = 0; i < ROWS; i++)
        guarded_free(&memory[i]);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    for (sfu_type type = SFU_F32; type <= SFU_F64; type++) {
        test_weigh(sfu_taps_kernels_for(isa, type == SFU_F64), type, count, r);
    }
}

int main(void) {
    return for_each_isa_and_count(test);
}
