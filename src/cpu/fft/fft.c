/* Weighted sums by overlap-save. A tile is tried in single precision, and done again in double if
 * its samples or its divisors call for that. The choice rests on the tile alone, so the bytes do
 * not depend on the threads. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/fft/doubts.h"
#include "cpu/fft/plane.h"
#include "cpu/method.h"

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    sfu_fft_worker *worker = memory;
    const sfu_fft_plan *plan = job->state;
    sfu_size tile = plan->layout.tile;
    worker->job = job;
    worker->plan = plan;
    for (int wide = plan->wide; wide < 2; wide++)
        sfu_planes_set_up(&worker->planes_of[wide], job, wide, false, tile.width, arena);
    for (size_t i = 0; i < SFU_COUNT(worker->rows); i++)
        worker->rows[i] = sfu_arena_take(arena, tile.width * sizeof(double));

    size_t bytes = sfu_fft_tile_bytes(tile, true);
    for (int plane = 0; plane < sfu_planes_count(job->operation); plane++) {
        worker->samples[plane] = sfu_arena_take(arena, bytes);
        worker->sums[plane] = sfu_arena_take(arena, bytes);
    }
    sfu_fft_analyser_set_up(&worker->analyser, plan, job->cpu->isa, true, arena);
    worker->marks = sfu_arena_take(arena, bytes);
    worker->signs = sfu_arena_take(arena, bytes);
    worker->stratum = sfu_arena_take(arena, bytes);
    worker->reach = sfu_arena_take(arena, bytes);
    worker->stack = sfu_arena_take(arena, bytes);
    for (int role = 0; role < SFU_TAP_ROLES; role++)
        worker->spectra[role] = sfu_arena_take(arena, bytes);
    worker->doubts = sfu_arena_take(arena, (size_t)plan->layout.step.width * largest.height);
}

/* Rounding to integers removes single precision's noise whatever the samples are, and takes the
 * colour with it wherever it takes the alpha that the colour is divided by. */
static bool rounding_hides_noise(const sfu_fft_worker *worker) {
    const sfu_operation *operation = worker->job->operation;
    return !worker->wide && !sfu_type_is_float(worker->job->job->destination.image.type) &&
           (operation->alpha == SFU_ALPHA_NONE || operation->sum.kernel_count == 1);
}

static bool piece_meets_samples(const sfu_fft_worker *worker) {
    const sfu_operation *operation = worker->job->operation;
    sfu_rect image = {0, 0, operation->size.width, operation->size.height};
    return operation->border != SFU_BORDER_RENORMALIZE ||
           !sfu_rect_is_empty(sfu_rect_intersect(sfu_fft_input(worker), image));
}

static bool filter_piece(sfu_fft_worker *worker) {
    sfu_fft_read(worker);
    /* Divisors come last among the planes, and are the likeliest to refuse. */
    for (int plane = worker->planes->count - 1; plane >= 0; plane--) {
        if (rounding_hides_noise(worker))
            sfu_fft_correlate(worker, plane, SFU_TAP_WEIGHT, worker->samples[plane]);
        else if (!sfu_fft_filter_plane(worker, plane))
            return false;
    }
    return true;
}

static bool filter_pieces(sfu_fft_worker *worker) {
    size_t count = sfu_fft_result_count(worker);
    for (int plane = 0; plane < worker->planes->count; plane++)
        memset(worker->sums[plane], 0, count * sfu_fft_real_size(worker->wide));
    for (; sfu_fft_has_piece(worker); worker->piece++) {
        if (!piece_meets_samples(worker))
            continue;
        if (!filter_piece(worker))
            return false;
        for (int plane = 0; plane < worker->planes->count; plane++)
            worker->sieve->add(worker->sums[plane], worker->samples[plane], count);
    }
    sfu_fft_swap_tiles(worker);
    return true;
}

static bool trusts_divisors(const sfu_fft_worker *worker) {
    for (int plane = 0; plane < worker->planes->count; plane++)
        if (sfu_fft_is_divisor(worker, plane) && !sfu_fft_trusts_divisor(worker, plane))
            return false;
    return true;
}

