/* How much of a transform's rounding noise an operation can bear. */
#ifndef SFU_CPU_FFT_PRECISION_H
#define SFU_CPU_FFT_PRECISION_H

#include "filters/operation.h"

/* The worst error of a transform there and back, as a share of the tile's peak times the sum of the
 * weights' magnitudes: twenty roundings, which a flat, bright tile of the largest size comes near.
 */
static inline double sfu_fft_noise(bool wide) {
    return 20 * (wide ? 0x1p-53 : 0x1p-24);
}

/* How many times that noise may be magnified before a result leaves its bound. */
double sfu_fft_headroom(const sfu_operation *operation, bool wide);

/* Whether every tile takes double precision, whatever it holds. */
bool sfu_fft_is_wide(const sfu_operation *operation);

/* Whether a result is held to the bound of double precision. */
static inline bool sfu_fft_has_double_bound(const sfu_operation *operation) {
    return operation->type == SFU_F64 || operation->out_type == SFU_F64;
}

#endif
