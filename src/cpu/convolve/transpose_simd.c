#include "cpu/convolve/transpose_simd.h"

#include "cpu/simd/simd.h"

INLINE void transpose(bool from_rows, float *columns, void *const given[], size_t start,
                      size_t count) {
    float *rows[LANES32];
    UNROLLED(i, LANES32) rows[i] = (float *)given[i] + start;
    for (size_t at = 0; at < count; at += LANES32) {
        vf32 square[LANES32];
        UNROLL for (size_t i = 0; i < LANES32; i++) square[i] =
            load_f32(from_rows ? rows[i] + at : columns + (at + i) * LANES32);
        transpose_f32(square);
        UNROLL for (size_t i = 0; i < LANES32; i++)
            store_f32(from_rows ? columns + (at + i) * LANES32 : rows[i] + at, square[i]);
    }
}

static void to_columns(float *columns, void *const rows[], size_t count) {
    transpose(true, columns, rows, 0, count);
}

static void to_rows(void *const rows[], size_t at, const float *columns, size_t count) {
    transpose(false, (float *)columns, rows, at, count);
}

const sfu_transpose_kernels KERNEL_TABLE(transpose) = {to_columns, to_rows};
