/* Correlating one tile of reals with a kernel, through their spectra. The transform is a
 * mixed-radix Cooley-Tukey FFT, seen as the factoring of polynomials, and the real input is folded
 * as in right-angle convolution (Crandall and Fagin 1994).
 *
 * A tile is a polynomial in x and y, taken modulo x^width - 1 and y^height + 1. Overlap-save drops
 * the outputs that wrap round, so their sign does not matter; and with this sign the tile is known
 * by its remainder modulo y^(height / 2) - i, whose real and imaginary parts are simply its upper
 * and lower halves. So a real tile costs a complex transform of half its size, and no more.
 *
 * A pass of radix r turns each remainder modulo z^n - c into r remainders modulo z^(n / r) - root,
 * one for each r-th root of c. The way back undoes the passes, so nothing is ever reordered. */
#ifndef SFU_CPU_FFT_TRANSFORM_SIMD_H
#define SFU_CPU_FFT_TRANSFORM_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

#define SFU_FFT_MAX_PASSES 8

/* The radix of the last pass along the rows. */
#define SFU_FFT_LAST_RADIX 4

/* Vectors are transposed in blocks of this size. The last pass down the columns has the number of
 * reals in a block as its radix, and the pass before it a multiple of the blocks in a vector. */
#define SFU_FFT_BLOCK_BYTES 16
_Static_assert(SFU_MAX_VECTOR_BYTES <= 4 * SFU_FFT_BLOCK_BYTES, "wider vectors need a radix of 8");

typedef struct sfu_fft_pass {
    int32_t radix, blocks;
    int32_t leg; /* the length of the remainders that it leaves */

    /* For each block, powers 1 to radix - 1 of its first root, as (real, imaginary) pairs. */
    const void *twiddles;
} sfu_fft_pass;

typedef struct sfu_fft_axis {
    int count;
    sfu_fft_pass pass[SFU_FFT_MAX_PASSES];
} sfu_fft_axis;

typedef struct sfu_fft_transform {
    const struct sfu_fft_kernels *kernels;
    bool is_double;
    int32_t width, height;
    ptrdiff_t pitch; /* reals from one row to the next */
    sfu_fft_axis across, down;
    size_t panel_bytes, scratch_bytes; /* scratch is a panel, followed by a tile */
} sfu_fft_transform;

/* `panel` is scratch for 2 * width vectors. A spectrum is width * height reals, in an order that
 * depends on the instruction set. */
typedef struct sfu_fft_kernels {
    /* Overwrites the tile with intermediate values. */
    void (*forward)(const sfu_fft_transform *transform, void *tile, void *panel, void *spectrum);

    /* Replaces sample (x, y) with the sum of weight(j, i) * sample(x + j, y + i), times
     * width * height / 2, wherever that window lies inside the tile. */
    void (*correlate)(const sfu_fft_transform *transform, void *tile, void *panel,
                      const void *spectrum);
} sfu_fft_kernels;

SFU_DECLARE_REAL_KERNELS(fft)

#endif
