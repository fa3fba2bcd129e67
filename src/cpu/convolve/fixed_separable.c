/* A narrow Gaussian of bytes, or another small symmetric mean of rank one, as a separable
 * convolution in 16-bit fixed point:
 *
 *     out = across * (down * in)
 *
 * Both kernels are symmetric, so one product serves two taps. Four rows are made at once, straight
 * from the bytes. The result is within a third of a level before rounding. */
#include "cpu/convolve/fixed_separable.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/convolve/bytes.h"
#include "cpu/method.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

/* Outer weights that add up to less move no result by a tenth of a level, and are left out. */
#define NEGLIGIBLE_WEIGHT 3e-4

/* Beyond this, sharpening would show the fixed point's noise, which grows with the radius. */
#define MOST_AMOUNT 4
#define MOST_AMOUNT_TIMES_RADIUS 24

/* For a kernel that is not a Gaussian. The error grows with the radius. */
#define MOST_OTHER_RADIUS 7

#define ROW_SAMPLES 8192

enum { ROWS = SFU_FIXED_ROWS };

typedef struct separable {
    sfu_halo halo;
    sfu_fixed_weights across, down;
} separable;

/* ---- Weights ---- */

static double sum_of(const double *weights, int32_t radius) {
    double sum = weights[radius];
    for (int32_t k = 0; k < radius; k++)
        sum += 2 * weights[k];
    return sum;
}

/* Rounds the cumulative sum, which keeps the whole exactly 1. */
sfu_fixed_weights sfu_quantize_symmetric(const double *weights, int32_t radius) {
    double whole = sum_of(weights, radius), left = whole;
    for (; radius > 0 && (left - 2 * weights[0]) / whole > 1 - NEGLIGIBLE_WEIGHT; radius--)
        left -= 2 * *weights++;
    sfu_fixed_weights fixed = {.taps = 2 * radius + 1};
    double total = 0;
    long given = 0;
    for (int32_t k = 0; k <= radius; k++) {
        total += weights[k] / left;
        long due = k < radius ? lround(total * 65536) : 32768;
        fixed.weights[k] = (uint16_t)(due - given);
        given = due;
    }
    return fixed;
}

/* The worst error of one pass, in its own units, from the weights and from truncated products. */
static double worst_error(const double *weights, int32_t radius) {
    sfu_fixed_weights fixed = sfu_quantize_symmetric(weights, radius);
    int32_t terms = fixed.taps / 2 + 1, dropped = radius + 1 - terms;
    double whole = sum_of(weights, radius), error = 0;
    for (int32_t k = 0; k <= radius; k++)
        error += fabs(weights[k] / whole / (k < radius ? 1 : 2) -
                      (k < dropped ? 0 : fixed.weights[k - dropped] / 65536.0));
    return error * (255 << SFU_FRACTION_BITS) + ceil(terms / 2.0);
}

/* Where exact halves are frequent, sums are lifted by their worst error, so that those round up. */
static uint16_t lift_of(const sfu_operation *operation) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    if (operation->pointwise.rounding_bias == 0)
        return 0;
    return (uint16_t)ceil(worst_error(kernel->row, kernel->anchor.x) +
                          worst_error(kernel->column, kernel->anchor.y));
}

/* ---- Rows ---- */

struct worker {
    const sfu_cpu_job *job;
    const separable *state;
    const sfu_fixed_kernels *kernels;
    sfu_planes planes;
    sfu_sweep sweep;
    sfu_strips strips;
    sfu_ring bytes[SFU_MAX_STRIPS], columns;
    void *results[SFU_GROUP];
};

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const separable *state = worker->state = job->state;
    worker->job = job;
    worker->kernels = sfu_fixed_kernels_for(job->cpu->isa);
    sfu_planes_set_up(&worker->planes, job, false, true, largest.width, arena);
    int planes = worker->planes.count;
    size_t step = (size_t)worker->planes.step;
    size_t samples = (size_t)(largest.width + state->across.taps - 1) * step;
    for (int strip = 0; strip < SFU_MAX_STRIPS; strip++)
        sfu_ring_set_up(&worker->bytes[strip], planes, state->down.taps + ROWS - 1,
                        sfu_strip_room(strip, largest.width, state->halo) * step, arena);
    sfu_ring_set_up(&worker->columns, planes, ROWS, samples * sizeof(uint16_t), arena);
    sfu_arena_take_rows(arena, worker->results, planes, samples * sizeof(float));
}

/* Copies the step's rows into the ring's own buffers, if they are not there yet. */
static void give_slack(const sfu_ring *ring, sfu_span first, sfu_channels colours) {
    size_t bytes = sfu_row_samples(first, colours);
    for (int p = 0; p < sfu_row_count(colours); p++)
        for (int32_t y = first.y; y < first.y + ROWS; y++)
            sfu_ring_list(ring, p, y,
                          memmove(sfu_ring_row(ring, p, y), *sfu_ring_window(ring, p, y), bytes));
}

static void sum_down(const struct worker *worker, int strip) {
    const sfu_ring *ring = &worker->bytes[strip];
    sfu_channels colours = worker->planes.colours;
    sfu_span input = sfu_strip_of(&worker->strips, strip, worker->sweep.input);
    int32_t y = worker->sweep.output.y, at = worker->strips.cuts[strip] * worker->planes.step;
    sfu_ring_read_rows(ring, worker->job, input, ROWS, colours);
    if (sfu_row_samples(input, colours) < SFU_MAX_VECTOR_BYTES)
        give_slack(ring, input, colours);
    for (int p = 0; worker->sweep.is_primed && p < worker->planes.count; p++) {
        uint16_t *columns[ROWS];
        for (int32_t i = 0; i < ROWS; i++)
            columns[i] = (uint16_t *)sfu_ring_row(&worker->columns, p, y + i) + at;
        worker->kernels->sum_down(
            columns, sfu_ring_window(ring, p, y - worker->state->halo.top), &worker->state->down,
            sfu_row_samples(input, colours),
            sfu_prefetch_block_at(&worker->job->job->source, input.x, input.y + ROWS, colours, p));
    }
}

