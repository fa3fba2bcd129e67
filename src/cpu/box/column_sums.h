/* The sums behind running_sums.c: a running sum down each column, and their prefix sums. */
#ifndef SFU_CPU_BOX_COLUMN_SUMS_H
#define SFU_CPU_BOX_COLUMN_SUMS_H

#include "cpu/box/integer_simd.h"
#include "cpu/tile/sweep.h"

/* Some columns of a tile's input. The margins beside the image are segments of their own, so that
 * the middle can be read without a copy. */
typedef struct sfu_segment {
    int32_t x, width;
    size_t at, count; /* in samples */
    bool is_blank;    /* all zeros, or empty */
    const void *entering[SFU_GROUP], *leaving[SFU_GROUP];
} sfu_segment;

typedef struct sfu_column_sums {
    const sfu_cpu_job *job;
    const sfu_mean_lanes *lanes;
    sfu_halo reach;
    sfu_channels channels;

    /* With alpha, a row always holds whole pixels with alpha last. Other layouts are repacked. */
    bool repacks;
    void *planes[SFU_GROUP];

    /* The rest is private. */
    sfu_segment segments[3];
    size_t lead; /* unused samples before the first sum, which align the middle segment */
    void *entering[SFU_GROUP], *leaving[SFU_GROUP], *columns[SFU_GROUP];
    char *prefixes;    /* preceded by zeros, at which the first window starts */
    const char *zeros; /* as long as any row */
} sfu_column_sums;

void sfu_column_sums_set_up(sfu_column_sums *sums, const sfu_cpu_job *job,
                            const sfu_mean_lanes *lanes, int32_t width, sfu_arena *arena);
void sfu_column_sums_start(sfu_column_sums *sums, const sfu_tile *tile);

/* Reads the rows that enter and leave the window in one step of a sweep. */
void sfu_column_sums_read(sfu_column_sums *sums, const sfu_sweep *sweep);

/* The sum of window i is ends[i] - starts[i]. */
typedef struct sfu_windows {
    const void *ends, *starts;
} sfu_windows;

/* Call it for each of the channels' rows in a primed step. The result lasts until the next call. */
sfu_windows sfu_column_sums_slide(const sfu_column_sums *sums, const sfu_sweep *sweep, int row);

#endif
