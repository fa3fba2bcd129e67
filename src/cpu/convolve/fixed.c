#include "cpu/convolve/fixed.h"

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    sfu_fixed_worker *worker = memory;
    const sfu_fixed_method *method = job->state;
    worker->job = job;
    worker->kernels = sfu_fixed_kernels_for(job->cpu->isa);
    sfu_planes_set_up(&worker->planes, job, false, true, largest.width, arena);
    int planes = worker->planes.count;
    size_t samples =
        (size_t)(method->halo.left + largest.width + method->halo.right) * worker->planes.step;
    sfu_arena_take_rows(arena, worker->stored, planes, samples);
    sfu_arena_take_rows(arena, worker->results, planes, samples * sizeof(float));
    for (int i = 0; i < SFU_FIXED_RINGS && method->ring_rows[i]; i++)
        sfu_ring_set_up(&worker->rings[i], planes, method->ring_rows[i], samples * sizeof(uint16_t),
                        arena);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    sfu_fixed_worker *worker = memory;
    const sfu_cpu_job *job = worker->job;
    const sfu_fixed_method *method = job->state;
    const sfu_ring *ring = &worker->rings[SFU_SOURCE_RING];
    sfu_planes_select(&worker->planes, tile->part);
    worker->sweep = sfu_sweep_start(job, tile, method->halo, 1, ring->count);
    while (sfu_sweep_next(&worker->sweep)) {
        sfu_span input = worker->sweep.input;
        size_t count = sfu_row_samples(input, worker->planes.colours);
        const void *stored[SFU_GROUP];
        sfu_read_row(job, &job->job->source, input, worker->planes.colours, worker->stored, stored);
        for (int p = 0; p < worker->planes.count; p++) {
            uint16_t *row = sfu_ring_row(ring, p, input.y);
            if (method->is_paired)
                worker->kernels->to_pairs(row, stored[p], sfu_ring_row(ring, p, input.y - 1),
                                          count);
            else
                worker->kernels->to_fixed(row, stored[p], count);
        }
        method->step(worker);
    }
}

sfu_status sfu_fixed_run(const sfu_cpu_job *job, sfu_error *error) {
    const sfu_fixed_method *method = job->state;
    int32_t rows = method->halo.top + 1 + method->halo.bottom;
    sfu_size wanted = {method->row_samples / sfu_planes_count(job->operation),
                       SFU_MAX(32 * rows, 256)};
    sfu_tiling tiling = {
        .worker_size = sizeof(sfu_fixed_worker), .set_up = set_up, .run = run_tile};
    return sfu_run_exact_tiles(job, tiling, wanted, SFU_MAX(rows, 32), error);
}
