/* Depth of field by layers, which ops/layers.h defines. Each layer is blurred by the cheapest
 * correlator for its kernel, so the error is that of a weighted sum. */
#include "ops/layers.h"

#include <math.h>
#include <stdio.h>

#include "gpu/convolve/correlator.h"

#include "gpu/defocus/arguments.h"

/* Each blur has FFT tiles of its own size, so no grid suits all. The pieces are fixed instead,
 * so that the result does not depend on where a job is cut. */
enum { PIECE_SIDE = 2048 };

typedef struct layers_state {
    sfu_correlator blurs[SFU_MAX_BLURS];
    size_t taps; /* their index in the table */
    gpu_layout layout;
    int planes; /* those of the layout, and two of coverage for each kernel */
} layers_state;

/* Planes that cover the whole halo. */
typedef struct inputs {
    sfu_gpu_planes values, depths;
} inputs;

static sfu_gpu_planes load_values(sfu_gpu_task *task, const gpu_layers_args *args, bool has_gains) {
    return sfu_planes_load(task, (gpu_load_args){.format = args->format,
                                                 .planes = args->values,
                                                 .layout = args->layout,
                                                 .has_gains = has_gains});
}

static sfu_gpu_planes load_depths(sfu_gpu_task *task, gpu_layers_args args) {
    sfu_gpu_planes depths = sfu_planes_take(task, task->plan->precision,
                                            sfu_planes_shape(args.values.x, args.values.y, 2));
    if (args.format.border == SFU_BORDER_ZERO)
        args.format.border = SFU_BORDER_NEAREST;
    SFU_LAUNCH(
        task, sfu_kernel_load_depth, depths.precision, args, .items = sfu_planes_area(&args.values),
        .buffers = {task->inputs[0].image.data, task->inputs[1].image.data, depths.memory.address});
    return depths;
}

typedef struct depth_range {
    float farthest, nearest;
} depth_range;

/* A map in device memory is taken to hold every depth, since reading it would mean waiting. */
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
                      const sfu_gpu_planes *state, const sfu_layer *layer) {
    const layers_state *prepared = task->plan->state;
    sfu_correlation how = {&prepared->blurs[layer->blur], args.format, args.layout,
                           .needs_ranges = sfu_needs_ranges(&task->operation->format)};
    args.farther = layer->farther;
    args.layer = layer->depth;
    args.nearer = layer->nearer;
    args.slice = sfu_correlation_input(task, &how, state->shape.count);
    sfu_gpu_planes slice = sfu_planes_take(task, state->precision, args.slice);
    SFU_LAUNCH(
        task, sfu_kernel_slice_layer, state->precision, args, .items = sfu_planes_area(&args.slice),
        .buffers = {in->values.memory.address, in->depths.memory.address, slice.memory.address});
    sfu_gpu_planes blurred = sfu_correlate_planes(task, &how, slice);
    SFU_LAUNCH(
        task, sfu_kernel_add_layer, state->precision, args, .items = sfu_rect_area(task->rect),
        .buffers = {blurred.memory.address, in->depths.memory.address, state->memory.address});
    sfu_gpu_release(task, blurred.memory);
}

static void add_subject(sfu_gpu_task *task, gpu_layers_args args, const inputs *in,
                        const sfu_gpu_planes *state) {
    const layers_state *prepared = task->plan->state;
    bool has_gain = task->operation->pointwise.highlight_gain != 0;
    sfu_gpu_planes plain = has_gain ? load_values(task, &args, false) : in->values;
    SFU_LAUNCH(task, sfu_kernel_add_subject, state->precision, args,
               .items = sfu_rect_area(task->rect),
               .buffers = {plain.memory.address, in->depths.memory.address, state->memory.address,
                           sfu_gpu_table_at(task->plan, prepared->taps)});
    if (has_gain)
        sfu_gpu_release(task, plain.memory);
}

static void composite(sfu_gpu_task *task, gpu_layers_args args, const inputs *in,
                      const sfu_gpu_planes *state) {
    const sfu_layers *layers = task->operation->window.layers;
    depth_range held = find_range(&task->host_inputs[0].image);
    for (const sfu_layer *layer = layers->layer; layer < layers->layer + layers->count; layer++) {
        if (layer->blur == 0 && args.has_matte)
            add_subject(task, args, in, state);
        if (held.nearest > layer->farther && held.farthest < layer->nearer)
            add_layer(task, args, in, state, layer);
    }
    args.is_fill = true;
    for (const sfu_fill *fill = layers->fills; fill < layers->fills + layers->fill_count; fill++) {
        sfu_layer shares = {SFU_FILL_SOURCE_END * fill->depth, SFU_FILL_DIVIDE * fill->depth,
                            SFU_FILL_TARGET_START * fill->depth, fill->blur};
        if (held.nearest > shares.depth && held.farthest < shares.depth)
            add_layer(task, args, in, state, &shares);
    }
}

