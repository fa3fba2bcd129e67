/* Depth of field by layers, as ops/layers.h defines it. This file reads a tile's depths and planes,
 * and writes its result. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/defocus/composite.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

/* A small tile holds few layers, and a large one wastes little on its margin. */
enum { TILE_IN_REACHES = 4, SMALLEST_TILE = 128, LARGEST_TILE = 1024, TILE_MULTIPLE = 8 };

/* With a higher gain, the noise that a highlight causes in single precision could reach an 8-bit
 * level in the shadows. */
#define MOST_SINGLE_GAIN 256

#define MAX_SCRATCH ((size_t)1 << 30)

typedef struct plan {
    bool is_double;
    sfu_size tile;
    sfu_blurs *blurs;
} plan;

/* The state of one run. */
typedef struct run_state {
    const plan *plan;
    atomic_bool *out_of_memory;
} run_state;

typedef struct layers_worker {
    const sfu_cpu_job *job;
    sfu_planes planes;
    sfu_compositor compositor;
    void *values[SFU_MAX_PLANES], *results[SFU_MAX_PLANES];
    void *highlights, *spare[SFU_GROUP + 1];
} layers_worker;

static sfu_point margin_of(const sfu_operation *operation) {
    return sfu_layers_folded(operation->window.layers, operation->window.halo.left);
}

static void *take_plane(const sfu_compositor *compositor, int32_t height, sfu_point margin,
                        sfu_arena *arena) {
    void *plane = sfu_arena_take(arena, (size_t)(height + 2 * margin.y) * compositor->pitch *
                                            compositor->real_size);
    return plane ? sfu_compositor_at(compositor, plane, margin.x, margin.y) : NULL;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    layers_worker *worker = memory;
    const plan *p = ((const run_state *)job->state)->plan;
    sfu_point margin = margin_of(job->operation), none = {0, 0};
    int32_t width = largest.width + 2 * margin.x;
    worker->job = job;
    sfu_planes_set_up(&worker->planes, job, p->is_double, false, width, arena);

    sfu_compositor *s = &worker->compositor;
    s->layers = job->operation->window.layers;
    s->blurs = p->blurs;
    s->kernels = sfu_layers_kernels_for(job->cpu->isa, p->is_double);
    s->real_size = (ptrdiff_t)worker->planes.pixels.real_size;
    s->pitch = sfu_round_up(width, SFU_PATCH_LANES) + SFU_PATCH_LANES;
    s->scratch = sfu_arena_take(arena, sfu_blurs_scratch_bytes(p->blurs));
    s->may_be_non_finite = sfu_may_be_non_finite(&job->operation->format);
    void **with_margin[] = {&s->depth, &s->membership, &s->masked};
    void **without[] = {&s->transmittance, &s->weight, &s->gains, &s->blurred};
    for (size_t i = 0; i < SFU_COUNT(with_margin); i++)
        *with_margin[i] = take_plane(s, largest.height, margin, arena);
    for (size_t i = 0; i < SFU_COUNT(without); i++)
        *without[i] = take_plane(s, largest.height, none, arena);
    for (int i = 0; i < sfu_planes_count(job->operation); i++) {
        worker->values[i] = take_plane(s, largest.height, margin, arena);
        worker->results[i] = take_plane(s, largest.height, none, arena);
    }
    worker->highlights = take_plane(s, 1, none, arena);
    for (size_t i = 0; i < SFU_COUNT(worker->spare); i++)
        worker->spare[i] = take_plane(s, 1, none, arena);
}

/* Repeats the first and the last of the depths in `inside` over the rest of a row of `area`. */
static void extend_row(const sfu_compositor *s, sfu_rect area, sfu_rect inside, char *row) {
    sfu_type type = s->real_size == sizeof(double) ? SFU_F64 : SFU_F32;
    int32_t first = inside.x - area.x, end = first + inside.width;
    s->kernels->fill((sfu_patch){first, 1, s->pitch},
                     sfu_sample_get(row + first * s->real_size, type), row);
    row += end * s->real_size;
    s->kernels->fill((sfu_patch){area.width - end, 1, s->pitch},
                     sfu_sample_get(row - s->real_size, type), row);
}

/* Depths follow the border as the samples do, except that `zero` repeats the nearest depth. */
static void read_depths(layers_worker *worker, sfu_rect tile) {
    const sfu_format *format = &worker->job->operation->format;
    sfu_compositor *s = &worker->compositor;
    sfu_point margin = margin_of(worker->job->operation);
    sfu_rect area = {-margin.x, -margin.y, tile.width + 2 * margin.x, tile.height + 2 * margin.y};
    sfu_rect inside = sfu_rect_intersect(
        area, (sfu_rect){-tile.x, -tile.y, format->size.width, format->size.height});
    sfu_rect occupied = format->border == SFU_BORDER_RENORMALIZE ? inside : area;
    if (!sfu_rect_contains(occupied, area))
        s->kernels->fill((sfu_patch){area.width, area.height, s->pitch}, SFU_NO_PIXEL,
                         sfu_compositor_at(s, s->depth, area.x, area.y));
    bool repeats = format->border == SFU_BORDER_ZERO;
    void *row = worker->spare[0];
    for (int32_t y = occupied.y; y < occupied.y + occupied.height; y++) {
        sfu_span span = {tile.x + occupied.x, tile.y + y, occupied.width};
        if (repeats)
            span.y = SFU_CLAMP(span.y, 0, format->size.height - 1);
        sfu_read_reals(&worker->planes.pixels, &worker->job->job->inputs[0], span,
                       (sfu_channels){.count = 1}, &row);
        s->kernels->clamp_depths(row, span.width);
        if (repeats)
            extend_row(s, area, inside, row);
        memcpy(sfu_compositor_at(s, s->depth, occupied.x, y), row, span.width * s->real_size);
    }
    s->size = (sfu_size){tile.width, tile.height};
    s->occupied = occupied;
    sfu_compositor_bin_depths(s);
}

