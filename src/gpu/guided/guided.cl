/* The guided filter's steps before, between and after its window sums; see guided.c. Every kernel
 * takes the buffers: source, guide, shifts, input planes, output planes, destination.
 * Precisions: single, double. */
#include "gpu/guided/arguments.h"

#define EACH_CHANNEL(i) UNROLL for (i32 i = 0; i < GPU_FIT_CHANNELS; i++)

/* A variance is taken to be at least this share of the mean square that it was found from. */
#define NOISE (sizeof(real) == 4 ? REAL(1e-6) : REAL(1e-13))

/* The guide and the colours of one pixel. Channels that are not in use are 0. */
typedef struct fit_pixel {
    real at[GPU_FIT_INPUTS];
    real alpha, weight; /* the weight is NaN for a pixel that makes its outputs NaN */
} fit_pixel;

INLINE fit_pixel load_fit_pixel(GLOBAL const u8 *source, GLOBAL const u8 *guide,
                                const gpu_guided_args *args, i32 x, i32 y) {
    const gpu_format *format = &args->format;
    fit_pixel pixel = {{0, 0, 0, 0, 0, 0}, 0, 0};
    i64 at_source, at_guide = 0;
    if (!find_pixel(&args->source, format, x, y, &at_source)) {
        pixel.weight = format->border == GPU_ZERO && format->alpha == GPU_NO_ALPHA ? 1 : 0;
        return pixel;
    }
    if (!args->is_self)
        find_pixel(&args->guide, format, x, y, &at_guide);
    pixel.alpha = load_alpha(source + at_source, &args->source, format);
    bool is_missing = is_nan(pixel.alpha), is_usable = !is_missing;
    EACH_CHANNEL(i) {
        real colour = i < args->colours ? load_colour(source + at_source, &args->source, format,
                                                      args->first_colour + i, pixel.alpha)
                                        : 0;
        real value = args->is_self ? colour
                     : i < args->guides
                         ? load_sample(guide + at_guide, &args->guide, args->first_guide + i)
                         : 0;
        pixel.at[i] = value;
        pixel.at[GPU_FIT_CHANNELS + i] = colour;
        is_missing = is_missing || is_nan(colour) || is_nan(value);
        is_usable = is_usable && is_finite(colour) && is_finite(value);
    }
    if (!(pixel.alpha <= 0) && !(is_missing && args->skips_nan))
        pixel.weight = is_usable ? fmin(pixel.alpha, REAL(1.0)) : REAL_NAN;
    return pixel;
}

/* The place of an entry of a symmetric matrix, which is stored as its lower triangle. */
INLINE i32 pair(i32 i, i32 j) {
    return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j;
}

INLINE i32 colour_moment(const gpu_guided_args *args, i32 colour) {
    return 1 + colour + (args->is_self ? 0 : args->guides + pair(args->guides, 0));
}

INLINE i32 cross_moment(const gpu_guided_args *args, i32 guide, i32 colour) {
    return args->is_self ? 1 + args->guides + pair(guide, colour)
                         : colour_moment(args, args->colours) + colour * args->guides + guide;
}

INLINE i32 slope_plane(const gpu_guided_args *args, i32 guide, i32 colour) {
    return 1 + (args->is_self ? pair(guide, colour) : colour * args->guides + guide);
}

INLINE i32 offset_plane(const gpu_guided_args *args, i32 colour) {
    return slope_plane(args, 0, args->colours) + colour;
}

/* What to subtract from each input: the middle of an integer's range; and from floats, a large
 * value that a grid of samples all lie near. A thread serves one input. */
