/* A wide Gaussian by a fast Gauss transform (Greengard and Strain 1991), at a cost that hardly
 * depends on sigma. Along each axis a block of samples is reduced to its moments, those of nearby
 * blocks are translated into a polynomial, and that is evaluated at each output of a block:
 *
 *     out(t) = sum over i of P_i(t) sum over blocks k, j of T(k, j, i) moment(k, j) + tails(t)
 *
 * The tails are running sums over the blocks that a window holds only in part. So an output reads
 * nothing beyond its window and every weight is positive, as in a direct sum: an outlier or a NaN
 * stays within its own windows. gauss_expansion.h has the error bound.
 *
 * Where missing samples are skipped, the valid ones' weight divides the result and magnifies its
 * error. So the blocks are finer, and another method recomputes the places with little weight.
 *
 * Blocks are counted from the image's corner. The columns are filtered first. The rows are then
 * transposed in batches, with one row in each lane, so that the same loops serve both axes. */
#include <stdio.h>
#include <stdlib.h>

#include "cpu/convolve/gauss_transform_simd.h"
#include "cpu/convolve/recompute.h"
#include "cpu/convolve/transpose_simd.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

enum { ORDER = SFU_GAUSS_ORDER };

/* The samples of all planes in a tile's row, and in as much of it as is read at once. */
#define ROW_SAMPLES 8192
#define PIECE_SAMPLES 2048

/* A tile of this width keeps one worker's scratch under 1 GB at the largest sigma. */
#define MOST_WIDTH 16384
#define MOST_SCRATCH ((size_t)768 << 20)

/* With fine blocks, this much valid weight keeps the error within 8e-6 of the largest sample. */
#define LEAST_VALID_WEIGHT (1 / 7.0F)

typedef struct axes {
    sfu_gauss_expansion across, down;
} axes;

static int32_t radius_of(const sfu_gauss_expansion *axis) {
    return axis->reach * axis->block + axis->tail;
}

static int32_t whole_blocks(const sfu_gauss_expansion *axis) {
    return 2 * axis->reach + 1;
}

/* The transposed rows of one channel, as the lists that the loops take. */
typedef struct channel_lists {
    float **inputs, **outputs;
} channel_lists;

struct worker {
    const sfu_cpu_job *job;
    const sfu_gauss_kernels *kernels;
    const sfu_gauss_expansion *x, *y;
    sfu_planes planes;
    sfu_sweep sweep;
    int32_t lanes, piece_width;

    /* Down the columns: the two tails' rows, the blocks' moments, and the results. */
    sfu_ring tails[2], moments, columns;

    /* Along the rows, with one vector for each sample of a row. */
    float *inputs, *outputs, **row_moments;
    channel_lists channels[SFU_GROUP];
    sfu_ring results;

    void *own[SFU_MAX_PLANES]; /* the planes of an output row's source, if holes are preserved */
};

/* Lists `count` places that lie `stride` floats apart. */
static float **list_places(float *row, size_t first, int32_t count, size_t stride,
                           sfu_arena *arena) {
    float **places = sfu_arena_take(arena, (size_t)count * sizeof *places);
    for (int32_t i = 0; places && i < count; i++)
        places[i] = row + first + (size_t)i * stride;
    return places;
}

