/* The least of each run of pixels in a row.
 *
 * A table holds, for every pixel, the least of the run of some length that starts there. A few
 * entries of it give any longer run, since they may overlap. So a run of n pixels takes about
 * log(n) passes. */
#ifndef SFU_CPU_MORPHOLOGY_RUNS_H
#define SFU_CPU_MORPHOLOGY_RUNS_H

#include "cpu/morphology/worker.h"

typedef struct sfu_runs {
    const char *table;
    int32_t length, count; /* of each run, and how many the table has */
    char *buffers[2];      /* for the tables that follow */
} sfu_runs;

/* A row of `count` pixels is the table of runs of 1. Each row of a step has its own buffers. */
static inline sfu_runs sfu_runs_of(const sfu_morphology_worker *worker, int row, const void *pixels,
                                   int32_t count) {
    return (sfu_runs){pixels, 1, count, {worker->tables[row][0], worker->tables[row][1]}};
}

/* The buffer that the current table is not in. */
static inline char *sfu_runs_take_buffer(sfu_runs *runs) {
    char *taken = runs->buffers[0];
    runs->buffers[0] = runs->buffers[1];
    return runs->buffers[1] = taken;
}

/* Finds the terms that give the runs of `length` from pixel `first` on. It first replaces the table
 * with longer runs, until `most` terms will do. The table's runs must not be longer than `length`.
 */
void sfu_runs_terms(sfu_morphology_worker *worker, sfu_runs *runs, int32_t first, int32_t length,
                    int most, sfu_terms *terms);

#endif
