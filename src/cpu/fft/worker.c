#include "cpu/fft/worker.h"

#include <string.h>

enum { CACHE_LINE = 64, ROWS_AHEAD = 3 };

void sfu_fft_analyser_set_up(sfu_fft_analyser *analyser, const sfu_fft_plan *plan, sfu_isa isa,
                             bool wide, sfu_arena *arena) {
    sfu_size piece = plan->layout.piece;
    analyser->plan = plan;
    analyser->isa = isa;
    analyser->factors = sfu_arena_take(arena, (piece.width + piece.height) * sizeof(double));
    analyser->taps = sfu_arena_take(arena, (size_t)piece.width * piece.height * sizeof(double));
    analyser->band = sfu_arena_take(arena, sfu_fft_band_bytes(plan->layout.tile));
    analyser->tile = sfu_arena_take(arena, sfu_fft_tile_bytes(plan->layout.tile, wide));
}

void sfu_fft_analyse(const sfu_fft_analyser *analyser, sfu_fft_spectrum_key key, sfu_tap_role role,
                     void *spectrum) {
    const sfu_fft_layout *layout = &analyser->plan->layout;
    const sfu_fft_transform *transform = &analyser->plan->transforms[key.wide];
    sfu_rect piece = sfu_fft_piece(layout, key.piece);
    sfu_fold_taps(key.kernel, &layout->folds, piece, role, analyser->factors, analyser->taps);

    double scale = 2.0 / transform->width / transform->height;
    const double *tap = analyser->taps;
    memset(analyser->tile, 0, sfu_fft_tile_bytes(layout->tile, key.wide));
    for (int32_t i = 0; i < piece.height; i++)
        for (int32_t j = 0; j < piece.width; j++)
            sfu_fft_set_real(analyser->tile, key.wide, i * transform->pitch + j, *tap++ * scale);
    sfu_fft_kernels_for(analyser->isa, key.wide)
        ->analyse(transform, analyser->tile, analyser->band, spectrum);
}

static const void *spectrum_for(sfu_fft_worker *worker, int plane, sfu_tap_role role) {
    const void *planned = worker->plan->spectra[worker->planes->plane[plane].kernel];
    if (planned && role == SFU_TAP_WEIGHT && worker->wide == worker->plan->wide)
        return planned;
    sfu_fft_spectrum_key key = {sfu_fft_kernel_of(worker, plane), worker->piece, worker->wide};
    sfu_fft_spectrum_key *held = &worker->keys[role];
    if (held->kernel != key.kernel || held->piece != key.piece || held->wide != key.wide) {
        sfu_fft_analyse(&worker->analyser, key, role, worker->spectra[role]);
        *held = key;
    }
    return worker->spectra[role];
}

void sfu_fft_correlate(sfu_fft_worker *worker, int plane, sfu_tap_role role, void *tile) {
    if (sfu_shift_cancelled(worker->tile->shift))
        return;
    const void *spectrum = spectrum_for(worker, plane, role);
    sfu_fft_kernels_for(worker->job->cpu->isa, worker->wide)
        ->correlate(worker->transform, tile, worker->analyser.band, spectrum);
}

void sfu_fft_swap_tiles(sfu_fft_worker *worker) {
    for (int plane = 0; plane < SFU_MAX_PLANES; plane++) {
        void *samples = worker->samples[plane];
        worker->samples[plane] = worker->sums[plane];
        worker->sums[plane] = samples;
    }
}

sfu_rect sfu_fft_input(const sfu_fft_worker *worker) {
    const sfu_fft_layout *layout = &worker->plan->layout;
    sfu_rect out = worker->tile->rect, piece = sfu_fft_piece(layout, worker->piece);
    return (sfu_rect){out.x + layout->folds.x.first + piece.x,
                      out.y + layout->folds.y.first + piece.y, out.width + piece.width - 1,
                      out.height + piece.height - 1};
}

void sfu_fft_prefetch(const sfu_view *view, sfu_span span) {
    sfu_rect row = sfu_rect_intersect((sfu_rect){span.x, span.y + ROWS_AHEAD, span.width, 1},
                                      sfu_view_rect(view));
    int64_t stride = view->image.pixel_stride;
    if (sfu_rect_is_empty(row) || stride <= 0 || stride > CACHE_LINE)
        return;
    const char *first = sfu_view_pixel(view, row.x, row.y);
    for (int64_t at = 0; at < row.width * stride; at += CACHE_LINE)
        __builtin_prefetch(first + at);
}

void sfu_fft_read(const sfu_fft_worker *worker) {
    sfu_rect input = sfu_fft_input(worker);
    ptrdiff_t pitch = worker->transform->pitch;
    size_t real_size = sfu_fft_real_size(worker->wide);
    for (int32_t y = 0; y < worker->transform->height; y++) {
        int32_t width = y < input.height ? input.width : 0;
        void *rows[SFU_MAX_PLANES];
        for (int plane = 0; plane < worker->planes->count; plane++) {
            rows[plane] = sfu_fft_at(worker, worker->samples[plane], 0, y);
            memset((char *)rows[plane] + width * real_size, 0, (pitch - width) * real_size);
        }
        if (width) {
            sfu_span span = {input.x, input.y + y, width};
            sfu_fft_prefetch(&worker->job->job->source, span);
            sfu_planes_read(worker->planes, span, rows);
        }
    }
}

double sfu_fft_least_result(const sfu_fft_worker *worker, const void *tile) {
    sfu_size size = {worker->tile->rect.width, worker->tile->rect.height};
    return worker->sieve
        ->survey(tile, worker->transform->pitch, size, (sfu_size){1, 1}, worker->rows[0])
        .floor;
}
