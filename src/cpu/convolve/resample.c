/* A wide Gaussian of bytes by resampling, at a cost that does not grow with sigma. It shrinks by a
 * whole factor f with a quadratic B-spline B (Unser, "Splines: a perfect fit for signal and image
 * processing", 1999), blurs with the variance that is left, and enlarges with the same B-spline:
 *
 *     out = B * up(Gaussian(s) * down(B * in)),    s^2 = (sigma^2 - (f^2 - 1) / 2) / f^2
 *
 * The result is within half a level before rounding. Where a later step magnifies the error, a
 * finer grid keeps it within a tenth.
 *
 * Under a mask, the mask is blurred too, and divides the colours. That magnifies the error where
 * few pixels nearby are selected, so another method recomputes those places.
 *
 * Coarse sample k of an axis covers the blocks k, k + 1 and k + 2 of f pixels, counted from the
 * image's corner. Only shrinking and enlarging down the columns touch every row. The other passes
 * work on transposed batches of coarse rows, with one row in each lane. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/convolve/recompute.h"
#include "cpu/convolve/resample_axis.h"
#include "cpu/convolve/resample_simd.h"
#include "cpu/convolve/transpose_simd.h"
#include "cpu/method.h"
#include "cpu/tile/masked.h"
#include "cpu/tile/planes.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

enum { ORDER = SFU_SPLINE_ORDER, MAX_LANES = SFU_MAX_VECTOR_BYTES / sizeof(float) };

typedef sfu_resample_axis axis;

typedef struct axes {
    axis across, down;
    float tables[];
} axes;

/* The coarse samples that a range of output needs. */
typedef struct coverage {
    int32_t first_block, blocks; /* that the output lies in */
    int32_t first, count;        /* before the blur */
} coverage;

static coverage cover(const axis *along, int32_t start, int32_t length) {
    int32_t first = (int32_t)sfu_floor_div(start, along->factor);
    int32_t blocks = (int32_t)sfu_floor_div(start + length - 1, along->factor) - first + 1;
    int32_t before = ORDER - 1 + along->radius;
    return (coverage){first, blocks, first - before, before + blocks + along->radius};
}

struct worker {
    const sfu_cpu_job *job;
    const sfu_resample_kernels *kernels;
    const axis *x, *y;
    size_t lanes, pitch; /* floats in a vector, and in a column of `coarse` */
    sfu_planes planes;
    bool reads_bytes; /* the source's own samples are the planes */
    bool is_bare;     /* so are the results, once the coarse rows are renormalized */
    sfu_sweep sweep;
    coverage across, down;
    sfu_ring ring;                /* a batch of coarse rows at full width, and the next two */
    void *coarse[SFU_MAX_PLANES]; /* the whole shrunken tile, column by column */
    float *columns, *blurred;     /* one vector for each sample of a row */
    void *input[SFU_SHRINK_ROWS][SFU_MAX_PLANES], *results[SFU_MAX_PLANES];
    void *bytes[SFU_MOST_ENLARGED_ROWS][SFU_GROUP]; /* bare results */
};

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const axes *state = job->state;
    size_t lanes = (size_t)sfu_isa_vector_bytes(job->cpu->isa) / sizeof(float);
    *worker = (struct worker){job,
                              sfu_resample_kernels_for(job->cpu->isa),
                              &state->across,
                              &state->down,
                              .lanes = lanes,
                              .reads_bytes =
                                  !(sfu_operation_features(job->operation) & ~SFU_FEATURE_UNSHARP),
                              .is_bare = !sfu_operation_features(job->operation)};

    /* A tile touches the most blocks when it starts at the end of one. */
    int32_t columns = cover(worker->x, -1, largest.width).count;
    int32_t rows = cover(worker->y, -1, largest.height).count;
    int32_t padded = (columns + ORDER - 1) * worker->x->factor;
    sfu_planes_set_up(&worker->planes, job, false, true, padded, arena);

    int planes = worker->planes.count;
    size_t pixel_bytes = (size_t)worker->planes.step * sizeof(float);
    worker->pitch = sfu_row_pitch((rows + lanes) * sizeof(float)) / sizeof(float);
    sfu_ring_set_up(&worker->ring, planes, (int32_t)lanes + ORDER - 1, padded * pixel_bytes, arena);
    sfu_arena_take_rows(arena, worker->coarse, planes, columns * pixel_bytes * worker->pitch);
    sfu_arena_take_rows(arena, worker->results, planes, largest.width * pixel_bytes);
    for (int i = 0; worker->is_bare && i < SFU_MOST_ENLARGED_ROWS; i++)
        sfu_arena_take_rows(arena, worker->bytes[i], planes,
                            (size_t)largest.width * worker->planes.step);
    for (int i = 0; i < SFU_SHRINK_ROWS; i++)
        sfu_arena_take_rows(arena, worker->input[i], planes, sfu_row_pitch(padded * pixel_bytes));

    /* Transposing goes in whole squares of lanes by lanes. */
    worker->columns = sfu_arena_take(arena, (padded + lanes) * pixel_bytes * lanes);
    worker->blurred = sfu_arena_take(arena, columns * pixel_bytes * lanes);
}