static void set_up_across(struct worker *worker, int32_t blocks, sfu_arena *arena) {
    const sfu_gauss_expansion *x = worker->x;
    size_t lanes = (size_t)worker->lanes, pixel = (size_t)worker->planes.step * lanes;
    size_t width = (size_t)(blocks + SFU_GAUSS_VECTORS) * x->block + lanes;
    worker->inputs = sfu_arena_take(arena, (width + 2 * radius_of(x)) * pixel * sizeof(float));
    worker->outputs = sfu_arena_take(arena, width * pixel * sizeof(float));
    for (int c = 0; c < worker->planes.step; c++)
        worker->channels[c] = (channel_lists){
            list_places(worker->inputs, c * lanes, 2 * radius_of(x) + x->block, pixel, arena),
            list_places(worker->outputs, c * lanes, x->block, pixel, arena)};

    void *moments[ORDER];
    sfu_arena_take_rows(arena, moments, ORDER,
                        (blocks + whole_blocks(x) + SFU_GAUSS_VECTORS) * lanes * sizeof(float));
    worker->row_moments = sfu_arena_take(arena, (size_t)whole_blocks(x) * ORDER * sizeof(float *));
    for (int32_t i = 0; worker->row_moments && i < whole_blocks(x) * ORDER; i++)
        worker->row_moments[i] = (float *)moments[i % ORDER] + i / ORDER * lanes;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const axes *state = job->state;
    const sfu_gauss_expansion *x = &state->across, *y = &state->down;
    *worker = (struct worker){job,
                              sfu_gauss_kernels_for(job->cpu->isa),
                              x,
                              y,
                              .lanes = sfu_isa_vector_bytes(job->cpu->isa) / (int)sizeof(float),
                              .piece_width = PIECE_SAMPLES / sfu_planes_count(job->operation) /
                                             SFU_TILE_GRAIN * SFU_TILE_GRAIN};
    int32_t blocks = (largest.width - 1) / x->block + 2;
    int32_t padded = blocks * x->block + 2 * radius_of(x);
    int32_t piece = SFU_MIN(padded, worker->piece_width);
    sfu_planes_set_up(&worker->planes, job, false, true, SFU_MAX(largest.width, piece), arena);

    int planes = worker->planes.count;
    size_t pixel_bytes = (size_t)worker->planes.step * sizeof(float);
    for (int i = 0; i < 2; i++)
        sfu_ring_set_up(&worker->tails[i], planes, SFU_MAX(y->tail, y->block), piece * pixel_bytes,
                        arena);
    sfu_ring_set_up(&worker->moments, planes, (whole_blocks(y) + 1) * ORDER, padded * pixel_bytes,
                    arena);
    sfu_ring_set_up(&worker->columns, planes, y->block + worker->lanes, padded * pixel_bytes,
                    arena);
    sfu_ring_set_up(&worker->results, planes, worker->lanes, largest.width * pixel_bytes, arena);
    if (job->operation->format.preserve_nan)
        sfu_arena_take_rows(arena, worker->own, planes, largest.width * pixel_bytes);
    set_up_across(worker, blocks, arena);
}

/* ---- Down the columns ---- */

/* Whether the planes are just the source's 16-bit integers, which the loops can widen as they load.
 */
static bool reads_16_bits(const struct worker *worker) {
    const sfu_operation *operation = worker->job->operation;
    sfu_type type = worker->job->job->source.image.type;
    return worker->planes.may_borrow && (type == SFU_U16 || type == SFU_I16) &&
           sfu_planes_are_plain(operation) && !operation->format.linear &&
           operation->pointwise.highlight_gain == 0;
}

/* Lists the rows from `first` down as the ring's rows from 0 on. */
static void read_rows(const struct worker *worker, const sfu_ring *ring, sfu_span first) {
    const sfu_cpu_job *job = worker->job;
    bool is_16_bit = reads_16_bits(worker);
    for (int32_t i = 0; i < ring->count; i++) {
        void *buffers[SFU_MAX_PLANES], *rows[SFU_MAX_PLANES];
        sfu_ring_rows(ring, i, buffers);
        if (is_16_bit)
            sfu_read_row(job, &job->job->source, sfu_span_below(first, i), worker->planes.colours,
                         buffers, (const void **)rows);
        else
            sfu_planes_borrow(&worker->planes, sfu_span_below(first, i), buffers, rows);
        for (int p = 0; p < worker->planes.count; p++)
            sfu_ring_list(ring, p, i, rows[p]);
    }
}

static float *const *window_of(const sfu_ring *ring, int plane, int32_t top) {
    return (float *const *)sfu_ring_window(ring, plane, top);
}

/* Takes in a piece of the block that enters, and makes that piece of the block that is due. */
static void filter_down(struct worker *worker, sfu_span piece) {
    const sfu_gauss_expansion *y = worker->y;
    const sfu_sweep *sweep = &worker->sweep;
    worker->planes.may_borrow = piece.width >= SFU_GAUSS_CHUNK;
    sfu_gauss_extent extent = {sfu_row_samples(piece, worker->planes.colours), 1,
                               (size_t)(piece.x - sweep->input.x) * (size_t)worker->planes.step,
                               reads_16_bits(worker),
                               worker->job->job->source.image.type == SFU_I16};
    int32_t tops[] = {sweep->output.y - radius_of(y), piece.y};
    read_rows(worker, &worker->tails[1], piece);
    if (sweep->is_primed)
        read_rows(worker, &worker->tails[0], (sfu_span){piece.x, tops[0], piece.width});

    const sfu_view *source = &worker->job->job->source;
    int32_t entering = piece.y / y->block * ORDER, oldest = entering - whole_blocks(y) * ORDER;
    bool is_last = piece.x + piece.width == sweep->input.x + sweep->input.width;
    sfu_point next =
        is_last ? (sfu_point){sweep->input.x, y->block} : (sfu_point){piece.x + piece.width, 0};
    for (int p = 0; p < worker->planes.count; p++) {
        sfu_gauss_window window = {
            window_of(&worker->moments, p, oldest),
            {sfu_ring_window(&worker->tails[0], p, 0), sfu_ring_window(&worker->tails[1], p, 0)},
            {{0}}};
        for (int i = 0; i < 2; i++)
            window.upcoming[i] =
                sfu_prefetch_block_at(source, next.x, next.y + tops[i], worker->planes.colours, p);
        if (sweep->is_primed)
            worker->kernels->evaluate(y, window_of(&worker->columns, p, sweep->output.y), &window,
                                      extent);
        worker->kernels->find_moments(y, window_of(&worker->moments, p, entering), window.tails[1],
                                      extent);
    }
}

