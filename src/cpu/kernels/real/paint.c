#include "cpu/kernels/real/paint.h"

#include "cpu/simd/real.h"

static void premultiply(void *planes, ptrdiff_t stride, int colours, double opaque, int32_t count) {
    const real rounder = (real)(sizeof(real) == sizeof(float) ? 0x1.8p23 : 0x1.8p52);
    real *row = planes, *alphas = row + colours * stride;
    for (int32_t x = 0; x < count; x += LANES) {
        vreal alpha = load_real(alphas + x);
        for (real *colour = row + x; colour < alphas; colour += stride)
            store_real(colour, load_real(colour) * alpha);
        if (opaque != 1)
            store_real(alphas + x, (alpha * (real)opaque + rounder) - rounder);
    }
}

static void unpremultiply(void *planes, ptrdiff_t stride, int colours, double opaque,
                          int32_t count) {
    real *row = planes, *alphas = row + colours * stride;
    for (int32_t x = 0; x < count; x += LANES) {
        vreal alpha = load_real(alphas + x) / (real)opaque;
        for (real *colour = row + x; colour < alphas; colour += stride)
            store_real(colour, keep_real(alpha != 0, load_real(colour) / alpha));
        store_real(alphas + x, alpha);
    }
}

static void leave_out_nan(void *planes, ptrdiff_t stride, int channels, void *present,
                          int32_t count) {
    real *row = planes, *flags = present;
    for (int32_t x = 0; x < count; x += LANES) {
        vmask valid = ~(vmask){0};
        for (int c = 0; c < channels; c++)
            valid &= abs_real(load_real(row + c * stride + x)) >= 0;
        for (int c = 0; c < channels; c++)
            store_real(row + c * stride + x, keep_real(valid, load_real(row + c * stride + x)));
        store_real(flags + x, keep_real(valid, load_real(flags + x)));
    }
}

const sfu_paint_kernels REAL_KERNEL_TABLE(paint) = {premultiply, unpremultiply, leave_out_nan};
