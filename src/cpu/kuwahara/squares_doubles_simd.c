#include "cpu/kuwahara/squares_doubles_simd.h"

#include <math.h>

#include "cpu/simd/simd.h"

/* To a nearest whole number, for magnitudes under 2^51. */
INLINE vf64 nearest(vf64 value) {
    return (value + 0x1.8p52) - 0x1.8p52;
}

/* ---- Guides ---- */

static void round_colours(const sfu_square_planes *planes, double *row, int32_t count) {
    for (int c = 0; c < planes->colours; c++) {
        const double *from = row + c * planes->stride;
        double *to = row + (planes->channels + c) * planes->stride;
        for (int32_t x = 0; x < count; x += LANES64)
            store_f64(to + x, nearest(load_f64(from + x)));
    }
}

static void value(const sfu_square_planes *given, double *row, int32_t count) {
    const sfu_square_planes planes = *given;
    for (int32_t x = 0; x < count; x += LANES64) {
        vf64 largest = splat_f64(-INFINITY);
        for (int c = 0; c < planes.colours; c++)
            largest = max_f64(load_f64(row + c * planes.stride + x), largest);
        store_f64(row + planes.first_guide * planes.stride + x,
                  planes.whole ? nearest(largest) : largest);
    }
}

static void luma(const sfu_square_planes *given, double *row, int32_t count) {
    const sfu_square_planes planes = *given;
    static const double weights[3] = {54 / 256.0, 183 / 256.0, 19 / 256.0};
    ptrdiff_t step = planes.colours < 3 ? 0 : planes.stride;
    for (int32_t x = 0; x < count; x += LANES64) {
        vf64 sum = {0};
        UNROLL for (int c = 0; c < 3; c++) {
            vf64 colour = load_f64(row + c * step + x);
            sum += weights[c] * (planes.whole ? nearest(colour) : colour);
        }
        store_f64(row + planes.first_guide * planes.stride + x,
                  planes.whole ? nearest(sum + 0x1p-9) : sum);
    }
}

static void energy(const sfu_square_planes *given, double *row, int32_t count) {
    const sfu_square_planes planes = *given;
    /* Channels that are no guides add 0 times their samples, which passes on NaN and infinity. */
    int unseen = planes.finite || planes.first_guide == 0 ? 0 : planes.channels;
    double *to = row + planes.first_energy * planes.stride;
    for (int first = 0; first < planes.guides; first += SFU_GUIDES_PER_ENERGY) {
        const double *guides = row + (planes.first_guide + first) * planes.stride;
        int left = planes.guides - first;
        int group = left < SFU_GUIDES_PER_ENERGY ? left : SFU_GUIDES_PER_ENERGY;
        for (int32_t x = 0; x < count; x += LANES64) {
            vf64 sum = {0};
            for (int g = 0; g < group; g++) {
                vf64 guide = load_f64(guides + g * planes.stride + x);
                sum = fma_f64(guide, guide, sum);
            }
            for (int c = 0; c < unseen; c++)
                sum = fma_f64(load_f64(row + c * planes.stride + x), splat_f64(0), sum);
            store_f64(to + x, sum);
        }
        to += planes.stride;
    }
}

/* ---- Sums ---- */

static void sum_down(const double *earlier, const double *entering, const double *suffix,
                     double *prefix, double *columns, int32_t count) {
    for (int32_t x = 0; x < count; x += LANES64) {
        vf64 sum = load_f64(earlier + x) + load_f64(entering + x);
        store_f64(prefix + x, sum);
        store_f64(columns + x, sum + load_f64(suffix + x));
    }
}

INLINE void add_terms(const double *const given[], int terms, double *sum, int32_t count) {
    const double *rows[SFU_MAX_TERMS];
    memcpy(rows, given, terms * sizeof *rows);
    for (int32_t x = 0; x < count; x += LANES64) {
        vf64 total = load_f64(rows[0] + x);
        UNROLL for (int i = 1; i < terms; i++) total += load_f64(rows[i] + x);
        store_f64(sum + x, total);
    }
}

static void add(const double *const rows[], int terms, double *sum, int32_t count) {
    UNROLL for (int constant = 1; constant <= SFU_MAX_TERMS; constant++) {
        if (terms == constant)
            add_terms(rows, constant, sum, count);
    }
}

