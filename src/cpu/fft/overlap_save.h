/* One sweep of overlap-save over a rectangle. A whole operation is one stage, or two. */
#ifndef SFU_CPU_FFT_OVERLAP_SAVE_H
#define SFU_CPU_FFT_OVERLAP_SAVE_H

#include "cpu/fft/plan.h"
#include "cpu/fft/transform_simd.h"
#include "cpu/tile/tiles.h"

/* One allocation. Arrays of two are indexed by `wide`. */
typedef struct sfu_fft_stage {
    const sfu_operation *operation; /* with the kernels that this stage applies */
    sfu_fft_layout layout;
    sfu_fft_precision precision;
    sfu_fft_transform transforms[2];
    void *spectra[SFU_MAX_KERNELS]; /* in its least precision; NULL if the kernel is in pieces */
} sfu_fft_stage;

/* NULL if memory ran out. */
sfu_fft_stage *sfu_fft_stage_create(const sfu_operation *operation, sfu_fft_layout layout,
                                    sfu_fft_precision precision, sfu_isa isa);

/* The planes of one part between two stages, in their least precision: row by row, and in each row
 * plane by plane. */
typedef struct sfu_fft_store {
    char *reals;
    sfu_rect rect;
    int part;
    bool is_bordered; /* it holds rows of the bordered image, not the source's rows behind them */
} sfu_fft_store;

/* Either store may be NULL, for the job's source and its destination. */
typedef struct sfu_fft_sweep {
    const sfu_cpu_job *job;
    const sfu_fft_stage *stage;
    const sfu_fft_store *from, *to;
} sfu_fft_sweep;

/* Fills `rect`, and reports to `reporter`. Between stores, the tiles start at its corner. */
sfu_status sfu_fft_stage_run(const sfu_fft_sweep *sweep, sfu_rect rect, sfu_reporter reporter,
                             sfu_error *error);

#endif
