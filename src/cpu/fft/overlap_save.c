/* A tile is tried in single precision, and done again in double if its samples or its divisors call
 * for that. The choice rests on the tile alone, so the bytes do not depend on the threads. */
#include <stdlib.h>
#include <string.h>

#include "cpu/fft/ill_conditioned.h"
#include "cpu/fft/plane.h"

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    sfu_fft_worker *worker = memory;
    const sfu_fft_sweep *sweep = job->state;
    const sfu_fft_stage *stage = sweep->stage;
    sfu_size tile = stage->layout.tile;
    worker->sweep = sweep;
    worker->stage = stage;
    for (int is_double = stage->precision.is_double; is_double < 2; is_double++)
        sfu_planes_set_up(&worker->planes_of[is_double], sweep->job, is_double, false, tile.width,
                          arena);
    for (size_t i = 0; i < SFU_COUNT(worker->rows); i++)
        worker->rows[i] = sfu_arena_take(arena, tile.width * sizeof(double));

    size_t bytes = sfu_fft_tile_bytes(tile, true);
    for (int plane = 0; plane < sfu_planes_count(job->operation); plane++) {
        worker->samples[plane] = sfu_arena_take(arena, bytes);
        worker->sums[plane] = sfu_arena_take(arena, bytes);
    }
    sfu_fft_analyser_set_up(&worker->analyser, stage, job->cpu->isa, true, arena);
    worker->marks = sfu_arena_take(arena, bytes);
    worker->signs = sfu_arena_take(arena, bytes);
    worker->stratum = sfu_arena_take(arena, bytes);
    worker->reach = sfu_arena_take(arena, bytes);
    worker->stack = sfu_arena_take(arena, bytes);
    for (int role = 0; role < SFU_TAP_ROLES; role++)
        worker->spectra[role] = sfu_arena_take(arena, bytes);
    worker->doubts = sfu_arena_take(arena, (size_t)stage->layout.step.width * largest.height);
}

/* Rounding to integers removes single precision's noise whatever the samples are, and takes the
 * colour with it wherever it takes the alpha that the colour is divided by. */
static bool rounding_hides_noise(const sfu_fft_worker *worker) {
    const sfu_operation *operation = worker->stage->operation;
    return !worker->is_double &&
           !sfu_types[worker->sweep->job->job->destination.image.type].is_float &&
           (operation->format.alpha == SFU_ALPHA_NONE || operation->window.sum.kernel_count == 1);
}

static bool piece_meets_samples(const sfu_fft_worker *worker) {
    const sfu_operation *operation = worker->stage->operation;
    sfu_rect image = {0, 0, operation->format.size.width, operation->format.size.height};
    return operation->format.border != SFU_BORDER_RENORMALIZE ||
           !sfu_rect_is_empty(sfu_rect_intersect(sfu_fft_input(worker), image));
}

/* Double precision settles any number of doubts. */
static bool trusts_plane(const sfu_fft_worker *worker, int plane) {
    return worker->is_double || rounding_hides_noise(worker) ||
           !sfu_fft_is_divisor(worker, plane) || sfu_fft_trusts_divisor(worker, plane);
}

static bool filter_piece(sfu_fft_worker *worker, bool is_whole) {
    sfu_fft_read(worker, worker->transform->height);
    /* Divisors come last among the planes, and are the likeliest to refuse. */
    for (int plane = worker->planes->count - 1; plane >= 0; plane--) {
        if (rounding_hides_noise(worker))
            sfu_fft_correlate(worker, plane, SFU_TAP_WEIGHT, worker->samples[plane]);
        else if (!sfu_fft_filter_plane(worker, plane) || (is_whole && !trusts_plane(worker, plane)))
            return false;
    }
    return true;
}

static bool filter_pieces(sfu_fft_worker *worker) {
    size_t count = sfu_fft_result_count(worker);
    for (int plane = 0; plane < worker->planes->count; plane++)
        memset(worker->sums[plane], 0, count * sfu_fft_real_size(worker->is_double));
    for (; sfu_fft_has_piece(worker); worker->piece++) {
        if (!piece_meets_samples(worker))
            continue;
        if (!filter_piece(worker, false))
            return false;
        for (int plane = 0; plane < worker->planes->count; plane++)
            worker->sieve->add(worker->sums[plane], worker->samples[plane], count);
    }
    sfu_fft_swap_tiles(worker);
    return true;
}

static bool trusts_divisors(const sfu_fft_worker *worker) {
    for (int plane = 0; plane < worker->planes->count; plane++)
        if (!trusts_plane(worker, plane))
            return false;
    return true;
}