static void enqueue(sfu_gpu_task *task) {
    const layers_state *prepared = task->plan->state;
    const sfu_operation *operation = task->operation;
    const sfu_layers *layers = operation->window.layers;
    sfu_precision precision = task->plan->precision;
    int32_t halo = operation->window.halo.left;
    gpu_layers_args args = {
        .depth = sfu_gpu_view(&task->inputs[0]),
        .format = sfu_gpu_format(&operation->format),
        .least_tap_weight = sfu_gpu_number(SFU_LEAST_TAP_WEIGHT),
        .noise =
            sfu_gpu_number(precision == SFU_DOUBLE ? SFU_LAYER_NOISE_F64 : SFU_LAYER_NOISE_F32),
        .least_support = sfu_gpu_number(SFU_LEAST_SUPPORT),
        .least_weight = sfu_gpu_number(SFU_LEAST_WEIGHT),
        .layout = prepared->layout,
        .window = {2 * halo + 1, 2 * halo + 1, halo, halo, .kernels = layers->kernel_count},
        .radius = (float)layers->radius,
        .subject_radius_end = SFU_SUBJECT_RADIUS_END,
        .has_matte = task->inputs[1].image.width > 0,
        .taps = SFU_OUTLINE_TAPS};
    if (args.has_matte)
        args.matte = sfu_gpu_view(&task->inputs[1]);
    args.state = sfu_planes_over(task->rect, prepared->planes);
    args.values = sfu_planes_over(sfu_window_cover(&args.window, task->rect), args.layout.count);

    inputs in = {.depths = load_depths(task, args)};
    in.values = load_values(task, &args, operation->pointwise.highlight_gain != 0);
    sfu_gpu_planes state = sfu_planes_take(task, precision, args.state);
    SFU_LAUNCH(task, sfu_kernel_start_layers, precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {state.memory.address});
    composite(task, args, &in, &state);
    SFU_LAUNCH(task, sfu_kernel_finish_layers, precision, args, .items = sfu_rect_area(task->rect),
               .buffers = {in.values.memory.address, state.memory.address});

    /* The planes are stored as the sums of a 1x1 mean would be. */
    gpu_store_args store = {.format = args.format,
                            .unit = sfu_gpu_number(1),
                            .layout = args.layout,
                            .window = {.width = 1, .height = 1}};
    sfu_planes_store(task, &state, store, NULL, NULL);
}

static void prepare(sfu_gpu_plan *plan) {
    const sfu_layers *layers = plan->operation->window.layers;
    layers_state *state = plan->state;
    state->layout = sfu_planes_layout(plan->operation);
    state->layout.coverage = state->layout.count;
    state->planes = state->layout.count + 2 * layers->kernel_count;
    for (int i = 0; i < layers->blur_count; i++) {
        const sfu_kernel *kernels = layers->blurs[i].kernels;
        state->blurs[i] =
            sfu_correlator_by(SFU_METHOD_AUTO, plan, kernels, layers->kernel_count, state->planes);
        sfu_correlator_load(&state->blurs[i], plan, kernels);
    }
    state->taps = sfu_table_append(&plan->table, 2 * (size_t)SFU_OUTLINE_TAPS);
    for (size_t i = 0; i < SFU_OUTLINE_TAPS; i++) {
        sfu_table_set(&plan->table, state->taps + 2 * i, layers->taps[i].x);
        sfu_table_set(&plan->table, state->taps + 2 * i + 1, layers->taps[i].y);
    }
    plan->grain = (sfu_size){PIECE_SIDE, PIECE_SIDE};
    plan->runs_by_grain = true;
    snprintf(plan->details, sizeof plan->details, " at %d depths", layers->count);
}

static void precompute(sfu_gpu_task *task) {
    const layers_state *prepared = task->plan->state;
    for (int i = 0; i < task->operation->window.layers->blur_count; i++)
        sfu_correlator_precompute(task, &prepared->blurs[i]);
}

const sfu_gpu_method sfu_gpu_method_layers = {
    .name = "layers",
    .kind = SFU_WINDOW_LAYERS,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES | SFU_FEATURE_HIGHLIGHTS | SFU_FEATURE_COLOUR_KERNELS,
    .state_size = sizeof(layers_state),
    .prepare = prepare,
    .precompute = precompute,
    .enqueue = enqueue,
};
