/* A tile is tried in single precision, and done again in double if its samples or its divisors call
 * for that. The choice depends on the tile alone, so the bytes do not depend on the threads. */
#include "cpu/fft/overlap_save.h"

#include <string.h>

#include "cpu/fft/ill_conditioned.h"
#include "cpu/tile/planes.h"

enum { PREFETCH_DISTANCE = 3 }; /* in rows */

typedef struct fft_worker {
    const sfu_cpu_job *job;
    const sfu_overlap_save *correlation;
    sfu_fft_correlator correlator;
    sfu_planes planes_of[2];  /* by `is_double` */
    const sfu_planes *planes; /* of the current precision */
    sfu_fft_plane plane[SFU_MAX_PLANES];
    int part;
    uint8_t *flags; /* of the ill-conditioned outputs */
} fft_worker;

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    fft_worker *worker = memory;
    worker->job = job;
    worker->correlation = job->state;
    const sfu_fft_plan *plan = worker->correlation->plan;
    sfu_size tile = plan->layout.tile;
    for (int is_double = plan->precision.is_double; is_double < 2; is_double++)
        sfu_planes_set_up(&worker->planes_of[is_double], job, is_double, false, tile.width, arena);
    for (int i = 0; i < sfu_planes_count(job->operation); i++) {
        worker->plane[i].samples = sfu_arena_take(arena, sfu_fft_tile_bytes(tile, true));
        worker->plane[i].sums = sfu_arena_take(arena, sfu_fft_tile_bytes(tile, true));
    }
    sfu_fft_correlator_set_up(&worker->correlator, plan, arena);
    worker->flags = sfu_arena_take(arena, (size_t)plan->layout.step.width * largest.height);
}

static void use_precision(fft_worker *worker, bool is_double) {
    sfu_fft_correlator *c = &worker->correlator;
    sfu_planes_select(&worker->planes_of[is_double], worker->part);
    worker->planes = &worker->planes_of[is_double];
    /* Only final results are blended, so intermediate ones must be accurate under any mask. */
    bool is_blended = worker->job->operation->pointwise.weighs_by_mask && !worker->correlation->to;
    c->mask_reader = is_blended ? &worker->planes->pixels : NULL;
    c->is_double = is_double;
    c->transform = c->plan->transforms[is_double];
    c->range = sfu_range_kernels_for(worker->job->cpu->isa, is_double);
}

/* False if `index` is past the last piece, or the run was cancelled. */
static bool use_piece(sfu_fft_correlator *c, int32_t index) {
    c->piece = sfu_fft_piece(&c->plan->layout, index);
    return index < sfu_fft_piece_count(&c->plan->layout) && !sfu_worker_is_cancelled(c->thread);
}

static void swap_samples_and_sums(fft_worker *worker) {
    for (sfu_fft_plane *plane = worker->plane; plane < worker->plane + SFU_MAX_PLANES; plane++) {
        void *samples = plane->samples;
        plane->samples = plane->sums;
        plane->sums = samples;
    }
}

/* ---- A tile's input and output ---- */

static void prefetch_view(const sfu_view *view, sfu_span span) {
    sfu_prefetch later = {0};
    sfu_prefetch_add(&later, view, span.x, span.y + PREFETCH_DISTANCE, (sfu_channels){.count = 1},
                     0);
    sfu_prefetch_samples(&later, 0, span.width);
}

static char *intermediate_row(const fft_worker *worker, const sfu_fft_intermediate *planes,
                              sfu_span span, int plane) {
    size_t row = (size_t)(span.y - planes->rect.y) * worker->planes->count + plane;
    return planes->reals + (row * planes->rect.width + (span.x - planes->rect.x)) *
                               sfu_fft_real_size(worker->correlation->plan->precision.is_double);
}

static void copy_reals(void *to, bool to_doubles, const void *from, bool from_doubles,
                       int32_t count) {
    if (to_doubles == from_doubles)
        memcpy(to, from, count * sfu_fft_real_size(to_doubles));
    else
        for (int32_t x = 0; x < count; x++)
            sfu_fft_set_real(to, to_doubles, x, sfu_fft_get_real(from, from_doubles, x));
}

