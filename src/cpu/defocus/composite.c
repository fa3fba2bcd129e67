#include "cpu/defocus/composite.h"

#include <string.h>

#include "cpu/tile/planes.h"

/* One layer within one tile: the outputs that it may reach, and the inputs that those need. */
typedef struct layer_area {
    const sfu_compositor *compositor;
    const sfu_plane_range *ranges; /* of each plane of values */
    int index, kernel;
    sfu_rect outputs, inputs;
} layer_area;

static sfu_rect grow(sfu_rect rect, sfu_point by) {
    return (sfu_rect){rect.x - by.x, rect.y - by.y, rect.width + 2 * by.x, rect.height + 2 * by.y};
}

static sfu_rect whole_tile(const sfu_compositor *compositor) {
    return (sfu_rect){0, 0, compositor->size.width, compositor->size.height};
}

static sfu_patch patch_of(const sfu_compositor *compositor, sfu_rect rect) {
    return (sfu_patch){rect.width, rect.height, compositor->pitch};
}

static void *corner(const sfu_compositor *compositor, void *plane, sfu_rect rect) {
    return sfu_compositor_at(compositor, plane, rect.x, rect.y);
}

static sfu_outputs outputs_at(const sfu_compositor *s, sfu_rect rect) {
    return (sfu_outputs){corner(s, s->depth, rect), corner(s, s->transmittance, rect),
                         corner(s, s->weight, rect)};
}

/* The pixels that any layer can spread onto the tile. Bins count from its corner. */
static sfu_rect binned_area(const sfu_compositor *compositor) {
    return grow(whole_tile(compositor),
                sfu_layers_folded(compositor->layers, compositor->layers->reach));
}

void sfu_compositor_bin_depths(sfu_compositor *compositor) {
    sfu_rect area = binned_area(compositor);
    memset(compositor->bins, 0, sizeof compositor->bins);
    compositor->kernels->bin_depths(compositor->layers, patch_of(compositor, area),
                                    corner(compositor, compositor->depth, area), compositor->bins);
}

/* The bounding box of the pixels of bins `first` to `last` that lie in `window`. */
static sfu_rect bounds_of(const sfu_compositor *compositor, int first, int last, sfu_rect window) {
    sfu_rect area = binned_area(compositor);
    sfu_rect all = {0};
    for (int i = SFU_MAX(first, 0); i <= last; i++) {
        sfu_bin bin = compositor->bins[i];
        sfu_rect rect = {area.x + bin.left, area.y + bin.top, bin.right - bin.left,
                         bin.bottom - bin.top};
        all = sfu_rect_union(all, sfu_rect_intersect(rect, window));
    }
    return all;
}

static bool holds_any(const layer_area *s, int first_bin, int last_bin) {
    return !sfu_rect_is_empty(bounds_of(s->compositor, first_bin, last_bin, s->inputs));
}

/* Finds the outputs that the layer may reach. False if there are none. */
static bool find_area(layer_area *s) {
    const sfu_layers *layers = s->compositor->layers;
    sfu_point reach = layers->blurs[layers->layer[s->index].blur].kernels[0].anchor;
    sfu_rect tile = whole_tile(s->compositor);
    sfu_rect membership =
        bounds_of(s->compositor, 2 * s->index - 1, 2 * s->index + 1, grow(tile, reach));
    if (sfu_rect_is_empty(membership))
        return false;
    /* With a width of whole vectors, the kernels overrun only the padding after the tile's rows. */
    s->outputs = sfu_rect_intersect(grow(membership, reach), tile);
    s->outputs.width = (int32_t)sfu_round_up(s->outputs.width, SFU_PATCH_LANES);
    s->outputs = sfu_rect_intersect(s->outputs, tile);
    s->inputs = grow(s->outputs, reach);
    return true;
}

static bool blur(const layer_area *s, void *source, int64_t nonzero, bool suits_fft,
                 void *destination) {
    const sfu_compositor *compositor = s->compositor;
    sfu_blur_task task = {.blur = compositor->layers->layer[s->index].blur,
                          .kernel = s->kernel,
                          .suits_fft = suits_fft,
                          .nonzero = nonzero,
                          .patch = patch_of(compositor, s->outputs),
                          .source = source,
                          .destination = destination,
                          .scratch = compositor->scratch};
    return sfu_blurs_run(compositor->blurs, &task);
}

static bool add_layer(const layer_area *s, int count, void *const values[], void *const sums[]) {
    const sfu_compositor *compositor = s->compositor;
    const sfu_layers_kernels *kernels = compositor->kernels;
    const sfu_layer *layer = &compositor->layers->layer[s->index];
    sfu_patch in = patch_of(compositor, s->inputs), out = patch_of(compositor, s->outputs);
    void *depth = corner(compositor, compositor->depth, s->inputs);
    void *membership = corner(compositor, compositor->membership, s->inputs);
    void *masked = corner(compositor, compositor->masked, s->inputs);
    void *gains = corner(compositor, compositor->gains, s->outputs);
    void *blurred = corner(compositor, compositor->blurred, s->outputs);

    int64_t nonzero = kernels->membership(layer, in, depth, membership);
    if (nonzero == 0)
        return true;
    if (!blur(s, membership, nonzero, true, gains))
        return false;

    /* With nothing nearer in reach, M + B is 1. With nothing farther, it is M. */
    bool any_nearer =
        holds_any(s, 0, 2 * s->index - 1) || !sfu_rect_contains(compositor->occupied, s->inputs);
    bool needs_behind = any_nearer && holds_any(s, 2 * s->index + 1, 2 * compositor->layers->count);
    if (needs_behind) {
        kernels->behind(layer, in, depth, masked);
        if (!blur(s, masked, INT64_MAX, true, blurred))
            return false;
    }
    if (!kernels->compute_gains(layer, out, outputs_at(compositor, s->outputs),
                                needs_behind ? blurred : NULL, any_nearer ? 0 : 1, gains))
        return true;

    for (int i = 0; i < count; i++) {
        kernels->multiply(in, membership, corner(compositor, values[i], s->inputs), masked);
        if (!blur(s, masked, nonzero, s->ranges[i].suits_fft, blurred))
            return false;
        kernels->add(out, gains, blurred, s->ranges[i].has_negative,
                     corner(compositor, sums[i], s->outputs));
    }
    return true;
}

bool sfu_compositor_run(const sfu_compositor *compositor, int kernel, int count,
                        void *const values[], void *const results[]) {
    sfu_rect tile = whole_tile(compositor);
    size_t bytes = (size_t)tile.height * compositor->pitch * compositor->real_size;
    sfu_plane_range ranges[SFU_MAX_PLANES];
    sfu_rect occupied = compositor->occupied;
    for (int i = 0; i < count; i++) {
        memset(results[i], 0, bytes);
        ranges[i] = (sfu_plane_range){.suits_fft = true};
        if (compositor->may_be_non_finite)
            ranges[i] = compositor->kernels->scan_range(patch_of(compositor, occupied),
                                                        corner(compositor, values[i], occupied));
    }
    memset(compositor->weight, 0, bytes);
    compositor->kernels->fill(patch_of(compositor, tile), 1, compositor->transmittance);

    for (int i = 0; i < compositor->layers->count; i++) {
        layer_area s = {.compositor = compositor, .ranges = ranges, .index = i, .kernel = kernel};
        if (find_area(&s) && !sfu_worker_is_cancelled(compositor->thread) &&
            !add_layer(&s, count, values, results))
            return false;
    }
    compositor->kernels->finish(compositor->layers, patch_of(compositor, tile),
                                outputs_at(compositor, tile), count, values, results);
    return true;
}