/* Adds the sweep's last `count` rows to the three coarse rows that cover their block. They are the
 * block's rows from `first` on. */
static void shrink_down(const struct worker *worker, int32_t block, int32_t first, int count) {
    static const float no_weights[ORDER];
    const sfu_cpu_job *job = worker->job;
    const sfu_planes *planes = &worker->planes;
    bool bytes = worker->reads_bytes;
    const void *rows[SFU_SHRINK_ROWS][SFU_MAX_PLANES];
    const float *weights[SFU_SHRINK_ROWS];
    for (int i = 0; i < SFU_SHRINK_ROWS; i++) {
        sfu_span span = sfu_span_below(worker->sweep.input, i + 1 - count);
        weights[i] = i < count ? worker->y->shrinking[first + i] : no_weights;
        for (int p = 0; p < planes->count; p++)
            rows[i][p] = worker->input[i][p];
        if (i < count && bytes)
            sfu_read_row(job, &job->job->source, span, planes->colours, worker->input[i], rows[i]);
        else if (i < count)
            sfu_planes_read(planes, span, worker->input[i]);
    }
    int32_t margin = worker->sweep.input.x - worker->across.first * worker->x->factor;
    for (int p = 0; p < planes->count; p++) {
        float *coarse[ORDER];
        for (int32_t j = 0; j < ORDER; j++)
            coarse[j] = (float *)sfu_ring_row(&worker->ring, p, block - j) + margin * planes->step;
        sfu_prefetch prefetch =
            sfu_sweep_prefetch(&worker->sweep, planes->colours, p, SFU_SHRINK_ROWS, 0);
        const void *samples[] = {rows[0][p], rows[1][p], rows[2][p], rows[3][p]};
        worker->kernels->shrink[bytes](coarse, first == 0, samples, weights,
                                       sfu_row_samples(worker->sweep.input, planes->colours),
                                       &prefetch);
    }
}

_Static_assert(SFU_COARSE_ROWS == (int)ORDER && SFU_MOST_SHRUNK_ROWS == SFU_SHRINK_ROWS,
               "the loops for masks take the same rows");

/* Sets `planes` to the ring's rows `first`, from pixel `x` on, and finds the next two from those.
 */
static sfu_coarse_rows find_coarse_rows(const struct worker *worker, int32_t first,
                                        int32_t direction, int32_t x, const float *weights,
                                        void *planes[]) {
    const sfu_ring *ring = &worker->ring;
    sfu_coarse_rows coarse = {.weights = weights, .most_ratio = SFU_MOST_SHARE_RATIO};
    for (int j = 0; j < ORDER; j++)
        coarse.offsets[j] = (float *)sfu_ring_row(ring, 0, first + j * direction) -
                            (float *)sfu_ring_row(ring, 0, first);
    for (int p = 0; p < ring->planes; p++)
        planes[p] = (float *)sfu_ring_row(ring, p, first) + x;
    return coarse;
}

