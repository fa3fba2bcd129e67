/* The inner loops of the pointwise formulas. Each touches exactly `count` samples. */
#ifndef SFU_CPU_POINTWISE_FORMULA_SIMD_H
#define SFU_CPU_POINTWISE_FORMULA_SIMD_H

#include <stddef.h>

#include "base/types.h"
#include "cpu/simd/isa.h"

typedef struct sfu_formula_kernels {
    /* to = a - b, indexed by sfu_type, or NULL for a type that must be widened first. Unsigned
     * integers stop at 0. `to` may be one of the other rows. */
    void (*subtract[SFU_TYPE_SLOTS])(void *to, const void *a, const void *b, size_t count);
} sfu_formula_kernels;

SFU_DECLARE_KERNELS(formula)

#endif
