/* The generalized and anisotropic Kuwahara filters, with the polynomial sector weights of
 * Kyprianidis et al. (2010). An output is sum(w_i m_i) / sum(w_i) over eight sectors of an ellipse,
 * where m_i is a sector's mean and w_i its deviation to the power -sharpness. The ellipse follows
 * the smoothed structure tensor. A wide window weighs blocks of pixels, as ops/sector.h defines.
 * All its taps are taken, so the only other error is that of rounding. */
#include "ops/sector.h"

#include <stdlib.h>

#include "gpu/convolve/correlator.h"

#include "gpu/box/arguments.h"
#include "gpu/kuwahara/arguments.h"

/* Scaled by this, the squares of f32 differences from 1e-4 to 1e30 stay in range. */
#define SINGLE_FLOAT_SCALE 0x1p-44

enum { TENSOR_PLANES = 3, COST_OF_ONE_OFFSET = 100 };

static gpu_sector_args arguments_for(const sfu_gpu_task *task) {
    const sfu_format *format = &task->operation->format;
    const sfu_sector *sector = &task->operation->window.sector;
    sfu_sector_shape shape = sfu_sector_shape_of(sector);
    bool is_scaled = format->type == SFU_F32 && task->plan->precision == SFU_SINGLE;
    double scale = is_scaled ? SINGLE_FLOAT_SCALE : 1;
    double white = format->white * scale;
    gpu_sector_args args = {.source = sfu_gpu_view(&task->source),
                            .destination = sfu_gpu_view(&task->destination),
                            .format = sfu_gpu_format(format),
                            .scale = sfu_gpu_number(scale),
                            .side_weight = sfu_gpu_number(SFU_GRADIENT_SIDE),
                            .middle_weight = sfu_gpu_number(SFU_GRADIENT_MIDDLE),
                            .trace_floor = sfu_gpu_number(SFU_TRACE_FLOOR * white * white),
                            .least_anisotropy = sfu_gpu_number(SFU_LEAST_ANISOTROPY),
                            .deviation_floor = sfu_gpu_number(SFU_DEVIATION_FLOOR * white),
                            .radius = sfu_gpu_number(sector->radius),
                            .eccentricity = sfu_gpu_number(sector->eccentricity),
                            .sharpness = sfu_gpu_number(sector->sharpness),
                            .zeta = sfu_gpu_number(shape.zeta),
                            .eta = sfu_gpu_number(shape.eta),
                            .max_contrast = sfu_gpu_number(SFU_MAX_CONTRAST),
                            .split_factor = sfu_gpu_number(sfu_split_factor(sector, 0)),
                            .contrast_scale =
                                sfu_gpu_number(sfu_contrast_scale(format) / (scale * scale)),
                            .own_weight = sfu_gpu_number(SFU_OWN_WEIGHT),
                            .reach = sfu_longest_half_axis(sector),
                            .top_level = sfu_top_block_level(sector),
                            .cell = SFU_SECTOR_CELL};
    args.format.border = SFU_BORDER_NEAREST;
    return args;
}

static sfu_gpu_planes smooth_tensor(sfu_gpu_task *task, gpu_sector_args args,
                                    const sfu_gpu_planes *pixels) {
    sfu_correlation how = {task->plan->state, args.format, .layout = SFU_PLAIN_LAYOUT};
    args.tensor = sfu_correlation_input(task, &how, TENSOR_PLANES);
    sfu_gpu_planes tensor = sfu_planes_take(task, pixels->precision, args.tensor);
    SFU_LAUNCH(task, sfu_kernel_find_tensor, pixels->precision, args,
               .items = sfu_planes_area(&args.tensor),
               .buffers = {pixels->memory.address, tensor.memory.address});
    return sfu_correlate_planes(task, &how, tensor);
}

static sfu_rect grown(sfu_rect rect, int32_t by) {
    return sfu_window_cover(&(gpu_window){2 * by + 1, 2 * by + 1, by, .anchor_y = by}, rect);
}

