#include "cpu/morphology/worker.h"

#include "cpu/tile/stencil.h"

/* Long rows stream best from memory, as long as the ring stays in the second-level cache. */
#define MOST_ROW_BYTES 12000
#define LEAST_ROW_BYTES 4096
#define CACHED_RING_BYTES (768 << 10)

/* The limit for the wanted tile. With the half by which it may come out wider, and the slack of
 * each row, scratch stays under 64 MB. */
#define MAX_RING_BYTES (28 << 20)

static sfu_rect bounds_of(const sfu_operation *operation) {
    return operation->window.extreme.footprint.bounds;
}

/* ---- The sweep ----------------------------------------------------------------------------- */

/* Spreads the next step's rows over a little less work than the last step had. */
static void pace_prefetch(sfu_morphology_worker *worker, const sfu_sweep *sweep) {
    int rows = worker->method->rows_per_step;
    sfu_prefetch next = sfu_sweep_prefetch(sweep, worker->rows.channels, 0, rows, rows);
    sfu_paced_prefetch *paced = &worker->prefetch;
    size_t work = paced->work;
    *paced = (sfu_paced_prefetch){.count = next.count};
    if (next.count == 0 || work == 0)
        return;
    for (int i = 0; i < next.count; i++)
        paced->rows[i] = next.rows[i].start;
    paced->bytes = sfu_row_samples(sweep->input, worker->rows.channels) * next.rows[0].stride;
    paced->pace = paced->bytes * SFU_PACE_UNIT * 9 / 8 / work + 1;
}

static void take_slice(sfu_morphology_worker *worker, const sfu_sweep *sweep,
                       void *targets[][SFU_ORDERED_PLANES]) {
    const sfu_morphology_method *method = worker->method;
    const sfu_ordered_rows *rows = &worker->rows;
    const void *inputs[SFU_ORDERED_PLANES] = {0};
    void *buffers[SFU_ORDERED_PLANES];
    for (int row = 0; row < method->rows_per_step; row++) {
        if (method->ring_holds_inputs)
            sfu_ring_rows(&worker->ring, sweep->input.y + row, buffers);
        sfu_ordered_read(rows, sfu_job_slice(worker->job->job, worker->slice),
                         sfu_span_below(sweep->input, row), !method->ring_holds_inputs,
                         method->ring_holds_inputs ? buffers : rows->spare, inputs);
    }
    for (int plane = 0; plane < rows->planes; plane++)
        method->take_rows(worker, sweep, plane, inputs[plane],
                          (void *[SFU_ROWS_PER_STEP]){targets[0][plane], targets[1][plane]});
}

static void run_step(sfu_morphology_worker *worker, const sfu_sweep *sweep) {
    const sfu_ordered_rows *rows = &worker->rows;
    void *targets[SFU_ROWS_PER_STEP][SFU_ORDERED_PLANES] = {{0}};
    int outputs = sweep->is_primed ? sfu_sweep_output_rows(sweep) : 0;
    for (int row = 0; row < worker->method->rows_per_step; row++)
        sfu_ordered_targets(rows, sweep->output, row, row < outputs, targets[row]);
    int32_t depth = worker->job->operation->window.extreme.footprint.depth;
    for (worker->slice = 0; worker->slice < depth; worker->slice++)
        take_slice(worker, sweep, targets);
    for (int row = 0; row < outputs; row++)
        sfu_ordered_write(rows, sfu_span_below(sweep->output, row), targets[row]);
}

/* NULL unless the footprint is the square or the cross of radius 1. */
static sfu_stencil_loop *stencil_loop(const sfu_cpu_job *job) {
    const sfu_extreme *extreme = &job->operation->window.extreme;
    const sfu_footprint *footprint = &extreme->footprint;
    sfu_rect bounds = footprint->bounds;
    if (footprint->depth > 1 || footprint->may_lack_slices || bounds.x != -1 || bounds.y != -1 ||
        bounds.width != 3 || bounds.height != 3)
        return NULL;
    sfu_type type = job->operation->format.type;
    const sfu_extreme_loops *loops = sfu_extreme_loops_for(job->cpu->isa, sfu_types[type].size,
                                                           type == SFU_I16, extreme->is_greatest);
    if (sfu_footprint_is_rectangle(footprint))
        return loops->square;
    const sfu_chord *chords = footprint->chords;
    bool is_cross = footprint->area == 5 && footprint->chord_count == 3 && chords[0].x == 0 &&
                    chords[1].y == 0 && chords[1].length == 3 && chords[2].x == 0;
    return is_cross ? loops->cross : NULL;
}

static void sweep_tile(sfu_morphology_worker *worker, const sfu_tile *tile) {
    const sfu_footprint *footprint = &worker->job->operation->window.extreme.footprint;
    sfu_rect bounds = footprint->bounds;
    sfu_halo halo = {-bounds.x, -bounds.y, bounds.x + bounds.width - 1,
                     bounds.y + bounds.height - 1};
    sfu_ordered_start(&worker->rows, tile);
    sfu_sweep sweep = sfu_sweep_start(worker->job, tile, halo, worker->method->rows_per_step,
                                      footprint->chord_count);
    while (sfu_sweep_next(&sweep)) {
        pace_prefetch(worker, &sweep);
        run_step(worker, &sweep);
    }
}

static void run_tile(void *memory, const sfu_tile *tile) {
    sfu_morphology_worker *worker = memory;
    sfu_stencil stencil = {stencil_loop(worker->job), SFU_STENCIL_ROWS, .depth = 1};
    sfu_tile rest =
        stencil.loop ? sfu_stencil_run(worker->job, tile, stencil, worker->rows.spare[0]) : *tile;
    if (rest.rect.height > 0)
        sweep_tile(worker, &rest);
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
    for (int row = 0; row < given->method->rows_per_step; row++)
        sfu_arena_take_rows(arena, worker->tables[row], 2, input_width * step);
    sfu_arena_take_rows(arena, worker->carried, planes, ring_width * step);
    sfu_ring_set_up(&worker->ring, planes, bounds.height + given->method->rows_per_step - 1,
                    ring_width * step, arena);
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