/* ---- Along the rows ---- */

/* Filters the batch of rows that starts with `first`, into the results' rows from 0 on. */
static void filter_across(const struct worker *worker, int plane, sfu_span first) {
    const sfu_transpose_kernels *transposes = sfu_transpose_kernels_for(worker->job->cpu->isa);
    const sfu_gauss_expansion *x = worker->x;
    const sfu_sweep *sweep = &worker->sweep;
    size_t step = (size_t)worker->planes.step, lanes = (size_t)worker->lanes;
    size_t blocks = (size_t)(sweep->output.width / x->block), spread = (size_t)x->block * step;
    transposes->to_columns(worker->inputs, sfu_ring_window(&worker->columns, plane, first.y),
                           (size_t)sweep->input.width * step);
    for (const channel_lists *lists = worker->channels; lists < worker->channels + step; lists++) {
        void **inputs = (void **)lists->inputs, **whole = inputs + x->tail;
        sfu_gauss_window window = {
            worker->row_moments, {inputs, whole + whole_blocks(x) * x->block}, {{0}}};
        worker->kernels->find_moments(
            x, window.moments, whole,
            (sfu_gauss_extent){(blocks + 2 * x->reach) * lanes, spread, .offset = 0});
        worker->kernels->evaluate(x, lists->outputs, &window,
                                  (sfu_gauss_extent){blocks * lanes, spread, .offset = 0});
    }
    transposes->to_rows(sfu_ring_window(&worker->results, plane, 0), 0,
                        worker->outputs + (size_t)(first.x - sweep->output.x) * step * lanes,
                        (size_t)first.width * step);
}

/* An output that stays missing need not be accurate. */
static void mark_little_weight(const struct worker *worker, sfu_span span, void *const rows[]) {
    const sfu_planes *planes = &worker->planes;
    if (worker->own[0])
        sfu_planes_read(planes, span, worker->own);
    for (int i = 0; i < planes->colours.count; i++) {
        int weights = planes->plane[i].divisor;
        sfu_mark_ill_conditioned(worker->job, span, worker->own[weights], rows[weights],
                                 1 / LEAST_VALID_WEIGHT);
    }
}

static void write_batch(const struct worker *worker, sfu_span first, int32_t count) {
    for (int p = 0; p < worker->planes.count; p++)
        filter_across(worker, p, first);
    for (int32_t i = 0; i < count; i++) {
        void *rows[SFU_MAX_PLANES];
        sfu_ring_rows(&worker->results, i, rows);
        if (worker->job->operation->format.skip_nan)
            mark_little_weight(worker, sfu_span_below(first, i), rows);
        sfu_planes_write(&worker->planes, sfu_span_below(first, i), rows);
    }
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    const sfu_gauss_expansion *y = worker->y;
    sfu_planes_select(&worker->planes, tile->part);
    sfu_tile blocks = *tile;
    blocks.rect = sfu_rect_round_out(tile->rect, (sfu_size){worker->x->block, y->block});
    sfu_halo halo = {radius_of(worker->x), y->reach * y->block, radius_of(worker->x),
                     (y->reach + 1) * y->block};
    sfu_sweep *sweep = &worker->sweep;
    *sweep = sfu_sweep_start(worker->job, &blocks, halo, y->block, 16);

    sfu_span due = {tile->rect.x, tile->rect.y, tile->rect.width};
    int32_t bottom = tile->rect.y + tile->rect.height;
    while (sfu_sweep_next(sweep)) {
        for (sfu_span piece = {0};
             sfu_next_piece(&worker->job->job->source, sweep->input, worker->piece_width, &piece);)
            filter_down(worker, piece);
        int32_t made = sweep->output.y + y->block;
        for (; due.y < bottom && SFU_MIN(due.y + worker->lanes, bottom) <= made;
             due.y += worker->lanes)
            write_batch(worker, due, SFU_MIN(worker->lanes, bottom - due.y));
    }
}

