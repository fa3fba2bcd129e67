#include "cpu/bilateral/bilateral_simd.h"

#include <math.h>

#include "cpu/simd/real.h"

/* A real from FIXED_POINT to twice that holds, in its mantissa, a fixed-point number whose whole
 * part is as wide as the exponent's field. */
#if REAL_BITS == 32
typedef vu32 vbits;
enum { EXPONENT_BITS = 8 };
#else
typedef vu64 vbits;
enum { EXPONENT_BITS = 11 };
#endif
enum { FIXED_POINT = 1 << EXPONENT_BITS, EXPONENT_BIAS = FIXED_POINT / 2 - 1 };

/* Up to so many colours are summed in registers. */
enum { FEW_COLOURS = 4 };

#define ALL(value) splat_real((real)(value))

INLINE vmask is_nan(vreal value) {
    return ~(value <= ALL(INFINITY));
}

/* 2^t, given t + EXPONENT_BIAS + FIXED_POINT, for t <= 0. It is exactly 0 below the normal numbers,
 * and for NaN. The whole part of t becomes the exponent, and its fraction the mantissa m, for which
 * a minimax polynomial gives 2^(m - 1). */
INLINE vreal power_of_two(vreal offset_exponent, bool is_rough) {
    static const double rough[] = {0.337186592, -0.0167341563, 0.681271841};
    static const double fine[] = {0.0135341703, -0.00212516347, 0.166613141, 0.312016396,
                                  0.509964047};
    vbits bits = (vbits)max_real(offset_exponent, ALL(FIXED_POINT)) << EXPONENT_BITS;

    /* No exponent here has a bit that the exponent of 1 lacks. The sign may be either. */
    vreal minus_m = (vreal)(bits | (vbits)ALL(-1));
    const double *terms = is_rough ? rough : fine;
    const int degree = is_rough ? 2 : 4;
    vreal sum = ALL(terms[0]);
    UNROLLED(i, degree) sum = fnma_real(sum, minus_m, ALL(terms[i + 1]));
    return sum * (vreal)(bits & (vbits)ALL(INFINITY));
}

static void prepare_tap(void *tap, double exponent) {
    *(real *)tap = (real)(FIXED_POINT + EXPONENT_BIAS - fmin(exponent, EXPONENT_BIAS));
}

static void weigh(void *const planes[], int colours, const void *alpha, bool skips_nan,
                  size_t count) {
    for (size_t x = 0; x < count; x += LANES) {
        vreal weight = alpha ? load_real((const real *)alpha + x) : ALL(1);
        vmask counts = skips_nan ? weight > 0 : ~(weight <= 0);
        for (int c = 0; skips_nan && c < colours; c++) {
            vreal value = load_real((real *)planes[c] + x);
            counts &= ~is_nan(value);
        }
        for (int c = 0; c < colours; c++)
            store_real((real *)planes[c] + x, keep_real(counts, load_real((real *)planes[c] + x)));
        store_real((real *)planes[colours] + x,
                   keep_real(counts, select_real(weight > 1, ALL(1), weight)));
    }
}

static void start(const sfu_range_filter *filter, void *sums, const void *pixels, size_t count) {
    size_t pitch = filter->plane_pitch / sizeof(real), last = (size_t)filter->colours * pitch;
    for (size_t plane = 0; plane < last; plane += pitch)
        memset((real *)sums + plane, 0, count * sizeof(real));
    for (size_t x = last; x < last + count; x += LANES)
        store_real((real *)sums + x,
                   filter->has_weights ? load_real((const real *)pixels + x) : ALL(1));
}

/* The constants of one version of the loops. */
typedef struct variant {
    int colours;
    bool is_few, has_weights, is_rough;
} variant;

/* A vector of pixels with their sums. Few colours are held in registers, and more in their rows. */
typedef struct centre {
    const real *pixels;
    real *sums;
    size_t pitch;
    vreal few_colours[FEW_COLOURS], few_sums[FEW_COLOURS], total;
} centre;

INLINE centre load_centre(variant v, const real *pixels, real *sums, size_t pitch) {
    centre own = {pixels, sums, pitch, .total = load_real(sums + v.colours * pitch)};
    for (int c = 0; v.is_few && c < v.colours; c++) {
        own.few_colours[c] = load_real(pixels + c * pitch);
        own.few_sums[c] = load_real(sums + c * pitch);
    }
    return own;
}

INLINE void store_centre(variant v, const centre *own) {
    for (int c = 0; v.is_few && c < v.colours; c++)
        store_real(own->sums + c * own->pitch, own->few_sums[c]);
    store_real(own->sums + v.colours * own->pitch, own->total);
}

INLINE vreal own_colour(variant v, const centre *own, int c) {
    return v.is_few ? own->few_colours[c] : load_real(own->pixels + c * own->pitch);
}

INLINE vreal difference(variant v, const centre *own, const real *other, int c) {
    return load_real(other + c * own->pitch) - own_colour(v, own, c);
}

INLINE void add_to_sum(variant v, centre *own, int c, vreal weight, vreal value) {
    real *sum = own->sums + c * own->pitch;
    if (v.is_few)
        own->few_sums[c] = fma_real(weight, value, own->few_sums[c]);
    else
        store_real(sum, fma_real(weight, value, load_real(sum)));
}

