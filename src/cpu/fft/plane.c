/* A transform spreads a NaN over the whole tile, and so it does with rounding noise, in proportion
 * to the tile's peak. A scan of the range of the samples shows which of three cases holds:
 *
 * - Every window holds a sample of about the peak's size. Then one transform will do.
 * - Some samples are not finite. They are replaced by 0, and are counted in each window by a second
 *   correlation, which shows where NaN and infinities belong in the results.
 * - The magnitudes span too much. The samples are split into magnitude bands, which are filtered
 *   one by one. A band's result, and so its noise, goes only to outputs that weigh its samples. */
#include "cpu/fft/plane.h"

#include <float.h>
#include <math.h>

/* The scan finds the peak of blocks of up to this side. */
enum { BLOCK_SIDE = 8 };

/* Single precision counts up to this many samples with an error below a quarter. */
enum { MOST_FLOAT_TAPS = 200000 };

/* After this many bands have ended without a gap, each spans twice as many bits as the last, so
 * that a smooth fall through hundreds of powers of ten takes only a few more. */
enum { NARROW_BANDS = 3 };

void sfu_fft_correlator_set_up(sfu_fft_correlator *c, const sfu_fft_plan *plan, sfu_arena *arena) {
    c->plan = plan;
    for (size_t i = 0; i < SFU_COUNT(c->rows); i++)
        c->rows[i] = sfu_arena_take(arena, plan->layout.tile.width * sizeof(double));
    c->taps = sfu_arena_take(arena, sfu_fft_taps_bytes(&plan->layout));
    c->scratch = sfu_arena_take(arena, plan->transforms[true]->scratch_bytes);
    size_t bytes = sfu_fft_tile_bytes(plan->layout.tile, true);
    c->counts = sfu_arena_take(arena, bytes);
    c->signs = sfu_arena_take(arena, bytes);
    c->band = sfu_arena_take(arena, bytes);
    c->reach = sfu_arena_take(arena, bytes);
    c->band_sum = sfu_arena_take(arena, bytes);
    for (int role = 0; role < SFU_TAP_ROLES; role++)
        c->cached[role].values = sfu_arena_take(arena, bytes);
}

static size_t sample_count(const sfu_fft_correlator *c) {
    return (size_t)c->transform->pitch * c->transform->height;
}

static const void *spectrum_for(sfu_fft_correlator *c, int index, sfu_tap_role role) {
    const sfu_fft_plan *plan = c->plan;
    if (plan->spectra[index] && role == SFU_TAP_WEIGHT && c->is_double == plan->precision.is_double)
        return plan->spectra[index];
    const sfu_kernel *kernel = &plan->kernels[index];
    sfu_fft_spectrum *cached = &c->cached[role];
    if (cached->kernel != kernel || cached->piece.x != c->piece.x ||
        cached->piece.y != c->piece.y || cached->is_double != c->is_double) {
        *cached = (sfu_fft_spectrum){kernel, c->piece, c->is_double, cached->values};
        const double *taps = sfu_fft_fold_taps(&plan->layout, kernel, c->piece, role, c->taps);
        sfu_fft_spectrum_fill(c->transform, taps, (sfu_size){c->piece.width, c->piece.height},
                              c->scratch, cached->values);
    }
    return cached->values;
}

void sfu_fft_correlate(sfu_fft_correlator *c, int kernel, sfu_tap_role role, void *tile) {
    if (!sfu_worker_is_cancelled(c->thread))
        c->transform->kernels->correlate(c->transform, tile, c->scratch,
                                         spectrum_for(c, kernel, role));
}

/* ---- The range scan ---- */

static sfu_fft_range scan_rect(const sfu_fft_correlator *c, const void *tile, sfu_rect rect,
                               sfu_size block) {
    return c->range->scan(sfu_fft_at(c->transform, tile, rect.x, rect.y), c->transform->pitch,
                          (sfu_size){rect.width, rect.height}, block, c->rows[0]);
}

double sfu_fft_least_result(const sfu_fft_correlator *c, const void *tile) {
    sfu_rect results = {0, 0, c->outputs.width, c->outputs.height};
    return scan_rect(c, tile, results, (sfu_size){1, 1}).floor;
}

/* Small enough that every window holds a whole block. It is also small beside the image, or the
 * border could repeat one outlier into every block. */
static sfu_size block_size(const sfu_fft_correlator *c) {
    sfu_size image = c->plan->operation->format.size;
    return (sfu_size){
        SFU_CLAMP(image.width / 4, 1, SFU_MIN(BLOCK_SIDE, c->piece.width)),
        SFU_CLAMP(image.height / 4, 1, SFU_MIN(BLOCK_SIDE, (c->piece.height + 1) / 2))};
}

