/* The quadrant operation: what its two sweeps share. */
#include "cpu/kuwahara/squares.h"

#include <stdio.h>

#include "cpu/method.h"
#include "cpu/tile/planes.h"

/* Rows shorter than this cost more to start than to filter, so the sweep runs along columns. */
enum { SHORT_ROW = 32 };

enum { WIDEST_TILE = 2048 };

static sfu_square_axis axis_of(const sfu_quadrant *quadrant, int32_t length) {
    int32_t side = SFU_MIN(quadrant->side, length);
    int32_t first = quadrant->first + quadrant->side - side;
    return (sfu_square_axis){length, side, first, quadrant->second, quadrant->second - first};
}

void sfu_squares_sweep(const sfu_squares *squares, const sfu_tile *tile, const sfu_sweep *sweep,
                       void *worker) {
    const sfu_square_axis *axis = &squares->y;
    int32_t top = tile->rect.y + axis->first;
    for (int32_t row = 0; row < sfu_square_inputs(axis, tile->rect.height); row++) {
        if (sfu_tile_is_cancelled(tile, row, 32 * (int64_t)tile->rect.width))
            return;
        sweep->enter(worker, top + row);
        int32_t start = top + row - (axis->side - 1);
        if (start >= top)
            sweep->measure(worker, start);
        if (start >= top + axis->gap)
            sweep->choose(worker, start - axis->second);
    }
}

sfu_prefetch sfu_squares_ahead(const sfu_cpu_job *job, sfu_rect tile, int32_t y) {
    const sfu_squares *squares = job->state;
    sfu_channels first = {0, 1, false};
    sfu_prefetch prefetch = {0};
    sfu_prefetch_add(&prefetch, &job->job->source, tile.x + squares->x.first, y + 1, first, 0);
    sfu_prefetch_add(&prefetch, &job->job->destination, tile.x,
                     y - squares->y.second - (squares->y.side - 1), first, 0);
    return prefetch;
}

sfu_ring sfu_ring_take(sfu_arena *arena, int32_t count, size_t row_bytes) {
    size_t stride = sfu_row_pitch(row_bytes + SFU_MAX_VECTOR_BYTES);
    return (sfu_ring){sfu_arena_take(arena, stride * count), stride, count,
                      (uint64_t)sfu_ceil_div((int64_t)1 << 32, count)};
}

sfu_size sfu_squares_tile(const sfu_cpu_job *job, int32_t width, int32_t sides) {
    const sfu_squares *squares = job->state;
    sfu_size wanted = {SFU_CLAMP(sides * squares->x.side, width, WIDEST_TILE),
                       SFU_MAX(256, 16 * squares->y.side)};
    return sfu_even_tile(job, wanted, SFU_MAX(32, 2 * squares->y.side));
}

static sfu_view transposed_view(const sfu_view *view) {
    sfu_view result = {view->image, {view->origin.y, view->origin.x}};
    result.image.width = view->image.height;
    result.image.height = view->image.width;
    result.image.row_stride = view->image.pixel_stride;
    result.image.pixel_stride = view->image.row_stride;
    return result;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu, (void)error;
    int32_t side = operation->window.quadrant.side;
    prepared->grain = (sfu_size){1, 1};
    snprintf(prepared->method, sizeof prepared->method, "four %dx%d squares", side, side);
    return SFU_OK;
}

static sfu_status run(const sfu_cpu_job *given, sfu_error *error) {
    sfu_operation operation = *given->operation;
    sfu_job job = *given->job;
    sfu_size size = operation.format.size;
    bool transposed = size.width < SHORT_ROW && size.height > 2 * size.width;
    if (transposed) {
        operation.format.size = (sfu_size){size.height, size.width};
        job.source = transposed_view(&job.source);
        job.destination = transposed_view(&job.destination);
    }
    sfu_squares squares = {axis_of(&operation.window.quadrant, operation.format.size.width),
                           axis_of(&operation.window.quadrant, operation.format.size.height),
                           transposed};
    sfu_cpu_job cpu_job = {given->cpu, &operation, &squares, &job};
    return sfu_squares_fit_bytes(&operation, job.destination.image.type)
               ? sfu_squares_run_bytes(&cpu_job, error)
               : sfu_squares_run_doubles(&cpu_job, error);
}

const sfu_cpu_method sfu_method_quadrant = {
    .name = "quadrant",
    .kind = SFU_WINDOW_QUADRANT,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .prepare = prepare,
    .run = run,
};
