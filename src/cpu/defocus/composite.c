#include "cpu/defocus/composite.h"

#include <string.h>

#include "cpu/tile/planes.h"

/* One layer of one tile. */
typedef struct sheet {
    const sfu_stacker *stacker;
    const sfu_spread *spreads; /* of each plane of values */
    int index, kernel;
    sfu_rect outputs, inputs;
} sheet;

static sfu_rect grow(sfu_rect rect, sfu_point by) {
    return (sfu_rect){rect.x - by.x, rect.y - by.y, rect.width + 2 * by.x, rect.height + 2 * by.y};
}

static sfu_rect whole_tile(const sfu_stacker *stacker) {
    return (sfu_rect){0, 0, stacker->size.width, stacker->size.height};
}

static sfu_patch patch_of(const sfu_stacker *stacker, sfu_rect rect) {
    return (sfu_patch){rect.width, rect.height, stacker->pitch};
}

static void *corner(const sfu_stacker *stacker, void *plane, sfu_rect rect) {
    return sfu_stacker_at(stacker, plane, rect.x, rect.y);
}

static sfu_stack stack_at(const sfu_stacker *s, sfu_rect rect) {
    return (sfu_stack){corner(s, s->depth, rect), corner(s, s->clear, rect),
                       corner(s, s->weight, rect)};
}

/* The pixels that any layer can spread onto the tile. Bins count from its corner. */
static sfu_rect sorted_area(const sfu_stacker *stacker) {
    return grow(whole_tile(stacker), sfu_layers_folded(stacker->layers, stacker->layers->reach));
}

void sfu_stacker_sort(sfu_stacker *stacker) {
    sfu_rect area = sorted_area(stacker);
    memset(stacker->bins, 0, sizeof stacker->bins);
    stacker->kernels->sort(stacker->layers, patch_of(stacker, area),
                           corner(stacker, stacker->depth, area), stacker->bins);
}

/* Bounds the pixels of bins `first` to `last` that lie in `window`. */
static sfu_rect bounds_of(const sfu_stacker *stacker, int first, int last, sfu_rect window) {
    sfu_rect area = sorted_area(stacker);
    sfu_bin all = {INT32_MAX, INT32_MAX, INT32_MIN, INT32_MIN};
    for (int i = SFU_MAX(first, 0); i <= last; i++) {
        sfu_bin bin = stacker->bins[i];
        sfu_rect rect = {area.x + bin.left, area.y + bin.top, bin.right - bin.left,
                         bin.bottom - bin.top};
        rect = sfu_rect_intersect(rect, window);
        if (!sfu_rect_is_empty(rect))
            all = (sfu_bin){SFU_MIN(all.left, rect.x), SFU_MIN(all.top, rect.y),
                            SFU_MAX(all.right, rect.x + rect.width),
                            SFU_MAX(all.bottom, rect.y + rect.height)};
    }
    if (all.left > all.right)
        return (sfu_rect){0};
    return (sfu_rect){all.left, all.top, all.right - all.left, all.bottom - all.top};
}

static bool holds_any(const sheet *s, int first_bin, int last_bin) {
    return !sfu_rect_is_empty(bounds_of(s->stacker, first_bin, last_bin, s->inputs));
}

/* Finds the outputs that the layer may reach. False if there are none. */
static bool place_sheet(sheet *s) {
    const sfu_layers *layers = s->stacker->layers;
    sfu_point reach = layers->blurs[layers->layer[s->index].blur].kernels[0].anchor;
    sfu_rect tile = whole_tile(s->stacker);
    sfu_rect members = bounds_of(s->stacker, 2 * s->index - 1, 2 * s->index + 1, grow(tile, reach));
    if (sfu_rect_is_empty(members))
        return false;
    /* Whole vectors, so that only the padding after the tile's rows is ever overrun. */
    s->outputs = sfu_rect_intersect(grow(members, reach), tile);
    s->outputs.width = (int32_t)sfu_round_up(s->outputs.width, SFU_LAYER_LANES);
    s->outputs = sfu_rect_intersect(s->outputs, tile);
    s->inputs = grow(s->outputs, reach);
    return true;
}

