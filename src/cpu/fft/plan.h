/* The sizes of tiles and of the kernel's pieces, from a model of their cost. */
#ifndef SFU_CPU_FFT_PLAN_H
#define SFU_CPU_FFT_PLAN_H

#include "cpu/fft/precision.h"
#include "cpu/fft/taps.h"
#include "cpu/simd/isa.h"

/* For all workers, and for the store between two stages. A plan has spectra instead of a store
 * if they are large, so that the total stays under 1 GB. */
#define SFU_FFT_MAX_SCRATCH ((size_t)720 << 20)
#define SFU_FFT_MAX_STORE ((size_t)192 << 20)

typedef struct sfu_fft_layout {
    sfu_folds folds;
    sfu_size tile;   /* of the transform */
    sfu_size piece;  /* the taps that one transform takes */
    sfu_size pieces; /* how many of those make the kernel */
    sfu_size step;   /* the outputs that one transform gives */
    double cost;     /* cycles for each output sample of one plane */
} sfu_fft_layout;

/* The best for a rectangle of outputs of this size. */
sfu_fft_layout sfu_fft_lay_out(const sfu_operation *operation, sfu_size size, bool is_double,
                               sfu_isa isa);

static inline int32_t sfu_fft_piece_count(const sfu_fft_layout *layout) {
    return layout->pieces.width * layout->pieces.height;
}

/* Which of the folded kernel's taps a piece holds. */
sfu_rect sfu_fft_piece(const sfu_fft_layout *layout, int32_t index);

#endif
