/* Erosion and dilation of any format, on planes of integer keys. Both methods are exact.
 *
 * A plane of runs holds, for every pixel, the least of the run of some length that starts there. A
 * few of its entries give any longer run, since they may overlap. A rectangle lengthens the runs
 * along the rows and then down the columns. Any other footprint is a set of chords, each of which
 * is two runs of a power of two (Urbach and Wilkinson 2008). */
#include <stdio.h>

#include "gpu/morphology/keys.h"

#include "gpu/morphology/arguments.h"

/* One pass makes runs up to this many times as long. */
#define RADIX 8

/* Chords of level k have from 2^k to 2^(k + 1) - 1 pixels. */
#define LEVELS 31

#define INSTRUCTIONS_PER_SAMPLE 250
#define INSTRUCTIONS_PER_CHORD 15

typedef struct chord_levels {
    size_t first[LEVELS]; /* in the plan's table */
    int32_t count[LEVELS];
} chord_levels;

static gpu_extreme_args pixel_args(const sfu_gpu_task *task, gpu_planes keys) {
    const sfu_window *window = &task->operation->window;
    return (gpu_extreme_args){sfu_gpu_view(&task->source), sfu_gpu_view(&task->destination),
                              sfu_gpu_format(&task->operation->format), keys,
                              .is_greatest = window->kind == SFU_WINDOW_EXTREME &&
                                             window->extreme.is_greatest};
}

/* Fills every `depth`-th row of the keys, from row `slice` on. */
static void load_slice(sfu_gpu_task *task, const sfu_gpu_planes *keys, int32_t slice,
                       int32_t depth) {
    gpu_extreme_args args = pixel_args(task, keys->shape);
    args.keys.y.count /= depth;
    args.keys.pitch *= depth;
    const sfu_view *view = task->slices ? &task->slices[slice] : &task->source;
    if (task->slices && !view->image.data) { /* so that every pixel is left out */
        args.format.border = GPU_RENORMALIZE;
        args.source.rect.width = 0;
        view = &task->source;
    } else {
        args.source = sfu_gpu_view(view);
    }
    size_t offset = (size_t)slice * (size_t)keys->shape.pitch * sfu_real_size(keys->precision);
    SFU_LAUNCH(task, sfu_kernel_load_extreme_keys, keys->precision, args,
               .items = sfu_planes_area(&args.keys),
               .buffers = {view->image.data,
                           keys->memory.address ? (char *)keys->memory.address + offset : NULL});
}

sfu_gpu_planes sfu_gpu_load_keys(sfu_gpu_task *task, const sfu_footprint *footprint) {
    sfu_rect rect = task->rect, bounds = footprint->bounds;
    sfu_rect cover = {rect.x + bounds.x, rect.y + bounds.y, rect.width + bounds.width - 1,
                      rect.height + bounds.height - 1};
    task->is_too_large |= (int64_t)(cover.width + 3) * footprint->depth > INT32_MAX ||
                          (int64_t)cover.height * footprint->depth > INT32_MAX;
    int32_t depth = task->is_too_large ? 1 : footprint->depth;
    cover.height *= depth;
    sfu_gpu_planes keys = sfu_planes_take(task, task->plan->precision,
                                          sfu_planes_over(cover, task->operation->format.channels));
    for (int32_t slice = 0; slice < depth; slice++)
        load_slice(task, &keys, slice, depth);
    return keys;
}

/* The planes' first column and row belong to the first output. */
static void store(sfu_gpu_task *task, sfu_gpu_planes keys, gpu_runs remaining) {
    gpu_extreme_args args = pixel_args(task, keys.shape);
    args.runs = remaining;
    SFU_LAUNCH(
        task, sfu_kernel_store_extreme_keys, keys.precision, args,
        .items = sfu_rect_area(task->rect),
        .buffers = {keys.memory.address, task->destination.image.data, task->source.image.data});
    sfu_gpu_release(task, keys.memory);
}

void sfu_gpu_store_keys(sfu_gpu_task *task, sfu_gpu_planes keys) {
    store(task, keys, (gpu_runs){.from = 1, .to = 1});
}

static sfu_gpu_planes lengthen(sfu_gpu_task *task, sfu_gpu_planes in, int32_t from, int32_t to,
                               bool is_vertical) {
    while (from < to) {
        gpu_runs runs = {from, SFU_MIN(RADIX * from, to), .is_vertical = is_vertical};
        gpu_axis x = in.shape.x, y = in.shape.y;
        (is_vertical ? &y : &x)->count -= runs.to - runs.from;
        gpu_lengthen_args args = {in.shape, sfu_planes_shape(x, y, in.shape.count), runs};
        sfu_gpu_planes out = sfu_planes_take(task, in.precision, args.out);
        SFU_LAUNCH(task, sfu_kernel_lengthen_runs, in.precision, args,
                   .items = sfu_planes_area(&args.out),
                   .buffers = {in.memory.address, out.memory.address});
        sfu_gpu_release(task, in.memory);
        in = out;
        from = runs.to;
    }
    return in;
}

