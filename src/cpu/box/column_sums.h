/* Exact window sums of integers, row after row of a tile: running sums down the columns, then a
 * prefix sum along the row. */
#ifndef SFU_CPU_BOX_RUNNING_SUMS_H
#define SFU_CPU_BOX_RUNNING_SUMS_H

#include "cpu/box/integer_simd.h"
#include "cpu/tile/rows.h"

/* Columns of the tile's input. The margins beside the image go on their own, so that the middle can
 * be read where it lies. */
typedef struct sfu_stretch {
    int32_t x, width;
    size_t at, count; /* in samples */
    bool is_blank;    /* all zeros, or empty */
    const void *entering[SFU_GROUP], *leaving[SFU_GROUP];
} sfu_stretch;

enum { SFU_STRETCHES = 3 };

/* The first member of a method's worker. */
typedef struct sfu_mean_sweep sfu_mean_sweep;
struct sfu_mean_sweep {
    const sfu_cpu_job *job;
    const sfu_mean_lanes *lanes;

    /* Stores a row of output, whose windows are `height` high. It must call sfu_mean_sweep_advance
     * once for each of the channels' rows. */
    void (*write)(sfu_mean_sweep *sweep, sfu_span span, int32_t height);

    sfu_channels channels;
    int step;
    float *widths; /* of each sample's window; with alpha, of each pixel's */

    /* With alpha, rows always hold whole pixels with alpha last. Other layouts pass through these.
     */
    bool repacks;
    void *planes[SFU_GROUP];

    /* The rest is private. */
    sfu_halo reach;
    sfu_stretch stretches[SFU_STRETCHES];
    size_t lead;
    void *entering[SFU_GROUP], *leaving[SFU_GROUP];
    char *columns[SFU_GROUP];
    char *sums;        /* what lies before them is 0, and is where the first window starts */
    const char *zeros; /* as long as any row */
};

/* `job`, `lanes` and `write` must be set. */
void sfu_mean_sweep_set_up(sfu_mean_sweep *sweep, int32_t width, sfu_arena *arena);

/* The sum of each window is ends[i] - starts[i]. */
typedef struct sfu_windows {
    const char *ends, *starts;
} sfu_windows;

/* The result lasts until the next call. */
sfu_windows sfu_mean_sweep_advance(const sfu_mean_sweep *sweep, int row, sfu_span span);

/* `tiling` gives the worker's size and set-up. */
sfu_status sfu_mean_sweep_run(const sfu_cpu_job *job, sfu_tiling tiling, sfu_error *error);

#endif
