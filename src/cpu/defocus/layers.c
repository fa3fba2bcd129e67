/* Depth layers on the CPU: getting a tile's depths and planes in, and its result out. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/defocus/composite.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

/* A small tile holds few layers, and a large one wastes little on its margin. */
enum { TILE_IN_REACHES = 4, SMALLEST_TILE = 128, LARGEST_TILE = 1024 };

/* With more, a light's noise in single precision could reach an 8-bit level in the shadows. */
#define MOST_SINGLE_GAIN 256

#define MAX_SCRATCH ((size_t)1 << 30)

typedef struct plan {
    bool is_double;
    sfu_size tile;
    sfu_blurs *blurs;

    sfu_operation for_depths; /* with the border that depths follow */
} plan;

/* The state of one run. */
typedef struct run_state {
    const plan *plan;
    atomic_bool *out_of_memory;
} run_state;

typedef struct worker {
    const sfu_cpu_job *job;
    sfu_cpu_job depths_job;
    sfu_planes planes;
    sfu_pixels depths;
    sfu_stacker stacker;
    void *values[SFU_MAX_PLANES], *results[SFU_MAX_PLANES];
    void *highlights, *spare[SFU_GROUP + 1];
} worker;

static sfu_point margin_of(const sfu_operation *operation) {
    return sfu_layers_folded(operation->window.layers, operation->window.halo.left);
}

static void *take_plane(const sfu_stacker *stacker, int32_t height, sfu_point margin,
                        sfu_arena *arena) {
    void *plane = sfu_arena_take(arena, (size_t)(height + 2 * margin.y) * stacker->pitch *
                                            stacker->real_size);
    return plane ? sfu_stacker_at(stacker, plane, margin.x, margin.y) : NULL;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    worker *w = memory;
    const plan *p = ((const run_state *)job->state)->plan;
    sfu_point margin = margin_of(job->operation), none = {0, 0};
    int32_t width = largest.width + 2 * margin.x;
    w->job = job;
    w->depths_job = (sfu_cpu_job){job->cpu, &p->for_depths, NULL, job->job};
    sfu_planes_set_up(&w->planes, job, p->is_double, false, width, arena);
    sfu_pixels_set_up(&w->depths, &w->depths_job, p->is_double, width, arena);

    sfu_stacker *s = &w->stacker;
    s->layers = job->operation->window.layers;
    s->blurs = p->blurs;
    s->kernels = sfu_layers_kernels_for(job->cpu->isa, p->is_double);
    s->real_size = (ptrdiff_t)w->depths.real_size;
    s->pitch = sfu_round_up(width, SFU_LAYER_LANES) + SFU_LAYER_LANES;
    s->scratch = sfu_arena_take(arena, sfu_blurs_scratch_bytes(p->blurs));
    s->holds_floats = sfu_types[job->operation->format.type].is_float;
    void **with_margin[] = {&s->depth, &s->members, &s->slice};
    void **without[] = {&s->clear, &s->weight, &s->gains, &s->blurred};
    for (size_t i = 0; i < SFU_COUNT(with_margin); i++)
        *with_margin[i] = take_plane(s, largest.height, margin, arena);
    for (size_t i = 0; i < SFU_COUNT(without); i++)
        *without[i] = take_plane(s, largest.height, none, arena);
    for (int i = 0; i < sfu_planes_count(job->operation); i++) {
        w->values[i] = take_plane(s, largest.height, margin, arena);
        w->results[i] = take_plane(s, largest.height, none, arena);
    }
    w->highlights = take_plane(s, 1, none, arena);
    for (size_t i = 0; i < SFU_COUNT(w->spare); i++)
        w->spare[i] = take_plane(s, 1, none, arena);
}

static void read_depths(worker *w, sfu_rect tile) {
    const sfu_operation *operation = w->job->operation;
    sfu_stacker *s = &w->stacker;
    sfu_point margin = margin_of(operation);
    sfu_rect area = {-margin.x, -margin.y, tile.width + 2 * margin.x, tile.height + 2 * margin.y};
    sfu_rect image = {-tile.x, -tile.y, operation->format.size.width,
                      operation->format.size.height};
    sfu_rect inside =
        operation->format.border == SFU_BORDER_RENORMALIZE ? sfu_rect_intersect(area, image) : area;
    if (!sfu_rect_contains(inside, area))
        s->kernels->fill((sfu_patch){area.width, area.height, s->pitch}, SFU_NO_PIXEL,
                         sfu_stacker_at(s, s->depth, area.x, area.y));
    for (int32_t y = inside.y; y < inside.y + inside.height; y++) {
        sfu_read_reals(&w->depths, &w->job->job->inputs[0],
                       (sfu_span){tile.x + inside.x, tile.y + y, inside.width},
                       (sfu_channels){.count = 1}, w->spare);
        s->kernels->clean_depths(w->spare[0], inside.width);
        memcpy(sfu_stacker_at(s, s->depth, inside.x, y), w->spare[0], inside.width * s->real_size);
    }
    s->size = (sfu_size){tile.width, tile.height};
    s->occupied = inside;
    sfu_stacker_sort(s);
}