static void read_row(const fft_worker *worker, sfu_span span, void *const rows[]) {
    const sfu_fft_correlator *c = &worker->correlator;
    const sfu_view *source = &worker->job->job->source;
    const sfu_fft_intermediate *from = worker->correlation->from;
    if (!from) {
        prefetch_view(source, span);
        sfu_planes_read(worker->planes, span, rows);
        return;
    }
    if (!from->is_bordered)
        span.y = sfu_source_row(&worker->job->operation->format, source, span.y);
    size_t bytes = span.width * sfu_fft_real_size(c->is_double);
    sfu_span later = {span.x, span.y + PREFETCH_DISTANCE, span.width};
    for (int i = 0; i < worker->planes->count; i++) {
        if (span.y == SFU_OUTSIDE) {
            memset(rows[i], 0, bytes);
            continue;
        }
        if (later.y < from->rect.y + from->rect.height)
            sfu_prefetch_samples(
                &(sfu_prefetch){1, {{intermediate_row(worker, from, later, i), 1}}}, 0, bytes);
        copy_reals(rows[i], c->is_double, intermediate_row(worker, from, span, i),
                   c->plan->precision.is_double, span.width);
    }
}

static void find_rows(const fft_worker *worker, int32_t y, void *rows[SFU_MAX_PLANES]) {
    for (int i = 0; i < worker->planes->count; i++)
        rows[i] = sfu_fft_at(worker->correlator.transform, worker->plane[i].samples, 0, y);
}

/* Reads the colours as they are, with no weights. */
static void read_unweighted_row(const fft_worker *worker, sfu_span span, void *const rows[]) {
    sfu_read_colours(&worker->planes->pixels, &worker->job->job->source, span,
                     worker->planes->colours, rows, NULL);
}

typedef void row_reader(const fft_worker *worker, sfu_span span, void *const rows[]);

/* Fills the first `height` rows of each plane with the current piece's inputs, padded with 0. */
static void read_tile(const fft_worker *worker, int32_t height, row_reader *read) {
    const sfu_fft_correlator *c = &worker->correlator;
    sfu_rect inputs = sfu_fft_inputs(c);
    size_t size = sfu_fft_real_size(c->is_double);
    for (int32_t y = 0; y < height; y++) {
        int32_t width = y < inputs.height ? inputs.width : 0;
        void *rows[SFU_MAX_PLANES];
        find_rows(worker, y, rows);
        for (int i = 0; i < worker->planes->count; i++)
            memset((char *)rows[i] + width * size, 0, (c->transform->pitch - width) * size);
        if (width)
            read(worker, (sfu_span){inputs.x, inputs.y + y, width}, rows);
    }
}

static void write_tile(const fft_worker *worker) {
    const sfu_fft_correlator *c = &worker->correlator;
    const sfu_fft_intermediate *to = worker->correlation->to;
    for (int32_t y = 0; y < c->outputs.height; y++) {
        sfu_span span = {c->outputs.x, c->outputs.y + y, c->outputs.width};
        void *rows[SFU_MAX_PLANES];
        find_rows(worker, y, rows);
        if (to) {
            for (int i = 0; i < worker->planes->count; i++)
                copy_reals(intermediate_row(worker, to, span, i), c->plan->precision.is_double,
                           rows[i], c->is_double, span.width);
        } else {
            prefetch_view(&worker->job->job->destination, span);
            sfu_planes_write(worker->planes, span, rows);
        }
    }
}

/* ---- Filtering a tile ---- */

/* With samples from black to white and integer results, rounding removes the noise of single
 * precision. Where alpha is too small to divide by, it rounds to 0, and that clears the colours.
 * Only a division by a mask can still magnify the noise. */
static bool rounding_hides_noise(const fft_worker *worker) {
    const sfu_operation *operation = worker->job->operation;
    return !worker->correlator.is_double && !sfu_may_be_non_finite(&operation->format) &&
           !sfu_types[worker->job->job->destination.image.type].is_float &&
           (operation->format.alpha == SFU_ALPHA_NONE || operation->window.sum.kernel_count == 1);
}

