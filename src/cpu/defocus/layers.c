/* Depth of field by layers, which ops/layers.h defines. A tile's depths are sorted into bins, so
 * that it blurs only the layers that it holds, and each only where it reaches. The layers are
 * composited from front to back. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "cpu/defocus/half_size.h"
#include "cpu/defocus/worker.h"
#include "cpu/fft/transform.h"
#include "cpu/method.h"

/* A small tile holds few layers, and a large one wastes little on its margin. */
enum {
    TILE_IN_REACHES = 4,
    HALVED_TILE_IN_REACHES = 6,
    SMALLEST_TILE = 128,
    LARGEST_TILE = 1024,
    TILE_MULTIPLE = 8
};

/* With a higher gain, the noise that a highlight causes in single precision could reach an 8-bit
 * level in the shadows. */
#define MOST_SINGLE_GAIN 256

#define MAX_SCRATCH ((size_t)1 << 30)

typedef struct plan {
    bool is_double;
    sfu_size tile;
    sfu_blurs *blurs;
} plan;

typedef struct run_state {
    const plan *plan;
    atomic_bool *out_of_memory;
} run_state;

static void *take_plane(const sfu_layers_worker *worker, int32_t height, sfu_point margin,
                        sfu_arena *arena) {
    void *plane =
        sfu_arena_take(arena, (height + 2 * margin.y) * worker->pitch * worker->real_size);
    return plane ? corner(worker, plane, (sfu_rect){.x = margin.x, .y = margin.y}) : NULL;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    sfu_layers_worker *worker = memory;
    const plan *p = ((const run_state *)job->state)->plan;
    worker->job = job;
    worker->layers = job->operation->window.layers;
    worker->blurs = p->blurs;
    worker->kernels = sfu_layers_kernels_for(job->cpu->isa, p->is_double);
    worker->margin = sfu_layers_folded(
        worker->layers, SFU_MAX(job->operation->window.halo.left, sfu_blurs_reach(p->blurs)));
    int32_t width = largest.width + 2 * worker->margin.x;
    sfu_planes_set_up(&worker->planes, job, p->is_double, false, width, arena);
    worker->planes.defers_gains = true; /* the subject is separated without them */
    worker->real_size = (ptrdiff_t)worker->planes.pixels.real_size;
    worker->pitch = sfu_round_up(width, SFU_PATCH_LANES) + SFU_PATCH_LANES;
    worker->scratch = sfu_arena_take(arena, sfu_blurs_scratch_bytes(p->blurs));

    sfu_point none = {0, 0};
    void **with_margin[] = {&worker->depth, &worker->matte, &worker->purity, &worker->membership,
                            &worker->masked};
    void **without[] = {&worker->transmittance, &worker->weight, &worker->gains, &worker->blurred};
    for (size_t i = 0; i < SFU_COUNT(with_margin); i++)
        *with_margin[i] = take_plane(worker, largest.height, worker->margin, arena);
    for (size_t i = 0; i < SFU_COUNT(without); i++)
        *without[i] = take_plane(worker, largest.height, none, arena);
    for (int i = 0; i < sfu_planes_count(job->operation); i++) {
        worker->values[i] = take_plane(worker, largest.height, worker->margin, arena);
        worker->results[i] = take_plane(worker, largest.height, none, arena);
        worker->subject[i] = take_plane(worker, largest.height, none, arena);
    }
    worker->spare = take_plane(worker, 1, none, arena);
}

static void run_tile(void *memory, const sfu_tile *tile) {
    sfu_layers_worker *worker = memory;
    worker->origin = (sfu_point){tile->rect.x, tile->rect.y};
    worker->tile = (sfu_rect){0, 0, tile->rect.width, tile->rect.height};
    sfu_planes_select(&worker->planes, tile->part);
    sfu_read_layers_tile(worker);
    for (int kernel = 0; kernel < worker->layers->kernel_count; kernel++)
        if (!sfu_composite_layers(worker, kernel, tile->thread)) {
            *((const run_state *)worker->job->state)->out_of_memory = true;
            return;
        }
    if (!sfu_worker_is_cancelled(tile->thread))
        sfu_write_layers_tile(worker);
}

static sfu_status run(const sfu_cpu_job *job, sfu_error *error) {
    const plan *p = job->state;
    atomic_bool out_of_memory = false;
    sfu_cpu_job with_flag = *job;
    with_flag.state = &(run_state){p, &out_of_memory};
    sfu_tiling tiling = {.tile = p->tile,
                         .parts = sfu_planes_parts(job->operation),
                         .max_scratch = MAX_SCRATCH,
                         .worker_size = sizeof(sfu_layers_worker),
                         .set_up = set_up,
                         .run = run_tile};
    SFU_TRY(sfu_run_tiles(&with_flag, &tiling, error));
    return out_of_memory ? SFU_NO_MEMORY(error) : SFU_OK;
}

/* The side is stretched until the widest blur's input fills a whole transform. */
static int32_t tile_side(int32_t reach, bool halves) {
    int32_t reaches = halves ? HALVED_TILE_IN_REACHES : TILE_IN_REACHES;
    int32_t side = SFU_CLAMP(reaches * reach, SMALLEST_TILE, LARGEST_TILE);
    if (halves) {
        int32_t margins = (reach + 1) / 2 * 2 + SFU_HALF_SIZE_EXTRA;
        side = 2 * (sfu_fft_length_from(side / 2 + margins) - margins);
    } else {
        side = sfu_fft_length_from(side + 2 * reach) - 2 * reach;
    }
    return side / TILE_MULTIPLE * TILE_MULTIPLE;
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    plan *p = malloc(sizeof *p);
    if (!p)
        return SFU_NO_MEMORY(error);
    const sfu_layers *layers = operation->window.layers;
    bool halves = sfu_suits_half_size(operation, layers->blurs[layers->blur_count - 1].kernels);
    int32_t side = tile_side(layers->reach, halves);
    const sfu_format *format = &operation->format;
    p->is_double = format->type != SFU_U8 || operation->pointwise.highlight_gain > MOST_SINGLE_GAIN;
    p->tile = (sfu_size){SFU_MIN(side, format->size.width), SFU_MIN(side, format->size.height)};

    sfu_status status = sfu_blurs_create(cpu, operation, p->tile, p->is_double, &p->blurs, error);
    if (status != SFU_OK) {
        free(p);
        return status;
    }
    int32_t reach = sfu_blurs_reach(p->blurs);
    *prepared = (sfu_prepared){.state = p, .halo = {reach, reach, reach, reach}, .grain = p->tile};
    snprintf(prepared->method, sizeof prepared->method, "%d layers%s, %dx%d tiles, %s",
             layers->count, halves ? " (wide ones at half size)" : "", p->tile.width,
             p->tile.height, p->is_double ? "f64" : "f32");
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
    .features = SFU_PIXELS_FEATURES | SFU_FEATURE_SKIP_NAN | SFU_FEATURE_HIGHLIGHTS |
                SFU_FEATURE_COLOUR_KERNELS,
    .prepare = prepare,
    .release = release,
    .run = run,
};