static bool blur(const sheet *s, void *source, int64_t pixels, bool is_tame, void *destination) {
    const sfu_stacker *stacker = s->stacker;
    sfu_blurring blurring = {.blur = stacker->layers->layer[s->index].blur,
                             .kernel = s->kernel,
                             .is_tame = is_tame,
                             .pixels = pixels,
                             .patch = patch_of(stacker, s->outputs),
                             .source = source,
                             .destination = destination,
                             .scratch = stacker->scratch};
    return sfu_blurs_run(stacker->blurs, &blurring);
}

static bool add_sheet(const sheet *s, int count, void *const values[], void *const sums[]) {
    const sfu_stacker *stacker = s->stacker;
    const sfu_layers_kernels *kernels = stacker->kernels;
    const sfu_layer *layer = &stacker->layers->layer[s->index];
    sfu_patch in = patch_of(stacker, s->inputs), out = patch_of(stacker, s->outputs);
    void *depth = corner(stacker, stacker->depth, s->inputs);
    void *members = corner(stacker, stacker->members, s->inputs);
    void *slice = corner(stacker, stacker->slice, s->inputs);
    void *gains = corner(stacker, stacker->gains, s->outputs);
    void *blurred = corner(stacker, stacker->blurred, s->outputs);

    int64_t pixels = kernels->members(layer, in, depth, members);
    if (pixels == 0)
        return true;
    if (!blur(s, members, pixels, true, gains))
        return false;

    /* With nothing nearer in reach, M + B is 1. With nothing farther, it is M. */
    bool any_nearer =
        holds_any(s, 0, 2 * s->index - 1) || !sfu_rect_contains(stacker->occupied, s->inputs);
    bool needs_behind = any_nearer && holds_any(s, 2 * s->index + 1, 2 * stacker->layers->count);
    if (needs_behind) {
        kernels->behind(layer, in, depth, slice);
        if (!blur(s, slice, INT64_MAX, true, blurred))
            return false;
    }
    if (!kernels->weigh(layer, out, stack_at(stacker, s->outputs), needs_behind ? blurred : NULL,
                        any_nearer ? 0 : 1, gains))
        return true;

    for (int i = 0; i < count; i++) {
        kernels->multiply(in, members, corner(stacker, values[i], s->inputs), slice);
        if (!blur(s, slice, pixels, s->spreads[i].is_tame, blurred))
            return false;
        kernels->add(out, gains, blurred, s->spreads[i].has_negative,
                     corner(stacker, sums[i], s->outputs));
    }
    return true;
}

bool sfu_stacker_run(const sfu_stacker *stacker, int kernel, int count, void *const values[],
                     void *const results[]) {
    sfu_rect tile = whole_tile(stacker);
    size_t bytes = (size_t)tile.height * stacker->pitch * stacker->real_size;
    sfu_spread spreads[SFU_MAX_PLANES];
    sfu_rect occupied = stacker->occupied;
    for (int i = 0; i < count; i++) {
        memset(results[i], 0, bytes);
        spreads[i] = (sfu_spread){.is_tame = true};
        if (stacker->holds_floats)
            spreads[i] = stacker->kernels->survey(patch_of(stacker, occupied),
                                                  corner(stacker, values[i], occupied));
    }
    memset(stacker->weight, 0, bytes);
    stacker->kernels->fill(patch_of(stacker, tile), 1, stacker->clear);

    for (int i = 0; i < stacker->layers->count; i++) {
        sheet s = {.stacker = stacker, .spreads = spreads, .index = i, .kernel = kernel};
        if (place_sheet(&s) && !sfu_worker_is_cancelled(stacker->thread) &&
            !add_sheet(&s, count, values, results))
            return false;
    }
    stacker->kernels->finish(stacker->layers, patch_of(stacker, tile), stack_at(stacker, tile),
                             count, values, results);
    return true;
}