/* Whether it has so many small divisors that repeating the tile is quicker than recomputing them.
 */
static bool divisor_needs_double(const fft_worker *worker, const sfu_fft_plane *plane) {
    enum { MOST_PRODUCTS = 8 }; /* for each sample of the tile */
    const sfu_fft_layout *layout = &worker->correlator.plan->layout;
    int64_t most = (int64_t)MOST_PRODUCTS * layout->tile.width * layout->tile.height /
                   ((int64_t)layout->piece.width * layout->piece.height);
    if (sfu_fft_piece_count(layout) > 1)
        most = 0;
    return !worker->correlator.is_double &&
           sfu_fft_flag_small_divisors(&worker->correlator, plane, most, NULL) > most;
}

/* Where a mask selects nothing, the planes are quiet, but no output depends on that: those with a
 * small divisor are recomputed. So the colours are judged before they are weighed. */
static void find_even_planes(fft_worker *worker) {
    const sfu_fft_correlator *c = &worker->correlator;
    const sfu_planes *planes = worker->planes;
    bool applies = c->mask_reader && !worker->correlation->from && !rounding_hides_noise(worker) &&
                   planes->mask_plane == planes->colours.count &&
                   worker->job->operation->pointwise.highlight_gain == 0;
    if (applies)
        read_tile(worker, c->transform->height, read_unweighted_row);
    for (int i = 0; i < planes->count; i++)
        worker->plane[i].is_even =
            applies && (i == planes->mask_plane || sfu_fft_is_even(c, &worker->plane[i]));
}

/* This and the next return false if single precision will not do. */
static bool filter_piece(fft_worker *worker, bool is_whole_kernel) {
    sfu_fft_correlator *c = &worker->correlator;
    find_even_planes(worker);
    read_tile(worker, c->transform->height, read_row);
    /* Divisors are the last planes, and the likeliest to need double precision. */
    for (int i = worker->planes->count - 1; i >= 0; i--) {
        sfu_fft_plane *plane = &worker->plane[i];
        if (rounding_hides_noise(worker))
            sfu_fft_correlate(c, plane->kernel, SFU_TAP_WEIGHT, plane->samples);
        else if (!sfu_fft_filter_plane(c, plane))
            return false;
        if (is_whole_kernel && divisor_needs_double(worker, plane))
            return false;
    }
    return true;
}

static bool filter_pieces(fft_worker *worker) {
    sfu_fft_correlator *c = &worker->correlator;
    const sfu_format *format = &worker->job->operation->format;
    size_t count = sfu_fft_result_count(c);
    for (int i = 0; i < worker->planes->count; i++)
        memset(worker->plane[i].sums, 0, count * sfu_fft_real_size(c->is_double));
    for (int32_t piece = 0; use_piece(c, piece); piece++) {
        if (format->border == SFU_BORDER_RENORMALIZE &&
            sfu_rect_is_empty(sfu_rect_intersect(sfu_fft_inputs(c), sfu_image_rect(format))))
            continue;
        if (!filter_piece(worker, false))
            return false;
        for (int i = 0; i < worker->planes->count; i++)
            c->range->add(worker->plane[i].sums, worker->plane[i].samples, count);
    }
    swap_samples_and_sums(worker);
    for (int i = 0; i < worker->planes->count; i++)
        if (divisor_needs_double(worker, &worker->plane[i]))
            return false;
    return true;
}

