/* How much of a transform's rounding noise an operation can bear. */
#ifndef SFU_CPU_FFT_PRECISION_H
#define SFU_CPU_FFT_PRECISION_H

#include "ops/operation.h"

/* The worst error of a transform there and back, as a share of the tile's peak times the sum of the
 * weights' magnitudes: twenty roundings, which a flat, bright tile of the largest size comes near.
 */
static inline double sfu_fft_noise(bool is_double) {
    return 20 * (is_double ? 0x1p-53 : 0x1p-24);
}

/* Arrays of two are indexed by `is_double`. */
typedef struct sfu_fft_precision {
    bool is_double; /* otherwise a tile takes double precision only if its samples call for it */
    double headroom[2]; /* how many times that noise may be magnified */

    /* The powers of two from a tile's peak down to that of its quietest window, up to which it
     * takes one transform. Past that its samples are sorted into strata, which end at a gap as
     * wide, or at the given depth. */
    int range[2], depth;
} sfu_fft_precision;

/* For each of the stages that share the operation's bound. */
sfu_fft_precision sfu_fft_precision_for(const sfu_operation *operation, int stages);

#endif
