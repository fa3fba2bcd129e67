/* What the ways of correlating planes with kernels share. */
#ifndef SFU_GPU_COMMON_CORRELATION_H
#define SFU_GPU_COMMON_CORRELATION_H

#include "gpu/common/planes.h"

/* One way to correlate planes with up to four kernels of one size. */
typedef struct sfu_correlator {
    sfu_method method; /* direct, separable or fft */
    size_t records;    /* where its kernels' records start in the table */
    gpu_window window;
    double cost; /* instructions for each sample */
    bool has_negative;

    int32_t row_weights; /* separable: their offset in a record; `window` has the column's */

    int bits_x, bits_y;  /* fft: log2 of a tile's sides */
    sfu_size part, step; /* fft: how much of a kernel a tile takes, and the outputs that it gives */
    int32_t twiddles;    /* fft: their offset from the records */
    bool keeps_spectra;  /* fft: the table has those of the kernels, at this computed index */
    size_t spectra;
} sfu_correlator;

/* A correlator, and what the planes that it is given hold. */
typedef struct sfu_correlation {
    const sfu_correlator *correlator;
    gpu_format format;
    gpu_layout layout;
    bool needs_ranges;           /* the samples may be negative, outliers, or not finite */
    bool may_be_ill_conditioned; /* the sums may be divided by very small ones */
} sfu_correlation;

static inline bool sfu_needs_ranges(const sfu_format *format) {
    return sfu_may_be_non_finite(format) || !sfu_is_unsigned(format->type);
}

#endif
