#include "cpu/kuwahara/sectors_tensor_simd.h"

#include <float.h>

#include "cpu/simd/real.h"
#include "ops/sector.h"

/* Differences come first, so that a flat area has no gradient at all. */
INLINE vreal gradient(const real *at, ptrdiff_t along, ptrdiff_t aside) {
    vreal differences[3];
    UNROLLED(i, 3) {
        differences[i] =
            load_real(at + (i - 1) * aside + along) - load_real(at + (i - 1) * aside - along);
    }
    return (differences[0] + differences[2]) * (real)SFU_GRADIENT_SIDE +
           differences[1] * (real)SFU_GRADIENT_MIDDLE;
}

static void from_colours(const void *colours, int count_of_colours, ptrdiff_t stride,
                         ptrdiff_t row_stride, void *tensor, int32_t count) {
    /* Leaves room for the sum over any number of colours. */
    const real limit = (real)((REAL_BITS == 32 ? FLT_MAX : DBL_MAX) * 0x1p-32);
    real *out = tensor;
    for (int32_t x = 0; x < count; x += LANES) {
        vreal e = {0}, f = {0}, g = {0};
        for (int c = 0; c < count_of_colours; c++) {
            const real *at = (const real *)colours + c * stride + x;
            vreal across = gradient(at, 1, row_stride), down = gradient(at, row_stride, 1);
            vmask is_finite = across * across + down * down < limit;
            across = keep_real(is_finite, across);
            down = keep_real(is_finite, down);
            e += across * across;
            f += across * down;
            g += down * down;
        }
        store_real(out + x, e - g);
        store_real(out + stride + x, f + f);
        store_real(out + 2 * stride + x, e + g);
    }
}

static void smooth(const void *middle, ptrdiff_t step, const double *weights, int32_t radius,
                   void *result, int32_t count) {
    enum { AT_ONCE = 4 };
    for (int32_t x = 0; x < count; x += AT_ONCE * LANES) {
        const real *at = (const real *)middle + x;
        vreal sums[AT_ONCE];
        UNROLLED(k, AT_ONCE) {
            sums[k] = load_real(at + k * LANES) * (real)weights[0];
        }
        for (int32_t i = 1; i <= radius; i++) {
            vreal weight = splat_real((real)weights[i]);
            UNROLLED(k, AT_ONCE) {
                sums[k] = fma_real(load_real(at + k * LANES - i * step) +
                                       load_real(at + k * LANES + i * step),
                                   weight, sums[k]);
            }
        }
        UNROLLED(k, AT_ONCE) {
            store_real((real *)result + x + k * LANES, sums[k]);
        }
    }
}

const sfu_tensor_kernels REAL_KERNEL_TABLE(tensor) = {from_colours, smooth};
