/* Depth of field by layers, which ops/layers.h defines. A tile's depths are sorted into bins, so
 * that it blurs only the layers that it holds, and each only where it reaches. The layers are
 * composited from front to back. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/defocus/blurs.h"
#include "cpu/defocus/half_size.h"
#include "cpu/method.h"
#include "cpu/tile/planes.h"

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

/* Each plane's pointer is to the tile's first pixel, and rectangles count from there. */
typedef struct layers_worker {
    const sfu_cpu_job *job;
    const sfu_layers *layers;
    const sfu_blurs *blurs;
    const sfu_layers_kernels *kernels;
    sfu_planes planes;
    ptrdiff_t pitch, real_size;

    /* These have a margin: the operation's halo, folded to the image. `masked` holds b or m v. */
    sfu_point margin;
    void *depth, *matte, *purity, *membership, *masked, *values[SFU_MAX_PLANES];

    /* These have none. */
    void *transmittance, *weight, *gains, *blurred, *results[SFU_MAX_PLANES];
    void *subject[SFU_MAX_PLANES]; /* f, where the matte is above 0 */

    void *spare;   /* a row */
    void *scratch; /* for the blurs */

    sfu_point origin; /* of the tile, in the image */
    sfu_rect tile;
    sfu_rect occupied; /* the part of the tile and its margin that has pixels */
    sfu_rect binned;   /* the pixels that any layer can spread onto the tile */
    sfu_rect outline;  /* round the pixels whose matte is above 0; if empty, there is no purity */
    sfu_bin bins[SFU_MAX_BINS];
} layers_worker;

static sfu_rect grow(sfu_rect rect, sfu_point by) {
    return (sfu_rect){rect.x - by.x, rect.y - by.y, rect.width + 2 * by.x, rect.height + 2 * by.y};
}

static sfu_patch patch_of(const layers_worker *worker, sfu_rect rect) {
    return (sfu_patch){rect.width, rect.height, worker->pitch};
}

static void *corner(const layers_worker *worker, void *plane, sfu_rect rect) {
    return (char *)plane + (rect.y * worker->pitch + rect.x) * worker->real_size;
}

/* The rectangle of bounds that count from the corner of `within`. */
static sfu_rect rect_of(sfu_bin bounds, sfu_rect within) {
    return (sfu_rect){within.x + bounds.left, within.y + bounds.top, bounds.right - bounds.left,
                      bounds.bottom - bounds.top};
}

/* The part of `rect` in the tile. With a width of whole vectors, the kernels overrun only the
 * padding after the tile's rows. */
static sfu_rect outputs_in(const layers_worker *worker, sfu_rect rect) {
    rect = sfu_rect_intersect(rect, worker->tile);
    rect.width = (int32_t)sfu_round_up(rect.width, SFU_PATCH_LANES);
    return sfu_rect_intersect(rect, worker->tile);
}

static void *take_plane(const layers_worker *worker, int32_t height, sfu_point margin,
                        sfu_arena *arena) {
    void *plane =
        sfu_arena_take(arena, (height + 2 * margin.y) * worker->pitch * worker->real_size);
    return plane ? corner(worker, plane, (sfu_rect){.x = margin.x, .y = margin.y}) : NULL;
}

