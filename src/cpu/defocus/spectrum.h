/* A bare overlap-save correlation, for planes where a transform's noise does no harm. The FFT
 * method would take great pains to keep the zeros around a layer exact, and allocate each time. */
#ifndef SFU_CPU_DEFOCUS_SPECTRUM_H
#define SFU_CPU_DEFOCUS_SPECTRUM_H

#include "cpu/defocus/layers_simd.h"
#include "cpu/fft/transform.h"

/* One allocation, for `free`. */
typedef struct sfu_spectrum {
    sfu_fft_transform transform;
    const sfu_fft_kernels *kernels;
    sfu_size taps;
    bool is_double;
    void *values;
} sfu_spectrum;

/* For patches up to `largest`. NULL if memory ran out. */
sfu_spectrum *sfu_spectrum_create(const sfu_kernel *kernel, sfu_size largest, sfu_isa isa,
                                  bool is_double);

size_t sfu_spectrum_scratch_bytes(const sfu_spectrum *spectrum);

/* `source` starts at the corner of the first output's window. */
void sfu_spectrum_correlate(const sfu_spectrum *spectrum, sfu_patch patch, const void *source,
                            void *destination, void *scratch);

#endif