/* The same as shrink_down, under a mask. */
static void shrink_masked(const struct worker *worker, int32_t block, int32_t first, int count) {
    sfu_span last = worker->sweep.input;
    void *planes[SFU_MAX_PLANES];
    sfu_coarse_rows coarse =
        find_coarse_rows(worker, block, -1, last.x - worker->across.first * worker->x->factor,
                         (const float *)(worker->y->shrinking + first), planes);
    void *const *spare[] = {worker->input[0], worker->input[1], worker->input[2], worker->input[3]};
    sfu_shrink_masked_bytes(&worker->planes.pixels, sfu_span_below(last, 1 - count), count,
                            worker->planes.colours, planes, spare, &coarse, first == 0);
}

/* Takes a complete coarse row of `width` pixels, and shrinks its batch across if it is the last. */
static void shrink_across(const struct worker *worker, int plane, int32_t row, int32_t width) {
    const axis *x = worker->x;
    size_t step = (size_t)worker->planes.step, lanes = worker->lanes, pixel = step * lanes;

    /* A border of zeros was not read. */
    size_t start = (size_t)(worker->sweep.input.x - worker->across.first * x->factor) * step;
    size_t end = start + (size_t)worker->sweep.input.width * step;
    float *samples = sfu_ring_row(&worker->ring, plane, row);
    memset(samples, 0, start * sizeof(float));
    memset(samples + end, 0, (width * step - end) * sizeof(float));

    int32_t first = row - row % (int32_t)lanes;
    if (row < first + (int32_t)lanes - 1 && row < worker->down.count - 1)
        return;
    sfu_transpose_kernels_for(worker->job->cpu->isa)
        ->to_columns(worker->columns, sfu_ring_window(&worker->ring, plane, first), width * step);
    float *coarse = (float *)worker->coarse[plane] + first;
    for (size_t c = 0; c < step; c++)
        worker->kernels->sum_vectors(
            &(sfu_vector_sums){coarse + c * worker->pitch, worker->columns + c * lanes,
                               step * worker->pitch, (size_t)x->factor * pixel, pixel,
                               (size_t)worker->across.count, x->spline, ORDER * x->factor});
}

/* Sweeps the blocks that the tile's coarse samples cover. False if it was cancelled. */
static bool shrink_tile(struct worker *worker, sfu_tile tile) {
    const sfu_format *format = &worker->job->operation->format;
    const sfu_view *source = &worker->job->job->source;
    int32_t factor = worker->y->factor, row = 0;
    sfu_rect all = {worker->across.first * worker->x->factor, worker->down.first * factor,
                    (worker->across.count + ORDER - 1) * worker->x->factor,
                    (worker->down.count + ORDER - 1) * factor};
    tile.rect = all;
    bool reads_zeros = sfu_zero_border_counts(worker->job->operation);
    if (!reads_zeros && sfu_source_column(format, source, -1) == SFU_OUTSIDE)
        tile.rect = sfu_rect_intersect(all, (sfu_rect){0, all.y, format->size.width, all.height});
    worker->sweep = sfu_sweep_start(worker->job, &tile, (sfu_halo){0}, 1, 8);
    for (; sfu_sweep_next(&worker->sweep); row++) {
        int32_t block = row / factor, index = row % factor, count = index % SFU_SHRINK_ROWS + 1;
        bool ends_block = index == factor - 1;

        /* In a block of zeros, only the first rows are needed, to clear the coarse row. */
        if ((count == SFU_SHRINK_ROWS || ends_block) &&
            (index < SFU_SHRINK_ROWS || reads_zeros ||
             sfu_source_row(format, source, all.y + row - index) != SFU_OUTSIDE))
            (worker->planes.mask_plane >= 0 ? shrink_masked
                                            : shrink_down)(worker, block, index + 1 - count, count);
        for (int p = 0; ends_block && block >= ORDER - 1 && p < worker->planes.count; p++)
            shrink_across(worker, p, block - (ORDER - 1), all.width);
    }
    return row == all.height;
}

