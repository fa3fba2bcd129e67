#include "cpu/kuwahara/sectors_strips_simd.h"

#include "cpu/simd/real.h"

_Static_assert(SFU_BAND_COLUMN_BYTES == BLOCK, "a column is one block of a vector");

/* Transposing within blocks leaves each vector with columns this many bytes apart. */
enum { COLUMN_SPREAD = BLOCK_LANES * BLOCK };

INLINE void load_columns(const real *rows, ptrdiff_t row_stride, vreal columns[BLOCK_LANES]) {
    UNROLLED(i, BLOCK_LANES) {
        columns[i] = load_real(rows + i * row_stride);
    }
    transpose_blocks_real(columns);
}

INLINE void store_columns(real *band, const vreal columns[BLOCK_LANES]) {
    UNROLLED(i, BLOCK_LANES) {
        store_blocks(band + (ptrdiff_t)i * BLOCK_LANES, COLUMN_SPREAD, (vu8)columns[i]);
    }
}

static void stack(const void *rows, ptrdiff_t row_stride, void *band, int32_t count) {
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        vreal columns[BLOCK_LANES];
        load_columns((const real *)rows + x, row_stride, columns);
        store_columns((real *)band + x * BLOCK_LANES, columns);
    }
}

static void stack_with_squares(const void *rows, ptrdiff_t stride, ptrdiff_t row_stride,
                               int channels, void *bands, ptrdiff_t band_stride, int32_t count) {
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        real *to = (real *)bands + x * BLOCK_LANES;
        vreal energies[BLOCK_LANES] = {0};
        for (int c = 0; c < channels; c++, to += band_stride) {
            vreal samples[BLOCK_LANES], squares[BLOCK_LANES];
            load_columns((const real *)rows + c * stride + x, row_stride, samples);
            UNROLLED(i, BLOCK_LANES) {
                samples[i] -= SFU_MIDDLE_LEVEL;
                squares[i] = samples[i] * samples[i];
                energies[i] += squares[i];
            }
            store_columns(to, samples);
            store_columns(to + channels * band_stride, squares);
        }
        store_columns(to + channels * band_stride, energies);
    }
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
