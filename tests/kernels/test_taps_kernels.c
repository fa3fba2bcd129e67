/* The kernels of weighted sums. Samples and weights are short fractions, so every order of adding
 * gives the same bits. */
#include "cpu/kernels/real/taps.h"
#include "cpu/tiles.h"
#include "kernels/harness.h"

enum { INPUTS = 4, ROWS = INPUTS + 2, RUNS = 4, MOST_TAPS = 5 * RUNS, LAST_COLUMN = 6 };

static guarded random_row(sfu_type type, size_t length, rng *r) {
    static const double oddities[] = {NAN, INFINITY, -INFINITY};
    guarded row = row_create(length * sfu_type_size(type), r);
    for (size_t i = 0; i < length; i++)
        row_set(row.data, type, i,
                random_one_in(r, 100) ? RANDOM_PICK(r, oddities) : random_int(r, -255, 255));
    return row;
}

static void make_taps(sfu_tap_run runs[RUNS], sfu_tap *tap, sfu_type type, rng *r) {
    for (sfu_tap_run *run = runs; run < runs + RUNS; run++) {
        run->sums = random_int(r, SFU_FIRST_SUM, SFU_BOTH_SUMS);
        run->count = random_int(r, 1, MOST_TAPS / RUNS);
        for (const sfu_tap *end = tap + run->count; tap < end; tap++) {
            tap->row = random_int(r, 0, INPUTS - 1);
            tap->column = random_int(r, 0, LAST_COLUMN);
            for (int sum = 0; sum < 2; sum++)
                row_set(&tap->weights, type, sum, (2 * random_int(r, -8, 8) + 1) / 16.0);
        }
    }
}

static double plain_sum(const sfu_tap_step *sums, int sum, void *const rows[], sfu_type type,
                        size_t step, size_t i) {
    double total = 0;
    const sfu_tap *tap = sums->taps;
    for (const sfu_tap_run *run = sums->runs; run < sums->runs + sums->run_count; run++)
        for (int k = 0; k < run->count; k++, tap++)
            if (run->sums & 1 << sum)
                total += row_get(&tap->weights, type, sum) *
                         row_get(rows[tap->row], type, i + tap->column * step);
    return total;
}

static void test_weigh(const sfu_taps_kernels *kernels, sfu_type type, size_t count, rng *r) {
    size_t step = random_int(r, 1, 4), wrong = 0;
    size_t length = fmax(count, (double)SFU_TAP_CHUNK_BYTES / sfu_type_size(type));
    guarded memory[ROWS];
    void *rows[ROWS];
    for (int i = 0; i < ROWS; i++) {
        memory[i] = random_row(type, length + (i < INPUTS ? LAST_COLUMN * step : 0), r);
        rows[i] = memory[i].data;
    }
    sfu_tap_run runs[RUNS];
    sfu_tap taps[MOST_TAPS];
    make_taps(runs, taps, type, r);
    sfu_tap_step sums = {.targets = {INPUTS, INPUTS + 1},
                         .run_count = random_int(r, 0, RUNS),
                         .runs = runs,
                         .taps = taps};
    kernels->weigh(&sums, rows, step, count);
    for (int sum = 0; sum < 2; sum++)
        for (size_t i = 0; i < count; i++)
            wrong += !is_near(row_get(rows[INPUTS + sum], type, i),
                              plain_sum(&sums, sum, rows, type, step, i), 0);
    CHECK_THAT(!wrong, "weigh in type %d, step %zu", type, step);
    for (int i = 0; i < ROWS; i++)
        guarded_free(&memory[i]);
}

static void test_add(const sfu_taps_kernels *kernels, sfu_type type, size_t count, rng *r) {
    size_t length = sfu_round_up(count, SFU_SLACK / 2 / sfu_type_size(type)), wrong = 0;
    int terms = random_int(r, 1, INPUTS);
    guarded memory[INPUTS], to = row_create(length * sfu_type_size(type), r);
    const void *rows[INPUTS];
    for (int i = 0; i < terms; i++) {
        memory[i] = random_row(type, length, r);
        rows[i] = memory[i].data;
    }
    if (random_one_in(r, 2))
        rows[0] = memcpy(to.data, memory[0].data, to.size);
    kernels->add(to.data, rows, terms, count);
    for (size_t i = 0; i < count; i++) {
        double total = 0;
        for (int term = 0; term < terms; term++)
            total += row_get(memory[term].data, type, i);
        wrong += !is_near(row_get(to.data, type, i), total, 0);
    }
    CHECK_THAT(!wrong, "add of %d rows in type %d", terms, type);
    for (int i = 0; i < terms; i++)
        guarded_free(&memory[i]);
    guarded_free(&to);
}

static void test(sfu_isa isa, size_t count, rng *r) {
    for (sfu_type type = SFU_F32; type <= SFU_F64; type++) {
        test_weigh(sfu_taps_kernels_for(isa, type == SFU_F64), type, count, r);
        test_add(sfu_taps_kernels_for(isa, type == SFU_F64), type, count, r);
    }
}

int main(void) {
    return for_each_isa_and_count(test);
}
