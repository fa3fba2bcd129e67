#include "cpu/morphology/runs.h"

/* Each table's runs are up to this many times as long as those of the one before. */
#define RADIX 4

/* Long rows stream best from memory, as long as the ring stays in the second-level cache. */
#define MOST_ROW_BYTES 12000
#define CACHED_RING_BYTES (768 << 10)
#define LEAST_ROW_BYTES 4096

/* The limit of the wanted tile. It may come out half as wide again, which makes 48 MB. */
#define MAX_RING_BYTES (32 << 20)

/* ---- Runs ---------------------------------------------------------------------------------- */

static sfu_terms terms_of(const sfu_runs *runs, size_t step, int32_t first, int32_t length) {
    sfu_terms terms;
    terms.count = 0;
    int32_t last = first + length - runs->length;
    for (int32_t x = first; x < last; x += runs->length)
        terms.rows[terms.count++] = runs->table + x * step;
    terms.rows[terms.count++] = runs->table + last * step;
    return terms;
}

sfu_terms sfu_runs_terms(sfu_morphology_worker *worker, sfu_runs *runs, int32_t first,
                         int32_t length, int most) {
    size_t step = worker->rows.ordering.step;
    while (length > most * runs->length) {
        int32_t longer = SFU_MIN(RADIX * runs->length, length);
        sfu_terms terms = terms_of(runs, step, 0, longer);
        void *table = sfu_take_table(worker);
        *runs = (sfu_runs){table, longer, runs->count - (longer - runs->length)};
        worker->rows.loops->combine(table, &terms, runs->count * step, &worker->prefetch);
    }
    return terms_of(runs, step, first, length);
}

/* ---- The sweep ----------------------------------------------------------------------------- */

static sfu_rect bounds_of(const sfu_operation *operation) {
    return operation->window.extreme.footprint.bounds;
}

/* Spreads the next rows of the source and the destination over as many chunks as the last row had.
 */
static void pace_prefetch(sfu_morphology_worker *worker, const sfu_sweep *sweep) {
    sfu_prefetch next = sfu_sweep_prefetch(sweep, worker->rows.channels, 0, 1, 1);
    size_t chunks = worker->prefetch.chunks_done;
    worker->prefetch = (sfu_paced_prefetch){0};
    if (next.count == 0 || chunks == 0)
        return;
    size_t bytes = sfu_row_samples(sweep->input, worker->rows.channels) * next.rows[0].stride;
    size_t stride = (size_t)sfu_round_up((int64_t)(bytes / chunks + 1), SFU_CACHE_LINE / 2);
    worker->prefetch = (sfu_paced_prefetch){next.rows[0].start, next.rows[next.count - 1].start,
                                            bytes, .stride = stride};
}

static void run_tile(void *memory, const sfu_tile *tile) {
    sfu_morphology_worker *worker = memory;
    sfu_ordered_rows *rows = &worker->rows;
    const sfu_footprint *footprint = &worker->job->operation->window.extreme.footprint;
    sfu_rect bounds = footprint->bounds;
    sfu_halo halo = {-bounds.x, -bounds.y, bounds.x + bounds.width - 1,
                     bounds.y + bounds.height - 1};
    sfu_ordered_start(rows, tile);
    sfu_sweep sweep = sfu_sweep_start(worker->job, tile, halo, 1, footprint->chord_count);
    while (sfu_sweep_next(&sweep)) {
        const void *inputs[SFU_ORDERED_PLANES];
        void *buffers[SFU_ORDERED_PLANES], *results[SFU_ORDERED_PLANES] = {0};
        sfu_ring_rows(&worker->ring, sweep.input.y, buffers);
        bool uses_ring = worker->method->ring_holds_inputs;
        pace_prefetch(worker, &sweep);
        sfu_ordered_read(rows, sweep.input, !uses_ring, uses_ring ? buffers : rows->spare, inputs);
        if (sweep.is_primed)
            sfu_ordered_targets(rows, sweep.output, results);
        for (int plane = 0; plane < rows->planes; plane++)
            worker->method->take_row(worker, &sweep, plane, inputs[plane], results[plane]);
        if (sweep.is_primed)
            sfu_ordered_write(rows, sweep.output, results);
    }
}

/* ---- Tiles --------------------------------------------------------------------------------- */

/* The state of the job that the tiles get. */
typedef struct method_and_state {
    const sfu_morphology_method *method;
    const void *state;
} method_and_state;

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    const method_and_state *given = job->state;
    sfu_morphology_worker *worker = memory;
    *worker = (sfu_morphology_worker){job, given->method, .state = given->state};
    sfu_rect bounds = bounds_of(job->operation);
    int32_t input_width = largest.width + bounds.width - 1;
    int32_t ring_width = given->method->ring_holds_inputs ? input_width : largest.width;
    sfu_ordered_set_up(&worker->rows, job, input_width, &worker->prefetch, arena);
    size_t step = worker->rows.ordering.step;
    int planes = worker->rows.ordering.most_planes;
    sfu_arena_take_rows(arena, worker->tables, 2, input_width * step);
    sfu_arena_take_rows(arena, worker->carried, SFU_ORDERED_PLANES, ring_width * step);
    sfu_ring_set_up(&worker->ring, planes, bounds.height, ring_width * step, arena);
}

/* The pixels that each of the ring's rows may have. */
static int64_t widest_ring(const sfu_operation *operation) {
    return MAX_RING_BYTES / (int64_t)sfu_ordered_pixel_bytes(operation) /
           bounds_of(operation).height;
}

bool sfu_inputs_fit_ring(const sfu_operation *operation) {
    return widest_ring(operation) >= 2 * (int64_t)bounds_of(operation).width;
}

sfu_status sfu_morphology_run(const sfu_cpu_job *job, const sfu_morphology_method *method,
                              sfu_error *error) {
    sfu_rect bounds = bounds_of(job->operation);
    int64_t row_bytes =
        SFU_CLAMP(CACHED_RING_BYTES / bounds.height, LEAST_ROW_BYTES, MOST_ROW_BYTES);

    /* Tiles are wide and high beside the footprint, so that little of their halo is read twice. */
    int64_t width = SFU_MAX(row_bytes / (int64_t)sfu_ordered_pixel_bytes(job->operation),
                            4 * (int64_t)bounds.width);
    width = SFU_MIN(width,
                    widest_ring(job->operation) - (method->ring_holds_inputs ? bounds.width : 0));
    sfu_size wanted = {(int32_t)width, SFU_MAX(512, 64 * bounds.height)};
    sfu_cpu_job with_method = *job;
    with_method.state = &(method_and_state){method, job->state};
    sfu_tiling tiling = {.tile = sfu_even_tile(job, wanted, bounds.height),
                         .exact = true,
                         .parts = sfu_channel_groups(job->operation->format.channels),
                         .unzeroed = true,
                         .worker_size = sizeof(sfu_morphology_worker),
                         .set_up = set_up,
                         .run = run_tile};
    return sfu_run_tiles(&with_method, &tiling, error);
}