/* A run is some whole vectors' lengths and a rest. The sum over one vector's length is found once,
 * and is kept in `runs` for the later outputs that cover it. */
INLINE void add_neighbours_of(int side, const double *row, double *sum, int32_t count) {
    const int whole = side / LANES64, rest = side % LANES64;
    vf64 runs[SFU_MAX_TERMS / LANES64 + 1] = {0};
    for (int32_t x = -whole * LANES64; x < count; x += LANES64) {
        const double *next = row + x + whole * LANES64;
        vf64 run = load_f64(next), total = rest ? run : runs[0];
        UNROLL for (int i = 1; i < LANES64; i++) {
            run += load_f64(next + i);
            total = i < rest ? run : total;
        }
        runs[whole] = run;
        UNROLL for (int i = 0; i < whole; i++) {
            if (i > 0 || rest)
                total += runs[i];
            runs[i] = runs[i + 1];
        }
        if (x >= 0)
            store_f64(sum + x, total);
    }
}

static void add_neighbours(const double *row, int side, double *sum, int32_t count) {
    UNROLL for (int constant = 1; constant <= SFU_MAX_TERMS; constant++) {
        if (side == constant)
            add_neighbours_of(constant, row, sum, count);
    }
}

/* ---- Variances ---- */

INLINE vf64 area_of(const sfu_double_squares *squares, int32_t x) {
    return load_f64(squares->widths + x) * squares->height;
}

/* The score without cancellation, so with a small relative error. Subtracting a whole number m
 * near the mean from a guide leaves r = S - m n of its sum S, and takes m (S + r) off the energy.
 * Both steps are exact. */
INLINE vf64 large_score(const sfu_square_planes *planes, const double *sums, vf64 area,
                        vf64 inverse) {
    vf64 energy_left = {0}, remainders = {0};
    for (int first = 0; first < planes->guides; first += SFU_GUIDES_PER_ENERGY) {
        int plane = planes->first_energy + first / SFU_GUIDES_PER_ENERGY;
        vf64 energy = load_f64(sums + plane * planes->stride);
        for (int g = first; g < planes->guides && g < first + SFU_GUIDES_PER_ENERGY; g++) {
            vf64 sum = load_f64(sums + (planes->first_guide + g) * planes->stride);
            vf64 middle = nearest(sum * inverse), remainder = fnma_f64(middle, area, sum);
            energy = fnma_f64(middle, sum + remainder, energy);
            remainders = fma_f64(remainder, remainder, remainders);
        }
        energy_left += energy;
    }
    return energy_left * area - remainders;
}

INLINE vf64 plain_score(const sfu_square_planes *planes, const double *sums, vf64 area) {
    const double *energies = sums + planes->first_energy * planes->stride;
    vf64 energy = load_f64(energies);
    for (int g = SFU_GUIDES_PER_ENERGY; g < planes->guides; g += SFU_GUIDES_PER_ENERGY)
        energy += load_f64(energies += planes->stride);
    energy *= area;
    vf64 score = energy;
    for (int g = 0; g < planes->guides; g++) {
        vf64 sum = load_f64(sums + (planes->first_guide + g) * planes->stride);
        score = fnma_f64(sum, sum, score);
    }
    return (vf64)((vi64)score & ~(score < energy * planes->noise));
}

INLINE void measure_squares(sfu_square_planes planes, sfu_double_squares squares, bool uniform,
                            double common_area, int32_t first, int32_t end) {
    for (int32_t x = first; x < end; x += LANES64) {
        vf64 area = uniform ? splat_f64(common_area) : area_of(&squares, x), inverse = 1 / area;
        vf64 score = !uniform && planes.large
                         ? large_score(&planes, squares.sums + x, area, inverse)
                         : plain_score(&planes, squares.sums + x, area);
        /* NaN, which an empty square gives too, becomes infinity. */
        store_f64(squares.variances + x, min_f64(score * (inverse * inverse), splat_f64(INFINITY)));
    }
}

