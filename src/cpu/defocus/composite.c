/* Composites the layers of a tile from front to back, and then fills in what a foreground hid. */
#include <string.h>

#include "cpu/defocus/worker.h"

/* The part of `rect` in the tile. With a width of whole vectors, the kernels overrun only the
 * padding after the tile's rows. */
static sfu_rect outputs_in(const sfu_layers_worker *worker, sfu_rect rect) {
    rect = sfu_rect_intersect(rect, worker->tile);
    rect.width = (int32_t)sfu_round_up(rect.width, SFU_PATCH_LANES);
    return sfu_rect_intersect(rect, worker->tile);
}

/* The planes that one of the aperture's kernels filters. */
typedef struct plane_group {
    int kernel, count;
    void *values[SFU_MAX_PLANES], *subject[SFU_MAX_PLANES], *results[SFU_MAX_PLANES];
    sfu_plane_range ranges[SFU_MAX_PLANES];
} plane_group;

static sfu_outputs outputs_at(const sfu_layers_worker *worker, sfu_rect rect) {
    return (sfu_outputs){corner(worker, worker->depth, rect),
                         corner(worker, worker->transmittance, rect),
                         corner(worker, worker->weight, rect)};
}

/* The bounding box of the pixels of bins `first` to `last` that lie in `window`. */
static sfu_rect bounds_of(const sfu_layers_worker *worker, int first, int last, sfu_rect window) {
    sfu_rect all = {0};
    for (int i = SFU_MAX(first, 0); i <= last; i++)
        all = sfu_rect_union(all,
                             sfu_rect_intersect(rect_of(worker->bins[i], worker->binned), window));
    return all;
}

/* The outputs that the pixels of bins `first` to `last` may reach, which may be none. */
static sfu_rect reached_outputs(const sfu_layers_worker *worker, int first, int last,
                                sfu_point reach) {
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

static sfu_point reach_of(const sfu_layers_worker *worker, int blur) {
    return sfu_blur_reach(worker->blurs, blur);
}

static slice slice_for(const sfu_layers_worker *worker, int blur, int kernel, sfu_rect outputs) {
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
static bool blur_shares(const sfu_layers_worker *worker, const slice *s, void *shares,
                        int64_t nonzero, void *blurred) {
    if (s->purity)
        worker->kernels->multiply(s->in, s->purity, shares, shares);
    return sfu_blur_plane(&s->blur, shares, NULL, nonzero, true, blurred);
}

/* V += g C */
static bool add_values(const sfu_layers_worker *worker, const plane_group *group, const slice *s) {
    for (int i = 0; i < group->count; i++) {
        if (!sfu_blur_plane(&s->blur, corner(worker, group->values[i], s->inputs), s->membership,
                            s->nonzero, group->ranges[i].suits_fft, s->blurred))
            return false;
        worker->kernels->add(s->out, s->gains, s->blurred, group->ranges[i].has_negative,
                             corner(worker, group->results[i], s->outputs));
    }
    return true;
}

static bool add_layer(const sfu_layers_worker *worker, const plane_group *group, int index) {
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

static void add_subject(const sfu_layers_worker *worker, const plane_group *group) {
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

static bool add_fill(const sfu_layers_worker *worker, const plane_group *group,
                     const sfu_fill *fill) {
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

bool sfu_composite_layers(const sfu_layers_worker *worker, int kernel, sfu_worker *thread) {
    const sfu_layers_kernels *kernels = worker->kernels;
    sfu_rect tile = worker->tile, occupied = worker->occupied;
    size_t bytes = tile.height * worker->pitch * worker->real_size;
    plane_group group = {.kernel = kernel};
    for (int i = 0; i < worker->planes.count; i++) {
        if (worker->planes.plane[i].kernel != kernel)
            continue;
        sfu_plane_range range = {.suits_fft = true,
                                 .has_negative = worker->job->operation->format.type == SFU_I16};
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
