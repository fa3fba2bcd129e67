/* Block means: each pixel becomes the mean of its cell of a grid, clipped to the image.
 *
 * Each block's columns are summed, and then those sums. The error is a few roundings, whatever the
 * block's size. */
#include <stdio.h>

#include "gpu/common/planes.h"

#include "gpu/pixelate/arguments.h"

#define INSTRUCTIONS_PER_SAMPLE 200

/* Releases `in`. `*scale` is multiplied by the power of two that keeps the sums finite. */
static sfu_gpu_planes sum_blocks(sfu_gpu_task *task, sfu_gpu_planes in, sfu_size block,
                                 double *scale) {
    double own_scale = 1;
    while (own_scale * block.width * block.height > 1)
        own_scale /= 2;
    *scale *= own_scale;
    gpu_axis x = in.shape.x, y = in.shape.y;
    sfu_rect cells = {x.first / block.width, y.first / block.height,
                      (int32_t)sfu_ceil_div(x.count, block.width),
                      (int32_t)sfu_ceil_div(y.count, block.height)};
    gpu_blocks_args args = {in.shape, sfu_planes_over(cells, in.shape.count),
                            sfu_gpu_number(own_scale), .width = block.width,
                            .height = block.height};
    sfu_gpu_planes sums = sfu_planes_take(task, in.precision, args.out);
    SFU_LAUNCH(task, sfu_kernel_sum_blocks, in.precision, args,
               .items = sfu_rect_area(cells) * in.shape.count,
               .buffers = {in.memory.address, sums.memory.address});
    sfu_gpu_release(task, in.memory);
    return sums;
}

static void enqueue(sfu_gpu_task *task) {
    const sfu_format *format = &task->operation->format;
    sfu_size block = task->operation->window.block;
    sfu_rect blocks =
        sfu_rect_intersect(sfu_rect_round_out(task->rect, block), sfu_image_rect(format));
    gpu_load_args load = {.format = sfu_gpu_format(format),
                          .layout = sfu_planes_layout(task->operation)};
    load.planes = sfu_planes_over(blocks, load.layout.count);
    double scale = 1;
    sfu_gpu_planes sums = sfu_planes_load(task, load);
    sums = sum_blocks(task, sums, (sfu_size){1, block.height}, &scale);
    sums = sum_blocks(task, sums, (sfu_size){block.width, 1}, &scale);

    gpu_blocks_args args = {sums.shape,
                            sfu_planes_over(task->rect, load.layout.count),
                            sfu_gpu_number(scale),
                            block.width,
                            block.height,
                            format->size.width,
                            format->size.height};
    sfu_gpu_planes means = sfu_planes_take(task, sums.precision, args.out);
    SFU_LAUNCH(task, sfu_kernel_spread_blocks, sums.precision, args,
               .items = sfu_rect_area(task->rect),
               .buffers = {sums.memory.address, means.memory.address});
    gpu_store_args store = {.format = load.format,
                            .unit = sfu_gpu_number(1),
                            .layout = load.layout,
                            .window = {.width = 1, .height = 1}};
    sfu_planes_store(task, &means, store, NULL, NULL);
}

static void prepare(sfu_gpu_plan *plan) {
    plan->grain = plan->operation->window.block;
    plan->cost = INSTRUCTIONS_PER_SAMPLE * plan->operation->format.channels;
    snprintf(plan->details, sizeof plan->details, " of %dx%d", plan->grain.width,
             plan->grain.height);
}

const sfu_gpu_method sfu_gpu_method_blocks = {
    .name = "blocks",
    .kind = SFU_WINDOW_BLOCK,
    .types = SFU_GPU_TYPES,
    .features = SFU_GPU_PIXEL_FEATURES,
    .prepare = prepare,
    .enqueue = enqueue,
};
