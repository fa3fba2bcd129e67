/* Stencils: loops that are compiled for one small window, and make a few rows in each step.
 *
 * Copying each row to add its border would take about as long as a 3 x 3 stencil does. So where the
 * samples need no conversion, such a stencil reads the source itself. Only the windows of the
 * tile's first and last columns are copied, into one short row that the loop runs on separately. */
#ifndef SFU_CPU_TILE_STENCIL_H
#define SFU_CPU_TILE_STENCIL_H

#include "cpu/tile/stencil_simd.h"
#include "cpu/tile/sweep.h"

/* Sets what a step prefetches while it works on one of the channels' rows. */
void sfu_stencil_find_upcoming(const sfu_sweep *sweep, int32_t depth, sfu_channels channels,
                               int row, sfu_stencil_step *step);

/* A loop that picks a sample, by its order, from the 3 x 3 or 3 x 3 x 3 around each pixel. */
typedef struct sfu_stencil {
    sfu_stencil_loop *loop;
    int32_t rows; /* in each step: 2, or SFU_STENCIL_ROWS */
    int32_t depth;

    /* For a loop that keeps the two rows that the next step shares with it, in at most
     * SFU_STENCIL_KEPT_VECTORS for each vector of a row. Otherwise NULL. */
    void *kept;
} sfu_stencil;

/* Runs it from the top of the tile for as long as it can, and returns the part that is left. That
 * is the whole tile unless the samples are packed, keep their type, and have no alpha and no
 * nodata. An f32 is given to the loop as an i32, so it stops at one that is negative or not finite.
 * `spare` has room for one row of the tile, with all its channels. */
sfu_tile sfu_stencil_run(const sfu_cpu_job *job, const sfu_tile *tile, sfu_stencil stencil,
                         void *spare);

#endif
