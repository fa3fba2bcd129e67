/* The host's side of kernels/layers.cl. */
#include "ops/layers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "gpu/convolve/correlator.h"

/* Each blur has tiles of its own size, so no grid suits all, and the pieces are fixed instead. */
enum { PIECE_SIDE = 2048 };

static int plane_count(const sfu_operation *operation, gpu_layout *layout) {
    int kernels = operation->window.layers->kernel_count;
    int count = sfu_planes_layout(operation, kernels, operation->format.skip_nan, layout);
    layout->coverage = count;
    return count + 2 * kernels;
}

/* Planes that reach over the whole halo. */
typedef struct inputs {
    sfu_stack values, depths;
} inputs;

static inputs import(sfu_gpu_task *task, gpu_layers_args args) {
    const sfu_layers *layers = task->operation->window.layers;
    gpu_import_args colours = {.picture = args.picture,
                               .planes = args.values,
                               .gain = sfu_gpu_number(layers->highlight_gain),
                               .threshold = sfu_gpu_number(layers->highlight_threshold),
                               .radius = sfu_gpu_number(layers->radius),
                               .layout = args.layout};
    sfu_stack depths = sfu_stack_take(task, task->plan->precision,
                                      sfu_planes_shape(args.values.x, args.values.y, 1));
    if (args.picture.border == SFU_BORDER_ZERO)
        args.picture.border = SFU_BORDER_NEAREST;
    SFU_LAUNCH(task, import_depth, depths.precision, args, .items = sfu_planes_area(&args.values),
               .buffers = {task->inputs[0].image.data, depths.memory.address});
    return (inputs){sfu_stack_import(task, colours, depths.memory.address), depths};
}

typedef struct depth_range {
    float farthest, nearest;
} depth_range;

/* A map in device memory could hold any depth: to look would mean waiting for the device. */
static depth_range find_range(const sfu_image *map) {
    if (!map->data)
        return (depth_range){-1, 1};
    depth_range range = {1, -1};
    const float *depths = map->data;
    for (int64_t i = 0; i < (int64_t)map->width * map->height; i++) {
        float depth = isnan(depths[i]) ? 0 : depths[i];
        range.farthest = SFU_MIN(range.farthest, depth);
        range.nearest = SFU_MAX(range.nearest, depth);
    }
    return (depth_range){SFU_MAX(range.farthest, -1), SFU_MIN(range.nearest, 1)};
}

static void add_layer(sfu_gpu_task *task, gpu_layers_args args, const inputs *in,
                      const sfu_stack *state, const sfu_layer *layer) {
    sfu_correlation how = {&task->plan->correlators[layer->blur], args.picture, args.layout,
                           .has_floats = sfu_types[task->operation->format.type].is_float};
    args.farther = layer->farther;
    args.own = layer->depth;
    args.nearer = layer->nearer;
    args.slice = sfu_correlation_input(task, &how, state->planes.count);
    sfu_stack slice = sfu_stack_take(task, state->precision, args.slice);
    SFU_LAUNCH(
        task, slice_layer, state->precision, args, .items = sfu_planes_area(&args.slice),
        .buffers = {in->values.memory.address, in->depths.memory.address, slice.memory.address});
    sfu_stack blurred = sfu_correlate_stack(task, &how, slice);
    SFU_LAUNCH(
        task, add_layer, state->precision, args, .items = sfu_rect_area(task->rect),
        .buffers = {blurred.memory.address, in->depths.memory.address, state->memory.address});
    sfu_gpu_drop(task, blurred.memory);
}

static void enqueue_layers(sfu_gpu_task *task) {
    const sfu_operation *operation = task->operation;
    const sfu_layers *layers = operation->window.layers;
    sfu_precision precision = task->plan->precision;
    int32_t halo = operation->window.halo.left;
    gpu_layers_args args = {
        .depth = sfu_gpu_view(&task->inputs[0]),
        .picture = sfu_gpu_picture(operation),
        .noise =
            sfu_gpu_number(precision == SFU_DOUBLE ? SFU_LAYER_NOISE_F64 : SFU_LAYER_NOISE_F32),
        .least_support = sfu_gpu_number(SFU_LEAST_SUPPORT),
        .least_weight = sfu_gpu_number(SFU_LEAST_WEIGHT),
        .window = {2 * halo + 1, 2 * halo + 1, halo, halo, .kernels = layers->kernel_count},
        .probe_reach = layers->probe_reach,
        .probes = SFU_PROBES};
    args.state = sfu_planes_over(task->rect, plane_count(operation, &args.layout));
    args.values = sfu_planes_over(sfu_window_cover(&args.window, task->rect), args.layout.coverage);

    inputs in = import(task, args);
    sfu_stack state = sfu_stack_take(task, precision, args.state);
    depth_range held = find_range(&task->host_inputs[0].image);
    args.is_first = true;
    for (const sfu_layer *layer = layers->layer; layer < layers->layer + layers->count; layer++)
        if (held.nearest > layer->farther && held.farthest < layer->nearer) {
            add_layer(task, args, &in, &state, layer);
            args.is_first = false;
        }
    SFU_LAUNCH(task, finish_layers, precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {in.values.memory.address, in.depths.memory.address, state.memory.address,
                           sfu_gpu_table_at(task->plan, task->plan->probes)});

    /* What is left is to finish the planes, as those of a mean of one pixel. */
    gpu_export_args export = {.picture = args.picture,
                              .unit = sfu_gpu_number(1),
                              .layout = args.layout,
                              .window = {.width = 1, .height = 1}};
    sfu_stack_export(task, &state, export, NULL, NULL);
}

sfu_status sfu_gpu_plan_layers(sfu_gpu_draft *draft, sfu_error *error) {
    sfu_gpu_plan *plan = draft->plan;
    const sfu_layers *layers = draft->operation->window.layers;
    plan->correlators = calloc((size_t)layers->blur_count, sizeof *plan->correlators);
    if (!plan->correlators)
        return SFU_NO_MEMORY(error);
    gpu_layout layout;
    int planes = plane_count(draft->operation, &layout);
    for (int i = 0; i < layers->blur_count; i++) {
        const sfu_kernel *kernels = layers->blurs[i].kernels;
        plan->correlators[i] =
            sfu_correlator_choose(draft, kernels, layers->kernel_count, planes, SFU_METHOD_AUTO);
        sfu_correlator_load(&plan->correlators[i], &draft->table, kernels);
    }
    plan->probes = sfu_table_append(&draft->table, 3 * (size_t)SFU_PROBES);
    for (size_t i = 0; i < SFU_PROBES; i++) {
        sfu_table_set(&draft->table, plan->probes + 3 * i, layers->probes[i].x);
        sfu_table_set(&draft->table, plan->probes + 3 * i + 1, layers->probes[i].y);
        sfu_table_set(&draft->table, plan->probes + 3 * i + 2, layers->probes[i].weight);
    }
    plan->enqueue = enqueue_layers;
    plan->grain = (sfu_size){PIECE_SIDE, PIECE_SIDE};
    plan->runs_by_grain = true;
    snprintf(draft->method, sizeof draft->method, "%d layers", layers->count);
    return SFU_OK;
}
