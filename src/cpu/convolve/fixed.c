#include "cpu/convolve/fixed.h"

#include <string.h>

#include "cpu/convolve/bytes.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

#define ROW_SAMPLES 8192

enum { ROWS = SFU_FIXED_ROWS, COARSE_ROWS = SFU_BINOMIAL_RADIUS + 1 };

/* The two phases of the binomial filter of order 8: for an even output row, and for an odd one. */
static const sfu_fixed_weights binomial[2] = {{5, 0, {1 << 9, 28 << 9, 35 << 9}},
                                              {4, 0, {8 << 9, 56 << 9}}};

/* A coarse row is numbered by the output row at which it is made, though it lies a binomial reach
 * further down. */
struct worker {
    const sfu_cpu_job *job;
    const sfu_fixed_plan *plan;
    const sfu_fixed_kernels *kernels;
    sfu_planes planes;
    sfu_sweep sweep;
    sfu_strips strips;
    sfu_ring bytes[SFU_MAX_STRIPS];
    sfu_ring columns;                   /* a step's sums down the columns */
    sfu_ring coarse[SFU_MOST_HALVINGS]; /* every second row, and every fourth, summed both ways */
    void *results[SFU_GROUP];
};

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    struct worker *worker = memory;
    const sfu_fixed_plan *plan = worker->plan = job->state;
    worker->job = job;
    worker->kernels = sfu_fixed_kernels_for(job->cpu->isa);
    sfu_planes_set_up(&worker->planes, job, false, true, largest.width, arena);
    int planes = worker->planes.count;
    size_t step = (size_t)worker->planes.step;
    size_t samples = (size_t)(largest.width + plan->across.taps - 1) * step;
    for (int strip = 0; strip < SFU_MAX_STRIPS; strip++)
        sfu_ring_set_up(&worker->bytes[strip], planes,
                        plan->down.taps + (ROWS << plan->halvings) - 1,
                        sfu_strip_room(strip, largest.width, sfu_fixed_halo(plan)) * step, arena);
    sfu_ring_set_up(&worker->columns, planes, ROWS, samples * sizeof(uint16_t), arena);
    for (int i = 0; i < plan->halvings; i++)
        sfu_ring_set_up(&worker->coarse[i], planes, COARSE_ROWS, samples * sizeof(uint16_t), arena);
    sfu_arena_take_rows(arena, worker->results, planes, samples * sizeof(float));
}

/* Copies rows into the ring's own buffers, if they are not there yet. */
static void give_slack(const sfu_ring *ring, sfu_span first, int32_t count, sfu_channels colours) {
    size_t bytes = sfu_row_samples(first, colours);
    for (int p = 0; p < sfu_row_count(colours); p++)
        for (int32_t y = first.y; y < first.y + count; y++)
            sfu_ring_list(ring, p, y,
                          memmove(sfu_ring_row(ring, p, y), *sfu_ring_window(ring, p, y), bytes));
}

/* Reads a step's rows, and if `is_needed`, sums down the columns for its coarsest rows. */
static void sum_down(const struct worker *worker, int strip, bool is_needed) {
    const sfu_ring *ring = &worker->bytes[strip];
    const sfu_fixed_plan *plan = worker->plan;
    sfu_channels colours = worker->planes.colours;
    sfu_span input = sfu_strip_of(&worker->strips, strip, worker->sweep.input);
    int32_t spacing = 1 << plan->halvings, count = ROWS * spacing;
    int32_t skipped = -worker->sweep.output.y & (spacing - 1), y = worker->sweep.output.y + skipped;
    int32_t at = worker->strips.cuts[strip] * worker->planes.step;
    sfu_ring_read_rows(ring, worker->job, input, count, colours);
    if (sfu_row_samples(input, colours) < SFU_MAX_VECTOR_BYTES)
        give_slack(ring, input, count, colours);
    for (int p = 0; is_needed && p < worker->planes.count; p++) {
        uint16_t *columns[ROWS];
        for (int32_t i = 0; i < ROWS; i++)
            columns[i] =
                (uint16_t *)sfu_ring_row(&worker->columns, p, (y >> plan->halvings) + i) + at;
        worker->kernels->sum_down(
            columns, sfu_ring_window(ring, p, input.y + skipped + 1 - plan->down.taps), spacing,
            &plan->down, sfu_row_samples(input, colours),
            sfu_prefetch_block_at(&worker->job->job->source, input.x, input.y + count, colours, p));
    }
}

