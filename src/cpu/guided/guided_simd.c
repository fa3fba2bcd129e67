#include "cpu/guided/guided_simd.h"

#include <math.h>

#include "cpu/simd/real.h"

enum { MOST = SFU_MAX_FIT_CHANNELS, MOST_SUMS = 24 };

/* A sum of weights below this share of the window's area may be only rounding errors. */
#define LEAST_WEIGHT 1e-12

#define ALL(value) splat_real((real)(value))

INLINE vmask is_nan(vreal value) {
    return ~(value <= ALL(INFINITY));
}

/* The vector at column `x` of a plane. These need the variables `pitch` and `x`. */
#define PLANE(row, plane) ((real *)((char *)(row) + (size_t)(plane)*pitch))
#define AT(row, plane) load_real(PLANE(row, plane) + x)
#define SET(row, plane, value) store_real(PLANE(row, plane) + x, value)

/* Calls `function(shape, is_weighted, pass, ...)` with the first two as constants, so that its
 * loops over planes unroll. */
#define CALL_IF(guides_, colours_, is_self_, function, pass, ...)                                  \
    if ((pass)->shape.guides == (guides_) && (pass)->shape.colours == (colours_) &&                \
        (pass)->shape.is_self == (is_self_)) {                                                     \
        const sfu_fit_shape shape = {guides_, colours_, is_self_, false};                          \
        if (REAL_BITS == 64 && (pass)->is_weighted)                                                \
            function(shape, true, pass, __VA_ARGS__);                                              \
        else                                                                                       \
            function(shape, false, pass, __VA_ARGS__);                                             \
    }
#define CALL_FOR_SHAPE(...)                                                                        \
    CALL_IF(1, 1, true, __VA_ARGS__)                                                               \
    CALL_IF(3, 3, true, __VA_ARGS__)                                                               \
    CALL_IF(1, 1, false, __VA_ARGS__)                                                              \
    CALL_IF(1, 3, false, __VA_ARGS__)                                                              \
    CALL_IF(3, 1, false, __VA_ARGS__)                                                              \
    CALL_IF(3, 3, false, __VA_ARGS__)

/* Unrolls more times than UNROLLED does. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_SUM(i, count)                                                                         \
    UNROLLED(half_, 2)                                                                             \
    UNROLL for (int i = half_ * MOST_SUMS / 2, end_ = SFU_MIN(count, i + MOST_SUMS / 2); i < end_; \
                i++)
// NOLINTEND(bugprone-macro-parentheses)

INLINE int colour_plane(sfu_fit_shape shape, int colour) {
    return (shape.is_self ? SFU_GUIDE_PLANE : SFU_COLOUR_PLANE) + colour;
}

/* The place of an entry of a symmetric matrix, which is stored as its lower triangle. */
INLINE int pair(int i, int j) {
    return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j;
}

/* The places of the moments of p and of I p, and of a slope among the fits. */
INLINE int colour_moment(sfu_fit_shape shape, int colour) {
    return shape.is_self ? colour : shape.guides + pair(shape.guides, 0) + colour;
}

INLINE int cross_moment(sfu_fit_shape shape, int guide, int colour) {
    return shape.is_self ? shape.guides + pair(guide, colour)
                         : colour_moment(shape, shape.colours) + colour * shape.guides + guide;
}

INLINE int slope(sfu_fit_shape shape, int guide, int colour) {
    return shape.is_self ? pair(guide, colour) : colour * shape.guides + guide;
}

/* ---- Pixels ---- */

static void measure(sfu_sample_range *range, const void *samples, const void *alpha, double limit,
                    size_t count, const sfu_prefetch *prefetch) {
    const real *row = samples, *alphas = alpha;
    vreal low = ALL(INFINITY), high = -low, bound = ALL(limit);
    vmask others = {0};
    size_t x = 0;
    for (; x + LANES <= count; x += LANES) {
        sfu_prefetch_samples(prefetch, x, LANES);
        vreal value = load_real(row + x);
        vmask is_other = ~(abs_real(value) < bound);
        if (alphas)
            is_other |= ~(load_real(alphas + x) > 0);
        value = (vreal)((vmask)value | is_other);
        low = min_real(value, low);
        high = max_real(value, high);
        others |= is_other;
    }
    range->has_others |= any_set((vi32)others);
    for (int lane = 0; lane < LANES; lane++) {
        range->low = SFU_MIN(range->low, low[lane]);
        range->high = SFU_MAX(range->high, high[lane]);
    }
    for (; x < count; x++) {
        bool counts = fabs((double)row[x]) < limit && (!alphas || alphas[x] > 0);
        range->has_others |= !counts;
        range->low = counts ? SFU_MIN(range->low, row[x]) : range->low;
        range->high = counts ? SFU_MAX(range->high, row[x]) : range->high;
    }
}