/* ---- Rectangles ---------------------------------------------------------------------------- */

static const char *why_no_rectangle(const sfu_gpu_plan *plan) {
    return sfu_footprint_is_rectangle(&plan->operation->window.extreme.footprint)
               ? NULL
               : "the footprint is no rectangle";
}

static void prepare_rectangle(sfu_gpu_plan *plan) {
    plan->cost = INSTRUCTIONS_PER_SAMPLE * plan->operation->format.channels;
}

/* The last pass down the columns is part of the store. */
static void enqueue_rectangle(sfu_gpu_task *task) {
    const sfu_footprint *footprint = &task->operation->window.extreme.footprint;
    sfu_rect bounds = footprint->bounds;
    gpu_runs last = {(int32_t)sfu_ceil_div(bounds.height, RADIX), bounds.height,
                     .is_vertical = true};
    sfu_gpu_planes rows =
        lengthen(task, sfu_gpu_load_keys(task, footprint), 1, bounds.width, false);
    store(task, lengthen(task, rows, 1, last.from, true), last);
}

const sfu_gpu_method sfu_gpu_method_extreme_rectangle = {
    .name = "extreme_rectangle",
    .kind = SFU_WINDOW_EXTREME,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES & ~SFU_FEATURE_LINEAR_LIGHT,
    .why_unsupported = why_no_rectangle,
    .prepare = prepare_rectangle,
    .enqueue = enqueue_rectangle,
};

/* ---- Chords -------------------------------------------------------------------------------- */

static int level_of(sfu_chord chord) {
    return 31 - __builtin_clz((unsigned)chord.length);
}

static void prepare_chords(sfu_gpu_plan *plan) {
    const sfu_footprint *footprint = &plan->operation->window.extreme.footprint;
    chord_levels *levels = plan->state;
    size_t next[LEVELS] = {0};
    for (int32_t i = 0; i < footprint->chord_count; i++)
        levels->count[level_of(footprint->chords[i])]++;
    for (int level = 0; level < LEVELS; level++)
        if (levels->count[level])
            next[level] = levels->first[level] =
                sfu_table_append(&plan->table, (size_t)levels->count[level] * GPU_CHORD_REALS);
    for (int32_t i = 0; i < footprint->chord_count; i++) {
        sfu_chord chord = footprint->chords[i];
        size_t *at = &next[level_of(chord)];
        sfu_table_set(&plan->table, (*at)++, chord.x);
        sfu_table_set(&plan->table, (*at)++, sfu_gpu_chord_row(footprint, chord));
        sfu_table_set(&plan->table, (*at)++, chord.length);
    }
    plan->cost =
        (INSTRUCTIONS_PER_SAMPLE + (double)INSTRUCTIONS_PER_CHORD * footprint->chord_count) *
        plan->operation->format.channels;
    snprintf(plan->details, sizeof plan->details, ", %d chords", footprint->chord_count);
}

static void enqueue_chords(sfu_gpu_task *task) {
    const chord_levels *levels = task->plan->state;
    const sfu_footprint *footprint = &task->operation->window.extreme.footprint;
    sfu_gpu_planes runs = sfu_gpu_load_keys(task, footprint);
    sfu_gpu_planes results =
        sfu_planes_take(task, runs.precision, sfu_planes_over(task->rect, runs.shape.count));
    gpu_chords_args args = {
        .out = results.shape, .run = 1, .is_first = true, .depth = footprint->depth};
    for (int level = 0; level < LEVELS; level++) {
        if (!levels->count[level])
            continue;
        runs = lengthen(task, runs, args.run, 1 << level, false);
        args.in = runs.shape;
        args.run = 1 << level;
        args.count = levels->count[level];
        SFU_LAUNCH(task, sfu_kernel_add_chords, runs.precision, args,
                   .items = sfu_rect_area(task->rect),
                   .buffers = {runs.memory.address, results.memory.address,
                               sfu_gpu_table_at(task->plan, levels->first[level])});
        args.is_first = false;
    }
    sfu_gpu_release(task, runs.memory);
    sfu_gpu_store_keys(task, results);
}

const sfu_gpu_method sfu_gpu_method_extreme_chords = {
    .name = "extreme_chords",
    .kind = SFU_WINDOW_EXTREME,
    .types = SFU_GPU_TYPES,
    .features = (SFU_GPU_PIXEL_FEATURES & ~SFU_FEATURE_LINEAR_LIGHT) | SFU_FEATURE_SLICES,
    .state_size = sizeof(chord_levels),
    .prepare = prepare_chords,
    .enqueue = enqueue_chords,
};