static void sum_across(const void *memory, int plane, sfu_span part, bool bytes, void *to) {
    const struct worker *worker = memory;
    const uint16_t *columns = sfu_ring_row(&worker->columns, plane, part.y);
    size_t step = (size_t)worker->planes.step,
           at = (size_t)(part.x - worker->sweep.output.x) * step;
    sfu_prefetch prefetch = {0};
    if (part.width >= SFU_PREFETCH_SAMPLES)
        sfu_prefetch_add(&prefetch, &worker->job->job->destination, part.x, part.y + ROWS,
                         worker->planes.colours, plane);
    worker->kernels->sum_across[bytes ? SFU_AS_BYTES : SFU_AS_FLOATS](
        to, columns + at, step, &worker->state->across,
        sfu_row_samples(part, worker->planes.colours), &prefetch);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    sfu_halo halo = worker->state->halo;
    sfu_sweep *sweep = &worker->sweep;
    sfu_planes_select(&worker->planes, tile->part);
    *sweep = sfu_sweep_start(worker->job, tile, halo, ROWS, halo.left + halo.top + 1);
    worker->strips =
        sfu_cut_off_ends(&worker->job->job->source, sweep->output, halo, worker->planes.colours);
    while (sfu_sweep_next(sweep)) {
        for (int strip = 0; strip < worker->strips.count; strip++)
            sum_down(worker, strip);
        for (int32_t i = 0; sweep->is_primed && i < sfu_sweep_output_rows(sweep); i++)
            sfu_write_bytes(&worker->planes, sfu_span_below(sweep->output, i), worker->results,
                            sum_across, worker);
    }
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    int32_t rows = ((const separable *)job->state)->down.taps;
    sfu_size wanted = {ROW_SAMPLES / sfu_planes_count(job->operation), SFU_MAX(32 * rows, 256)};
    sfu_tiling tiling = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(rows, 32), error);
}

/* ---- Planning ---- */

/* Renormalizing an image smaller than the radius would magnify the error more than four times.
 * Sharpening magnifies it again, so it needs an image twice as large. */
const char *sfu_why_not_fixed_gaussian(const sfu_operation *operation) {
    sfu_halo halo = operation->window.halo;
    sfu_size size = operation->format.size;
    int32_t radius = SFU_MAX(halo.left, halo.top), radii = 1 + operation->pointwise.unsharp;
    double amount = operation->pointwise.amount;
    if (!operation->window.sum.is_gaussian || radius > SFU_MAX_FIXED_RADIUS)
        return "the kernel is not a narrow Gaussian";
    bool is_accurate = amount <= MOST_AMOUNT && amount * radius <= MOST_AMOUNT_TIMES_RADIUS &&
                       size.width > radii * halo.left && size.height > radii * halo.top;
    return is_accurate ? NULL : "fixed point is not accurate enough";
}

static bool is_symmetric(const double *weights, int32_t length, int32_t radius) {
    bool is_mirrored = length == 2 * radius + 1 && radius <= MOST_OTHER_RADIUS;
    for (int32_t k = 0; is_mirrored && k < radius; k++)
        is_mirrored = weights[k] == weights[length - 1 - k];
    return is_mirrored;
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_sum *sum = &operation->window.sum;
    const sfu_kernel *kernel = &sum->kernels[0];
    sfu_size size = operation->format.size;
    if (sum->is_gaussian)
        return sfu_why_not_fixed_gaussian(operation);
    if (!kernel->row || kernel->has_negative || fabs(kernel->sum - 1) > 1e-6 ||
        !is_symmetric(kernel->row, kernel->width, kernel->anchor.x) ||
        !is_symmetric(kernel->column, kernel->height, kernel->anchor.y))
        return "the kernel is not a small, symmetric mean of rank one";

    /* In a smaller image, a window may have less weight inside than that of a corner has. A lifted
     * sum must stay below the next multiple of 1 / denominator, and far from the next level. */
    int lift = lift_of(operation);
    bool is_accurate = size.width >= kernel->width && size.height >= kernel->height &&
                       !operation->pointwise.unsharp &&
                       2 * lift * SFU_MAX(sum->denominator, 8) < 1 << SFU_FRACTION_BITS;
    return is_accurate ? NULL : "fixed point is not accurate enough";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    return (1.7 * (operation->window.halo.left + operation->window.halo.top) + 5) * 2 /
           sfu_unaligned_bytes(isa);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    separable *state = malloc(sizeof *state);
    if (!state)
        return SFU_NO_MEMORY(error);
    state->across = sfu_quantize_symmetric(kernel->row, kernel->anchor.x);
    state->across.lift = lift_of(operation);
    state->down = sfu_quantize_symmetric(kernel->column, kernel->anchor.y);
    int32_t across = state->across.taps / 2, down = state->down.taps / 2;
    state->halo = (sfu_halo){across, down, across, down};
    *prepared = (sfu_prepared){.state = state, .grain = {1, ROWS}};
    snprintf(prepared->method, sizeof prepared->method, "%sseparable, %dx%d weights, 16 bits",
             operation->window.sum.is_gaussian ? "direct, " : "", state->across.taps,
             state->down.taps);
    return SFU_OK;
}

const sfu_cpu_method sfu_method_fixed = {
    .name = "fixed",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_SEPARABLE,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_UNSHARP,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = run,
};
