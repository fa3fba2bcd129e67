/* The bilateral filter; see bilateral.c.
 * Precisions: single, double. */
#include "gpu/bilateral/arguments.h"

#define EACH_COLOUR(i) UNROLL for (i32 i = 0; i < GPU_RECORD_COLOURS; i++)

INLINE i64 record_index(gpu_rect covered, i32 x, i32 y) {
    return (i64)(y - covered.y) * covered.width + (x - covered.x);
}

/* A pixel without weight gets colours of 0. Buffers: source, records. */
KERNEL(load_records, gpu_bilateral_args) {
    const gpu_format *format = &args.format;
    i32 x, y;
    i64 offset;
    if (!thread_pixel(args.covered, &x, &y))
        return;
    bool has_colours = find_pixel(&args.source, format, x, y, &offset);
    GLOBAL const u8 *in = BUFFER(const u8, 0) + (has_colours ? offset : 0);
    real alpha = format->border == GPU_ZERO && format->alpha == GPU_NO_ALPHA ? 1 : 0;
    if (has_colours)
        alpha = load_alpha(in, &args.source, format);
    bool counts = !(alpha <= 0), is_usable = !is_nan(alpha), is_missing = !is_usable;
    ROLLED
    for (i32 c = 0; has_colours && c < format->colours; c++) {
        real colour = load_stored_colour(in, &args.source, format, c, alpha);
        is_missing = is_missing || is_nan(colour);
        is_usable = is_usable && is_finite(colour);
    }
    counts = counts && !(is_missing && format->skip_nan);
    real4 record;
    record.at[GPU_RECORD_COLOURS] = !counts ? 0 : is_usable ? fmin(alpha, REAL(1.0)) : REAL_NAN;
    GLOBAL real4 *out = BUFFER(real4, 1) + record_index(args.covered, x, y);
    ROLLED
    for (i32 group = 0; group < args.groups; group++) {
        EACH_COLOUR(i) {
            i32 c = group * GPU_RECORD_COLOURS + i;
            record.at[i] = has_colours && counts && c < format->colours
                               ? load_colour(in, &args.source, format, c, alpha)
                               : 0;
        }
        out[(i64)group * args.covered.width * args.covered.height] = record;
    }
}

INLINE real squared_distance(real4 a, real4 b) {
    real sum = 0;
    EACH_COLOUR(i) sum = fma(a.at[i] - b.at[i], a.at[i] - b.at[i], sum);
    return sum;
}

/* A thread serves all groups of one pixel. Buffers: source, records, destination. */
KERNEL(average_disc, gpu_bilateral_args) {
    const gpu_format *format = &args.format;
    i32 x, y;
    i64 offset;
    if (!thread_pixel(args.destination.rect, &x, &y))
        return;
    find_pixel(&args.source, format, x, y, &offset);
    GLOBAL const u8 *in = BUFFER(const u8, 0) + offset;
    GLOBAL u8 *out = BUFFER(u8, 2) + pixel_offset(&args.destination, x, y);
    GLOBAL const real4 *middle = BUFFER(const real4, 1) + record_index(args.covered, x, y);
    const i64 size = (i64)args.covered.width * args.covered.height;
    const real alpha = load_alpha(in, &args.source, format);
    const bool has_weight = middle->at[GPU_RECORD_COLOURS] != 0;
    const real range = has_weight ? NUMBER(args.range) : 0;

    ROLLED
    for (i32 group = 0; group < args.groups; group++) {
        real4 own = middle[group * size], sums = {{0, 0, 0, 0}};
        for (i32 dy = -args.radius; dy <= args.radius; dy++) {
            i32 reach = (i32)sqrt((float)(args.radius * args.radius - dy * dy) + 0.5f);
            GLOBAL const real4 *row = middle + (i64)dy * args.covered.width;
            for (i32 dx = -reach; dx <= reach; dx++) {
                real4 tap = row[group * size + dx];
                real distance = squared_distance(tap, own);
                ROLLED
                for (i32 other = 0; args.groups > 1 && other < args.groups; other++)
                    if (other != group)
                        distance += squared_distance(row[other * size + dx], middle[other * size]);
                real exponent = (real)(dx * dx + dy * dy) * NUMBER(args.spatial) + distance * range;
                real weight = tap.at[GPU_RECORD_COLOURS] * (real)exp2(-(float)exponent);
                sums.at[GPU_RECORD_COLOURS] += weight;
                EACH_COLOUR(i) sums.at[i] = fma(weight, tap.at[i] - own.at[i], sums.at[i]);
            }
        }
        EACH_COLOUR(i) {
            i32 c = group * GPU_RECORD_COLOURS + i;
            if (c >= format->colours)
                break;
            real kept = has_weight ? REAL_NAN : load_colour(in, &args.source, format, c, alpha);
            real mean = own.at[i] + sums.at[i] / sums.at[GPU_RECORD_COLOURS];
            store_visible_colour(out, &args.destination, format, c, is_nan(kept) ? mean : kept, 0,
                                 alpha);
        }
    }
    store_alpha(out, &args.destination, format, alpha);
    preserve_missing(in, &args.source, out, &args.destination, format);
}
