#include "cpu/morphology/runs.h"

/* Each table's runs are up to this many times as long as those of the one before. */
#define RADIX 4

static void find_terms(const sfu_runs *runs, size_t step, int32_t first, int32_t length,
                       sfu_terms *terms) {
    int32_t last = first + length - runs->length;
    terms->count = 0;
    for (int32_t x = first; x < last; x += runs->length)
        terms->rows[terms->count++] = runs->table + (size_t)x * step;
    terms->rows[terms->count++] = runs->table + (size_t)last * step;
}

void sfu_runs_terms(sfu_morphology_worker *worker, sfu_runs *runs, int32_t first, int32_t length,
                    int most, sfu_terms *terms) {
    size_t step = worker->rows.ordering.step;
    while (length > most * runs->length) {
        int32_t longer = SFU_MIN(RADIX * runs->length, length);
        find_terms(runs, step, 0, longer, terms);
        char *table = sfu_runs_take_buffer(runs);
        runs->table = table;
        runs->count -= longer - runs->length;
        runs->length = longer;
        worker->rows.loops->combine(table, terms, (size_t)runs->count * step, &worker->prefetch);
    }
    find_terms(runs, step, first, length, terms);
}