/* Blurs a batch of coarse rows both ways, and puts them in the ring at full width. */
static void enlarge_across(const struct worker *worker, int plane, int32_t first) {
    const axis *x = worker->x, *y = worker->y;
    const sfu_resample_kernels *kernels = worker->kernels;
    float *columns = worker->columns, *blurred = worker->blurred, *coarse = worker->coarse[plane];
    size_t step = (size_t)worker->planes.step, lanes = worker->lanes, pixel = step * lanes;
    size_t blocks = (size_t)worker->across.blocks, factor = (size_t)x->factor;
    kernels->sum_vectors(&(sfu_vector_sums){columns, coarse + first, lanes, worker->pitch, 1,
                                            worker->across.count * step, y->blur,
                                            2 * y->radius + 1});
    kernels->sum_vectors(&(sfu_vector_sums){blurred, columns, lanes, lanes, pixel,
                                            (blocks + ORDER - 1) * step, x->blur,
                                            2 * x->radius + 1});

    /* A few blocks at a time, so that their pixels stay in the cache until all are filled in. */
    size_t together = 16;
    for (size_t done = 0; done < blocks; done += together) {
        size_t count = SFU_MIN(together, blocks - done);
        for (size_t i = 0; i < factor * step; i++)
            kernels->sum_vectors(&(sfu_vector_sums){
                columns + i * lanes, blurred + done * pixel + i % step * lanes, factor * pixel,
                pixel, pixel, count, x->enlarging[i / step], ORDER});
        sfu_transpose_kernels_for(worker->job->cpu->isa)
            ->to_rows(sfu_ring_window(&worker->ring, plane, first), done * factor * step, columns,
                      count * factor * step);
    }
}

/* Under the renormalize border, the weight inside the image is a function of x times one of y. The
 * first is divided out of each coarse row, as if that lay in the image's interior. */
static void renormalize_across(const struct worker *worker, int plane, int32_t first) {
    const sfu_normalizer *normalizer = &worker->planes.normalizer;
    sfu_span span = {worker->sweep.output.x, normalizer->interior.y, worker->sweep.output.width};
    int32_t at = span.x - worker->across.first_block * worker->x->factor;
    int32_t end = SFU_MIN(first + (int32_t)worker->lanes, worker->down.blocks + ORDER - 1);
    for (int32_t row = first; row < end; row++)
        sfu_normalize(normalizer, span, 0, sfu_whole_weight(worker->job->operation, 0),
                      sfu_planes_at(&worker->planes, sfu_ring_row(&worker->ring, plane, row), at));
}

/* What is left for row y to be multiplied by. */
static float renormalize_down(const struct worker *worker, int32_t y) {
    const sfu_operation *operation = worker->job->operation;
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    sfu_rect interior = worker->planes.normalizer.interior;
    if (!worker->planes.normalizer.renormalizes ||
        (y >= interior.y && y < interior.y + interior.height))
        return 1;
    return (float)(sfu_kernel_inside(kernel, operation->format.size, 0, interior.y) /
                   sfu_kernel_inside(kernel, operation->format.size, 0, y));
}

/* The coarse rows between which the sweep's output lies. Returns its place in their block. */
static int32_t rows_around(const struct worker *worker, int plane, const float *coarse[ORDER]) {
    sfu_span span = worker->sweep.output;
    int32_t factor = worker->y->factor, y = span.y - worker->down.first_block * factor;
    int32_t at = (span.x - worker->across.first_block * worker->x->factor) * worker->planes.step;
    void *const *rows = sfu_ring_window(&worker->ring, plane, y / factor);
    for (int j = 0; j < ORDER; j++)
        coarse[j] = (float *)rows[j] + at;
    return y % factor;
}

