/* `real` is float or double: a file that defines a REAL_KERNEL_TABLE is compiled once for each. */
#ifndef SFU_CPU_SIMD_REAL_H
#define SFU_CPU_SIMD_REAL_H

#include <float.h>

#include "cpu/simd/simd.h"

#if REAL_BITS == 32
typedef float real;
typedef vf32 vreal;
typedef vi32 vmask;
#define REAL_SUFFIX _f32
#define REAL_EPSILON FLT_EPSILON
#else
typedef double real;
typedef vf64 vreal;
typedef vi64 vmask;
#define REAL_SUFFIX _f64
#define REAL_EPSILON DBL_EPSILON
#endif

enum { LANES = SIMD_BYTES / sizeof(real) };

#define REAL_NAME(name) SIMD_PASTE(name, REAL_SUFFIX, , , )
#define load_real REAL_NAME(load)
#define store_real REAL_NAME(store)
#define splat_real REAL_NAME(splat)
#define select_real REAL_NAME(select)
#define fma_real REAL_NAME(fma)
#define fnma_real REAL_NAME(fnma)
#define min_real REAL_NAME(min)
#define max_real REAL_NAME(max)
#define running_sum_real REAL_NAME(running_sum)
#define sqrt_real REAL_NAME(sqrt)
#define all_negative_real REAL_NAME(all_negative)
#define transpose_real REAL_NAME(transpose)

/* Transposes a square within each block of 16 bytes, given as many vectors as a block has lanes. */
enum { BLOCK_LANES = 16 / sizeof(real) };
#if SIMD_BYTES == 16
#define transpose_blocks_real transpose_real
#else
#define transpose_blocks_real REAL_NAME(transpose_blocks)
#endif

INLINE vreal abs_real(vreal value) {
    return (vreal)((vmask)value & ~(vmask)splat_real((real)-0.0));
}

/* 0 where the mask is not set. */
INLINE vreal keep_real(vmask where, vreal value) {
    return (vreal)(where & (vmask)value);
}

/* Adding this and truncating rounds halves up, and what lies just below a half down. */
#define NEARLY_HALF ((real)0.5 - REAL_EPSILON / 4)

/* What truncates to the nearest level from 0 to `full`. NaN gives 0. */
INLINE vreal before_truncation(vreal value, real full) {
    return min_real(max_real(value, splat_real(0)), splat_real(full)) + NEARLY_HALF;
}

#define REAL_KERNEL_TABLE(family) SIMD_PASTE(sfu_, family, _, SIMD_ISA, REAL_SUFFIX)

#endif