static void weigh(const sfu_fit_pass *pass, void *pixels, size_t count) {
    size_t pitch = pass->pitch;
    sfu_fit_shape shape = pass->shape;
    int channels = shape.guides + (shape.is_self ? 0 : shape.colours);
    for (size_t x = 0; x < count; x += LANES) {
        vreal alpha = pass->has_alpha ? AT(pixels, SFU_ALPHA_PLANE) : ALL(1);
        vmask is_missing = is_nan(alpha), in_range = ~is_missing;
        for (int i = 0; i < channels; i++) {
            int plane = i < shape.guides ? i : colour_plane(shape, i - shape.guides);
            vreal value = AT(pixels, plane);
            is_missing |= is_nan(value);
            in_range &= abs_real(value) < ALL(pass->limit[plane]);
        }
        vmask counts = ~(alpha <= 0);
        if (pass->skips_nan)
            counts &= ~is_missing;
        SET(pixels, SFU_WEIGHT_PLANE, keep_real(counts & in_range, min_real(alpha, ALL(1))));
        SET(pixels, SFU_OUT_OF_RANGE_PLANE, keep_real(counts & ~in_range, ALL(1)));
    }
}

/* ---- Sums down the columns ---- */

INLINE void find_moments(sfu_fit_shape shape, bool is_weighted, const void *pixels, size_t pitch,
                         size_t x, vreal moments[MOST_SUMS]) {
    vreal weight = is_weighted ? AT(pixels, SFU_WEIGHT_PLANE) : ALL(1), guide[MOST];
    vmask counts = weight > 0;
    UNROLLED(i, shape.guides) {
        guide[i] = keep_real(counts, AT(pixels, SFU_GUIDE_PLANE + i));
        moments[i] = weight * guide[i];
        UNROLLED(j, i + 1) moments[shape.guides + pair(i, j)] = moments[i] * guide[j];
    }
    UNROLLED(c, !shape.is_self * shape.colours) {
        vreal colour = weight * keep_real(counts, AT(pixels, SFU_COLOUR_PLANE + c));
        moments[colour_moment(shape, c)] = colour;
        UNROLLED(i, shape.guides) moments[cross_moment(shape, i, c)] = colour * guide[i];
    }
    if (is_weighted) {
        moments[sfu_moment_planes(shape)] = weight;
        moments[sfu_moment_planes(shape) + 1] = AT(pixels, SFU_OUT_OF_RANGE_PLANE);
    }
}

INLINE void slide_as(sfu_fit_shape shape, bool is_weighted, const sfu_fit_pass *pass, void *moments,
                     const void *entering, const void *leaving, size_t count) {
    size_t pitch = pass->pitch;
    for (size_t x = 0; x < count; x += LANES) {
        vreal in[MOST_SUMS], out[MOST_SUMS];
        find_moments(shape, is_weighted, entering, pitch, x, in);
        find_moments(shape, is_weighted, leaving, pitch, x, out);
        EACH_SUM(i, sfu_all_moments(shape, is_weighted))
        SET(moments, i, AT(moments, i) + (in[i] - out[i]));
    }
}

static void slide(const sfu_fit_pass *pass, void *moments, const void *entering,
                  const void *leaving,
                  size_t count){CALL_FOR_SHAPE(slide_as, pass, moments, entering, leaving, count)}

/* ---- Sums along the row ---- */

/* Sets each carry to the sum of its first window, without that window's last column. */
OUT_OF_LINE
    void start_windows(const sfu_fit_pass *pass, const void *columns, int planes, vreal carries[]) {
    size_t pitch = pass->pitch, count = (size_t)pass->side - 1;
    for (int plane = 0; plane < planes; plane++) {
        vreal sums = {0}, total = {0};
        size_t x = 0;
        for (; x + LANES <= count; x += LANES)
            sums += AT(columns, plane);
        for (; x < count; x++)
            total += PLANE(columns, plane)[x];
        running_sum_real(sums, &total);
        carries[plane] = total;
    }
}

/* The sums of the windows that start at a vector of columns. Call it for each vector in turn. */
INLINE vreal next_windows(const real *columns, int32_t side, vreal *carry) {
    return running_sum_real(load_real(columns + side - 1) - load_real(columns - 1), carry);
}

/* ---- Fitting ---- */