INLINE vreal pair_weight(variant v, const centre *own, const real *other, vreal tap, vreal range) {
    vreal step = difference(v, own, other, 0);
    vreal sum = v.is_rough ? fnma_real(step, step, tap) : step * step;
    for (int c = 1; c < v.colours; c++) {
        step = difference(v, own, other, c);
        sum = v.is_rough ? fnma_real(step, step, sum) : fma_real(step, step, sum);
    }
    vreal exponent = v.is_rough ? sum : fnma_real(sum, range, tap);
    if (v.has_weights) {
        /* A pixel without weight has no colour to compare. */
        size_t plane = v.colours * own->pitch;
        vmask compares = (load_real(own->pixels + plane) != 0) & (load_real(other + plane) != 0);
        exponent = select_real(compares, exponent, tap);
    }
    return power_of_two(exponent, v.is_rough);
}

/* Finds and stores the pairs' weights, and adds the lower pixels to the upper ones' sums. */
INLINE void add_lower(variant v, sfu_range_filter filter, sfu_row_pair pair, ptrdiff_t count) {
    const size_t pitch = filter.plane_pitch / sizeof(real);
    const vreal range = ALL(filter.range);
    for (ptrdiff_t x = -pair.last; x < count + pair.last; x += LANES) {
        centre own =
            load_centre(v, (const real *)pair.upper + x, (real *)pair.upper_sums + x, pitch);
        const real *other = (const real *)pair.lower + x + pair.first, *tap = pair.taps;
        char *stored = (char *)((real *)filter.weights + pair.last + x);
        for (int32_t left = pair.last - pair.first; left >= 0; left--, other++) {
            vreal weight = pair_weight(v, &own, other, splat_real(*tap++), range);
            vreal steps[FEW_COLOURS];
            for (int c = 0; v.is_few && c < v.colours; c++)
                steps[c] = difference(v, &own, other, c);
            store_real(stored, weight);
            stored += filter.weights_pitch;
            if (v.has_weights)
                weight *= load_real(other + v.colours * pitch);
            own.total += weight;
            for (int c = 0; c < v.colours; c++)
                add_to_sum(v, &own, c, weight, v.is_few ? steps[c] : difference(v, &own, other, c));
        }
        store_centre(v, &own);
    }
}

/* Adds the upper pixels to the lower ones' sums, by the stored weights. Differences keep a flat
 * area exact at any magnitude. Rough results can do without, and subtract the pixel's own colour
 * once. */
INLINE void add_upper(variant v, sfu_range_filter filter, sfu_row_pair pair, ptrdiff_t count) {
    const size_t pitch = filter.plane_pitch / sizeof(real);
    for (ptrdiff_t x = 0; x < count; x += LANES) {
        centre own =
            load_centre(v, (const real *)pair.lower + x, (real *)pair.lower_sums + x, pitch);
        const real *other = (const real *)pair.upper + x - pair.first;
        const char *stored = (char *)((real *)filter.weights + pair.last + x - pair.first);
        vreal total = {0};
        for (int32_t left = pair.last - pair.first; left >= 0; left--, other--) {
            vreal weight = load_real(stored);
            stored += filter.weights_pitch - sizeof(real);
            if (v.has_weights)
                weight *= load_real(other + v.colours * pitch);
            total += weight;
            for (int c = 0; c < v.colours; c++)
                add_to_sum(v, &own, c, weight,
                           v.is_rough ? load_real(other + c * pitch)
                                      : difference(v, &own, other, c));
        }
        for (int c = 0; v.is_rough && c < v.colours; c++)
            add_to_sum(v, &own, c, -total, own_colour(v, &own, c));
        own.total += total;
        store_centre(v, &own);
    }
}

INLINE void add_pairs_of(int colours, bool is_few, const sfu_range_filter *filter,
                         sfu_row_pair pair, size_t count) {
    UNROLLED(has_weights, 2) UNROLLED(is_rough, 1 + (REAL_BITS == 32)) {
        if (filter->has_weights != has_weights || filter->is_rough != is_rough)
            continue;
        add_lower((variant){colours, is_few, has_weights, is_rough}, *filter, pair,
                  (ptrdiff_t)count);
        add_upper((variant){colours, is_few, has_weights, is_rough}, *filter, pair,
                  (ptrdiff_t)count);
    }
}

static void add_pairs(const sfu_range_filter *filter, sfu_row_pair pair, size_t count) {
    UNROLLED(fewer, FEW_COLOURS) {
        if (filter->colours == fewer + 1)
            add_pairs_of(fewer + 1, true, filter, pair, count);
    }
    if (filter->colours > FEW_COLOURS)
        add_pairs_of(filter->colours, false, filter, pair, count);
}

static void finish(const sfu_range_filter *filter, void *sums, const void *pixels, size_t count) {
    size_t pitch = filter->plane_pitch / sizeof(real), last = (size_t)filter->colours * pitch;
    vreal scale = ALL(filter->is_rough ? 1 / sqrt(filter->range) : 1);
    for (size_t x = 0; x < count; x += LANES) {
        real *sum = (real *)sums + x;
        const real *own = (const real *)pixels + x;

        /* A sample that is not finite has made its own sum NaN, which this passes on to all. */
        vreal total = load_real(sum + last);
        for (size_t plane = 0; plane < last; plane += pitch)
            total = fma_real(load_real(sum + plane), ALL(0), total);
        for (size_t plane = 0; plane < last; plane += pitch)
            store_real(sum + plane,
                       (load_real(own + plane) + load_real(sum + plane) / total) * scale);
    }
}

static void keep_own(void *result, const void *own, const void *weights, size_t count) {
    for (size_t x = 0; x < count; x += LANES) {
        vreal sample = load_real((const real *)own + x);
        vmask keeps = (load_real((const real *)weights + x) == 0) & ~is_nan(sample);
        store_real((real *)result + x, select_real(keeps, sample, load_real((real *)result + x)));
    }
}

const sfu_bilateral_kernels REAL_KERNEL_TABLE(bilateral) = {prepare_tap, weigh,  start,
                                                            add_pairs,   finish, keep_own};