static void enlarge_down(const struct worker *worker, int plane, float *to) {
    const float *coarse[ORDER];
    int32_t index = rows_around(worker, plane, coarse);
    sfu_prefetch prefetch = sfu_sweep_prefetch(&worker->sweep, worker->planes.colours, plane, 0, 1);
    worker->kernels->enlarge_floats(to, coarse, worker->y->enlarging[index],
                                    sfu_row_samples(worker->sweep.output, worker->planes.colours),
                                    &prefetch);
}

/* Writes the sweep's output, and the rows below it that share its coarse rows. Returns how many. */
static int32_t write_bare(const struct worker *worker) {
    sfu_channels colours = worker->planes.colours;
    sfu_span first = worker->sweep.output;
    sfu_rect tile = worker->sweep.tile->rect;
    const float *coarse[ORDER];
    int32_t index = rows_around(worker, 0, coarse);
    int32_t count = SFU_MIN(worker->y->factor - index, tile.y + tile.height - first.y);
    count = SFU_MIN(count, SFU_MOST_ENLARGED_ROWS);

    void *targets[SFU_MOST_ENLARGED_ROWS][SFU_GROUP];
    sfu_enlarged_row rows[SFU_MOST_ENLARGED_ROWS];
    for (int32_t i = 0; i < count; i++) {
        float scale = renormalize_down(worker, first.y + i);
        for (int j = 0; j < ORDER; j++)
            rows[i].weights[j] = scale * worker->y->enlarging[index + i][j];
        sfu_row_targets(worker->job, sfu_span_below(first, i), colours, worker->bytes[i],
                        targets[i]);
    }
    for (int p = 0; p < worker->planes.count; p++) {
        rows_around(worker, p, coarse);
        for (int32_t i = 0; i < count; i++)
            rows[i].to = targets[i][p];
        worker->kernels->enlarge_bytes(rows, count, coarse, sfu_row_samples(first, colours),
                                       sfu_prefetch_block_at(&worker->job->job->destination,
                                                             first.x, first.y + count, colours, p));
    }
    for (int32_t i = 0; i < count; i++)
        sfu_write_row(worker->job, sfu_span_below(first, i), colours, targets[i]);
    return count;
}

static void write_planes(const struct worker *worker) {
    for (int p = 0; p < worker->planes.count; p++)
        enlarge_down(worker, p, worker->results[p]);
    sfu_planes_write(&worker->planes, worker->sweep.output, worker->results);
}

static void write_masked(const struct worker *worker) {
    const sfu_planes *planes = &worker->planes;
    sfu_span span = worker->sweep.output;
    int32_t factor = worker->y->factor, y = span.y - worker->down.first_block * factor;
    void *rows[SFU_MAX_PLANES];
    sfu_coarse_rows coarse = find_coarse_rows(
        worker, y / factor, 1, span.x - worker->across.first_block * worker->x->factor,
        worker->y->enlarging[y % factor], rows);
    if (!sfu_write_masked_bytes(&planes->pixels, span, planes->colours, rows, planes->spare,
                                &coarse))
        return;
    enlarge_down(worker, planes->mask_plane, worker->results[0]);
    sfu_read_mask(&planes->pixels, span, planes->spare[0]);
    sfu_mark_ill_conditioned(worker->job, span, planes->spare[0], worker->results[0],
                             SFU_MOST_SHARE_RATIO);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    sfu_planes_select(&worker->planes, tile->part);
    worker->across = cover(worker->x, tile->rect.x, tile->rect.width);
    worker->down = cover(worker->y, tile->rect.y, tile->rect.height);
    if (!shrink_tile(worker, *tile))
        return;
    int32_t factor = worker->y->factor, enlarged = 0, written = tile->rect.y;
    worker->sweep = sfu_sweep_start(worker->job, tile, (sfu_halo){0}, 1, 8);
    while (sfu_sweep_next(&worker->sweep)) {
        if (worker->sweep.output.y < written)
            continue;
        int32_t block = (worker->sweep.output.y - worker->down.first_block * factor) / factor;
        for (; enlarged < block + ORDER; enlarged += (int32_t)worker->lanes)
            for (int p = 0; p < worker->planes.count; p++) {
                enlarge_across(worker, p, enlarged);
                if (worker->is_bare && worker->planes.normalizer.renormalizes)
                    renormalize_across(worker, p, enlarged);
            }
        if (worker->is_bare)
            written += write_bare(worker);
        else if (worker->planes.mask_plane >= 0)
            write_masked(worker);
        else
            write_planes(worker);
    }
}