/* A symmetric matrix as L D L^T, where L has ones on its diagonal. */
typedef struct factors {
    vreal lower[MOST][MOST], inverse_diagonal[MOST];
} factors;

/* Factors `covariance` + epsilon. No pivot is truly below epsilon, so rounding may not put it
 * there.
 */
INLINE factors factor(int size, const vreal covariance[], const vreal epsilon[]) {
    factors f;
    vreal scaled[MOST]; /* one row of L D */
    UNROLLED(i, size) UNROLLED(j, i + 1) {
        scaled[j] = covariance[pair(i, j)];
        UNROLLED(k, j) scaled[j] = fnma_real(scaled[k], f.lower[j][k], scaled[j]);
        if (j < i)
            f.lower[i][j] = scaled[j] * f.inverse_diagonal[j];
        else
            f.inverse_diagonal[i] = 1 / (max_real(scaled[i], ALL(0)) + epsilon[i]);
    }
    return f;
}

INLINE void solve(int size, const factors *f, vreal vector[]) {
    UNROLLED(i, size) UNROLLED(k, i) vector[i] = fnma_real(f->lower[i][k], vector[k], vector[i]);
    UNROLLED(back, size) {
        int i = size - 1 - back;
        vector[i] *= f->inverse_diagonal[i];
        UNROLLED(k, back)
        vector[i] = fnma_real(f->lower[i + 1 + k][i], vector[i + 1 + k], vector[i]);
    }
}

/* Turns the means of the moments into the slopes, the offsets, and the colours' means. */
INLINE void fit_windows(sfu_fit_shape shape, const vreal means[], const vreal epsilon[],
                        vreal fits[]) {
    vreal covariance[MOST * (MOST + 1) / 2];
    UNROLLED(i, shape.guides)
    UNROLLED(j, i + 1)
    covariance[pair(i, j)] = fnma_real(means[i], means[j], means[shape.guides + pair(i, j)]);
    factors f = factor(shape.guides, covariance, epsilon);
    UNROLLED(c, shape.colours) {
        vreal a[MOST], mean = means[colour_moment(shape, c)];
        UNROLLED(i, shape.guides)
        a[i] = fnma_real(means[i], mean, means[cross_moment(shape, i, c)]);
        solve(shape.guides, &f, a);
        UNROLLED(i, shape.guides) if (!shape.is_self || i >= c) fits[slope(shape, i, c)] = a[i];

        vreal offset = mean;
        UNROLLED(i, shape.guides) offset = fnma_real(fits[slope(shape, i, c)], means[i], offset);
        fits[sfu_slope_planes(shape) + c] = offset;
        fits[sfu_fit_planes(shape) + c] = mean;
    }
}

INLINE void fit_as(sfu_fit_shape shape, bool is_weighted, const sfu_fit_pass *pass, void *fits,
                   const void *moments, const void *centres, sfu_inverse_area area, double sign,
                   size_t count, const sfu_prefetch *prefetch) {
    const int planes = sfu_all_moments(shape, is_weighted), plain = sfu_moment_planes(shape);
    const int fit_planes = sfu_all_fits(shape, is_weighted);
    size_t pitch = pass->pitch;
    int32_t side = pass->side;
    vreal least_weight = ALL(LEAST_WEIGHT * pass->area), noise[MOST], least_epsilon[MOST];
    UNROLLED(i, shape.guides) {
        noise[i] = ALL(pass->noise[i] * pass->area);
        least_epsilon[i] = ALL(fmax(pass->epsilon, pass->noise[i]));
    }
    vreal first[MOST_SUMS], carries[MOST_SUMS];
    start_windows(pass, moments, planes, first);
    EACH_SUM(i, planes) carries[i] = first[i];

    for (size_t x = 0; x < count; x += LANES) {
        sfu_prefetch_samples(prefetch, x, LANES);
        vreal sums[MOST_SUMS], found[MOST_SUMS], epsilon[MOST];
        EACH_SUM(i, planes) sums[i] = next_windows(PLANE(moments, i) + x, side, &carries[i]);
        vreal inverse = is_weighted ? 1 / max_real(sums[plain], least_weight)
                                    : AT(area.across, 0) * ALL(area.down);
        EACH_SUM(i, plain) sums[i] *= inverse;
        UNROLLED(i, shape.guides)
        epsilon[i] =
            is_weighted ? max_real(noise[i] * inverse, least_epsilon[i]) : least_epsilon[i];
        fit_windows(shape, sums, epsilon, found);
        if (is_weighted) {
            vreal weight = AT(centres, SFU_WEIGHT_PLANE);
            vmask counts = (weight > 0) & (sums[plain] > least_weight);
            vmask spreads =
                (weight + AT(centres, SFU_OUT_OF_RANGE_PLANE) > 0) & (sums[plain + 1] > 0);
            found[fit_planes - 2] = ALL(1);
            EACH_SUM(i, fit_planes - 1) found[i] = keep_real(counts, weight * found[i]);
            found[fit_planes - 1] = keep_real(spreads, ALL(1));
        }
        EACH_SUM(i, fit_planes) SET(fits, i, fma_real(ALL(sign), found[i], AT(fits, i)));
    }
}

