#include "cpu/fft/worker.h"

#include <string.h>

void sfu_fft_analyser_set_up(sfu_fft_analyser *analyser, const sfu_fft_stage *stage, sfu_isa isa,
                             bool is_double, sfu_arena *arena) {
    sfu_size piece = stage->layout.piece;
    analyser->stage = stage;
    analyser->isa = isa;
    analyser->factors = sfu_arena_take(arena, (piece.width + piece.height) * sizeof(double));
    analyser->taps = sfu_arena_take(arena, (size_t)piece.width * piece.height * sizeof(double));
    analyser->band = sfu_arena_take(arena, sfu_fft_band_bytes(stage->layout.tile));
    analyser->tile = sfu_arena_take(arena, sfu_fft_tile_bytes(stage->layout.tile, is_double));
}

void sfu_fft_analyse(const sfu_fft_analyser *analyser, sfu_fft_spectrum_key key, sfu_tap_role role,
                     void *spectrum) {
    const sfu_fft_layout *layout = &analyser->stage->layout;
    const sfu_fft_transform *transform = &analyser->stage->transforms[key.is_double];
    sfu_rect piece = sfu_fft_piece(layout, key.piece);
    sfu_fold_taps(key.kernel, &layout->folds, piece, role, analyser->factors, analyser->taps);

    double scale = 2.0 / transform->width / transform->height;
    const double *tap = analyser->taps;
    memset(analyser->tile, 0, sfu_fft_tile_bytes(layout->tile, key.is_double));
    for (int32_t i = 0; i < piece.height; i++)
        for (int32_t j = 0; j < piece.width; j++)
            sfu_fft_set_real(analyser->tile, key.is_double, i * transform->pitch + j,
                             *tap++ * scale);
    sfu_fft_kernels_for(analyser->isa, key.is_double)
        ->analyse(transform, analyser->tile, analyser->band, spectrum);
}

static const void *spectrum_for(sfu_fft_worker *worker, int plane, sfu_tap_role role) {
    const void *planned = worker->stage->spectra[worker->planes->plane[plane].kernel];
    if (planned && role == SFU_TAP_WEIGHT &&
        worker->is_double == worker->stage->precision.is_double)
        return planned;
    sfu_fft_spectrum_key key = {sfu_fft_kernel_of(worker, plane), worker->piece, worker->is_double};
    sfu_fft_spectrum_key *held = &worker->keys[role];
    if (held->kernel != key.kernel || held->piece != key.piece ||
        held->is_double != key.is_double) {
        sfu_fft_analyse(&worker->analyser, key, role, worker->spectra[role]);
        *held = key;
    }
    return worker->spectra[role];
}

void sfu_fft_correlate(sfu_fft_worker *worker, int plane, sfu_tap_role role, void *tile) {
    if (sfu_worker_is_cancelled(worker->tile->thread))
        return;
    const void *spectrum = spectrum_for(worker, plane, role);
    sfu_fft_kernels_for(worker->analyser.isa, worker->is_double)
        ->correlate(worker->transform, tile, worker->analyser.band, spectrum);
}

void sfu_fft_use_precision(sfu_fft_worker *worker, bool is_double) {
    const sfu_fft_store *store = worker->sweep->from ? worker->sweep->from : worker->sweep->to;
    sfu_planes_select(&worker->planes_of[is_double], store ? store->part : worker->tile->part);
    worker->planes = &worker->planes_of[is_double];
    worker->is_double = is_double;
    worker->transform = &worker->stage->transforms[is_double];
    worker->sieve = sfu_sieve_kernels_for(worker->analyser.isa, is_double);
}

void sfu_fft_swap_tiles(sfu_fft_worker *worker) {
    for (int plane = 0; plane < SFU_MAX_PLANES; plane++) {
        void *samples = worker->samples[plane];
        worker->samples[plane] = worker->sums[plane];
        worker->sums[plane] = samples;
    }
}

double sfu_fft_least_result(const sfu_fft_worker *worker, const void *tile) {
    sfu_size size = {worker->tile->rect.width, worker->tile->rect.height};
    return worker->sieve
        ->survey(tile, worker->transform->pitch, size, (sfu_size){1, 1}, worker->rows[0])
        .floor;
}
