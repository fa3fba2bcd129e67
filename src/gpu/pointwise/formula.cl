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

/* ---- Highlights, which ops/highlights.h defines ---- */

/* NaN gives 0. */
INLINE real clamp_to_unit(real value) {
    return value > 0 ? fmin(value, REAL(1.0)) : 0;
}

/* If `low` is `high`, this is a step. */
INLINE real smooth_step(real low, real high, real x) {
    real t = x >= high ? 1 : clamp_to_unit((x - low) / (high - low));
    return t * t * (3 - 2 * t);
}

/* The largest colour, on a scale of 0 to 1, and the pixel's alpha. */
INLINE real load_largest(GLOBAL const u8 *data, const gpu_highlights_args *args, i32 x, i32 y,
                         real *alpha) {
    const gpu_format *format = &args->format;
    i64 offset;
    find_pixel(&args->source, format, x, y, &offset);
    *alpha = load_alpha(data + offset, &args->source, format);
    real largest = 0;
    ROLLED
    for (i32 c = 0; c < format->colours; c++)
        largest = fmax(largest, load_colour(data + offset, &args->source, format, c, *alpha));
    return largest >= NUMBER(format->white) ? 1 : largest / NUMBER(format->white);
}

/* Buffers: source, destination. */
KERNEL(find_bright, gpu_highlights_args) {
    i32 x, y;
    if (!thread_pixel(args.destination.rect, &x, &y))
        return;
    real alpha, largest = load_largest(BUFFER(const u8, 0), &args, x, y, &alpha);
    real bright = smooth_step(NUMBER(args.bright_start), NUMBER(args.bright_end), largest);
    store_sample(BUFFER(u8, 1) + pixel_offset(&args.destination, x, y), &args.destination, 0,
                 bright * clamp_to_unit(alpha));
}

/* Buffers: source, destination, density, near_density, depth. */
KERNEL(find_highlight_gains, gpu_highlights_args) {
    const gpu_format *format = &args.format;
    i32 x, y;
    if (!thread_pixel(args.destination.rect, &x, &y))
        return;
    real alpha, largest = load_largest(BUFFER(const u8, 0), &args, x, y, &alpha);
    real density = load_plane(BUFFER(const u8, 2), &args.density, format, x, y), depth = 1;
    if (args.has_depths) {
        depth = clamp_to_unit(fabs(load_plane(BUFFER(const u8, 4), &args.depth, format, x, y)));
        real nearness = (1 / (depth * depth) - 1) / (args.density_ratio * args.density_ratio - 1);
        real near_density = load_plane(BUFFER(const u8, 3), &args.near_density, format, x, y);
        density += clamp_to_unit(nearness) * (near_density - density);
    }
    real share = clamp_to_unit(depth * NUMBER(args.radius)) *
                 smooth_step(NUMBER(args.threshold), 1, largest) *
                 (1 - smooth_step(NUMBER(args.lamp_density), NUMBER(args.area_density), density));
    store_sample(BUFFER(u8, 1) + pixel_offset(&args.destination, x, y), &args.destination, 0,
                 1 + NUMBER(args.gain) * share);
}
