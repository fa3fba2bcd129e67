/* A wide 8-bit Gaussian; see resample.c. Between these two kernels, correlate_columns blurs the
 * shrunk image horizontally. Precisions: single. */
#include "gpu/convolve/arguments.h"

/* The shrunk image is stored transposed: one row for each column of pixels, which holds each
 * channel in turn. For each input row, the table has its weights in the thread's four output rows.
 */
INLINE void shrink(GLOBAL const u8 *in, GLOBAL real *out, GLOBAL const real *table,
                   const gpu_resample_args *args, i32 channels) {
    const gpu_axis columns = args->planes.y;
    const i32 skew = (columns.first - args->view.rect.x) & 3;
    u32 item = ITEM;
    i32 column = 4 * next_coordinate(&item, ceil_div(columns.count + skew, 4)) - skew;
    i32 row = GPU_SHRINK_ROWS * (i32)item;
    if (row >= args->rows)
        return;
    GLOBAL const real4 *weights = (GLOBAL const real4 *)(table + args->weights);
    i32 x = columns.first + column, top = (args->first_row + row) * args->factor - args->reach;
    i32 height = (GPU_SHRINK_ROWS - 1) * args->factor + 2 * args->reach + 1;

    real4 sums[16] = {{{0}}};
    column4 inputs = find_column4(in, &args->view, &args->format, x);
    pixel4 next = load_column4(in, &args->view, &args->format, inputs, top, channels);
    ROLLED
    for (i32 i = 0; i < height; i++) {
        pixel4 packed = next;
        next = load_column4(in, &args->view, &args->format, inputs, top + i + 1, channels);
        real4 weight = weights[i];
        UNROLL
        for (i32 word = 0; word < 4; word++) {
            if (word >= channels)
                continue;
            UNROLL
            for (i32 b = 0; b < 4; b++) {
                real value = byte_as_float(packed.word[word], b);
                UNROLL
                for (i32 k = 0; k < GPU_SHRINK_ROWS; k++)
                    sums[4 * word + b].at[k] = fma(weight.at[k], value, sums[4 * word + b].at[k]);
            }
        }
    }

    UNROLL
    for (i32 i = 0; i < 16; i++) {
        i32 sample = column * channels + i;
        if (i < 4 * channels && is_below(sample, columns.count * channels))
            *(GLOBAL real4 *)(out + (i64)sample * args->rows + row) = sums[i];
    }
}

/* Buffers, for both: source, shrunk image, table. */
KERNEL(shrink_bytes, gpu_resample_args) {
    shrink(BUFFER(const u8, 0), BUFFER(real, 1), BUFFER(const real, 2), &args, args.view.channels);
}

KERNEL(shrink_rgb, gpu_resample_args) {
    shrink(BUFFER(const u8, 0), BUFFER(real, 1), BUFFER(const real, 2), &args, 3);
}

/* The factor that renormalizes the weights inside the image, along one axis. */
OUT_OF_LINE real edge_gain(GLOBAL const real *outward, i32 length, i32 size, i32 at) {
    return 1 / inside_line(outward, length, length / 2, size, lesser(greater(at, 0), size - 1));
}

/* A thread fills up to GPU_ENLARGE_ROWS rows of four pixels, all between the same two shrunk rows.
 * The table has the taps for each phase between two shrunk rows. Buffers: shrunk image,
 * destination, table. */
KERNEL(enlarge_bytes, gpu_resample_args) {
    const gpu_rect rect = args.view.rect;
    const gpu_window *window = &args.window;
    u32 item = ITEM;
    i32 column = 4 * next_coordinate(&item, ceil_div(rect.width, 4));
    i32 phase = GPU_ENLARGE_ROWS * next_coordinate(&item, ceil_div(args.factor, GPU_ENLARGE_ROWS));
    i32 row = (i32)item, rows = lesser(args.factor - phase, GPU_ENLARGE_ROWS);
    i32 top = (args.first_row + row + GPU_ENLARGE_TAPS / 2 - 1) * args.factor + phase;
    if (top >= rect.y + rect.height)
        return;
    GLOBAL const real *table = BUFFER(const real, 2), *outward = table + window->outward;
    GLOBAL const real4 *weights =
        (GLOBAL const real4 *)(table + args.weights + phase * GPU_ENLARGE_TAPS);
    i32 x = rect.x + column;
    bool is_at_edge = is_renormalized(window, &args.format, x, top) ||
                      is_renormalized(window, &args.format, x + 3, top + rows - 1);
    real gains[4];
    UNROLL
    for (i32 i = 0; i < 4; i++)
        gains[i] = is_at_edge ? edge_gain(outward, window->width, args.format.width, x + i) : 1;

    pixel4 results[GPU_ENLARGE_ROWS] = {{{0}}};
    ROLLED
    for (i32 channel = 0; channel < args.view.channels; channel++) {
        real4 values[GPU_ENLARGE_TAPS];
        UNROLL
        for (i32 tap = 0; tap < GPU_ENLARGE_TAPS; tap++)
            values[tap] = *(GLOBAL const real4 *)(BUFFER(const real, 0) +
                                                  plane_offset(&args.planes, 0, column,
                                                               channel * args.rows + row + tap));
        UNROLL
        for (i32 r = 0; r < GPU_ENLARGE_ROWS; r++) {
            if (r >= rows)
                continue;
            real4 upper = weights[2 * r], lower = weights[2 * r + 1];
            real gain = is_at_edge ? edge_gain(outward + window->width, window->height,
                                               args.format.height, top + r)
                                   : 1;
            UNROLL
            for (i32 i = 0; i < 4; i++) {
                real sum = 0;
                UNROLL
                for (i32 tap = 0; tap < 4; tap++)
                    sum = fma(lower.at[tap], values[tap + 4].at[i],
                              fma(upper.at[tap], values[tap].at[i], sum));
                results[r].word[i] |= round_sample(sum * gain * gains[i], 255) << 8 * channel;
            }
        }
    }
    UNROLL
    for (i32 r = 0; r < GPU_ENLARGE_ROWS; r++)
        if (r < rows && top + r >= rect.y)
            store_pixel4(BUFFER(u8, 1), &args.view, x, top + r, results[r]);
}
