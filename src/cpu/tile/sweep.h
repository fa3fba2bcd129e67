/* A window sliding down a tile. The sweep says which row enters and which is due, primes the window
 * with the rows above the tile, names the rows to prefetch, and stops if the job is cancelled:
 *
 *     sfu_sweep sweep = sfu_sweep_start(job, tile, halo, 1, work);
 *     while (sfu_sweep_next(&sweep)) {
 *         read sweep.input into row sweep.input.y of a ring;
 *         if (sweep.is_primed)
 *             write sweep.output from the ring's window at sweep.output.y - halo.top;
 *     }
 */
#ifndef SFU_CPU_TILE_SWEEP_H
#define SFU_CPU_TILE_SWEEP_H

#include "cpu/tile/rows.h"

typedef struct sfu_sweep {
    /* The row that enters in this step, with its halo, and the output row whose window it
     * completes. If a step takes several rows, these are the first of them. */
    sfu_span input, output;
    bool is_primed; /* false while `output` still lies above the tile */

    /* The rest is private. */
    const sfu_job *job;
    const sfu_tile *tile;
    int32_t rows_per_step;
    int64_t work_left, work_per_step; /* until it next asks whether the job is cancelled */
} sfu_sweep;

/* `work` is roughly the arithmetic operations for each pixel, and only sets how often the sweep
 * polls for cancellation. With several rows per step, the first primed step starts at the tile's
 * top, and the last may end below its bottom. */
sfu_sweep sfu_sweep_start(const sfu_cpu_job *job, const sfu_tile *tile, sfu_halo halo,
                          int32_t rows_per_step, int64_t work);

/* Moves down one step. False at the end of the tile, or if the job was cancelled. */
bool sfu_sweep_next(sfu_sweep *sweep);

/* The output rows of this step that lie within the tile, once it is primed. */
static inline int32_t sfu_sweep_output_rows(const sfu_sweep *sweep) {
    sfu_rect rect = sweep->tile->rect;
    return SFU_MIN(sweep->rows_per_step, rect.y + rect.height - sweep->output.y);
}

/* What an inner loop should prefetch while it works on one of the channels' rows: the `inputs` rows
 * of the source and the `outputs` rows of the destination that follow this step. */
sfu_prefetch sfu_sweep_prefetch(const sfu_sweep *sweep, sfu_channels channels, int row, int inputs,
                                int outputs);

#endif