/* Calls an inline function on a copy of `planes` in which `field` is a constant, if it is small. */
#define WITH_CONSTANT(planes, field, function, ...)                                                \
    sfu_square_planes copy = *(planes);                                                            \
    UNROLL for (int constant = 1; constant <= 4; constant++) {                                     \
        if ((planes)->field == constant) {                                                         \
            copy.field = constant;                                                                 \
            function(copy, __VA_ARGS__);                                                           \
        }                                                                                          \
    }                                                                                              \
    if ((planes)->field > 4)                                                                       \
    function(*(planes), __VA_ARGS__)

static void measure(const sfu_square_planes *planes, const sfu_double_squares *squares, double area,
                    int32_t first, int32_t end) {
    if (area > 0) {
        WITH_CONSTANT(planes, guides, measure_squares, *squares, true, area, first, end);
    } else {
        measure_squares(*planes, *squares, false, 0, first, end);
    }
}

/* ---- The choice ---- */

typedef struct candidate {
    vf64 variance, area;
} candidate;

/* Whether rounding could have changed the order of two variances. Their relative error is under
 * 2^-50. Between squares of one area, the order is exact while scores are under 2^50. */
INLINE vi64 too_close(candidate a, candidate b) {
    vf64 margin = b.variance * 0x1p-48, difference = a.variance - b.variance;
    return (difference < margin) & (-difference < margin) &
           ((a.area != b.area) | (b.variance * b.area * b.area > 0x1p49));
}

INLINE candidate better(candidate earlier, candidate later, double allowance, vi64 *stays,
                        vi64 *close) {
    *stays = earlier.variance * allowance < later.variance;
    *close |= too_close(earlier, later);
    return (candidate){select_f64(*stays, earlier.variance, later.variance),
                       select_f64(*stays, earlier.area, later.area)};
}

INLINE void choose_among(sfu_square_planes planes, const sfu_double_squares given[4], bool uniform,
                         double common_area, double *means, int64_t *undecided, int32_t first,
                         int32_t end, vi64 *any) {
    const sfu_double_squares four[4] = {given[0], given[1], given[2], given[3]};
    double allowance = 1 + planes.tolerance;
    for (int32_t x = first; x < end; x += LANES64) {
        candidate each[4];
        UNROLLED(i, 4) {
            each[i] = (candidate){load_f64(four[i].variances + x), area_of(&four[i], x)};
        }
        vi64 stays[3], close = {0};
        candidate upper = better(each[0], each[1], allowance, &stays[0], &close);
        candidate lower = better(each[2], each[3], allowance, &stays[1], &close);
        candidate best = better(upper, lower, allowance, &stays[2], &close);
        vi64 open = best.variance == INFINITY;
        if (!uniform && planes.whole)
            open |= close;
        store_i64(undecided + x, open);
        *any |= open;

        vf64 area = uniform ? splat_f64(common_area) : best.area, inverse = 1 / area;
        for (int c = 0; c < planes.channels; c++) {
            ptrdiff_t at = c * planes.stride + x;
            vf64 sum = select_f64(
                stays[2],
                select_f64(stays[0], load_f64(four[0].sums + at), load_f64(four[1].sums + at)),
                select_f64(stays[1], load_f64(four[2].sums + at), load_f64(four[3].sums + at)));
            store_f64(means + at, planes.divide ? sum / area : sum * inverse + planes.bias);
        }
    }
}

static bool choose(const sfu_square_planes *planes, const sfu_double_squares four[4], double area,
                   double *means, int64_t *undecided, int32_t first, int32_t end) {
    vi64 any = {0};
    if (area > 0) {
        WITH_CONSTANT(planes, channels, choose_among, four, true, area, means, undecided, first,
                      end, &any);
    } else {
        choose_among(*planes, four, false, 0, means, undecided, first, end, &any);
    }
    return any_set((vi32)any);
}

static void copy_where(const int64_t *mask, const double *from, double *to, int32_t count) {
    for (int32_t x = 0; x < count; x += LANES64)
        store_f64(to + x, select_f64(load_i64(mask + x), load_f64(from + x), load_f64(to + x)));
}

const sfu_double_squares_kernels KERNEL_TABLE(double_squares) = {
    round_colours, value, luma, energy, sum_down, add, add_neighbours, measure, choose, copy_where};
