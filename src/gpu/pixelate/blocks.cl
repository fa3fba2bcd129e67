/* Sums over the blocks of a grid, and their means; see blocks.c.
 * Precisions: single, double. */
#include "gpu/pixelate/arguments.h"

/* A thread sums one block of one plane, with Kahan's compensation. Buffers: planes, sums. */
KERNEL(sum_blocks, gpu_blocks_args) {
    u32 item = ITEM;
    i32 column = next_coordinate(&item, args.out.x.count);
    i32 row = next_coordinate(&item, args.out.y.count), plane = (i32)item;
    if (plane >= args.out.count)
        return;
    i32 left = column * args.width, top = row * args.height;
    i32 width = lesser(args.width, args.in.x.count - left);
    i32 height = lesser(args.height, args.in.y.count - top);
    GLOBAL const real *in = BUFFER(const real, 0) + plane_offset(&args.in, plane, left, top);
    real sum = 0, lost = 0;
    for (i32 y = 0; y < height; y++)
        for (i32 x = 0; x < width; x++) {
            real term = NUMBER(args.scale) * in[(i64)y * args.in.pitch + x] - lost;
            real total = sum + term;
            lost = is_finite(total) ? total - sum - term : 0;
            sum = total;
        }
    BUFFER(real, 1)[plane_offset(&args.out, plane, column, row)] = sum;
}

/* Gives each pixel the mean of its block. Buffers: sums, means. */
KERNEL(spread_blocks, gpu_blocks_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.out), &x, &y))
        return;
    i32 column = x / args.width, row = y / args.height;
    real area = (real)overlap(column * args.width, args.width, args.image_width) *
                (real)overlap(row * args.height, args.height, args.image_height);
    GLOBAL const real *sums = BUFFER(const real, 0) + offset_at(&args.in, column, row);
    GLOBAL real *means = BUFFER(real, 1) + offset_at(&args.out, x, y);
    ROLLED
    for (i32 plane = 0; plane < args.out.count; plane++)
        means[plane * args.out.size] = sums[plane * args.in.size] / (area * NUMBER(args.scale));
}