static void read_values(const worker *w, sfu_rect tile) {
    const sfu_stacker *s = &w->stacker;
    sfu_rect inside = s->occupied;
    for (int32_t y = inside.y; y < inside.y + inside.height; y++) {
        sfu_span span = {tile.x + inside.x, tile.y + y, inside.width};
        void *rows[SFU_MAX_PLANES];
        for (int i = 0; i < w->planes.count; i++)
            rows[i] = sfu_stacker_at(s, w->values[i], inside.x, y);
        sfu_planes_read(&w->planes, span, rows);
        if (s->layers->highlight_gain == 0)
            continue;
        sfu_read_highlights(&w->planes.pixels, span, s->layers->highlight_threshold, w->highlights,
                            w->spare);
        s->kernels->highlight(s->layers, sfu_stacker_at(s, s->depth, inside.x, y), w->highlights,
                              span.width);
        for (int i = 0; i < w->planes.colours.count; i++)
            s->kernels->multiply((sfu_patch){span.width, 1, s->pitch}, w->highlights, rows[i],
                                 rows[i]);
    }
}

/* Stacks the planes that one kernel filters. */
static bool stack_planes(const worker *w, int kernel) {
    void *values[SFU_MAX_PLANES], *results[SFU_MAX_PLANES];
    int count = 0;
    for (int i = 0; i < w->planes.count; i++)
        if (w->planes.plane[i].kernel == kernel) {
            values[count] = w->values[i];
            results[count++] = w->results[i];
        }
    return count == 0 || sfu_stacker_run(&w->stacker, kernel, count, values, results);
}

static void write_results(const worker *w, sfu_rect tile) {
    const sfu_stacker *s = &w->stacker;
    /* The planes after the colours are alpha and divisors. */
    for (int i = w->planes.colours.count; i < w->planes.count; i++)
        s->kernels->drop_noise((sfu_patch){tile.width, tile.height, s->pitch}, w->results[i]);
    for (int32_t y = 0; y < tile.height; y++) {
        void *rows[SFU_MAX_PLANES];
        for (int i = 0; i < w->planes.count; i++)
            rows[i] = sfu_stacker_at(s, w->results[i], 0, y);
        sfu_planes_write(&w->planes, (sfu_span){tile.x, tile.y + y, tile.width}, rows);
    }
}

static void run_tile(void *memory, const sfu_tile *tile) {
    worker *w = memory;
    w->stacker.thread = tile->thread;
    sfu_planes_select(&w->planes, tile->part);
    read_depths(w, tile->rect);
    read_values(w, tile->rect);
    for (int kernel = 0; kernel < w->stacker.layers->kernel_count; kernel++)
        if (!stack_planes(w, kernel)) {
            *((const run_state *)w->job->state)->out_of_memory = true;
            return;
        }
    if (!sfu_worker_is_cancelled(tile->thread))
        write_results(w, tile->rect);
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const plan *p = job->state;
    atomic_bool out_of_memory = false;
    sfu_cpu_job own = *job;
    own.state = &(run_state){p, &out_of_memory};
    sfu_tiling tiling = {.tile = p->tile,
                         .parts = sfu_planes_parts(job->operation),
                         .max_scratch = MAX_SCRATCH,
                         .worker_size = sizeof(worker),
                         .set_up = set_up,
                         .run = run_tile};
    SFU_TRY(sfu_run_tiles(&own, &tiling, error));
    return out_of_memory ? SFU_NO_MEMORY(error) : SFU_OK;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    plan *p = malloc(sizeof *p);
    if (!p)
        return SFU_NO_MEMORY(error);
    const sfu_layers *layers = operation->window.layers;
    int32_t side = SFU_CLAMP(TILE_IN_REACHES * layers->reach, SMALLEST_TILE, LARGEST_TILE);
    side = (int32_t)sfu_round_up(side, SFU_LAYER_LANES);
    *p = (plan){.is_double =
                    operation->format.type != SFU_U8 || layers->highlight_gain > MOST_SINGLE_GAIN,
                .tile = {SFU_MIN(side, operation->format.size.width),
                         SFU_MIN(side, operation->format.size.height)},
                .for_depths = *operation};
    if (operation->format.border == SFU_BORDER_ZERO)
        p->for_depths.format.border = SFU_BORDER_NEAREST;

    sfu_status status = sfu_blurs_create(cpu, operation, p->tile, p->is_double, &p->blurs, error);
    if (status != SFU_OK) {
        free(p);
        return status;
    }
    *prepared = (sfu_prepared){.state = p, .grain = p->tile};
    snprintf(prepared->method, sizeof prepared->method, "%d layers, %dx%d tiles, %s", layers->count,
             p->tile.width, p->tile.height, p->is_double ? "f64" : "f32");
    return SFU_OK;
}

static void release(void *state) {
    sfu_blurs_destroy(((plan *)state)->blurs);
    free(state);
}

const sfu_cpu_method sfu_method_layers = {
    .name = "layers",
    .kind = SFU_WINDOW_LAYERS,
    .types = SFU_ANY_TYPE,
    .features = SFU_PLANES_FEATURES,
    .prepare = prepare,
    .release = release,
    .run = run,
};
