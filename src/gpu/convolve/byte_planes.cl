/* What common/planes.cl does, for the common case of a weighted sum: 8-bit pixels that have no
 * alpha and no missing samples, in stored or linear light. A thread takes GPU_BYTE_ROWS rows of one
 * column. Precisions: single. */
#include "gpu/convolve/arguments.h"

/* The first pixel of `rect` that this thread serves, and how many rows from there. */
INLINE i32 thread_rows(gpu_rect rect, i32 *x, i32 *y) {
    u32 item = ITEM;
    *x = rect.x + next_coordinate(&item, rect.width);
    *y = rect.y + GPU_BYTE_ROWS * (i32)item;
    return lesser(rect.y + rect.height - *y, GPU_BYTE_ROWS);
}

/* The sRGB curve, to a hundredth of a level. */
INLINE real decode_byte(real value) {
    real curved = 255 * quick_power(fma(value, 1 / (255 * 1.055f), 0.055f / 1.055f), 2.4f);
    return value <= 0.04045f * 255 ? value * (1 / 12.92f) : curved;
}

INLINE real encode_byte(real value) {
    real curved = fma(quick_power(value * (1 / 255.0f), 1 / 2.4f), 255 * 1.055f, 255 * -0.055f);
    return value <= 0.0031308f * 255 ? value * 12.92f : curved;
}

/* Buffers: source, planes. */
KERNEL(load_byte_planes, gpu_byte_planes_args) {
    const gpu_view *view = &args.view;
    i32 x, y, rows = thread_rows(planes_rect(&args.planes), &x, &y);
    if (rows <= 0)
        return;
    i32 column = held_column(view, &args.format, x), held[GPU_BYTE_ROWS];
    UNROLL
    for (i32 i = 0; i < GPU_BYTE_ROWS; i++)
        held[i] = column < 0 ? -1 : held_row(view, &args.format, y + i);
    GLOBAL real *out = BUFFER(real, 1) + offset_at(&args.planes, x, y);
    ROLLED
    for (i32 channel = 0; channel < view->channels; channel++, out += args.planes.size) {
        i64 offset = column * view->pixel_stride + channel_offset(view, channel);
        u32 bytes[GPU_BYTE_ROWS];
        UNROLL
        for (i32 i = 0; i < GPU_BYTE_ROWS; i++)
            bytes[i] = held[i] < 0 ? 0 : BUFFER(const u8, 0)[offset + held[i] * view->row_stride];
        UNROLL
        for (i32 i = 0; i < GPU_BYTE_ROWS; i++) {
            real value = byte_as_float(bytes[i], 0), decoded = decode_byte(value);
            if (i < rows)
                out[i * args.planes.pitch] = args.format.linear ? decoded : value;
        }
    }
}

OUT_OF_LINE real renormalizer(GLOBAL const real *table, const gpu_byte_planes_args *args, i32 x,
                              i32 y) {
    if (!is_renormalized(&args->window, &args->format, x, y))
        return 1;
    return table[0] / inside_weight(table, &args->window, &args->format, 0, x, y);
}

/* Buffers: sums, destination, table. */
KERNEL(store_byte_planes, gpu_byte_planes_args) {
    const gpu_view *view = &args.view;
    i32 x, y, rows = thread_rows(view->rect, &x, &y);
    if (rows <= 0)
        return;
    real gains[GPU_BYTE_ROWS];
    bool is_at_edge = is_renormalized(&args.window, &args.format, x, y) ||
                      is_renormalized(&args.window, &args.format, x, y + rows - 1);
    UNROLL
    for (i32 i = 0; i < GPU_BYTE_ROWS; i++)
        gains[i] =
            is_at_edge && i < rows ? renormalizer(BUFFER(const real, 2), &args, x, y + i) : 1;
    GLOBAL const real *in = BUFFER(const real, 0) + offset_at(&args.planes, x, y);
    ROLLED
    for (i32 channel = 0; channel < view->channels; channel++, in += args.planes.size) {
        GLOBAL u8 *out = BUFFER(u8, 1) + pixel_offset(view, x, y) + channel_offset(view, channel);
        real sums[GPU_BYTE_ROWS];
        UNROLL
        for (i32 i = 0; i < GPU_BYTE_ROWS; i++)
            sums[i] = i < rows ? in[i * args.planes.pitch] * gains[i] : 0;
        UNROLL
        for (i32 i = 0; i < GPU_BYTE_ROWS; i++, out += view->row_stride) {
            real encoded = encode_byte(sums[i]);
            u32 byte = round_sample((args.format.linear ? encoded : sums[i]) + args.offset, 255);
            if (i < rows)
                *out = (u8)byte;
        }
    }
}