/* Leaves the results in `samples`. Only single precision can fail. */
static bool filter_tile(sfu_fft_worker *worker, bool wide) {
    sfu_planes_select(&worker->planes_of[wide], worker->tile->part);
    worker->planes = &worker->planes_of[wide];
    worker->wide = wide;
    worker->transform = &worker->plan->transforms[wide];
    worker->sieve = sfu_sieve_kernels_for(worker->job->cpu->isa, wide);
    worker->piece = 0;
    memset(worker->peaks, 0, sizeof worker->peaks);

    if (!wide && !sfu_fft_trusts_border(worker))
        return false;
    bool whole = sfu_fft_piece_count(&worker->plan->layout) == 1;
    if (!(whole ? filter_piece(worker) : filter_pieces(worker)))
        return false;
    if (wide)
        sfu_fft_settle_doubts(worker);
    return wide || rounding_hides_noise(worker) || trusts_divisors(worker);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    sfu_fft_worker *worker = memory;
    worker->tile = tile;
    if (!filter_tile(worker, worker->plan->wide))
        filter_tile(worker, true);
    if (sfu_shift_cancelled(tile->shift))
        return;
    for (int32_t y = 0; y < tile->rect.height; y++) {
        void *rows[SFU_MAX_PLANES];
        for (int plane = 0; plane < worker->planes->count; plane++)
            rows[plane] = sfu_fft_at(worker, worker->samples[plane], 0, y);
        sfu_span span = {tile->rect.x, tile->rect.y + y, tile->rect.width};
        sfu_fft_prefetch(&worker->job->job->destination, span);
        sfu_planes_write(worker->planes, span, rows);
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const sfu_fft_plan *plan = job->state;
    sfu_tiling tiling = {.tile = plan->layout.step,
                         .parts = sfu_planes_parts(job->operation),
                         .max_scratch = SFU_FFT_MAX_SCRATCH,
                         .unzeroed = true,
                         .worker_size = sizeof(sfu_fft_worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(job, &tiling, error);
}

static bool analyse_kernels(const sfu_fft_plan *plan, const sfu_sum *sum, sfu_isa isa) {
    sfu_fft_analyser analyser;
    sfu_arena arena = {0};
    sfu_fft_analyser_set_up(&analyser, plan, isa, plan->wide, &arena);
    arena = (sfu_arena){aligned_alloc(64, sfu_round_up((int64_t)arena.used + SFU_SLACK, 64)), 0};
    if (!arena.base)
        return false;
    sfu_fft_analyser_set_up(&analyser, plan, isa, plan->wide, &arena);
    for (int k = 0; k < sum->kernel_count; k++) {
        sfu_fft_spectrum_key key = {&sum->kernels[k], 0, plan->wide};
        sfu_fft_analyse(&analyser, key, SFU_TAP_WEIGHT, plan->spectra[k]);
    }
    free(arena.base);
    return true;
}

static sfu_status prepare(const sfu_cpu *cpu, sfu_operation *operation, sfu_prepared *prepared,
                          sfu_error *error) {
    sfu_fft_layout layout = sfu_fft_lay_out(operation, cpu->isa);
    bool wide = sfu_fft_is_wide(operation);
    int pieces = sfu_fft_piece_count(&layout);
    int spectra = pieces == 1 ? operation->sum.kernel_count : 0;

    /* Each of these is a multiple of 64 bytes. */
    size_t head = sfu_round_up(sizeof(sfu_fft_plan), 64);
    size_t twiddles = sfu_fft_twiddle_bytes(layout.tile);
    size_t spectrum = (size_t)layout.tile.width * layout.tile.height * sfu_fft_real_size(wide);
    sfu_fft_plan *plan = aligned_alloc(64, head + 2 * twiddles + spectra * spectrum);
    if (!plan)
        return SFU_NO_MEMORY(error);
    char *tables = (char *)plan + head;
    *plan = (sfu_fft_plan){.layout = layout, .wide = wide};
    for (int precision = wide; precision < 2; precision++)
        sfu_fft_transform_init(&plan->transforms[precision], layout.tile, precision,
                               tables + precision * twiddles);
    for (int k = 0; k < spectra; k++)
        plan->spectra[k] = tables + 2 * twiddles + k * spectrum;
    if (spectra && !analyse_kernels(plan, &operation->sum, cpu->isa)) {
        free(plan);
        return SFU_NO_MEMORY(error);
    }

    prepared->state = plan;
    prepared->grain = layout.step;
    int length = snprintf(prepared->method, sizeof prepared->method, "fft, %dx%d tiles, %s",
                          layout.tile.width, layout.tile.height, wide ? "f64" : "f32");
    if (pieces > 1)
        snprintf(prepared->method + length, sizeof prepared->method - length,
                 ", kernel in %d pieces", pieces);
    return SFU_OK;
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    return sfu_fft_lay_out(operation, isa).cost;
}

const sfu_cpu_method sfu_method_fft = {
    .kind = SFU_OP_SUM, .answers_to = SFU_METHOD_FFT, .cost = cost, .prepare = prepare, .run = run};
