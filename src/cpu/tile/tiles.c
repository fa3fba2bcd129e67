#include "cpu/tile/tiles.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define ALIGNMENT SFU_CACHE_LINE
_Static_assert(ALIGNMENT % SFU_MAX_VECTOR_BYTES == 0, "scratch is aligned for every vector");

/* Fewer pixels are not worth waking a thread for. */
#define LEAST_SHARED_PIXELS 32768

void *sfu_arena_take(sfu_arena *arena, size_t bytes) {
    size_t start = arena->used + SFU_SLACK;
    arena->used = start + (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + SFU_SLACK;
    return arena->base ? arena->base + start : NULL;
}

void sfu_arena_take_rows(sfu_arena *arena, void *rows[], int count, size_t bytes) {
    for (int i = 0; i < count; i++)
        rows[i] = sfu_arena_take(arena, bytes);
}

typedef struct grid {
    const sfu_cpu_job *job;
    const sfu_tiling *tiling;
    sfu_rect area;
    const sfu_reporter *reporter;
    sfu_point corner; /* of the first tile that touches the area */
    int64_t columns;
    int parts;
    sfu_size largest;

    /* Each worker's struct and then its buffers, which it sets up itself when it gets a tile. */
    char *scratch;
    size_t struct_bytes, worker_bytes;
    bool *is_set_up;
} grid;

static void work(void *user, int64_t task, sfu_worker *thread) {
    int index = sfu_worker_index(thread);
    const grid *tiles = user;
    const sfu_tiling *tiling = tiles->tiling;
    char *worker = tiles->scratch + (size_t)index * tiles->worker_bytes;
    if (!tiles->is_set_up[index]) {
        memset(worker, 0, tiles->struct_bytes);
        tiling->set_up(worker, tiles->job, tiles->largest,
                       &(sfu_arena){worker, tiles->struct_bytes});
        tiles->is_set_up[index] = true;
    }
    int64_t cell = task / tiles->parts;
    sfu_rect rect = {tiles->corner.x + (int32_t)(cell % tiles->columns) * tiling->tile.width,
                     tiles->corner.y + (int32_t)(cell / tiles->columns) * tiling->tile.height,
                     tiling->tile.width, tiling->tile.height};
    rect = sfu_rect_intersect(rect, tiles->area);
    tiling->run(worker, &(sfu_tile){rect, (int)(task % tiles->parts), thread});
}

static bool poll(void *user, double fraction) {
    return sfu_report(((const grid *)user)->reporter, fraction);
}

static int32_t grid_start(int32_t position, int32_t origin, int32_t side) {
    return origin + (int32_t)sfu_floor_div(position - origin, side) * side;
}

static sfu_status measure_scratch(grid *tiles, sfu_error *error) {
    tiles->struct_bytes = (size_t)sfu_round_up((int64_t)tiles->tiling->worker_size, ALIGNMENT);
    void *probe = calloc(1, tiles->struct_bytes);
    if (!probe)
        return SFU_NO_MEMORY(error);
    sfu_arena arena = {NULL, tiles->struct_bytes};
    tiles->tiling->set_up(probe, tiles->job, tiles->largest, &arena);
    free(probe);
    tiles->worker_bytes = arena.used;
    return SFU_OK;
}

sfu_status sfu_run_tiles(const sfu_cpu_job *job, const sfu_tiling *tiling, sfu_error *error) {
    sfu_rect rect = tiling->area ? *tiling->area : sfu_view_rect(&job->job->destination);
    sfu_size tile = tiling->tile;
    sfu_point origin = tiling->exact ? (sfu_point){rect.x, rect.y} : job->job->grid_origin;
    grid tiles = {
        .job = job,
        .tiling = tiling,
        .area = rect,
        .reporter = tiling->reporter ? tiling->reporter : &job->job->reporter,
        .corner = {grid_start(rect.x, origin.x, tile.width),
                   grid_start(rect.y, origin.y, tile.height)},
        .parts = SFU_MAX(tiling->parts, 1),
        .largest = {SFU_MIN(tile.width, rect.width), SFU_MIN(tile.height, rect.height)},
    };
    tiles.columns = sfu_ceil_div(rect.x + rect.width - tiles.corner.x, tile.width);
    int64_t rows = sfu_ceil_div(rect.y + rect.height - tiles.corner.y, tile.height);
    SFU_TRY(measure_scratch(&tiles, error));

    sfu_batch batch = {
        .tasks = tiles.columns * rows * tiles.parts, .work = work, .poll = poll, .user = &tiles};
    size_t workers = (size_t)SFU_MIN(sfu_pool_threads(job->cpu->pool), batch.tasks);
    if (tiling->max_scratch)
        workers = SFU_CLAMP(tiling->max_scratch / tiles.worker_bytes, 1, workers);
    batch.workers = (int)workers;

    size_t bytes = workers * (tiles.worker_bytes + sizeof(bool)) + ALIGNMENT;
    char *block = tiling->unzeroed ? malloc(bytes) : calloc(1, bytes);
    if (!block)
        return SFU_NO_MEMORY(error);
    tiles.scratch = block + -(uintptr_t)block % ALIGNMENT;
    tiles.is_set_up = (bool *)(tiles.scratch + workers * tiles.worker_bytes);
    memset(tiles.is_set_up, 0, workers * sizeof(bool));
    bool finished = sfu_pool_run(job->cpu->pool, &batch);
    free(block);
    return finished ? SFU_OK : SFU_FAIL(error, SFU_ERROR_CANCELLED, "cancelled");
}

sfu_size sfu_even_tile(const sfu_cpu_job *job, sfu_size wanted, int32_t least_height) {
    sfu_rect rect = sfu_view_rect(&job->job->destination);
    int64_t threads = sfu_pool_threads(job->cpu->pool);
    int64_t width = sfu_even_side(rect.width, wanted.width);
    int64_t columns = sfu_ceil_div(rect.width, width);

    /* A narrow image gets taller tiles, of about the same area. */
    int64_t tallness = SFU_MAX(wanted.width / width, 1);
    int64_t rows = sfu_ceil_div(rect.height, wanted.height * tallness);
    int64_t most_rows =
        SFU_MAX(rect.height / SFU_MAX(least_height, LEAST_SHARED_PIXELS / width), 1);
    int64_t shared = sfu_ceil_div(sfu_round_up(rows * columns, threads), columns);
    rows = SFU_MAX(rows, SFU_MIN(shared, most_rows));
    return (sfu_size){(int32_t)width, (int32_t)sfu_ceil_div(rect.height, rows)};
}
