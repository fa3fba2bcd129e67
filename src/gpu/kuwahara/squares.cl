/* Chooses among Kuwahara's squares, for any format; see squares.c. There is a plane for each
 * channel of the guide, then one for the sum of their squares, then, if NaN is skipped, one that
 * counts pixels. Precisions: double, integer. */
#include "gpu/box/arguments.h"
#include "gpu/kuwahara/arguments.h"
#include "gpu/kuwahara/variance.h"

#ifdef REAL_IS_integer

/* A channel premultiplied and rounded, or alpha itself. */
INLINE real load_guiding(GLOBAL const u8 *pixel, const gpu_view *view, const gpu_format *format,
                         i32 channel) {
    real value = load_sample(pixel, view, channel);
    if (format->alpha == GPU_NO_ALPHA || channel == format->colours)
        return value;
    u32 alpha = (u32)load_sample(pixel, view, format->colours), white = (u32)NUMBER(format->white);
    if (format->alpha == GPU_PREMULTIPLIED)
        return alpha == 0 ? 0 : value;
    u32 lift = view->type == GPU_I16 ? 32768 : 0; /* so that the division rounds down */
    return (real)(((u32)value * alpha + lift * white + white / 2) / white) - lift;
}

INLINE real luma_of(real weighted_sum) {
    return (weighted_sum + 128) >> 8;
}

INLINE bool is_skipped(GLOBAL const u8 *pixel, const gpu_squares_args *args) {
    (void)pixel, (void)args;
    return false;
}

/* A square cannot win if its area is 0. */
typedef struct measure {
    u128 spread;
    i32 area;
} measure;

INLINE measure measure_square(GLOBAL const real *sums, const gpu_squares_args *args, i32 area) {
    measure m = {multiply_128(to_u128((u64)sums[args->guides * args->planes.size]), (u64)area),
                 area};
    for (i32 c = 0; c < args->guides; c++) {
        u64 sum = (u64)sums[c * args->planes.size], square = sum * sum;
        m.spread.high -= m.spread.low < square ? 1 : 0;
        m.spread.low -= square;
    }
    return m;
}

INLINE bool varies_no_more_than(measure a, measure b) {
    return varies_no_more(a.spread, a.area, b.spread, b.area);
}

#else

INLINE real load_guiding(GLOBAL const u8 *pixel, const gpu_view *view, const gpu_format *format,
                         i32 channel) {
    if (channel == format->colours)
        return load_sample(pixel, view, channel);
    real alpha = load_alpha(pixel, view, format);
    return premultiply(load_colour(pixel, view, format, channel, alpha), alpha);
}

INLINE real luma_of(real weighted_sum) {
    return weighted_sum / 256;
}

INLINE bool is_skipped(GLOBAL const u8 *pixel, const gpu_squares_args *args) {
    return args->format.skip_nan && has_nan(pixel, &args->source, &args->format);
}

typedef struct measure {
    real variance, mean_square;
    i32 area;
} measure;

INLINE measure measure_square(GLOBAL const real *sums, const gpu_squares_args *args, i32 area) {
    const i64 size = args->planes.size;
    real weight =
        args->format.skip_nan ? sums[(args->guides + 1) * size] : area * NUMBER(args->unit);
    real mean_square = sums[args->guides * size] / weight;
    measure m = {mean_square, mean_square, is_finite(mean_square) ? area : 0};
    for (i32 c = 0; c < args->guides; c++)
        m.variance -= (sums[c * size] / weight) * (sums[c * size] / weight);
    return m;
}

/* Variances within rounding error count as equal, or noise would pick the square in flat areas. */
INLINE bool varies_no_more_than(measure a, measure b) {
    return a.variance <= b.variance + 1e-13 * fmax(a.mean_square, b.mean_square);
}

#endif

/* Buffers: source, planes. */
KERNEL(load_guides, gpu_squares_args) {
    const gpu_view *source = &args.source;
    const gpu_format *format = &args.format;
    const i32 guide = args.squares.guide;
    i32 x, y;
    i64 offset, size = args.planes.size;
    if (!thread_pixel(planes_rect(&args.planes), &x, &y))
        return;
    GLOBAL real *out = BUFFER(real, 1) + offset_at(&args.planes, x, y);
    if (!find_pixel(source, format, x, y, &offset) ||
        is_skipped(BUFFER(const u8, 0) + offset, &args)) {
        for (i32 plane = 0; plane < args.planes.count; plane++)
            out[plane * size] = 0;
        return;
    }
    GLOBAL const u8 *pixel = BUFFER(const u8, 0) + offset;
    real squares = 0, single = 0, poison = 0;
    ROLLED
    for (i32 c = 0; c < source->channels; c++) {
        real value = load_guiding(pixel, source, format, c);
        poison += 0 * value; /* NaN unless the value is finite */
        if (guide == GPU_GUIDE_COLOR) {
            out[c * size] = value;
            squares += value * value;
        } else if (guide == GPU_GUIDE_LUMA && format->colours >= 3) {
            single += (c == 0 ? 54 : c == 1 ? 183 : c == 2 ? 19 : 0) * value;
        } else if (c == 0 || (guide == GPU_GUIDE_VALUE && c < format->colours && value > single)) {
            single = value;
        }
    }
    if (guide != GPU_GUIDE_COLOR) {
        out[0] = single =
            guide == GPU_GUIDE_LUMA && format->colours >= 3 ? luma_of(single) : single;
        squares = single * single;
    }
    out[args.guides * size] = squares + poison;
    if (args.format.skip_nan)
        out[(args.guides + 1) * size] = 1;
}

/* Buffers: the sums of the squares that start at each pixel, positions. */
KERNEL(choose_squares, gpu_squares_args) {
    i32 x, y;
    if (!thread_pixel(args.rect, &x, &y))
        return;
    gpu_point winner = {GPU_NO_WINDOW, 0};
    measure least = {.area = 0};
    ROLLED
    for (i32 square = 0; square < 4; square++) {
        i32 left = square_left(&args.squares, square, x);
        i32 top = square_top(&args.squares, square, y);
        i32 area = square_area(&args.squares, &args.format, left, top);
        GLOBAL const real *sums = BUFFER(const real, 0) + offset_at(&args.planes, left, top);
        measure candidate = measure_square(sums, &args, area);
        if (candidate.area > 0 && (least.area == 0 || varies_no_more_than(candidate, least))) {
            winner.x = left;
            winner.y = top;
            least = candidate;
        }
    }
    BUFFER(gpu_point, 1)[ITEM] = winner;
}
