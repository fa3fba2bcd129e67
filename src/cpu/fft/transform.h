/* The passes and twiddles of the transform of one size of tile. */
#ifndef SFU_CPU_FFT_TRANSFORM_H
#define SFU_CPU_FFT_TRANSFORM_H

#include "base/geometry.h"
#include "cpu/fft/transform_simd.h"

/* A tile's sides are multiples of this, with no prime factor above 5. */
#define SFU_FFT_UNIT 16

/* Chooses the radices, and leaves the twiddles out. */
void sfu_fft_transform_shape(sfu_fft_transform *transform, sfu_size size, bool is_double);

/* Room for the twiddles of either precision. */
size_t sfu_fft_twiddle_bytes(sfu_size size);

/* The transform borrows `twiddles`, which this fills. */
void sfu_fft_transform_init(sfu_fft_transform *transform, sfu_size size, bool is_double,
                            void *twiddles);

/* The least valid side that is at least `length`. */
int32_t sfu_fft_length_from(int32_t length);

/* One allocation, for `free`. NULL if memory ran out. */
sfu_fft_transform *sfu_fft_transform_create(sfu_size size, sfu_isa isa, bool is_double);

/* Scratch starts with the kernels' row buffer, and then has room for one tile. */
size_t sfu_fft_scratch_bytes(const sfu_fft_transform *transform);
void *sfu_fft_scratch_tile(const sfu_fft_transform *transform, void *scratch);

/* The spectrum of `size` taps, which are given row by row. It is scaled so that the kernels'
 * `correlate` gives the plain weighted sum. */
void sfu_fft_spectrum_fill(const sfu_fft_transform *transform, const double *taps, sfu_size size,
                           void *scratch, void *spectrum);

/* The same in a new allocation, for `free`. NULL if memory ran out. */
void *sfu_fft_spectrum_create(const sfu_fft_transform *transform, const double *taps,
                              sfu_size size);

static inline size_t sfu_fft_real_size(bool is_double) {
    return is_double ? sizeof(double) : sizeof(float);
}

/* One vector more than the width, so that rows a power of two apart fall in different cache sets.
 */
static inline ptrdiff_t sfu_fft_pitch(int32_t width, bool is_double) {
    return width + (ptrdiff_t)(SFU_MAX_VECTOR_BYTES / sfu_fft_real_size(is_double));
}

static inline size_t sfu_fft_tile_bytes(sfu_size size, bool is_double) {
    return (size_t)sfu_fft_pitch(size.width, is_double) * size.height *
           sfu_fft_real_size(is_double);
}

static inline size_t sfu_fft_band_bytes(sfu_size size) {
    return (size_t)2 * size.width * SFU_MAX_VECTOR_BYTES;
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