/* Makes part of a row of the grid after so many halvings. The coarsest grid is summed across from
 * the columns' sums, and each other is interpolated from the next coarser. */
static void make_row(const struct worker *worker, int halvings, int plane, sfu_span part,
                     int output, void *to) {
    size_t step = (size_t)worker->planes.step;
    size_t at = (size_t)(part.x - worker->sweep.output.x) * step;
    size_t count = sfu_row_samples(part, worker->planes.colours);
    sfu_prefetch prefetch = {0};
    if (halvings == worker->plan->halvings) {
        for (int i = 0; part.width >= SFU_PREFETCH_SAMPLES && i < 1 << halvings; i++)
            sfu_prefetch_add(&prefetch, &worker->job->job->destination, part.x, part.y + ROWS + i,
                             worker->planes.colours, plane);
        const uint16_t *columns = sfu_ring_row(&worker->columns, plane, part.y >> halvings);
        worker->kernels->sum_across[output](to, columns + at, step, &worker->plan->across, count,
                                            &prefetch);
        return;
    }
    int is_odd = part.y >> halvings & 1;
    void *const *coarse = sfu_ring_window(&worker->coarse[halvings], plane,
                                          (part.y >> (halvings + 1)) - (COARSE_ROWS - 1));
    void *rows[COARSE_ROWS];
    for (int32_t i = 0; i < binomial[is_odd].taps; i++)
        rows[i] = (uint16_t *)coarse[i + is_odd] + at;
    worker->kernels->sum_symmetric[output](to, rows, &binomial[is_odd], count, &prefetch);
}

static void make_output(const void *worker, int plane, sfu_span part, bool bytes, void *to) {
    make_row(worker, 0, plane, part, bytes ? SFU_AS_BYTES : SFU_AS_FLOATS, to);
}

/* Adds a row to each grid that is due one, down to the output's. */
static void make_rows(const struct worker *worker, sfu_span span) {
    int32_t top = worker->sweep.tile->rect.y;
    for (int halvings = worker->plan->halvings; halvings > 0; halvings--) {
        bool is_due =
            span.y % (1 << halvings) == 0 && span.y >= top - 2 * sfu_binomial_reach(halvings);
        for (int p = 0; is_due && p < worker->planes.count; p++)
            make_row(worker, halvings, p, span, SFU_AS_FIXED,
                     sfu_ring_row(&worker->coarse[halvings - 1], p, span.y >> halvings));
    }
    if (span.y >= top)
        sfu_write_bytes(&worker->planes, span, worker->results, make_output, worker);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    struct worker *worker = memory;
    sfu_sweep *sweep = &worker->sweep;
    sfu_planes_select(&worker->planes, tile->part);

    /* The coarse rows start above the tile, and every row of their first step must be readable. */
    sfu_halo halo = sfu_fixed_halo(worker->plan);
    int32_t count = ROWS << worker->plan->halvings,
            above = 2 * sfu_binomial_reach(worker->plan->halvings);
    int32_t lead = (int32_t)sfu_round_up(above, count);
    halo.top += lead - above;
    *sweep = sfu_sweep_start(worker->job, tile, halo, count, halo.left + halo.top + 1);
    worker->strips =
        sfu_cut_off_ends(&worker->job->job->source, sweep->output, halo, worker->planes.colours);
    while (sfu_sweep_next(sweep)) {
        bool is_needed = sweep->output.y >= tile->rect.y - lead;
        for (int strip = 0; strip < worker->strips.count; strip++)
            sum_down(worker, strip, is_needed);
        for (int32_t i = 0; is_needed && i < sfu_sweep_output_rows(sweep); i++)
            make_rows(worker, sfu_span_below(sweep->output, i));
    }
}

sfu_status sfu_fixed_run(const sfu_cpu_job *job, sfu_error *error) {
    const sfu_fixed_plan *plan = job->state;
    int32_t rows = 2 * sfu_fixed_halo(plan).top + 1;
    sfu_size wanted = {(ROW_SAMPLES >> plan->halvings) / sfu_planes_count(job->operation),
                       SFU_MAX(32 * rows, 256)};
    sfu_tiling tiling = {.worker_size = sizeof(struct worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(rows, 32), error);
}
