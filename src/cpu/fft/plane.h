/* Correlating one plane of a tile so that no sample disturbs an output that does not weigh it. */
#ifndef SFU_CPU_FFT_PLANE_H
#define SFU_CPU_FFT_PLANE_H

#include "cpu/fft/plan.h"
#include "cpu/fft/range_simd.h"
#include "cpu/tile/pixels.h"

/* Every buffer that is called a tile has room for doubles, and holds reals of the current
 * precision. Results replace the samples, starting from the tile's top left corner. */
typedef struct sfu_fft_plane {
    void *samples, *sums; /* tiles; the second keeps results while more samples are read */
    int kernel;
    bool is_divisor; /* other planes will be divided by it, so its zeros must be exact */
    bool is_even;    /* only a mask makes any of its blocks quiet, so they need no care */
    double peak;     /* of the finite samples that have been filtered */
} sfu_fft_plane;

typedef struct sfu_fft_spectrum {
    const sfu_kernel *kernel;
    sfu_rect piece;
    bool is_double;
    void *values;
} sfu_fft_spectrum;

/* One thread's buffers, and the outputs that it is making. */
typedef struct sfu_fft_correlator {
    const sfu_fft_plan *plan;

    /* The caller sets these. */
    sfu_worker *thread;
    sfu_rect outputs, piece;
    bool is_double;
    const sfu_fft_transform *transform;
    const sfu_range_kernels *range;
    const sfu_pixels *mask_reader; /* if the outputs will be multiplied by the mask; or NULL */

    double *rows[2], *taps;
    void *scratch;                   /* for the transform */
    void *counts, *signs;            /* tiles, for non-finite samples */
    double *band, *reach, *band_sum; /* tiles, for magnitude bands */

    /* For each role, the last spectrum that was needed and is not in the plan. */
    sfu_fft_spectrum cached[SFU_TAP_ROLES];
} sfu_fft_correlator;

void sfu_fft_correlator_set_up(sfu_fft_correlator *correlator, const sfu_fft_plan *plan,
                               sfu_arena *arena);

/* The part of the bordered image that the current piece of the kernel meets. */
static inline sfu_rect sfu_fft_inputs(const sfu_fft_correlator *correlator) {
    const sfu_fft_layout *layout = &correlator->plan->layout;
    sfu_rect out = correlator->outputs, piece = correlator->piece;
    return (sfu_rect){out.x + layout->x.first + piece.x, out.y + layout->y.first + piece.y,
                      out.width + piece.width - 1, out.height + piece.height - 1};
}

/* The number of reals in the rows of a tile that hold results. */
static inline size_t sfu_fft_result_count(const sfu_fft_correlator *correlator) {
    return (size_t)correlator->transform->pitch * correlator->outputs.height;
}

/* The least magnitude among a tile's results. */
double sfu_fft_least_result(const sfu_fft_correlator *correlator, const void *tile);

/* Correlates a tile with the current piece of a kernel in one transform, with no safeguards. */
void sfu_fft_correlate(sfu_fft_correlator *correlator, int kernel, sfu_tap_role role, void *tile);

/* Whether a plane's samples are finite, and so close in magnitude that one transform serves. */
bool sfu_fft_is_even(const sfu_fft_correlator *correlator, const sfu_fft_plane *plane);

/* sfu_fft_correlate with safeguards, for a plane's samples. It updates the peak. Returns false if
 * single precision will not do, and then the samples must be read again. */
bool sfu_fft_filter_plane(sfu_fft_correlator *correlator, sfu_fft_plane *plane);

#endif
