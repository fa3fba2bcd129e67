/* What the two separable convolutions of bytes share. */
#ifndef SFU_CPU_CONVOLVE_FIXED_SEPARABLE_H
#define SFU_CPU_CONVOLVE_FIXED_SEPARABLE_H

#include "cpu/convolve/fixed_simd.h"
#include "ops/operation.h"

/* Scales symmetric weights to a sum of 1, and drops the negligible ones at either end. */
sfu_fixed_weights sfu_quantize_symmetric(const double *weights, int32_t radius);

/* Why fixed point cannot do the operation as a Gaussian, or NULL if it can. */
const char *sfu_why_not_fixed_gaussian(const sfu_operation *operation);

/* For cost models. Vectors of 64 bytes gain less than twice, since every unaligned one spans two
 * cache lines. */
static inline int sfu_unaligned_bytes(sfu_isa isa) {
    return SFU_MIN(sfu_isa_vector_bytes(isa), 42);
}

#endif
