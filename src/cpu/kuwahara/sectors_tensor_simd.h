/* The structure tensor: three planes, of E - G, 2F and E + G. All rows are scratch. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_TENSOR_SIMD_H
#define SFU_CPU_KUWAHARA_SECTORS_TENSOR_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

#define SFU_TENSOR_PLANES 3

typedef struct sfu_tensor_kernels {
    /* From a row of colour planes and its neighbours on all sides. Planes lie `stride` apart, in
     * `tensor` too. A gradient that is not finite counts for nothing. */
    void (*from_colours)(const void *colours, int count_of_colours, ptrdiff_t stride,
                         ptrdiff_t row_stride, void *tensor, int32_t count);

    /* Weighs samples that lie `step` apart, around `middle`: weights[i] is for those i steps away.
     */
    void (*smooth)(const void *middle, ptrdiff_t step, const double *weights, int32_t radius,
                   void *result, int32_t count);
} sfu_tensor_kernels;

SFU_DECLARE_REAL_KERNELS(tensor)

#endif
