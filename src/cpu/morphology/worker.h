/* What the methods of erosion share: their tiles, their buffers and their sweep. */
#ifndef SFU_CPU_MORPHOLOGY_WORKER_H
#define SFU_CPU_MORPHOLOGY_WORKER_H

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
    sfu_ring ring;                      /* as many rows as the footprints of one step cover */
    void *carried[SFU_ORDERED_PLANES];  /* one more such row for each plane */
    void *tables[SFU_ROWS_PER_STEP][2]; /* for runs.h */
    int32_t slice;                      /* of the footprint: the one that the input row is from */
} sfu_morphology_worker;

struct sfu_morphology_method {
    /* Does one plane of a step, and fills its output rows once the sweep is primed. `input` is the
     * step's last row, from the left of the first footprint to the right of the last. It is
     * called for each of the footprint's slices in turn. */
    void (*take_rows)(sfu_morphology_worker *worker, const sfu_sweep *sweep, int plane,
                      const void *input, void *const results[]);
    int rows_per_step;

    /* Input rows are read into the ring. Otherwise its rows have no halo. */
    bool ring_holds_inputs;
};

sfu_status sfu_morphology_run(const sfu_cpu_job *job, const sfu_morphology_method *method,
                              sfu_error *error);

/* Whether a ring of input rows would stay within the limit of scratch memory. */
bool sfu_inputs_fit_ring(const sfu_operation *operation);

#endif