static void read_values(const layers_worker *worker, sfu_rect tile) {
    const sfu_compositor *s = &worker->compositor;
    sfu_rect inside = s->occupied;
    for (int32_t y = inside.y; y < inside.y + inside.height; y++) {
        sfu_span span = {tile.x + inside.x, tile.y + y, inside.width};
        void *rows[SFU_MAX_PLANES];
        for (int i = 0; i < worker->planes.count; i++)
            rows[i] = sfu_compositor_at(s, worker->values[i], inside.x, y);
        sfu_planes_read(&worker->planes, span, rows);
        if (s->layers->highlight_gain == 0)
            continue;
        sfu_read_highlights(&worker->planes.pixels, span, s->layers->highlight_threshold,
                            worker->highlights, worker->spare);
        s->kernels->highlight(s->layers, sfu_compositor_at(s, s->depth, inside.x, y),
                              worker->highlights, span.width);
        for (int i = 0; i < worker->planes.colours.count; i++)
            s->kernels->multiply((sfu_patch){span.width, 1, s->pitch}, worker->highlights, rows[i],
                                 rows[i]);
    }
}

/* Composites the planes that one kernel filters. */
static bool composite_planes(const layers_worker *worker, int kernel) {
    void *values[SFU_MAX_PLANES], *results[SFU_MAX_PLANES];
    int count = 0;
    for (int i = 0; i < worker->planes.count; i++)
        if (worker->planes.plane[i].kernel == kernel) {
            values[count] = worker->values[i];
            results[count++] = worker->results[i];
        }
    return count == 0 || sfu_compositor_run(&worker->compositor, kernel, count, values, results);
}

static void write_results(const layers_worker *worker, sfu_rect tile) {
    const sfu_compositor *s = &worker->compositor;
    /* The planes after the colours are alpha and divisors. */
    for (int i = worker->planes.colours.count; i < worker->planes.count; i++)
        s->kernels->zero_noise((sfu_patch){tile.width, tile.height, s->pitch}, worker->results[i]);
    for (int32_t y = 0; y < tile.height; y++) {
        void *rows[SFU_MAX_PLANES];
        for (int i = 0; i < worker->planes.count; i++)
            rows[i] = sfu_compositor_at(s, worker->results[i], 0, y);
        sfu_planes_write(&worker->planes, (sfu_span){tile.x, tile.y + y, tile.width}, rows);
    }
}

static void run_tile(void *memory, const sfu_tile *tile) {
    layers_worker *worker = memory;
    worker->compositor.thread = tile->thread;
    sfu_planes_select(&worker->planes, tile->part);
    read_depths(worker, tile->rect);
    read_values(worker, tile->rect);
    for (int kernel = 0; kernel < worker->compositor.layers->kernel_count; kernel++)
        if (!composite_planes(worker, kernel)) {
            *((const run_state *)worker->job->state)->out_of_memory = true;
            return;
        }
    if (!sfu_worker_is_cancelled(tile->thread))
        write_results(worker, tile->rect);
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const plan *p = job->state;
    atomic_bool out_of_memory = false;
    sfu_cpu_job with_flag = *job;
    with_flag.state = &(run_state){p, &out_of_memory};
    sfu_tiling tiling = {.tile = p->tile,
                         .parts = sfu_planes_parts(job->operation),
                         .max_scratch = MAX_SCRATCH,
                         .worker_size = sizeof(layers_worker),
                         .set_up = set_up,
                         .run = run_tile};
    SFU_TRY(sfu_run_tiles(&with_flag, &tiling, error));
    return out_of_memory ? SFU_NO_MEMORY(error) : SFU_OK;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    plan *p = malloc(sizeof *p);
    if (!p)
        return SFU_NO_MEMORY(error);
    const sfu_layers *layers = operation->window.layers;
    int32_t side = SFU_CLAMP(TILE_IN_REACHES * layers->reach, SMALLEST_TILE, LARGEST_TILE);
    side = (int32_t)sfu_round_up(side, TILE_MULTIPLE);
    const sfu_format *format = &operation->format;
    p->is_double = format->type != SFU_U8 || layers->highlight_gain > MOST_SINGLE_GAIN;
    p->tile = (sfu_size){SFU_MIN(side, format->size.width), SFU_MIN(side, format->size.height)};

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
    .features = SFU_PIXELS_FEATURES | SFU_FEATURE_SKIP_NAN | SFU_FEATURE_COLOUR_KERNELS,
    .prepare = prepare,
    .release = release,
    .run = run,
};