static void fit(const sfu_fit_pass *pass, void *fits, const void *moments, const void *centres,
                sfu_inverse_area area, double sign, size_t count, const sfu_prefetch *prefetch) {
    CALL_FOR_SHAPE(fit_as, pass, fits, moments, centres, area, sign, count, prefetch)
}

static void extend(const sfu_fit_pass *pass, void *fits, size_t first, size_t end, size_t count) {
    size_t pitch = pass->pitch;
    for (int plane = 0; plane < sfu_all_fits(pass->shape, pass->is_weighted); plane++) {
        real *row = PLANE(fits, plane);
        real left = row[first], right = pass->repeats_edge ? row[end - 1] : 0;
        for (size_t x = 0; pass->repeats_edge && x < first; x++)
            row[x] = left;
        for (size_t x = end; x < count; x += LANES)
            store_real(row + x, splat_real(right));
    }
}

/* ---- Applying the fits ---- */

/* Finishes one colour, given the sums of the fits and the sum of their values at the pixel. */
INLINE vreal weighted_result(sfu_fit_shape shape, const vreal sums[], int colour, vreal fitted,
                             vmask has_guide, vreal own, vreal shift, vreal outside,
                             vreal least_weight) {
    int planes = sfu_all_fits(shape, true);
    vreal weight = sums[planes - 2] + outside, inverse = 1 / weight;
    vreal sum = select_real(has_guide, fitted, sums[sfu_fit_planes(shape) + colour]);
    vreal result = fma_real(sum, inverse, shift * (1 - outside * inverse));
    vmask keeps = ~(weight > least_weight) | (~has_guide & ~is_nan(own));
    return select_real(sums[planes - 1] > 0, ALL(NAN), select_real(keeps, own + shift, result));
}

INLINE void apply_as(sfu_fit_shape shape, bool is_weighted, const sfu_fit_pass *pass, void *results,
                     const void *fits, const void *centres, sfu_inverse_area area, size_t count) {
    const int planes = sfu_all_fits(shape, is_weighted);
    const sfu_fit_pass settings = *pass; /* a copy, which the stores cannot alias */
    size_t pitch = settings.pitch;
    vreal first[MOST_SUMS], carries[MOST_SUMS];
    start_windows(pass, fits, planes, first);
    EACH_SUM(i, planes) carries[i] = first[i];

    for (size_t x = 0; x < count; x += LANES) {
        vreal sums[MOST_SUMS], guide[MOST], inverse = AT(area.across, 0) * ALL(area.down);
        EACH_SUM(i, planes) sums[i] = next_windows(PLANE(fits, i) + x, settings.side, &carries[i]);
        vreal outside = {0};
        if (is_weighted && settings.counts_outside) {
            outside = ALL(settings.area) - 1 / inverse;
            outside = keep_real(outside > ALL(0.5), outside);
        }
        vmask has_guide = ~(vmask){0};
        UNROLLED(i, shape.guides) {
            guide[i] = AT(centres, SFU_GUIDE_PLANE + i);
            has_guide &= abs_real(guide[i]) < ALL(INFINITY);
        }
        UNROLLED(c, shape.colours) {
            vreal sum = sums[sfu_slope_planes(shape) + c];
            vreal shift = ALL(settings.shift[colour_plane(shape, c)]);
            UNROLLED(i, shape.guides) sum = fma_real(sums[slope(shape, i, c)], guide[i], sum);
            SET(results, c,
                is_weighted ? weighted_result(shape, sums, c, sum, has_guide,
                                              AT(centres, colour_plane(shape, c)), shift, outside,
                                              ALL(LEAST_WEIGHT * settings.area))
                            : fma_real(sum, inverse, shift));
        }
    }
}

static void apply(const sfu_fit_pass *pass, void *results, const void *fits, const void *centres,
                  sfu_inverse_area area, size_t count) {
    CALL_FOR_SHAPE(apply_as, pass, results, fits, centres, area, count)
}

const sfu_guided_kernels REAL_KERNEL_TABLE(guided) = {measure, weigh, slide, fit, extend, apply};