static sfu_status run_tiles(const sfu_cpu_job *job, sfu_error *error) {
    sfu_halo halo = job->operation->window.halo;
    sfu_size wanted = {SFU_MAX(ROW_SAMPLES / sfu_planes_count(job->operation),
                               SFU_MIN(12 * halo.left, MOST_WIDTH)),
                       SFU_MAX(16 * halo.top, 1024)};
    sfu_tiling tiling = {.max_scratch = MOST_SCRATCH,
                         .worker_size = sizeof(struct worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, halo.top, error);
}

extern const sfu_cpu_method sfu_method_gauss_transform;

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    return job->operation->format.skip_nan
               ? sfu_run_and_recompute(job, run_tiles, &sfu_method_gauss_transform, error)
               : run_tiles(job, error);
}

/* ---- Planning ---- */

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_sum *sum = &operation->window.sum;
    const sfu_format *format = &operation->format;
    double least = format->skip_nan ? SFU_LEAST_FINE_GAUSS_SIGMA : SFU_LEAST_GAUSS_SIGMA;
    if (!sum->is_gaussian || SFU_MIN(sum->sigma_x, sum->sigma_y) < least)
        return "the kernel is not a wide Gaussian";
    if (operation->window.halo.left != sfu_gaussian_radius(sum->sigma_x) ||
        operation->window.halo.top != sfu_gaussian_radius(sum->sigma_y))
        return "the kernel reaches further than the image is long";

    if (format->skip_nan &&
        (format->alpha != SFU_ALPHA_NONE || operation->pointwise.weighs_by_mask))
        return "missing samples cannot be skipped together with other weights";

    /* Dividing by a mask's weights can leave only the error relative to each weight. */
    bool divides = operation->pointwise.weighs_by_mask && operation->format.out_type != SFU_U8;
    return divides || sfu_planes_need_double(operation) ? "it is not accurate enough" : NULL;
}

/* Coarse blocks keep a 16-bit result within one level, unless a later step magnifies the error. */
static sfu_gauss_blocks blocks_of(const sfu_operation *operation) {
    if (operation->format.skip_nan)
        return SFU_FINE_BLOCKS;
    bool is_coarse = !sfu_types[operation->format.out_type].is_float && !operation->format.linear &&
                     !operation->pointwise.weighs_by_mask && !operation->pointwise.unsharp;
    return is_coarse ? SFU_COARSE_BLOCKS : SFU_USUAL_BLOCKS;
}

/* Multiply-adds for each sample. */
static double axis_cost(const sfu_operation *operation, double sigma) {
    sfu_gauss_expansion axis = sfu_gauss_expansion_shape(sigma, blocks_of(operation));
    return 2 * ORDER + 4 * SFU_GAUSS_TAIL_RANK +
           1.5 * (axis.reach + 1) * ORDER * ORDER / axis.block;
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    enum { TRANSPOSING = 20, SAMPLE_CYCLES = 2 };
    const sfu_sum *sum = &operation->window.sum;
    double margin = 1 + 2.0 * operation->window.halo.left / operation->format.size.width;
    return (margin * axis_cost(operation, sum->sigma_y) + axis_cost(operation, sum->sigma_x) +
            TRANSPOSING) *
               4 / sfu_isa_vector_bytes(isa) +
           SAMPLE_CYCLES;
}

static void release(void *memory) {
    axes *state = memory;
    sfu_gauss_expansion_free(&state->across);
    sfu_gauss_expansion_free(&state->down);
    free(state);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    axes *state = calloc(1, sizeof *state);
    if (!state)
        return SFU_NO_MEMORY(error);
    if (!sfu_gauss_expansion_create(&state->across, operation->window.sum.sigma_x,
                                    blocks_of(operation)) ||
        !sfu_gauss_expansion_create(&state->down, operation->window.sum.sigma_y,
                                    blocks_of(operation))) {
        release(state);
        return SFU_NO_MEMORY(error);
    }
    *prepared = (sfu_prepared){.state = state, .grain = {state->across.block, state->down.block}};
    snprintf(prepared->method, sizeof prepared->method, "fast Gauss transform, %dx%d blocks, f32",
             state->across.block, state->down.block);
    return SFU_OK;
}

const sfu_cpu_method sfu_method_gauss_transform = {
    .name = "gauss_transform",
    .kind = SFU_WINDOW_SUM,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES & ~SFU_FEATURE_COLOUR_KERNELS,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .release = release,
    .run = run,
};