KERNEL(find_shifts, gpu_guided_args) {
    const i32 side = 8;
    const gpu_rect rect = args.destination.rect;
    if (ITEM >= GPU_FIT_INPUTS)
        return;
    bool is_guide = ITEM < GPU_FIT_CHANNELS && !args.is_self;
    i32 type = is_guide ? args.guide.type : args.source.type;
    bool is_signed = type != GPU_U8 && type != GPU_U16;
    real low = REAL_INFINITY, high = -REAL_INFINITY;
    ROLLED
    for (i32 i = 0; is_signed && i < side * side; i++) {
        fit_pixel pixel = load_fit_pixel(BUFFER(const u8, 0), BUFFER(const u8, 1), &args,
                                         rect.x + i % side * rect.width / side,
                                         rect.y + i / side * rect.height / side);
        UNROLL
        for (u32 k = 0; k < GPU_FIT_INPUTS; k++)
            if (k == ITEM && pixel.weight > 0) {
                low = fmin(low, pixel.at[k]);
                high = fmax(high, pixel.at[k]);
            }
    }
    real far = sizeof(real) == 4 ? 4 : 10000;
    bool is_offset = low <= high && fabs(low) > far * fmax(high - low, REAL(1.0));
    real middle = (is_guide ? NUMBER(args.guide_white) : NUMBER(args.format.white)) / 2;
    BUFFER(real, 2)[ITEM] = !is_signed ? middle : is_offset ? low : 0;
}

KERNEL(load_moments, gpu_guided_args) {
    i32 x, y;
    if (!thread_pixel(planes_rect(&args.out), &x, &y))
        return;
    fit_pixel pixel = load_fit_pixel(BUFFER(const u8, 0), BUFFER(const u8, 1), &args, x, y);
    GLOBAL real *out = BUFFER(real, 4) + offset_at(&args.out, x, y);
    const i64 size = args.out.size;
    UNROLL
    for (i32 i = 0; i < GPU_FIT_INPUTS; i++)
        pixel.at[i] = pixel.weight == 0 ? 0 : pixel.at[i] - BUFFER(const real, 2)[i];
    out[0] = pixel.weight;
    EACH_CHANNEL(i) {
        real guide = pixel.weight * pixel.at[i];
        real colour = pixel.weight * pixel.at[GPU_FIT_CHANNELS + i];
        bool has_colour = !args.is_self && i < args.colours;
        if (i < args.guides)
            out[(1 + i) * size] = guide;
        if (has_colour)
            out[colour_moment(&args, i) * size] = colour;
        EACH_CHANNEL(j) {
            if (j <= i && i < args.guides)
                out[(1 + args.guides + pair(i, j)) * size] = guide * pixel.at[j];
            if (has_colour && j < args.guides)
                out[cross_moment(&args, j, i) * size] = colour * pixel.at[j];
        }
    }
}

/* Solves (covariance + epsilon) a = vector in place, as L D L^T. No pivot is truly below epsilon.
 */
INLINE void solve(const real covariance[6], const real epsilon[GPU_FIT_CHANNELS],
                  real vector[GPU_FIT_CHANNELS]) {
    real inverse0 = 1 / (fmax(covariance[0], REAL(0.0)) + epsilon[0]);
    real l10 = covariance[1] * inverse0, l20 = covariance[3] * inverse0;
    real inverse1 = 1 / (fmax(covariance[2] - l10 * covariance[1], REAL(0.0)) + epsilon[1]);
    real scaled21 = covariance[4] - l20 * covariance[1], l21 = scaled21 * inverse1;
    real pivot2 =
        fmax(covariance[5] - l20 * covariance[3] - l21 * scaled21, REAL(0.0)) + epsilon[2];
    vector[1] -= l10 * vector[0];
    vector[2] = (vector[2] - l20 * vector[0] - l21 * vector[1]) / pivot2;
    vector[1] = vector[1] * inverse1 - l21 * vector[2];
    vector[0] = vector[0] * inverse0 - l10 * vector[1] - l20 * vector[2];
}

/* A guide of one channel is solved as one of three whose others are 0. Beyond a zero border, a and
 * b are 0 before the shift. */
