/* The transform of one size of tile, and the spectra of kernels. */
#ifndef SFU_CPU_FFT_TRANSFORM_H
#define SFU_CPU_FFT_TRANSFORM_H

#include "base/geometry.h"
#include "cpu/fft/transform_simd.h"

/* The worst error of a transform there and back, as a share of the tile's peak times the sum of the
 * weights' magnitudes. It is twenty roundings; a large tile of equal values comes close to that. */
static inline double sfu_fft_noise(bool is_double) {
    return 20 * (is_double ? 0x1p-53 : 0x1p-24);
}

/* A tile's sides have no prime factor above 5, and are multiples of this: half its rows must fill
 * the lanes of whole vectors. */
enum { SFU_FFT_UNIT = 2 * (SFU_MAX_VECTOR_BYTES / sizeof(float)) };

/* The least such side that is at least `length`. */
int32_t sfu_fft_length_from(int32_t length);

/* The passes, without twiddles, down the columns or along the rows of a tile with this side. */
sfu_fft_axis sfu_fft_axis_for(int32_t side, bool is_down, bool is_double);

/* One allocation, for `free`. NULL if memory ran out. */
sfu_fft_transform *sfu_fft_transform_create(sfu_size size, sfu_isa isa, bool is_double);

/* The spectrum of `size` taps, which are given row by row. It is scaled so that `correlate` gives
 * the plain weighted sum. */
void sfu_fft_spectrum_fill(const sfu_fft_transform *transform, const double *taps, sfu_size size,
                           void *scratch, void *spectrum);

/* The same in a new allocation, for sfu_aligned_free. NULL if memory ran out. */
void *sfu_fft_spectrum_create(const sfu_fft_transform *transform, const double *taps,
                              sfu_size size);

static inline size_t sfu_fft_real_size(bool is_double) {
    return is_double ? sizeof(double) : sizeof(float);
}

/* Each row is padded by a vector, so that rows do not all fall in the same cache sets. */
static inline size_t sfu_fft_tile_bytes(sfu_size size, bool is_double) {
    return (size.width * sfu_fft_real_size(is_double) + SFU_MAX_VECTOR_BYTES) * size.height;
}

static inline void *sfu_fft_at(const sfu_fft_transform *transform, const void *tile, int32_t x,
                               int32_t y) {
    return (char *)tile + (y * transform->pitch + x) * sfu_fft_real_size(transform->is_double);
}

static inline double sfu_fft_get_real(const void *reals, bool is_double, ptrdiff_t index) {
    return is_double ? ((const double *)reals)[index] : ((const float *)reals)[index];
}

static inline void sfu_fft_set_real(void *reals, bool is_double, ptrdiff_t index, double value) {
    if (is_double)
        ((double *)reals)[index] = value;
    else
        ((float *)reals)[index] = (float)value;
}

#endif
