/* Direct and separable weighted sums (see sum.c). A thread keeps GPU_RUN outputs of one column in
 * registers and slides the weights down it, so that each value it loads feeds up to GPU_TAPS
 * multiplications. Precisions: single, double. */
#include "gpu/convolve/arguments.h"

enum { SPAN = GPU_RUN + GPU_TAPS - 1 };

/* Zero weights are skipped, since they must not pass on a NaN. All threads branch alike. */
INLINE void apply_taps(real *sums, const real *values, GLOBAL const real *weights) {
    real4 upper = ((GLOBAL const real4 *)weights)[0], lower = ((GLOBAL const real4 *)weights)[1];
    UNROLL
    for (i32 tap = 0; tap < GPU_TAPS; tap++) {
        real weight = tap < 4 ? upper.at[tap & 3] : lower.at[tap & 3];
        if (weight != 0) {
            UNROLL
            for (i32 i = 0; i < GPU_RUN; i++)
                sums[i] = fma(weight, values[i + tap], sums[i]);
        }
    }
}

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
        UNROLL
        for (i32 i = 0; i < GPU_RUN - 1; i++)
            values[i] = values[i + GPU_TAPS];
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

#ifdef REAL_IS_single

/* Fills the tile with one channel, from a column that is a multiple of 4 from the destination's. */
INLINE void load_channel(LOCAL real *tile, GLOBAL const u8 *data, const gpu_bytes_args *args,
                         i32 channel, i32 x, i32 y, i32 groups, i32 rows) {
    const i32 pitch = GPU_TILE_PITCH / 4, column = THREAD % pitch, step = THREADS / pitch;
    if (column >= groups || THREAD >= step * pitch)
        return;
    for (i32 row = THREAD / pitch; row < rows; row += step) {
        pixel4 packed = load_pixel4(data, &args->source, &args->format, x + 4 * column, y + row);
        pixel4 pixels = unpack_pixel4(packed, args->source.channels);
        real4 four;
        UNROLL
        for (i32 i = 0; i < 4; i++)
            four.at[i] = byte_as_float(pixels.word[i], channel);
        ((LOCAL real4 *)tile)[row * pitch + column] = four;
    }
}

OUT_OF_LINE real renormalizer(GLOBAL const real *table, const gpu_window *window,
                              const gpu_format *format, i32 x, i32 y) {
    if (!is_renormalized(window, format, x, y))
        return 1;
    return table[0] / inside_weight(table, window, format, 0, x, y);
}

/* From 8-bit pixels to 8-bit pixels in one pass, for a kernel of one chunk.
 * Buffers: source, destination, table. */
KERNEL(correlate_bytes, gpu_bytes_args) {
    const gpu_window *window = &args.window;
    const gpu_format *format = &args.format;
    const gpu_rect rect = args.destination.rect;
    GLOBAL const real *table = BUFFER(const real, 2);
    LOCAL real *tile = SHARED(real);
    u32 block = BLOCK;
    i32 left =
        rect.x + GPU_TILE_WIDTH * next_coordinate(&block, ceil_div(rect.width, GPU_TILE_WIDTH));
    i32 top = rect.y + tile_height() * (i32)block;
    i32 skew = -window->anchor_x & 3, stride = padded_taps(window->height);
    i32 column = THREAD % GPU_TILE_WIDTH, row = THREAD / GPU_TILE_WIDTH * GPU_RUN;
    i32 x = left + column, y = top + row, last_y = rect.y + rect.height - 1;
    bool has_outputs = x < rect.x + rect.width && y <= last_y;
    bool is_at_edge = is_renormalized(window, format, x, y) ||
                      is_renormalized(window, format, x, y + GPU_RUN - 1);

    u32 results[GPU_RUN] = {0};
    ROLLED
    for (i32 channel = 0; channel < args.source.channels; channel++) {
        load_channel(tile, BUFFER(const u8, 0), &args, channel, left - window->anchor_x - skew,
                     top - window->anchor_y, (GPU_TILE_WIDTH + skew + window->width + 2) / 4,
                     tile_height() + stride - 1);
        BARRIER();
        if (has_outputs) {
            real sums[GPU_RUN] = {0};
            apply_chunk(sums, tile + skew, table + window->weights, stride, window->width,
                        window->height);
            if (is_at_edge) {
                UNROLL
                for (i32 i = 0; i < GPU_RUN; i++)
                    sums[i] *= renormalizer(table, window, format, x, lesser(y + i, last_y));
            }
            UNROLL
            for (i32 i = 0; i < GPU_RUN; i++)
                results[i] |= round_sample(sums[i] + NUMBER(args.offset), 255) << 8 * channel;
        }
        BARRIER();
    }

    /* Columns become rows, so that the stores are 32-bit words. */
    LOCAL u32 *pixels = SHARED(u32);
    UNROLL
    for (i32 i = 0; i < GPU_RUN; i++)
        pixels[(row + i) * GPU_TILE_WIDTH + column] = results[i];
    BARRIER();
    for (i32 cell = 4 * THREAD; cell < tile_height() * GPU_TILE_WIDTH; cell += 4 * THREADS) {
        pixel4 four = {{pixels[cell], pixels[cell + 1], pixels[cell + 2], pixels[cell + 3]}};
        store_pixel4(BUFFER(u8, 1), &args.destination, left + cell % GPU_TILE_WIDTH,
                     top + cell / GPU_TILE_WIDTH, four);
    }
}

#endif
