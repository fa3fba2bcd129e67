/* The driver of the methods that sum bytes in 16-bit lanes, of which a vector has twice as many as
 * it has floats. It sweeps each tile, and widens the source's rows into a ring. */
#ifndef SFU_CPU_CONVOLVE_FIXED_H
#define SFU_CPU_CONVOLVE_FIXED_H

#include "cpu/convolve/bytes.h"
#include "cpu/convolve/fixed_simd.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

/* The first ring holds the source. A method may use the others as it likes. */
enum { SFU_SOURCE_RING, SFU_FIXED_RINGS = 4 };

typedef struct sfu_fixed_worker {
    const sfu_cpu_job *job;
    const sfu_fixed_kernels *kernels;
    sfu_planes planes;
    sfu_sweep sweep;
    sfu_ring rings[SFU_FIXED_RINGS];
    void *stored[SFU_GROUP], *results[SFU_GROUP];
} sfu_fixed_worker;

/* The first member of a method's state. */
typedef struct sfu_fixed_method {
    sfu_halo halo;
    int32_t ring_rows[SFU_FIXED_RINGS]; /* 0 for a ring that it does not use */
    int32_t row_samples;                /* of a good tile */
    bool is_paired;                     /* rows enter by to_pairs, instead of to_fixed */

    /* Called when a row has entered. It writes the sweep's output, if the sweep is primed. */
    void (*step)(const sfu_fixed_worker *worker);
} sfu_fixed_method;

sfu_status sfu_fixed_run(const sfu_cpu_job *job, sfu_error *error);

#endif