static sfu_fft_range scan_plane(const sfu_fft_correlator *c, const sfu_fft_plane *plane) {
    const sfu_format *format = &c->plan->operation->format;
    sfu_rect inputs = sfu_fft_inputs(c), whole = {0, 0, inputs.width, inputs.height};
    sfu_size block = block_size(c);
    sfu_fft_range range = scan_rect(c, plane->samples, whole, block);

    /* Every window reaches into the image, so blocks of the zeros around it can be ignored. */
    sfu_rect image = {-inputs.x, -inputs.y, format->size.width, format->size.height};
    sfu_rect inside = sfu_rect_intersect(whole, image);
    if (range.floor == 0 && !sfu_rect_is_empty(inside) && !sfu_rect_contains(image, whole) &&
        (format->border == SFU_BORDER_ZERO || format->border == SFU_BORDER_RENORMALIZE)) {
        block.width = SFU_CLAMP(inside.width / 4, 1, block.width);
        block.height = SFU_CLAMP(inside.height / 4, 1, block.height);
        range.floor = scan_rect(c, plane->samples, inside, block).floor;
    }
    return range;
}

/* ---- Magnitude bands, always in double precision ---- */

typedef struct band_cursor {
    sfu_fft_band band;
    sfu_fft_gap gap; /* at its lower end */
    int bits;        /* the most that the next band may span */
    int full_bands;  /* how many have ended at that limit, and not at a gap */
    bool everywhere; /* every window holds a sample of this band, or a larger one */
} band_cursor;

/* Copies the next band to `c->band`: from the largest remaining magnitude down to a gap. */
static void next_band(const sfu_fft_correlator *c, const void *samples, double floor,
                      band_cursor *at) {
    int gap_bits = c->plan->precision.range[true];
    double top = at->gap.below, lowest = ldexp(top, -at->bits);
    sfu_fft_band *band = &at->band;
    *band =
        (sfu_fft_band){ldexp(top, -gap_bits), top, ldexp(1, SFU_CLAMP(ilogb(top), -1021, 1021))};
    for (;;) {
        at->everywhere = floor > 0 && floor >= band->low;
        if (at->everywhere)
            band->low = 0;
        at->gap = c->range->extract_band(c->band, samples, *band, sample_count(c));
        band->low = ldexp(at->gap.above, -gap_bits);
        if (at->gap.below == 0 || at->gap.below < band->low)
            return;
        if (at->gap.below < lowest) {
            if (++at->full_bands >= NARROW_BANDS)
                at->bits *= 2;
            return;
        }
        band->low = fmax(band->low, lowest);
    }
}

static void filter_band(sfu_fft_correlator *c, int index, const band_cursor *at, double least,
                        double *results) {
    const sfu_kernel *kernel = &c->plan->kernels[index];
    double *values = c->band, *reach = values;
    double threshold = -INFINITY, unit = at->band.unit;
    if (!at->everywhere) {
        /* If nothing cancels and the least product is above the noise, the result itself shows
         * which outputs the band reaches. Otherwise its samples are counted in each window. */
        threshold = at->gap.above / unit * kernel->smallest / 2;
        double noise = sfu_fft_noise(true) * kernel->absolute_sum * (at->band.high / unit);
        if (least < 0 || threshold <= noise) {
            reach = c->reach;
            threshold = 0.5;
            for (size_t i = 0, count = sample_count(c); i < count; i++)
                reach[i] = values[i] != 0 ? 1.0 : 0.0;
            sfu_fft_correlate(c, index, SFU_TAP_SUPPORT, reach);
        }
    }
    sfu_fft_correlate(c, index, SFU_TAP_WEIGHT, values);
    c->range->mask_results(results, values, reach, threshold, unit, least, sfu_fft_result_count(c));
}

/* An output is exactly 0 if it weighs only zeros. Any other is at least `least`, which is negative
 * if products may cancel. */
static void filter_in_bands(sfu_fft_correlator *c, const sfu_fft_plane *plane, sfu_fft_range range,
                            double least) {
    band_cursor at = {.gap.below = range.peak, .bits = c->plan->precision.band_bits};
    for (int index = 0; at.gap.below > 0; index++) {
        next_band(c, plane->samples, range.floor, &at);
        /* Results may replace the samples only when the last band has been copied out. */
        bool is_last = at.gap.below == 0;
        double *results = is_last ? plane->samples : index ? c->band : c->band_sum;
        filter_band(c, plane->kernel, &at, least, results);
        if (index > 0)
            c->range->add(is_last ? results : c->band_sum, is_last ? c->band_sum : results,
                          sfu_fft_result_count(c));
    }
}

