#include "cpu/kuwahara/pixel_rows_simd.h"

#include <math.h>

#include "cpu/simd/real.h"

static void premultiply(void *planes, ptrdiff_t stride, int colours, double opaque, int32_t count) {
    const real rounder = (real)(sizeof(real) == sizeof(float) ? 0x1.8p23 : 0x1.8p52);
    real *row = planes, *alphas = row + colours * stride;
    for (int32_t x = 0; x < count; x += LANES) {
        vreal alpha = load_real(alphas + x);
        for (real *colour = row + x; colour < alphas; colour += stride)
            store_real(colour, keep_real(alpha != 0, load_real(colour) * alpha));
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

/* Clears the pixels of one vector in which a magnitude is not at most `limit`, and says which stay.
 */
INLINE vmask keep_within(real *at, ptrdiff_t stride, int channels, real limit) {
    vmask within = ~(vmask){0};
    for (int c = 0; c < channels; c++)
        within &= abs_real(load_real(at + c * stride)) <= limit;
    for (int c = 0; c < channels; c++)
        store_real(at + c * stride, keep_real(within, load_real(at + c * stride)));
    return within;
}

static void leave_out_nan(void *planes, ptrdiff_t stride, int channels, void *present,
                          int32_t count) {
    real *flags = present;
    for (int32_t x = 0; x < count; x += LANES) {
        vmask valid = keep_within((real *)planes + x, stride, channels, INFINITY);
        store_real(flags + x, keep_real(valid, load_real(flags + x)));
    }
}

static bool all_within(const void *samples, double limit, int32_t count) {
    vmask within = ~(vmask){0};
    for (int32_t x = 0; x < count; x += LANES)
        within &= abs_real(load_real((const real *)samples + x)) <= (real)limit;
    return !any_set((vi32)~within);
}

static bool mark_spoilt(void *planes, ptrdiff_t stride, int channels, double limit, int32_t count) {
    vmask any = {0};
    for (real *at = planes; at < (real *)planes + count; at += LANES) {
        vmask spoilt = ~keep_within(at, stride, channels, (real)limit);
        store_real(at + channels * stride, keep_real(spoilt, splat_real(1)));
        any |= spoilt;
    }
    return any_set((vi32)any);
}

const sfu_paint_kernels REAL_KERNEL_TABLE(paint) = {premultiply, unpremultiply, leave_out_nan,
                                                    all_within, mark_spoilt};
