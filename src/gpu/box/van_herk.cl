/* Window sums of planes; see van_herk.c.
 * Precisions: single, double, integer. */
#include "gpu/box/arguments.h"

/* Terms are added in blocks of 64, which keeps the rounding error of a long sum small. */
typedef struct blocked_sum {
    real flushed, recent;
} blocked_sum;

INLINE real add_term(blocked_sum *sum, real term, i32 index) {
    sum->recent += term;
    real total = sum->flushed + sum->recent;
    if ((index & 63) == 0) {
        sum->flushed = total;
        sum->recent = 0;
    }
    return total;
}

/* Sums a window down each column. A thread serves one block. Buffers: planes, sums. */
KERNEL(sum_windows, gpu_windows_args) {
    u32 item = ITEM;
    i32 column = next_coordinate(&item, args.in.x.count), length = args.length;
    i32 start = (args.first_block + next_coordinate(&item, args.blocks)) * length;
    if (item >= (u32)args.in.count)
        return;
    GLOBAL const real *in = BUFFER(const real, 0) + plane_offset(&args.in, (i32)item, column, 0);
    GLOBAL real *out = BUFFER(real, 1) + plane_offset(&args.out, (i32)item, column, 0);
    i64 pitch = args.in.pitch;
    real scale = NUMBER(args.scale);

    /* The window that starts at row `start + i` belongs in row `shift + i` of the sums. */
    i32 shift = start + args.before - args.out.y.first;
    i32 first = greater(-shift, 0), end = lesser(args.out.y.count - shift, length);
    blocked_sum suffix = {0, 0}, prefix = {0, 0};
    for (i32 i = length - 1; i >= first; i--) {
        real sum = add_term(&suffix, scale * in[axis_index(args.in.y, start + i) * pitch], i);
        if (i < end)
            out[(shift + i) * pitch] = sum;
    }
    for (i32 i = 1; i < end; i++) {
        i32 row = axis_index(args.in.y, start + length + i - 1);
        real sum = add_term(&prefix, scale * in[row * pitch], i);
        if (i >= first)
            out[(shift + i) * pitch] += sum;
    }
}

/* Buffers: planes, transposed planes. */
KERNEL(transpose_planes, gpu_transpose_args) {
    const i32 side = GPU_TRANSPOSE_SIDE, width = args.in.x.count, height = args.in.y.count;
    u32 block = BLOCK;
    i32 left = side * next_coordinate(&block, ceil_div(width, side));
    i32 top = side * next_coordinate(&block, ceil_div(height, side));
    GLOBAL const real *in = BUFFER(const real, 0) + plane_offset(&args.in, (i32)block, left, top);
    GLOBAL real *out = BUFFER(real, 1) + plane_offset(&args.out, (i32)block, top, left);
    LOCAL real *tile = SHARED(real);
    i32 across = THREAD % side;
    for (i32 down = THREAD / side; down < side; down += THREADS / side)
        if (left + across < width && top + down < height)
            tile[down * (side + 1) + across] = in[(i64)down * args.in.pitch + across];
    BARRIER();
    for (i32 down = THREAD / side; down < side; down += THREADS / side)
        if (left + down < width && top + across < height)
            out[(i64)down * args.out.pitch + across] = tile[across * (side + 1) + down];
}