KERNEL(fit_windows, gpu_guided_args) {
    i32 x, y;
    i64 unused;
    if (!thread_pixel(planes_rect(&args.out), &x, &y))
        return;
    real weight = load_fit_pixel(BUFFER(const u8, 0), BUFFER(const u8, 1), &args, x, y).weight;
    bool fits = weight != 0 && find_pixel(&args.source, &args.format, x, y, &unused);
    GLOBAL const real *in = BUFFER(const real, 3) + offset_at(&args.in, x, y);
    GLOBAL real *out = BUFFER(real, 4) + offset_at(&args.out, x, y);
    const i64 size = args.out.size;
    real inverse = 1 / in[0], means[GPU_FIT_CHANNELS], covariance[6], epsilon[GPU_FIT_CHANNELS];
    EACH_CHANNEL(i) {
        means[i] = i < args.guides ? in[(1 + i) * size] * inverse : 0;
        EACH_CHANNEL(j) if (j <= i) {
            real product =
                i < args.guides ? in[(1 + args.guides + pair(i, j)) * size] * inverse : 0;
            covariance[pair(i, j)] = product - means[i] * means[j];
            if (j == i)
                epsilon[i] = fmax(NUMBER(args.epsilon), fmax(NOISE * product, REAL(1e-30)));
        }
    }
    /* The slopes are symmetric only if every channel has the same epsilon. */
    if (args.is_self)
        epsilon[0] = epsilon[1] = epsilon[2] = fmax(epsilon[0], fmax(epsilon[1], epsilon[2]));
    out[0] = weight;
    real slopes[GPU_FIT_CHANNELS][GPU_FIT_CHANNELS];
    EACH_CHANNEL(c) if (c < args.colours) {
        real mean = in[colour_moment(&args, c) * size] * inverse, offset = mean;
        real none = -BUFFER(const real, 2)[GPU_FIT_CHANNELS + c];
        EACH_CHANNEL(i)
        slopes[c][i] =
            i < args.guides ? in[cross_moment(&args, i, c) * size] * inverse - means[i] * mean : 0;
        solve(covariance, epsilon, slopes[c]);
        EACH_CHANNEL(i) if (i < args.guides) {
            bool is_stored = args.is_self && i < c;
            offset -= (is_stored ? slopes[i][c] : slopes[c][i]) * means[i];
            if (!is_stored)
                out[slope_plane(&args, i, c) * size] = fits ? weight * slopes[c][i] : 0;
        }
        out[offset_plane(&args, c) * size] = weight * (fits ? offset : none);
        if (args.skips_nan)
            out[offset_plane(&args, args.colours + c) * size] = weight * (fits ? mean : none);
    }
}

KERNEL(apply_fits, gpu_guided_args) {
    const gpu_format *format = &args.format;
    i32 x, y;
    i64 at_source;
    if (!thread_pixel(args.destination.rect, &x, &y))
        return;
    fit_pixel pixel = load_fit_pixel(BUFFER(const u8, 0), BUFFER(const u8, 1), &args, x, y);
    GLOBAL const real *shifts = BUFFER(const real, 2);
    GLOBAL const real *in = BUFFER(const real, 3) + offset_at(&args.in, x, y);
    GLOBAL u8 *out = BUFFER(u8, 5) + pixel_offset(&args.destination, x, y);
    const i64 size = args.in.size;
    bool fills = args.skips_nan &&
                 !(is_finite(pixel.at[0]) && is_finite(pixel.at[1]) && is_finite(pixel.at[2]));
    EACH_CHANNEL(c) if (c < args.colours) {
        real sum = in[offset_plane(&args, fills ? args.colours + c : c) * size];
        real own = pixel.at[GPU_FIT_CHANNELS + c], result = own;
        EACH_CHANNEL(i)
        if (i < args.guides && !fills)
            sum += in[slope_plane(&args, i, c) * size] * (pixel.at[i] - shifts[i]);
        if (is_nan(sum))
            result = REAL_NAN;
        else if (in[0] != 0 && !(fills && !is_nan(own)))
            result = sum / in[0] + shifts[GPU_FIT_CHANNELS + c];
        store_visible_colour(out, &args.destination, format, args.first_colour + c, result, 0,
                             pixel.alpha);
    }
    if (args.first_colour + args.colours < format->colours)
        return;
    store_alpha(out, &args.destination, format, pixel.alpha);
    find_pixel(&args.source, format, x, y, &at_source);
    preserve_missing(BUFFER(const u8, 0) + at_source, &args.source, out, &args.destination, format);
}
