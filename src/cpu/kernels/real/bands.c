#include "cpu/kernels/real/bands.h"

#include "cpu/simd/real.h"

_Static_assert(SFU_BAND_COLUMN_BYTES == BLOCK, "a column is one block of a vector");

/* Transposing within blocks leaves each vector with columns this many bytes apart. */
enum { COLUMN_SPREAD = BLOCK_LANES * BLOCK };

INLINE void stack_rows(const real *rows, ptrdiff_t row_stride, real *band, real *squares,
                       bool has_squares, int32_t count) {
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        vreal columns[BLOCK_LANES];
        UNROLLED(i, BLOCK_LANES) {
            columns[i] = load_real(rows + i * row_stride + x);
        }
        transpose_blocks_real(columns);
        UNROLLED(i, BLOCK_LANES) {
            vreal samples = has_squares ? columns[i] - SFU_MIDDLE_LEVEL : columns[i];
            store_blocks(band + (x + i) * BLOCK_LANES, COLUMN_SPREAD, (vu8)samples);
            if (has_squares)
                store_blocks(squares + (x + i) * BLOCK_LANES, COLUMN_SPREAD,
                             (vu8)(samples * samples));
        }
    }
}

static void stack(const void *rows, ptrdiff_t row_stride, void *band, int32_t count) {
    stack_rows(rows, row_stride, band, NULL, false, count);
}

static void stack_with_squares(const void *rows, ptrdiff_t row_stride, void *band, void *squares,
                               int32_t count) {
    stack_rows(rows, row_stride, band, squares, true, count);
}

static void unstack(const void *band, void *rows, ptrdiff_t row_stride, int32_t count) {
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        vreal lines[BLOCK_LANES];
        UNROLLED(i, BLOCK_LANES) {
            lines[i] =
                (vreal)load_blocks((const real *)band + (x + i) * BLOCK_LANES, COLUMN_SPREAD);
        }
        transpose_blocks_real(lines);
        UNROLLED(i, BLOCK_LANES) {
            store_real((real *)rows + i * row_stride + x, lines[i]);
        }
    }
}

const sfu_bands_kernels REAL_KERNEL_TABLE(bands) = {stack, unstack, stack_with_squares};