/* ---- Choosing among the cases ---- */

static bool suits_one_transform(const sfu_fft_correlator *c, const sfu_kernel *kernel,
                                sfu_fft_range range) {
    /* The sum of a whole tile must not overflow, and small products must not underflow. */
    double limit = c->is_double ? 1e280 : 1e28;
    return range.floor >= ldexp(range.peak, -c->plan->precision.range[c->is_double]) &&
           range.peak * fmax(kernel->absolute_sum, 1) < limit &&
           range.peak * fmin(kernel->absolute_sum, 1) > 1e8 / limit;
}

static bool filter_finite(sfu_fft_correlator *c, sfu_fft_plane *plane, sfu_fft_range range) {
    const sfu_kernel *kernel = &c->plan->kernels[plane->kernel];
    plane->peak = fmax(plane->peak, range.peak);
    if (range.peak == 0)
        return true;

    /* A divisor that is smaller than the noise must not be taken for an exact 0. */
    double least = c->is_double && plane->is_divisor ? DBL_MIN : 0;
    if (range.has_negative || kernel->has_negative)
        least = -INFINITY;
    if (suits_one_transform(c, kernel, range)) {
        void *samples = plane->samples;
        sfu_fft_correlate(c, plane->kernel, SFU_TAP_WEIGHT, samples);
        if (least >= 0)
            c->range->mask_results(samples, samples, samples, -INFINITY, 1, least,
                                   sfu_fft_result_count(c));
        return true;
    }
    if (c->is_double)
        filter_in_bands(c, plane, range, least);
    return c->is_double;
}

/* Whether every output is sure to give all the samples of some block a weight that is not 0. */
static bool weighs_whole_block(const sfu_fft_correlator *c, const sfu_kernel *kernel) {
    if (kernel->taps == (int64_t)kernel->width * kernel->height)
        return true;
    sfu_size piece = c->plan->layout.piece, block = block_size(c);
    if (piece.width < kernel->width || piece.height < kernel->height)
        return false;
    sfu_size solid = {block.width, 2 * block.height - 1};
    for (int32_t i = 0; i < solid.height; i++)
        for (int32_t j = 0; j < solid.width; j++)
            if (sfu_kernel_weight(kernel, (kernel->width - solid.width) / 2 + j,
                                  (kernel->height - solid.height) / 2 + i) == 0)
                return false;
    return true;
}

/* `floor` is from the scan in which non-finite samples counted as infinite. */
static bool filter_non_finite(sfu_fft_correlator *c, sfu_fft_plane *plane, double floor) {
    const sfu_kernel *kernel = &c->plan->kernels[plane->kernel];
    if (!c->is_double && kernel->taps > MOST_FLOAT_TAPS)
        return false;
    bool has_infinity =
        c->range->remove_non_finite(plane->samples, c->counts, c->signs, sample_count(c));
    sfu_fft_correlate(c, plane->kernel, SFU_TAP_SUPPORT, c->counts);
    bool any_finite_output = sfu_fft_least_result(c, c->counts) < 0.5;
    if (any_finite_output) {
        sfu_fft_range range = scan_plane(c, plane);
        /* An output that weighs a non-finite sample is non-finite, whatever the noise. So the
         * blocks that hold such a sample need not lower the floor, although they now hold zeros. */
        if (weighs_whole_block(c, kernel))
            range.floor = fmin(floor, range.peak);
        if (!filter_finite(c, plane, range))
            return false;
    }
    if (has_infinity)
        sfu_fft_correlate(c, plane->kernel, SFU_TAP_SIGN, c->signs);
    c->range->restore_non_finite(plane->samples, c->counts, has_infinity ? c->signs : NULL,
                                 sfu_fft_result_count(c));
    return true;
}

bool sfu_fft_is_even(const sfu_fft_correlator *c, const sfu_fft_plane *plane) {
    return suits_one_transform(c, &c->plan->kernels[plane->kernel], scan_plane(c, plane));
}

bool sfu_fft_filter_plane(sfu_fft_correlator *c, sfu_fft_plane *plane) {
    sfu_fft_range range = scan_plane(c, plane);
    if (plane->is_even)
        range.floor = range.peak;
    return isinf(range.peak) ? filter_non_finite(c, plane, range.floor)
                             : filter_finite(c, plane, range);
}
