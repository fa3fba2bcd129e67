/* What the methods of erosion share: their sweep over tiles, and the least of each run in a row.
 *
 * A table holds, for every pixel, the least of the run of some length that starts there. A few
 * entries of it give any longer run, since they may overlap. So a run of n pixels takes about
 * log(n) passes. */
#ifndef SFU_CPU_MORPHOLOGY_RUNS_H
#define SFU_CPU_MORPHOLOGY_RUNS_H

#include "cpu/morphology/ordered_rows.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

typedef struct sfu_morphology_method sfu_morphology_method;

typedef struct sfu_morphology_worker {
    const sfu_cpu_job *job;
    const sfu_morphology_method *method;
    const void *state; /* from the method's `prepare` */
    sfu_ordered_rows rows;
    sfu_paced_prefetch prefetch;
    sfu_ring ring;                     /* as many rows as the footprint is high */
    void *carried[SFU_ORDERED_PLANES]; /* rows like the ring's, for the method's own use */
    void *tables[2];
    bool latest_table;
} sfu_morphology_worker;

struct sfu_morphology_method {
    /* Takes one plane of the sweep's input row, which is as wide as the footprint's bounds need. It
     * fills `result` with the output row, unless that is NULL because the sweep is not primed. */
    void (*take_row)(sfu_morphology_worker *worker, const sfu_sweep *sweep, int plane,
                     const void *input, void *result);

    /* Input rows are read into the ring. Otherwise its rows have no halo. */
    bool ring_holds_inputs;
};

sfu_status sfu_morphology_run(const sfu_cpu_job *job, const sfu_morphology_method *method,
                              sfu_error *error);

/* Whether a ring of input rows would stay within the limit of scratch memory. */
bool sfu_inputs_fit_ring(const sfu_operation *operation);

/* A row of the source is the table of runs of 1. */
typedef struct sfu_runs {
    const char *table;
    int32_t length, count; /* of each run, and how many the table has */
} sfu_runs;

/* The terms that give the runs of `length` from pixel `first` on. It first replaces the table with
 * longer runs, until `most` terms will do. The table's runs must not be longer than `length`. */
sfu_terms sfu_runs_terms(sfu_morphology_worker *worker, sfu_runs *runs, int32_t first,
                         int32_t length, int most);

/* The worker's two tables take turns. */
static inline char *sfu_take_table(sfu_morphology_worker *worker) {
    worker->latest_table = !worker->latest_table;
    return worker->tables[worker->latest_table];
}

#endif