/* Reads the rows that hold ill-conditioned outputs again, as doubles, and recomputes those. */
static void recompute_ill_conditioned(fft_worker *worker) {
    sfu_fft_correlator *c = &worker->correlator;
    sfu_rect whole = c->outputs;
    size_t pitch = c->plan->layout.step.width;
    uint8_t *flags = memset(worker->flags, 0, pitch * whole.height);
    bool found = sfu_fft_flag_cut_windows(c, flags);
    for (int i = 0; i < worker->planes->count; i++)
        found |= sfu_fft_flag_small_divisors(c, &worker->plane[i], INT64_MAX, flags) > 0;
    if (!found)
        return;

    int32_t top = 0, bottom = whole.height;
    while (!memchr(flags + top * pitch, 1, whole.width))
        top++;
    while (!memchr(flags + (bottom - 1) * pitch, 1, whole.width))
        bottom--;
    const sfu_fft_transform *made_by = c->transform;
    c->outputs = (sfu_rect){whole.x, whole.y + top, whole.width, bottom - top};
    swap_samples_and_sums(worker);
    use_precision(worker, true);
    for (int32_t piece = 0; use_piece(c, piece); piece++) {
        read_tile(worker, sfu_fft_inputs(c).height, read_row);
        for (int i = 0; i < worker->planes->count; i++)
            sfu_fft_recompute(c, &worker->plane[i], flags + top * pitch, made_by,
                              sfu_fft_at(made_by, worker->plane[i].sums, 0, top));
    }
    use_precision(worker, made_by->is_double);
    swap_samples_and_sums(worker);
    c->outputs = whole;
}

/* Alpha counts even where each colour has a divisor of its own, since its zeros must be exact.
 * Under negative weights it is neither stored nor divided by. */
static bool is_divisor(const sfu_planes *planes, int index) {
    for (int i = 0; i < planes->count; i++)
        if (planes->plane[i].divisor == index)
            return true;
    return index == planes->alpha_plane && !sfu_has_negative_weights(planes->pixels.job->operation);
}

/* Leaves the results in place of the samples. Only single precision can fail. */
static bool filter_tile(fft_worker *worker, bool is_double) {
    sfu_fft_correlator *c = &worker->correlator;
    use_precision(worker, is_double);
    c->piece = sfu_fft_piece(&c->plan->layout, 0);
    bool hides_noise = rounding_hides_noise(worker);
    for (int i = 0; i < worker->planes->count; i++) {
        worker->plane[i].kernel = worker->planes->plane[i].kernel;
        worker->plane[i].is_divisor =
            is_divisor(worker->planes, i) && !(hides_noise && i == worker->planes->alpha_plane);
        worker->plane[i].peak = hides_noise ? 1 : 0; /* then no scan finds it; a mask's is 1 */
    }
    if (!is_double && sfu_fft_flag_cut_windows(c, NULL))
        return false;
    bool is_whole_kernel = sfu_fft_piece_count(&c->plan->layout) == 1;
    if (!(is_whole_kernel ? filter_piece(worker, true) : filter_pieces(worker)))
        return false;
    /* In single precision no window is cut too short by now, so only a divisor can be too small. */
    const sfu_operation *operation = c->plan->operation;
    if (is_double || operation->pointwise.weighs_by_mask ||
        !(hides_noise || sfu_planes_are_plain(operation)))
        recompute_ill_conditioned(worker);
    return true;
}

static void run_tile(void *memory, const sfu_tile *tile) {
    fft_worker *worker = memory;
    const sfu_overlap_save *correlation = worker->correlation;
    const sfu_fft_intermediate *planes = correlation->from ? correlation->from : correlation->to;
    worker->part = planes ? planes->part : tile->part;
    worker->correlator.thread = tile->thread;
    worker->correlator.outputs = tile->rect;
    if (!filter_tile(worker, correlation->plan->precision.is_double))
        filter_tile(worker, true);
    if (!sfu_worker_is_cancelled(tile->thread))
        write_tile(worker);
}

sfu_status sfu_overlap_save_run(const sfu_cpu_job *job, const sfu_overlap_save *correlation,
                                sfu_error *error) {
    bool has_intermediate = correlation->from || correlation->to;
    sfu_tiling tiling = {.area = &correlation->outputs,
                         .reporter = &correlation->reporter,
                         .tile = correlation->plan->layout.step,
                         .exact = has_intermediate,
                         .parts = has_intermediate ? 1 : sfu_planes_parts(job->operation),
                         .max_scratch = SFU_FFT_MAX_SCRATCH,
                         .unzeroed = true,
                         .worker_size = sizeof(fft_worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(&(sfu_cpu_job){job->cpu, job->operation, correlation, job->job}, &tiling,
                         error);
}
