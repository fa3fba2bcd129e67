#include "cpu/kuwahara/sectors_rows_simd.h"

#include "cpu/simd/real.h"
#include "ops/sector.h"

/* ---- Samples out of range ---- */

static bool all_within(const void *samples, double limit, int32_t count) {
    vmask within = ~(vmask){0};
    for (int32_t x = 0; x < count; x += LANES)
        within &= abs_real(load_real((const real *)samples + x)) <= (real)limit;
    return !any_set((vi32)~within);
}

static bool mark_non_finite(void *planes, ptrdiff_t stride, int channels, double limit,
                            int32_t count) {
    vmask any = {0};
    for (real *at = planes; at < (real *)planes + count; at += LANES) {
        vmask within = ~(vmask){0};
        for (int c = 0; c < channels; c++)
            within &= abs_real(load_real(at + c * stride)) <= (real)limit;
        for (int c = 0; c < channels; c++)
            store_real(at + c * stride, keep_real(within, load_real(at + c * stride)));
        store_real(at + channels * stride, keep_real(~within, splat_real(1)));
        any |= ~within;
    }
    return any_set((vi32)any);
}

/* ---- The structure tensor ---- */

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

static void find_tensor(const void *colours, int count_of_colours, ptrdiff_t stride,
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
    enum { AT_ONCE = SFU_SMOOTHED_VECTORS };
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

/* ---- Strips ---- */

_Static_assert(SFU_STRIP_COLUMN_BYTES == BLOCK, "a column is one block of a vector");

/* Transposing within blocks leaves each vector with columns this many bytes apart. */
enum { COLUMN_SPREAD = BLOCK_LANES * BLOCK };

static void to_strip(const void *const rows[], ptrdiff_t first, void *strip, int32_t count) {
    const real *from[BLOCK_LANES];
    UNROLLED(i, BLOCK_LANES) {
        from[i] = (const real *)rows[i] + first;
    }
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        vreal columns[BLOCK_LANES];
        UNROLLED(i, BLOCK_LANES) {
            columns[i] = load_real(from[i] + x);
        }
        transpose_blocks_real(columns);
        UNROLLED(i, BLOCK_LANES) {
            store_blocks((real *)strip + (x + i) * BLOCK_LANES, COLUMN_SPREAD, (vu8)columns[i]);
        }
    }
}

static void from_strip(const void *strip, void *rows, ptrdiff_t row_stride, int32_t count) {
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        vreal lines[BLOCK_LANES];
        UNROLLED(i, BLOCK_LANES) {
            lines[i] =
                (vreal)load_blocks((const real *)strip + (x + i) * BLOCK_LANES, COLUMN_SPREAD);
        }
        transpose_blocks_real(lines);
        UNROLLED(i, BLOCK_LANES) {
            store_real((real *)rows + i * row_stride + x, lines[i]);
        }
    }
}

const sfu_sector_rows_kernels REAL_KERNEL_TABLE(sector_rows) = {
    all_within, mark_non_finite, find_tensor, smooth, to_strip, from_strip};
