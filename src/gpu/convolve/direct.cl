/* Direct and separable weighted sums of planes; see sum.c. Precisions: single, double. */
#include "gpu/convolve/arguments.h"
#include "gpu/convolve/taps.h"

/* Moves partial sums into the totals. Adding in blocks keeps the rounding error small. */
INLINE void flush_run(real *totals, real *sums) {
    UNROLL
    for (i32 i = 0; i < GPU_RUN; i++) {
        totals[i] += sums[i];
        sums[i] = 0;
    }
}

INLINE GLOBAL const real *plane_weights(GLOBAL const real *table, const gpu_correlate_args *args,
                                        i32 plane) {
    i32 which = plane_kernel(&args->window, &args->layout, args->colours, plane);
    return table + which * args->window.record_size + args->window.weights;
}

/* Correlates each column with a kernel one wide, and stores it as a row. Two such passes make a
 * separable filter. Buffers: planes, transposed sums, table. */
KERNEL(correlate_columns, gpu_correlate_args) {
    u32 item = ITEM;
    i32 column = next_coordinate(&item, args.in.x.count);
    i32 first = GPU_RUN * next_coordinate(&item, ceil_div(args.out.x.count, GPU_RUN)),
        plane = (i32)item;
    if (plane >= args.in.count)
        return;
    GLOBAL const real *in = BUFFER(const real, 0) + plane_offset(&args.in, plane, column, 0);
    GLOBAL const real *weights = plane_weights(BUFFER(const real, 2), &args, plane);
    i32 top = args.out.x.first + first - args.window.anchor_y;
    i64 pitch = args.in.pitch;

    real values[SPAN] = {0}, sums[GPU_RUN] = {0}, totals[GPU_RUN] = {0};
    /* The steps before tap 0 only fill `values`. */
    ROLLED
    for (i32 tap = -GPU_RUN; tap < args.window.height; tap += GPU_TAPS) {
        advance_values(values);
        i32 y = top + tap + GPU_RUN - 1, row = y - args.in.y.first;
        if (row >= 0 && row + GPU_TAPS <= args.in.y.count) {
            UNROLL
            for (i32 i = 0; i < GPU_TAPS; i++)
                values[GPU_RUN - 1 + i] = in[(row + i) * pitch];
        } else {
            UNROLL
            for (i32 i = 0; i < GPU_TAPS; i++)
                values[GPU_RUN - 1 + i] = in[axis_index(args.in.y, y + i) * pitch];
        }
        if (tap >= 0)
            apply_taps(sums, values, weights + tap);
        if ((tap & 127) == 0)
            flush_run(totals, sums);
    }
    flush_run(totals, sums);

    GLOBAL real *out = BUFFER(real, 1) + plane_offset(&args.out, plane, first, column);
    UNROLL
    for (i32 i = 0; i < GPU_RUN; i += 4) {
        real4 four = {{totals[i], totals[i + 1], totals[i + 2], totals[i + 3]}};
        if (first + i < args.out.x.count)
            *(GLOBAL real4 *)(out + i) = four;
    }
}

/* The rows of outputs that a block computes. */
INLINE i32 tile_height(void) {
    return THREADS / GPU_TILE_WIDTH * GPU_RUN;
}

/* Applies `width` columns of `height` weights to the tile in shared memory. */
INLINE void apply_chunk(real *sums, LOCAL const real *tile, GLOBAL const real *weights,
                        i32 column_stride, i32 width, i32 height) {
    tile += THREAD / GPU_TILE_WIDTH * GPU_RUN * GPU_TILE_PITCH + THREAD % GPU_TILE_WIDTH;
    ROLLED
    for (i32 tap = 0; tap < height; tap += GPU_TAPS) {
        ROLLED
        for (i32 j = 0; j < width; j++) {
            real values[SPAN];
            UNROLL
            for (i32 i = 0; i < SPAN; i++)
                values[i] = tile[(tap + i) * GPU_TILE_PITCH + j];
            apply_taps(sums, values, weights + j * column_stride + tap);
        }
    }
}

/* Buffers: planes, sums, table. */
KERNEL(correlate_planes, gpu_correlate_args) {
    const gpu_window *window = &args.window;
    u32 block = BLOCK;
    i32 left = GPU_TILE_WIDTH * next_coordinate(&block, ceil_div(args.out.x.count, GPU_TILE_WIDTH));
    i32 top = tile_height() * next_coordinate(&block, ceil_div(args.out.y.count, tile_height()));
    i32 plane = (i32)block, stride = padded_taps(window->height);
    GLOBAL const real *in = BUFFER(const real, 0) + plane * args.in.size;
    GLOBAL const real *weights = plane_weights(BUFFER(const real, 2), &args, plane);
    LOCAL real *tile = SHARED(real);
    i32 out_column = left + THREAD % GPU_TILE_WIDTH;
    i32 out_row = top + THREAD / GPU_TILE_WIDTH * GPU_RUN;
    bool has_outputs = out_column < args.out.x.count && out_row < args.out.y.count;

    real sums[GPU_RUN] = {0}, totals[GPU_RUN] = {0};
    i32 chunks_across = ceil_div(window->width, GPU_CHUNK);
    i32 chunks = chunks_across * ceil_div(window->height, GPU_CHUNK);
    ROLLED
    for (i32 chunk = 0; chunk < chunks; chunk++) {
        i32 j = chunk % chunks_across * GPU_CHUNK, i = chunk / chunks_across * GPU_CHUNK;
        i32 width = lesser(window->width - j, GPU_CHUNK);
        i32 height = lesser(window->height - i, GPU_CHUNK);
        i32 x = args.out.x.first + left + j - window->anchor_x;
        i32 y = args.out.y.first + top + i - window->anchor_y;
        i32 cells = (tile_height() + padded_taps(height) - 1) * GPU_TILE_PITCH;
        BARRIER();
        for (i32 cell = THREAD; cell < cells; cell += THREADS)
            tile[cell] = in[(i64)axis_index(args.in.y, y + cell / GPU_TILE_PITCH) * args.in.pitch +
                            axis_index(args.in.x, x + cell % GPU_TILE_PITCH)];
        BARRIER();
        if (has_outputs)
            apply_chunk(sums, tile, weights + j * stride + i, stride, width, height);
        flush_run(totals, sums);
    }

    UNROLL
    for (i32 i = 0; i < GPU_RUN; i++)
        if (has_outputs && out_row + i < args.out.y.count)
            BUFFER(real, 1)[plane_offset(&args.out, plane, out_column, out_row + i)] = totals[i];
}
