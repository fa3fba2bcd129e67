/* What is decided before any pixel is seen: the precision, the size of the tiles, how the kernel is
 * folded and cut into pieces, and its spectrum. */
#ifndef SFU_CPU_FFT_PLAN_H
#define SFU_CPU_FFT_PLAN_H

#include "cpu/fft/transform.h"
#include "ops/operation.h"

/* The limit for all workers' scratch together. */
#define SFU_FFT_MAX_SCRATCH ((size_t)720 << 20)

/* How much rounding noise an operation can bear. Arrays of two are indexed by `is_double`. */
typedef struct sfu_fft_precision {
    bool is_double; /* otherwise a tile takes double precision only if its samples call for it */
    double headroom[2]; /* how many times sfu_fft_noise may be magnified */

    /* One transform serves a tile whose quietest window is at most 2^range below its peak. In any
     * other tile, the samples are split into magnitude bands. A band ends at a gap of 2^range, or
     * when it spans 2^band_bits. */
    int range[2], band_bits;
} sfu_fft_precision;

/* For each of `correlations` that run one after another, and so share the error bound. */
sfu_fft_precision sfu_fft_precision_for(const sfu_operation *operation, int correlations);

/* One axis of a kernel that may be larger than the image. Weights that meet the same sample for
 * every output are added into one tap, and those that never meet a sample are dropped. */
typedef struct sfu_fft_fold {
    sfu_border border;
    int32_t first, count; /* the taps lie at these offsets from the output */
} sfu_fft_fold;

typedef struct sfu_fft_layout {
    sfu_fft_fold x, y;
    sfu_size tile;   /* of the transform */
    sfu_size piece;  /* the taps that one transform takes */
    sfu_size pieces; /* how many of those make the kernel */
    sfu_size step;   /* the outputs that one transform gives */
    double cost;     /* cycles for each output sample of one plane */
} sfu_fft_layout;

/* The cheapest layout for `size` outputs. It reads only the kernel's size and anchor. */
sfu_fft_layout sfu_fft_lay_out(const sfu_operation *operation, const sfu_kernel *kernel,
                               sfu_size size, bool is_double, sfu_isa isa);

/* The number of taps that the folded kernel has along each axis. */
sfu_size sfu_fft_folded_size(const sfu_operation *operation, const sfu_kernel *kernel);

static inline int32_t sfu_fft_piece_count(const sfu_fft_layout *layout) {
    return layout->pieces.width * layout->pieces.height;
}

/* Which of the folded kernel's taps a piece holds. */
sfu_rect sfu_fft_piece(const sfu_fft_layout *layout, int32_t index);

/* What a weight adds to its tap. */
typedef enum sfu_tap_role {
    SFU_TAP_WEIGHT,
    SFU_TAP_SUPPORT, /* 1 unless it is 0 */
    SFU_TAP_SIGN,
    SFU_TAP_ROLES
} sfu_tap_role;

/* The size of the `buffer` that the next two functions fill. */
size_t sfu_fft_taps_bytes(const sfu_fft_layout *layout);

/* Returns the taps of `piece`, row by row. */
const double *sfu_fft_fold_taps(const sfu_fft_layout *layout, const sfu_kernel *kernel,
                                sfu_rect piece, sfu_tap_role role, double *buffer);

/* For a kernel of rank one, returns the row of `piece` followed by its column. */
const double *sfu_fft_fold_factors(const sfu_fft_layout *layout, const sfu_kernel *kernel,
                                   sfu_rect piece, sfu_tap_role role, double *buffer);

typedef struct sfu_fft_plan {
    const sfu_operation *operation;
    const sfu_kernel *kernels; /* the operation's own, or one factor of its only kernel */
    sfu_fft_layout layout;
    sfu_fft_precision precision;
    sfu_fft_transform *transforms[2]; /* by `is_double`; the first is NULL if it is never used */
    void *spectra[SFU_MAX_KERNELS];   /* in the least precision; NULL if the kernel is in pieces */
} sfu_fft_plan;

/* Adds the transforms and the spectra to a plan that has the rest. False if memory ran out. Free it
 * after a failure too. */
bool sfu_fft_plan_finish(sfu_fft_plan *plan, sfu_isa isa);
void sfu_fft_plan_free(sfu_fft_plan *plan);

#endif
