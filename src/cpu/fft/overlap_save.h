/* One correlation over a rectangle, tile by tile. */
#ifndef SFU_CPU_FFT_OVERLAP_SAVE_H
#define SFU_CPU_FFT_OVERLAP_SAVE_H

#include "cpu/fft/plan.h"
#include "cpu/tile/tiles.h"

/* The planes of one part between two correlations, in the plan's least precision. They lie row by
 * row, and within a row plane by plane. */
typedef struct sfu_fft_intermediate {
    char *reals;
    sfu_rect rect;
    int part;
    bool is_bordered; /* its rows are numbered in the bordered image, and not in the source */
} sfu_fft_intermediate;

typedef struct sfu_overlap_save {
    const sfu_fft_plan *plan;
    const sfu_fft_intermediate *from, *to; /* NULL for the job's source and its destination */
    sfu_rect outputs;
    sfu_reporter reporter;
} sfu_overlap_save;

/* With an intermediate, the tiles start at the corner of `outputs`. */
sfu_status sfu_overlap_save_run(const sfu_cpu_job *job, const sfu_overlap_save *correlation,
                                sfu_error *error);

#endif
