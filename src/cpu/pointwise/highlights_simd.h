/* The inner loops of ops/highlights.h, on rows of reals. Every row needs a vector of slack. */
#ifndef SFU_CPU_POINTWISE_HIGHLIGHTS_SIMD_H
#define SFU_CPU_POINTWISE_HIGHLIGHTS_SIMD_H

#include "cpu/simd/isa.h"
#include "ops/window.h"

typedef struct sfu_highlights_kernels {
    /* row = max(row, other), which passes over NaN in `other`. */
    void (*maximum)(void *row, const void *other, size_t count);

    /* These turn a row of largest colours into the formula's results. `alpha` may be NULL, and
     * `inputs` are rows of the job's. */
    void (*bright)(const sfu_formula *formula, double white, void *row, const void *alpha,
                   size_t count);
    void (*gains)(const sfu_formula *formula, double white, void *row, void *const inputs[],
                  size_t count);
} sfu_highlights_kernels;

SFU_DECLARE_REAL_KERNELS(highlights)

#endif