static void set_up(void *memory, const sfu_cpu_job *job, sfu_size largest, sfu_arena *arena) {
    layers_worker *worker = memory;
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

/* ---- A tile's input and output. `origin` is where it lies in the image. ---- */

/* Repeats the first and the last of the reals from `first` to `end` over the rest of a row. */
static void extend_row(const layers_worker *worker, char *row, int32_t first, int32_t end,
                       int32_t width) {
    ptrdiff_t size = worker->real_size;
    for (int32_t x = 0; x < first; x++)
        memcpy(row + x * size, row + first * size, size);
    for (int32_t x = end; x < width; x++)
        memcpy(row + x * size, row + (end - 1) * size, size);
}

/* Reads a prepared input, with `absent` where there is no pixel. It follows the border as the
 * samples do, except that `zero` repeats the nearest value. */
static void read_map(const layers_worker *worker, const sfu_view *map, sfu_point origin,
                     double absent, bool is_depth, void *plane) {
    const sfu_format *format = &worker->job->operation->format;
    sfu_rect area = grow(worker->tile, worker->margin), occupied = worker->occupied;
    if (!sfu_rect_contains(occupied, area))
        worker->kernels->fill(patch_of(worker, area), absent, corner(worker, plane, area));
    bool repeats = format->border == SFU_BORDER_ZERO;
    int32_t first = SFU_MAX(-origin.x - area.x, 0);
    int32_t end = SFU_MIN(format->size.width - origin.x - area.x, area.width);
    for (sfu_rect row = occupied; row.y < occupied.y + occupied.height; row.y++) {
        sfu_span span = {origin.x + row.x, origin.y + row.y, row.width};
        /* A row is overrun, which must not reach what was filled in above. */
        void *place = corner(worker, plane, row);
        void *values = row.width == area.width ? place : worker->spare;
        if (repeats)
            span.y = SFU_CLAMP(span.y, 0, format->size.height - 1);
        sfu_read_reals(&worker->planes.pixels, map, span, (sfu_channels){.count = 1}, &values);
        if (is_depth)
            worker->kernels->clamp_depths(values, row.width);
        if (repeats)
            extend_row(worker, values, first, end, row.width);
        if (values != place)
            memcpy(place, values, row.width * worker->real_size);
    }
}

static void read_depths(layers_worker *worker, sfu_point origin) {
    const sfu_format *format = &worker->job->operation->format;
    sfu_rect image = {-origin.x, -origin.y, format->size.width, format->size.height};
    sfu_rect area = grow(worker->tile, worker->margin);
    worker->occupied =
        format->border == SFU_BORDER_RENORMALIZE ? sfu_rect_intersect(area, image) : area;
    read_map(worker, &worker->job->job->inputs[0], origin, SFU_NO_PIXEL, true, worker->depth);
    worker->binned =
        grow(worker->tile, sfu_layers_folded(worker->layers, sfu_blurs_reach(worker->blurs)));
    memset(worker->bins, 0, sizeof worker->bins);
    worker->kernels->bin_depths(worker->layers, patch_of(worker, worker->binned),
                                corner(worker, worker->depth, worker->binned), worker->bins);
}

static void read_matte(layers_worker *worker, sfu_point origin) {
    const sfu_view *map = &worker->job->job->inputs[1];
    sfu_rect area = grow(worker->tile, worker->margin);
    sfu_patch patch = patch_of(worker, area);
    void *matte = corner(worker, worker->matte, area);
    worker->outline = (sfu_rect){0};
    if (!map->image.data)
        return;
    read_map(worker, map, origin, 0, false, worker->matte);
    worker->outline = rect_of(worker->kernels->clamp_matte(patch, matte), area);
    if (!sfu_rect_is_empty(worker->outline))
        worker->kernels->purity(patch, matte, corner(worker, worker->purity, area));
}

/* Runs sfu_planes_read or sfu_planes_apply_gains on each row of values. */
static void visit_values(const layers_worker *worker, sfu_point origin,
                         void (*visit)(const sfu_planes *, sfu_span, void *const[])) {
    sfu_rect area = worker->occupied;
    for (sfu_rect row = {area.x, area.y, area.width, 1}; row.y < area.y + area.height; row.y++) {
        void *rows[SFU_MAX_PLANES];
        for (int i = 0; i < worker->planes.count; i++)
            rows[i] = corner(worker, worker->values[i], row);
        visit(&worker->planes, (sfu_span){origin.x + row.x, origin.y + row.y, row.width}, rows);
    }
}

/* Where there is no pixel, the values are 0. */
static void read_values(const layers_worker *worker, sfu_point origin) {
    sfu_rect all = grow(worker->tile, worker->margin);
    for (int i = 0; !sfu_rect_contains(worker->occupied, all) && i < worker->planes.count; i++)
        worker->kernels->fill(patch_of(worker, all), 0, corner(worker, worker->values[i], all));
    visit_values(worker, origin, sfu_planes_read);
}

static void write_results(const layers_worker *worker, sfu_point origin) {
    /* The planes after the colours are alpha and divisors. */
    for (int i = worker->planes.colours.count; i < worker->planes.count; i++)
        worker->kernels->zero_noise(patch_of(worker, worker->tile), worker->results[i]);
    for (sfu_rect row = worker->tile; row.y < worker->tile.height; row.y++) {
        void *rows[SFU_MAX_PLANES];
        for (int i = 0; i < worker->planes.count; i++)
            rows[i] = corner(worker, worker->results[i], row);
        sfu_planes_write(&worker->planes, (sfu_span){origin.x, origin.y + row.y, row.width}, rows);
    }
}

/* ---- Compositing ---- */

/* The planes that one of the aperture's kernels filters. */
typedef struct plane_group {
    int kernel, count;
    void *values[SFU_MAX_PLANES], *subject[SFU_MAX_PLANES], *results[SFU_MAX_PLANES];
    sfu_plane_range ranges[SFU_MAX_PLANES];
} plane_group;

static sfu_outputs outputs_at(const layers_worker *worker, sfu_rect rect) {
    return (sfu_outputs){corner(worker, worker->depth, rect),
                         corner(worker, worker->transmittance, rect),
                         corner(worker, worker->weight, rect)};
}

/* The bounding box of the pixels of bins `first` to `last` that lie in `window`. */
static sfu_rect bounds_of(const layers_worker *worker, int first, int last, sfu_rect window) {
    sfu_rect all = {0};
    for (int i = SFU_MAX(first, 0); i <= last; i++)
        all = sfu_rect_union(all,
                             sfu_rect_intersect(rect_of(worker->bins[i], worker->binned), window));
    return all;
}

/* The outputs that the pixels of bins `first` to `last` may reach, which may be none. */
static sfu_rect reached_outputs(const layers_worker *worker, int first, int last, sfu_point reach) {
    sfu_rect members = bounds_of(worker, first, last, grow(worker->tile, reach));
    return sfu_rect_is_empty(members) ? members : outputs_in(worker, grow(members, reach));
}

/* One layer or fill at work. Its planes start at the corners of its rectangles. */
typedef struct slice {
    sfu_rect inputs, outputs;
    sfu_patch in, out;
    void *depth, *membership, *masked, *purity; /* of the inputs; without an outline, no purity */
    void *gains, *blurred;                      /* of the outputs */
    sfu_blur_task blur;
    int64_t nonzero; /* memberships */
} slice;

static sfu_point reach_of(const layers_worker *worker, int blur) {
    return sfu_blur_reach(worker->blurs, blur);
}

static slice slice_for(const layers_worker *worker, int blur, int kernel, sfu_rect outputs) {
    sfu_rect inputs = grow(outputs, reach_of(worker, blur));
    bool is_pure = sfu_rect_is_empty(sfu_rect_intersect(worker->outline, inputs));
    return (slice){.inputs = inputs,
                   .outputs = outputs,
                   .in = patch_of(worker, inputs),
                   .out = patch_of(worker, outputs),
                   .depth = corner(worker, worker->depth, inputs),
                   .membership = corner(worker, worker->membership, inputs),
                   .masked = corner(worker, worker->masked, inputs),
                   .purity = is_pure ? NULL : corner(worker, worker->purity, inputs),
                   .gains = corner(worker, worker->gains, outputs),
                   .blurred = corner(worker, worker->blurred, outputs),
                   .blur = {worker->blurs,
                            blur,
                            kernel,
                            patch_of(worker, outputs),
                            {worker->origin.x + outputs.x, worker->origin.y + outputs.y},
                            worker->scratch,
                            corner(worker, worker->masked, inputs)}};
}

/* Weighs shares by the purity, and blurs them. This and the following functions return false if
 * memory ran out. */
static bool blur_shares(const layers_worker *worker, const slice *s, void *shares, int64_t nonzero,
                        void *blurred) {
    if (s->purity)
        worker->kernels->multiply(s->in, s->purity, shares, shares);
    return sfu_blur_plane(&s->blur, shares, NULL, nonzero, true, blurred);
}

/* V += g C */
static bool add_values(const layers_worker *worker, const plane_group *group, const slice *s) {
    for (int i = 0; i < group->count; i++) {
        if (!sfu_blur_plane(&s->blur, corner(worker, group->values[i], s->inputs), s->membership,
                            s->nonzero, group->ranges[i].suits_fft, s->blurred))
            return false;
        worker->kernels->add(s->out, s->gains, s->blurred, group->ranges[i].has_negative,
                             corner(worker, group->results[i], s->outputs));
    }
    return true;
}

static bool add_layer(const layers_worker *worker, const plane_group *group, int index) {
    const sfu_layers_kernels *kernels = worker->kernels;
    const sfu_layer *layer = &worker->layers->layer[index];
    sfu_rect outputs =
        reached_outputs(worker, 2 * index - 1, 2 * index + 1, reach_of(worker, layer->blur));
    if (sfu_rect_is_empty(outputs))
        return true;
    slice s = slice_for(worker, layer->blur, group->kernel, outputs);
    s.nonzero = kernels->membership(layer, s.in, s.depth, s.membership);
    if (s.nonzero == 0)
        return true;

    /* With nothing nearer in reach, M + B is 1. With nothing farther, it is M. With neither, M
     * is 1. */
    sfu_rect nearer = bounds_of(worker, 0, 2 * index - 1, s.inputs);
    sfu_rect farther = bounds_of(worker, 2 * index + 1, 2 * worker->layers->count, s.inputs);
    bool any_nearer =
        !sfu_rect_is_empty(nearer) || s.purity || !sfu_rect_contains(worker->occupied, s.inputs);
    if (!any_nearer && sfu_rect_is_empty(farther))
        kernels->fill(s.out, 1, s.gains);
    else if (!blur_shares(worker, &s, s.membership, s.nonzero, s.gains))
        return false;
    bool needs_behind = any_nearer && !sfu_rect_is_empty(farther);
    if (needs_behind) {
        kernels->behind(layer, s.in, s.depth, s.masked);
        if (!blur_shares(worker, &s, s.masked, INT64_MAX, s.blurred))
            return false;
    }
    return !kernels->compute_gains(layer, s.out, outputs_at(worker, outputs),
                                   needs_behind ? s.blurred : NULL, any_nearer ? 0 : 1, s.gains) ||
           add_values(worker, group, &s);
}

static void add_subject(const layers_worker *worker, const plane_group *group) {
    sfu_rect outputs = outputs_in(worker, worker->outline);
    if (sfu_rect_is_empty(outputs))
        return;
    sfu_patch patch = patch_of(worker, outputs);
    void *gains = corner(worker, worker->gains, outputs);
    worker->kernels->compute_subject_gains(patch, outputs_at(worker, outputs),
                                           corner(worker, worker->matte, outputs), gains);
    for (int i = 0; i < group->count; i++)
        worker->kernels->add(patch, gains, corner(worker, group->subject[i], outputs), true,
                             corner(worker, group->results[i], outputs));
}

static bool add_fill(const layers_worker *worker, const plane_group *group, const sfu_fill *fill) {
    const sfu_layers *layers = worker->layers;
    const sfu_layers_kernels *kernels = worker->kernels;
    int last_served = 0; /* the bin after this layer holds the depth that divides */
    while (layers->layer[last_served].farther >= SFU_FILL_DIVIDE * fill->depth)
        last_served++;
    int bin = 2 * last_served + 1, last_bin = 2 * (layers->count - 1);
    sfu_rect outputs = sfu_rect_intersect(
        bounds_of(worker, 0, bin, worker->tile),
        reached_outputs(worker, bin, last_bin - bin, reach_of(worker, fill->blur)));
    if (sfu_rect_is_empty(outputs))
        return true;
    sfu_bin open = kernels->find_open(fill, patch_of(worker, outputs), outputs_at(worker, outputs));
    outputs = outputs_in(worker, rect_of(open, outputs));
    if (sfu_rect_is_empty(outputs))
        return true;
    slice s = slice_for(worker, fill->blur, group->kernel, outputs);
    s.nonzero = kernels->fill_membership(fill, s.in, s.depth, s.membership);
    if (!blur_shares(worker, &s, s.membership, s.nonzero, s.gains))
        return false;
    return !kernels->compute_fill_gains(fill, s.out, outputs_at(worker, outputs), s.gains) ||
           add_values(worker, group, &s);
}

static bool composite(const layers_worker *worker, int kernel, sfu_worker *thread) {
    const sfu_layers_kernels *kernels = worker->kernels;
    sfu_rect tile = worker->tile, occupied = worker->occupied;
    size_t bytes = tile.height * worker->pitch * worker->real_size;
    plane_group group = {.kernel = kernel};
    for (int i = 0; i < worker->planes.count; i++) {
        if (worker->planes.plane[i].kernel != kernel)
            continue;
        sfu_plane_range range = {.suits_fft = true};
        if (sfu_may_be_non_finite(&worker->job->operation->format))
            range = kernels->scan_range(patch_of(worker, occupied),
                                        corner(worker, worker->values[i], occupied));
        group.ranges[group.count] = range;
        group.values[group.count] = worker->values[i];
        group.subject[group.count] = worker->subject[i];
        group.results[group.count++] = memset(worker->results[i], 0, bytes);
    }
    if (group.count == 0)
        return true;
    memset(worker->weight, 0, bytes);
    kernels->fill(patch_of(worker, tile), 1, worker->transmittance);
    const sfu_layers *layers = worker->layers;
    for (int i = 0; i < layers->count && !sfu_worker_is_cancelled(thread); i++) {
        if (layers->layer[i].blur == 0)
            add_subject(worker, &group);
        if (!add_layer(worker, &group, i))
            return false;
    }
    for (int i = 0; i < layers->fill_count && !sfu_worker_is_cancelled(thread); i++)
        if (!add_fill(worker, &group, &layers->fills[i]))
            return false;
    kernels->finish(patch_of(worker, tile), outputs_at(worker, tile), group.count, group.values,
                    group.results);
    return true;
}

static void run_tile(void *memory, const sfu_tile *tile) {
    layers_worker *worker = memory;
    sfu_point origin = worker->origin = (sfu_point){tile->rect.x, tile->rect.y};
    worker->tile = (sfu_rect){0, 0, tile->rect.width, tile->rect.height};
    sfu_planes_select(&worker->planes, tile->part);
    read_depths(worker, origin);
    read_matte(worker, origin);
    read_values(worker, origin);
    if (!sfu_rect_is_empty(worker->outline))
        worker->kernels->separate_subject(worker->layers, patch_of(worker, worker->tile),
                                          worker->depth, worker->matte, worker->planes.count,
                                          worker->values, worker->subject);
    if (worker->job->operation->pointwise.highlight_gain != 0)
        visit_values(worker, origin, sfu_planes_apply_gains);
    for (int kernel = 0; kernel < worker->layers->kernel_count; kernel++)
        if (!composite(worker, kernel, tile->thread)) {
            *((const run_state *)worker->job->state)->out_of_memory = true;
            return;
        }
    if (!sfu_worker_is_cancelled(tile->thread))
        write_results(worker, origin);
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
    bool halves = sfu_suits_half_size(operation, layers->blurs[layers->blur_count - 1].kernels);
    int32_t reaches = halves ? HALVED_TILE_IN_REACHES : TILE_IN_REACHES;
    int32_t side = SFU_CLAMP(reaches * layers->reach, SMALLEST_TILE, LARGEST_TILE);
    side = (int32_t)sfu_round_up(side, TILE_MULTIPLE);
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