static const char *why_unsupported(const sfu_operation *operation) {
    if (operation->pointwise.weighs_by_mask && !sfu_is_on_masked_bytes(operation))
        return "under a mask, it is accurate enough only for plain bytes";
    return operation->window.sum.is_gaussian ? NULL : "the kernel is not a Gaussian";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    sfu_size factors = sfu_resample_factors(operation);
    if (factors.width == 1 && factors.height == 1)
        return INFINITY; /* Without shrinking, it is only a slower separable sum. */
    sfu_halo halo = operation->window.halo;
    double across = factors.width > 1 ? 5 * operation->window.sum.sigma_x : halo.left;
    double down = factors.height > 1 ? 5 * operation->window.sum.sigma_y : halo.top;
    double taps = 1.6 * (across / factors.width + down / factors.height);
    double per_row = 18 + 1.5 * taps / factors.width;
    double margins = (1 + 2 * across / operation->format.size.width) *
                     (1 + 2 * down / operation->format.size.height);
    return (4 + 4 * margins + per_row / factors.height) * 4 / sfu_isa_vector_bytes(isa);
}

static sfu_halo halo_of(const axes *state, const sfu_operation *operation) {
    int32_t across = state->across.reach, down = state->down.reach;
    return sfu_halo_union((sfu_halo){across, down, across, down}, operation->window.halo);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    sfu_size factors = sfu_resample_factors(operation);
    axes *state = malloc(sizeof *state + (size_t)(factors.width + factors.height) *
                                             SFU_AXIS_TABLE_FLOATS * sizeof(float));
    if (!state)
        return SFU_NO_MEMORY(error);
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    bool is_masked = operation->pointwise.weighs_by_mask;
    float *tables =
        sfu_resample_axis_build(&state->across, operation->window.sum.sigma_x, kernel->row,
                                kernel->anchor.x, factors.width, is_masked, state->tables);
    sfu_resample_axis_build(&state->down, operation->window.sum.sigma_y, kernel->column,
                            kernel->anchor.y, factors.height, is_masked, tables);
    *prepared = (sfu_prepared){.state = state, .halo = halo_of(state, operation), .grain = factors};
    snprintf(prepared->method, sizeof prepared->method, "resample, by %dx%d", factors.width,
             factors.height);
    return SFU_OK;
}

static sfu_status run_tiles(const sfu_cpu_job *job, sfu_error *error) {
    sfu_halo halo = halo_of(job->state, job->operation);
    sfu_size wanted = {SFU_MAX(24 * halo.left, 1024), SFU_MAX(24 * halo.top, 512)};
    sfu_tiling tiling = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(halo.top, 32), error);
}

extern const sfu_cpu_method sfu_method_resample;

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    return job->operation->pointwise.weighs_by_mask
               ? sfu_run_and_recompute(job, run_tiles, &sfu_method_resample, error)
               : run_tiles(job, error);
}

const sfu_cpu_method sfu_method_resample = {
    .name = "resample",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_RESAMPLE,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA |
                SFU_FEATURE_LINEAR_LIGHT | SFU_FEATURE_UNSHARP | SFU_FEATURE_MASK_WEIGHTS,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