/* The pyramid over the largest blocks that the task's windows touch. */
static sfu_gpu_planes merge_blocks(sfu_gpu_task *task, gpu_sector_args args,
                                   const sfu_gpu_planes *pixels) {
    int32_t side = 1 << args.top_level;
    sfu_rect rect = sfu_rect_round_out(
        sfu_rect_intersect(grown(task->rect, args.reach), sfu_image_rect(&task->operation->format)),
        (sfu_size){side, side});
    rect.height *= 2;
    args.taps = sfu_planes_over(rect, 2 * args.pixels.count + 2);
    sfu_gpu_planes blocks = sfu_planes_take(task, pixels->precision, args.taps);
    SFU_LAUNCH(task, sfu_kernel_merge_blocks, pixels->precision, args, .items = sfu_rect_area(rect),
               .buffers = {pixels->memory.address, blocks.memory.address});
    return blocks;
}

static void enqueue(sfu_gpu_task *task) {
    gpu_sector_args args = arguments_for(task);
    int32_t halo = task->operation->window.halo.left;
    /* A missing pixel is marked by NaN, so there are no planes of divisors. */
    sfu_operation unskipped = *task->operation;
    unskipped.format.skip_nan = false;
    gpu_load_args load = {.format = args.format, .layout = sfu_planes_layout(&unskipped)};
    load.layout.skip_nan = args.format.skip_nan ? GPU_SKIP_PIXELS : GPU_KEEP_NAN;
    load.planes = args.pixels =
        sfu_planes_for(&args.format, grown(task->rect, halo), load.layout.count);
    sfu_gpu_planes pixels = sfu_planes_load(task, load), tensor = {0};
    if (task->operation->window.sector.anisotropic)
        tensor = smooth_tensor(task, args, &pixels);
    args.tensor = tensor.shape;
    bool by_blocks = task->operation->window.sector.by_blocks;
    sfu_gpu_planes taps = by_blocks ? merge_blocks(task, args, &pixels) : pixels;
    args.taps = taps.shape;
    bool is_rgb = args.pixels.count == 3 && args.format.colours == 3 &&
                  !sfu_may_be_non_finite(&task->operation->format);
    sfu_gpu_kernel blend = by_blocks ? sfu_kernel_blend_wide_sectors
                           : is_rgb  ? sfu_kernel_blend_rgb_sectors
                                     : sfu_kernel_blend_sectors;
    SFU_LAUNCH(task, blend, pixels.precision, args, .items = sfu_rect_area(task->rect),
               .threads = sfu_gpu_threads(task, blend, pixels.precision, 128),
               .buffers = {taps.memory.address, task->destination.image.data, tensor.memory.address,
                           task->source.image.data});
}

static void prepare(sfu_gpu_plan *plan) {
    const sfu_sector *sector = &plan->operation->window.sector;
    int64_t passes = 2 * sfu_ceil_div(plan->operation->format.channels, 4) - 1;
    double taps = sector->by_blocks ? SFU_BUSY_WINDOW_TAPS : M_PI * sector->radius * sector->radius;
    plan->cost = taps * COST_OF_ONE_OFFSET * (double)passes;
    if (!sector->anisotropic)
        return;

    int32_t radius = sfu_gaussian_radius(sector->uniformity), side = 2 * radius + 1;
    double *weights = malloc((size_t)side * sizeof *weights);
    if (!weights) {
        plan->table.has_failed = true;
        return;
    }
    sfu_gaussian_weights(sector->uniformity, weights);
    sfu_kernel blur = {side, side, {radius, radius}, .row = weights, .column = weights, .sum = 1};
    sfu_correlator *smoothing = plan->state;
    *smoothing = sfu_correlator_by(SFU_METHOD_SEPARABLE, plan, &blur, 1, TENSOR_PLANES);
    sfu_correlator_load(smoothing, plan, &blur);
    free(weights);
}

const sfu_gpu_method sfu_gpu_method_sectors = {
    .name = "sectors",
    .kind = SFU_WINDOW_SECTOR,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES,
    .state_size = sizeof(sfu_correlator),
    .prepare = prepare,
    .enqueue = enqueue,
};
