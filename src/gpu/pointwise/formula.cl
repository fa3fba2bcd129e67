/* The pointwise formulas of ops/window.h. A thread serves one pixel.
 * Precisions: single, double. */
#include "gpu/pointwise/arguments.h"

/* Buffers: source, destination, input. */
KERNEL(subtract_pixels, gpu_formula_args) {
    const gpu_format *format = &args.format;
    i32 x, y;
    i64 at_source, at_input;
    if (!thread_pixel(args.destination.rect, &x, &y))
        return;
    find_pixel(&args.source, format, x, y, &at_source);
    find_pixel(&args.input, format, x, y, &at_input);
    GLOBAL const u8 *in = BUFFER(const u8, 0) + at_source, *other = BUFFER(const u8, 2) + at_input;
    GLOBAL u8 *out = BUFFER(u8, 1) + pixel_offset(&args.destination, x, y);
    real alpha = load_alpha(in, &args.source, format);
    real other_alpha = load_alpha(other, &args.input, format);
    ROLLED
    for (i32 c = 0; c < format->colours; c++) {
        real a = load_colour(in, &args.source, format, c, alpha);
        real b = load_colour(other, &args.input, format, c, other_alpha);
        store_visible_colour(out, &args.destination, format, c, args.reverses ? b - a : a - b, 0,
                             alpha);
    }
    store_alpha(out, &args.destination, format, alpha);
    preserve_missing(in, &args.source, out, &args.destination, format);
}

/* Buffers: source, destination. */
KERNEL(find_highlights, gpu_formula_args) {
    i32 x, y;
    i64 at_source;
    if (!thread_pixel(args.destination.rect, &x, &y))
        return;
    find_pixel(&args.source, &args.format, x, y, &at_source);
    GLOBAL const u8 *in = BUFFER(const u8, 0) + at_source;
    real alpha = load_alpha(in, &args.source, &args.format);
    store_sample(BUFFER(u8, 1) + pixel_offset(&args.destination, x, y), &args.destination, 0,
                 load_highlight(in, &args.source, &args.format, alpha, NUMBER(args.threshold)));
}