/* Leaves the results in `samples`. Only single precision can fail. */
static bool filter_tile(sfu_fft_worker *worker, bool is_double) {
    sfu_fft_use_precision(worker, is_double);
    worker->piece = 0;
    memset(worker->peaks, 0, sizeof worker->peaks);

    if (!is_double && !sfu_fft_trusts_border(worker))
        return false;
    bool whole = sfu_fft_piece_count(&worker->stage->layout) == 1;
    if (!(whole ? filter_piece(worker, true) : filter_pieces(worker)))
        return false;
    if (!whole && !trusts_divisors(worker))
        return false;
    /* Floats have passed the border's check, so only a divisor can leave them in doubt. */
    if (is_double ||
        !(rounding_hides_noise(worker) || sfu_planes_are_plain(worker->stage->operation)))
        sfu_fft_settle_doubts(worker);
    return true;
}

static void run_tile(void *memory, const sfu_tile *tile) {
    sfu_fft_worker *worker = memory;
    worker->tile = tile;
    if (!filter_tile(worker, worker->stage->precision.is_double))
        filter_tile(worker, true);
    if (!sfu_worker_is_cancelled(tile->thread))
        sfu_fft_write(worker);
}

sfu_status sfu_fft_stage_run(const sfu_fft_sweep *sweep, sfu_rect rect, sfu_reporter reporter,
                             sfu_error *error) {
    bool has_store = sweep->from || sweep->to;
    sfu_tiling tiling = {.tile = sweep->stage->layout.step,
                         .exact = has_store,
                         .parts = has_store ? 1 : sfu_planes_parts(sweep->job->operation),
                         .max_scratch = SFU_FFT_MAX_SCRATCH,
                         .unzeroed = true,
                         .worker_size = sizeof(sfu_fft_worker),
                         .set_up = set_up,
                         .run = run_tile};
    /* This job only lays out the grid. Pixels go through the sweep's own. */
    sfu_job grid = {.destination = {{.width = rect.width, .height = rect.height}, {rect.x, rect.y}},
                    .grid_origin = sweep->job->job->grid_origin,
                    .reporter = reporter};
    return sfu_run_tiles(&(sfu_cpu_job){sweep->job->cpu, sweep->job->operation, sweep, &grid},
                         &tiling, error);
}

static bool analyse_kernels(const sfu_fft_stage *stage, sfu_isa isa) {
    const sfu_sum *sum = &stage->operation->window.sum;
    sfu_fft_analyser analyser;
    sfu_arena arena = {0};
    sfu_fft_analyser_set_up(&analyser, stage, isa, stage->precision.is_double, &arena);
    arena = (sfu_arena){aligned_alloc(64, sfu_round_up((int64_t)arena.used + SFU_SLACK, 64)), 0};
    if (!arena.base)
        return false;
    sfu_fft_analyser_set_up(&analyser, stage, isa, stage->precision.is_double, &arena);
    for (int k = 0; k < sum->kernel_count; k++) {
        sfu_fft_spectrum_key key = {&sum->kernels[k], 0, stage->precision.is_double};
        sfu_fft_analyse(&analyser, key, SFU_TAP_WEIGHT, stage->spectra[k]);
    }
    free(arena.base);
    return true;
}

sfu_fft_stage *sfu_fft_stage_create(const sfu_operation *operation, sfu_fft_layout layout,
                                    sfu_fft_precision precision, sfu_isa isa) {
    int spectra = sfu_fft_piece_count(&layout) == 1 ? operation->window.sum.kernel_count : 0;

    /* Each of these is a multiple of 64 bytes. */
    size_t head = sfu_round_up(sizeof(sfu_fft_stage), 64);
    size_t twiddles = sfu_fft_twiddle_bytes(layout.tile);
    size_t spectrum =
        (size_t)layout.tile.width * layout.tile.height * sfu_fft_real_size(precision.is_double);
    sfu_fft_stage *stage = aligned_alloc(64, head + 2 * twiddles + spectra * spectrum);
    if (!stage)
        return NULL;
    char *tables = (char *)stage + head;
    *stage = (sfu_fft_stage){.operation = operation, .layout = layout, .precision = precision};
    for (int is_double = precision.is_double; is_double < 2; is_double++)
        sfu_fft_transform_init(&stage->transforms[is_double], layout.tile, is_double,
                               tables + is_double * twiddles);
    for (int k = 0; k < spectra; k++)
        stage->spectra[k] = tables + 2 * twiddles + k * spectrum;
    if (spectra && !analyse_kernels(stage, isa)) {
        free(stage);
        return NULL;
    }
    return stage;
}
