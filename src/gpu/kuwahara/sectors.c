/* The host's side of kernels/sector.cl. */
#include "ops/sector.h"

#include <stdio.h>
#include <stdlib.h>

#include "gpu/convolve/correlator.h"

/* Scaled by this, the squares of f32 differences from 1e-4 to 1e30 stay in range. */
#define SINGLE_FLOAT_SCALE 0x1p-44

enum { TENSOR_PLANES = 3, COST_OF_ONE_OFFSET = 100 };

static gpu_sector_args arguments_for(const sfu_gpu_task *task) {
    const sfu_operation *operation = task->operation;
    const sfu_sector *sector = &operation->window.sector;
    sfu_sector_shape shape = sfu_sector_shape_of(sector);
    bool is_scaled = operation->format.type == SFU_F32 && task->plan->precision == SFU_SINGLE;
    double scale = is_scaled ? SINGLE_FLOAT_SCALE : 1;
    double white = operation->format.white * scale;
    gpu_sector_args args = {.source = sfu_gpu_view(&task->source),
                            .destination = sfu_gpu_view(&task->destination),
                            .picture = sfu_gpu_picture(operation),
                            .scale = sfu_gpu_number(scale),
                            .side_weight = sfu_gpu_number(SFU_GRADIENT_SIDE),
                            .middle_weight = sfu_gpu_number(SFU_GRADIENT_MIDDLE),
                            .trace_floor = sfu_gpu_number(SFU_TRACE_FLOOR * white * white),
                            .deviation_floor = sfu_gpu_number(SFU_DEVIATION_FLOOR * white),
                            .radius = sfu_gpu_number(sector->radius),
                            .eccentricity = sfu_gpu_number(sector->eccentricity),
                            .sharpness = sfu_gpu_number(sector->sharpness),
                            .zeta = sfu_gpu_number(shape.zeta),
                            .eta = sfu_gpu_number(shape.eta),
                            .reach = sfu_sector_reach(sector),
                            .skip_nan = operation->format.skip_nan};
    args.picture.border = SFU_BORDER_NEAREST;
    return args;
}

static sfu_stack smooth_tensor(sfu_gpu_task *task, gpu_sector_args args, const sfu_stack *pixels) {
    sfu_correlation how = {task->plan->correlators, args.picture, .layout = {-1, -1, -1, -1}};
    args.tensor = sfu_correlation_input(task, &how, TENSOR_PLANES);
    sfu_stack tensor = sfu_stack_take(task, pixels->precision, args.tensor);
    SFU_LAUNCH(task, find_tensor, pixels->precision, args, .items = sfu_planes_area(&args.tensor),
               .buffers = {pixels->memory.address, tensor.memory.address});
    return sfu_correlate_stack(task, &how, tensor);
}

static void enqueue_sector(sfu_gpu_task *task) {
    gpu_sector_args args = arguments_for(task);
    int32_t halo = task->operation->window.halo.left;
    gpu_window window = {2 * halo + 1, 2 * halo + 1, halo, .anchor_y = halo};
    gpu_import_args import = {.picture = args.picture};
    int count = sfu_planes_layout(task->operation, 0, GPU_KEEP_NAN, &import.layout);
    import.layout.skip_nan = args.skip_nan ? GPU_SKIP_PIXELS : GPU_KEEP_NAN;
    import.planes = args.pixels =
        sfu_planes_for(&args.picture, sfu_window_cover(&window, task->rect), count);
    sfu_stack pixels = sfu_stack_import(task, import, NULL), tensor = {0};
    if (task->operation->window.sector.anisotropic)
        tensor = smooth_tensor(task, args, &pixels);
    args.tensor = tensor.planes;
    SFU_LAUNCH(task, blend_sectors, pixels.precision, args, .items = sfu_rect_area(task->rect),
               .threads = sfu_gpu_threads(task, sfu_kernel_blend_sectors, pixels.precision, 128),
               .buffers = {pixels.memory.address, task->destination.image.data,
                           tensor.memory.address, task->source.image.data});
}

sfu_status sfu_gpu_plan_sector(sfu_gpu_draft *draft, sfu_error *error) {
    sfu_gpu_plan *plan = draft->plan;
    const sfu_sector *sector = &draft->operation->window.sector;
    int64_t gatherings = 2 * sfu_ceil_div(draft->operation->format.channels, 4) - 1;
    plan->enqueue = enqueue_sector;
    plan->cost = M_PI * sector->radius * sector->radius * COST_OF_ONE_OFFSET * (double)gatherings;
    snprintf(draft->method, sizeof draft->method, "sectors");
    if (!sector->anisotropic)
        return SFU_OK;

    int32_t radius = sfu_gaussian_radius(sector->uniformity), side = 2 * radius + 1;
    double *weights = malloc((size_t)side * sizeof *weights);
    plan->correlators = malloc(sizeof *plan->correlators);
    if (!weights || !plan->correlators) {
        free(weights);
        return SFU_NO_MEMORY(error);
    }
    sfu_gaussian_weights(sector->uniformity, weights);
    sfu_kernel blur = {side, side, {radius, radius}, .row = weights, .column = weights, .sum = 1};
    *plan->correlators =
        sfu_correlator_choose(draft, &blur, 1, TENSOR_PLANES, SFU_METHOD_SEPARABLE);
    sfu_correlator_load(plan->correlators, &draft->table, &blur);
    free(weights);
    return SFU_OK;
}
