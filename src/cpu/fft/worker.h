/* What each thread of a stage works with. */
#ifndef SFU_CPU_FFT_WORKER_H
#define SFU_CPU_FFT_WORKER_H

#include "cpu/fft/overlap_save.h"
#include "cpu/fft/range_simd.h"
#include "cpu/fft/transform.h"
#include "cpu/tile/planes.h"

/* Room to analyse a piece of a kernel in. */
typedef struct sfu_fft_analyser {
    const sfu_fft_stage *stage;
    sfu_isa isa;
    double *factors, *taps;
    void *tile, *band;
} sfu_fft_analyser;

typedef struct sfu_fft_spectrum_key {
    const sfu_kernel *kernel;
    int32_t piece;
    bool is_double;
} sfu_fft_spectrum_key;

void sfu_fft_analyser_set_up(sfu_fft_analyser *analyser, const sfu_fft_stage *stage, sfu_isa isa,
                             bool is_double, sfu_arena *arena);
void sfu_fft_analyse(const sfu_fft_analyser *analyser, sfu_fft_spectrum_key key, sfu_tap_role role,
                     void *spectrum);

/* Every buffer called a tile has room for doubles, and holds the precision in use. Results take the
 * place of samples, from the first. */
typedef struct sfu_fft_worker {
    const sfu_fft_sweep *sweep;
    const sfu_fft_stage *stage;
    sfu_planes planes_of[2];
    sfu_fft_analyser analyser;

    /* The work in hand. */
    const sfu_tile *tile;
    int32_t piece;
    bool is_double;
    const sfu_planes *planes;
    const sfu_fft_transform *transform;
    const sfu_sieve_kernels *sieve;

    void *samples[SFU_MAX_PLANES], *sums[SFU_MAX_PLANES]; /* tiles */
    double peaks[SFU_MAX_PLANES];                         /* of the finite samples in all pieces */
    void *marks, *signs;                                  /* tiles */
    double *stratum, *reach, *stack;                      /* tiles */
    double *rows[2];
    uint8_t *doubts; /* one for each output, `step.width` to a row */

    /* The last spectrum that was made for each role, for what the plan does not hold. */
    sfu_fft_spectrum_key keys[SFU_TAP_ROLES];
    void *spectra[SFU_TAP_ROLES];
} sfu_fft_worker;

static inline const sfu_kernel *sfu_fft_kernel_of(const sfu_fft_worker *worker, int plane) {
    return &worker->stage->operation->window.sum.kernels[worker->planes->plane[plane].kernel];
}

/* Alpha counts even where the colours have divisors of their own, for its zeros too must be exact.
 */
static inline bool sfu_fft_is_divisor(const sfu_fft_worker *worker, int plane) {
    for (int other = 0; other < worker->planes->count; other++)
        if (worker->planes->plane[other].divisor == plane)
            return true;
    return plane == worker->planes->alpha_plane;
}

/* The reals in a whole tile, and in the rows that hold results. */
static inline size_t sfu_fft_sample_count(const sfu_fft_worker *worker) {
    return (size_t)worker->transform->pitch * worker->transform->height;
}

static inline size_t sfu_fft_result_count(const sfu_fft_worker *worker) {
    return (size_t)worker->transform->pitch * worker->tile->rect.height;
}

static inline void *sfu_fft_at(const sfu_fft_worker *worker, void *tile, int32_t x, int32_t y) {
    return (char *)tile + (y * worker->transform->pitch + x) * sfu_fft_real_size(worker->is_double);
}

/* Whether `piece` has not run past the last, and the run goes on. */
static inline bool sfu_fft_has_piece(const sfu_fft_worker *worker) {
    return worker->piece < sfu_fft_piece_count(&worker->stage->layout) &&
           !sfu_worker_is_cancelled(worker->tile->thread);
}

/* For the tile in hand. */
void sfu_fft_use_precision(sfu_fft_worker *worker, bool is_double);

/* Exchanges `samples` and `sums`, which keeps results while more is read. */
void sfu_fft_swap_tiles(sfu_fft_worker *worker);

/* The part of the bordered image that the piece in hand meets. */
sfu_rect sfu_fft_input(const sfu_fft_worker *worker);

/* Fills the first `height` rows of `samples` with that, and with zeros beyond it. */
void sfu_fft_read(const sfu_fft_worker *worker, int32_t height);

/* Stores the results in `samples`. */
void sfu_fft_write(const sfu_fft_worker *worker);

/* Correlates a tile with the piece in hand of a plane's kernel, noise and all. */
void sfu_fft_correlate(sfu_fft_worker *worker, int plane, sfu_tap_role role, void *tile);

/* The least magnitude among a tile's results. */
double sfu_fft_least_result(const sfu_fft_worker *worker, const void *tile);

#endif
