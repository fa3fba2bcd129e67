#include "cpu/fft/ill_conditioned.h"

#include <math.h>
#include <string.h>

/* The error bounds apply to colour times alpha, so a division by alpha alone never breaks them. The
 * error of the straight colour may exceed them by this factor. */
#define ALPHA_ALLOWANCE 64

_Static_assert(SFU_FFT_SUM_VECTORS *SFU_MAX_VECTOR_BYTES <= SFU_SLACK, "sums overrun their rows");

/* The least share of the kernel's weight that may be divided by. */
static double least_share(const sfu_fft_correlator *c) {
    return fmin(1 / c->plan->precision.headroom[c->is_double], 1);
}

/* The sum of the weights that the transform is given. */
static double folded_sum(const sfu_format *format, const sfu_kernel *kernel) {
    if (format->border != SFU_BORDER_RENORMALIZE)
        return kernel->absolute_sum;
    sfu_size size = format->size;
    return sfu_kernel_inside(kernel, (sfu_size){2 * size.width - 1, 2 * size.height - 1},
                             size.width - 1, size.height - 1);
}

static size_t flag_index(const sfu_fft_correlator *c, int32_t x, int32_t y) {
    return (size_t)y * c->plan->layout.step.width + x;
}

/* Bisects `rect` to find the outputs with some weight inside the image, but less than `least`.
 * Without flags, it stops at the first. */
static bool find_cut_windows(const sfu_fft_correlator *c, const sfu_kernel *kernel, double least,
                             sfu_rect rect, uint8_t *flags) {
    /* The weights that fall inside for every output of the rectangle. */
    sfu_size size = c->plan->operation->format.size;
    sfu_size shrunk = {size.width - rect.width + 1, size.height - rect.height + 1};
    double inside = sfu_kernel_inside(kernel, shrunk, rect.x, rect.y);
    if (inside >= least)
        return false;
    if (rect.width == 1 && rect.height == 1) {
        if (flags && inside > 0)
            flags[flag_index(c, rect.x - c->outputs.x, rect.y - c->outputs.y)] = 1;
        return inside > 0;
    }
    sfu_rect first = rect, second = rect;
    if (rect.width > rect.height) {
        second.x += first.width = rect.width / 2;
        second.width -= first.width;
    } else {
        second.y += first.height = rect.height / 2;
        second.height -= first.height;
    }
    bool found = find_cut_windows(c, kernel, least, first, flags);
    return (found && !flags) || find_cut_windows(c, kernel, least, second, flags) || found;
}

bool sfu_fft_flag_cut_windows(const sfu_fft_correlator *c, uint8_t *flags) {
    const sfu_operation *operation = c->plan->operation;
    if (operation->format.border != SFU_BORDER_RENORMALIZE)
        return false;
    bool found = false;
    for (int k = 0; k < operation->window.sum.kernel_count; k++) {
        const sfu_kernel *kernel = &c->plan->kernels[k];
        double least = least_share(c) * folded_sum(&operation->format, kernel);
        found |= find_cut_windows(c, kernel, least, c->outputs, flags);
    }
    return found;
}

static double least_divisor(const sfu_fft_correlator *c, const sfu_fft_plane *plane) {
    const sfu_operation *operation = c->plan->operation;
    /* The noise of the dividend and that of the divisor add up. */
    double share = 2 * least_share(c);
    if (!operation->format.skip_nan && !operation->pointwise.weighs_by_mask &&
        operation->window.sum.kernel_count == 1)
        share /= ALPHA_ALLOWANCE;
    return share * plane->peak * folded_sum(&operation->format, &c->plan->kernels[plane->kernel]);
}

/* In double precision, a divisor of 0 is exact. */
int64_t sfu_fft_flag_small_divisors(const sfu_fft_correlator *c, const sfu_fft_plane *plane,
                                    int64_t most, uint8_t *flags) {
    double least = least_divisor(c, plane);
    if (!plane->is_divisor || sfu_fft_least_result(c, plane->samples) >= least)
        return 0;
    int64_t count = 0;
    sfu_size row = {c->outputs.width, 1}, one = {1, 1};
    for (int32_t y = 0; y < c->outputs.height && count <= most; y++) {
        const void *divisors = sfu_fft_at(c->transform, plane->samples, 0, y);
        if (c->range->scan(divisors, 0, row, one, c->rows[0]).floor >= least)
            continue;
        if (c->mask_reader)
            sfu_read_mask(c->mask_reader, (sfu_span){c->outputs.x, c->outputs.y + y, row.width},
                          c->rows[1]);
        for (int32_t x = 0; x < row.width; x++) {
            double share = c->mask_reader ? sfu_fft_get_real(c->rows[1], c->is_double, x) : 1;
            double divisor = sfu_fft_get_real(divisors, c->is_double, x);
            bool is_small = fabs(divisor) < least * share && (divisor != 0 || !c->is_double);
            count += is_small;
            if (is_small && flags)
                flags[flag_index(c, x, y)] = 1;
        }
    }
    return count;
}

/* The current piece of a kernel: its row and its column if it has rank one, and else all taps. */
typedef struct piece_taps {
    bool are_factors;
    const double *values;
} piece_taps;

/* The correlation at `count` outputs side by side, whose first window starts at `samples`. */
static const double *sum_directly(const sfu_fft_correlator *c, piece_taps taps,
                                  const double *samples, int32_t count) {
    ptrdiff_t pitch = c->transform->pitch;
    int32_t width = c->piece.width, height = c->piece.height;
    double *sums = memset(c->rows[0], 0, count * sizeof *sums);
    if (taps.are_factors) {
        double *columns = memset(c->rows[1], 0, (count + width - 1) * sizeof *columns);
        c->range->add_weighted(columns, samples, pitch, taps.values + width, height,
                               count + width - 1);
        c->range->add_weighted(sums, columns, 1, taps.values, width, count);
    } else {
        for (ptrdiff_t i = 0; i < height; i++)
            c->range->add_weighted(sums, samples + i * pitch, 1, taps.values + i * width, width,
                                   count);
    }
    return sums;
}

static void recompute_row(const sfu_fft_correlator *c, piece_taps taps, const double *samples,
                          const uint8_t *flags, void *results, bool holds_doubles) {
    bool is_first_piece = c->piece.x == 0 && c->piece.y == 0;
    /* Flagged outputs this close together are summed in one run, which is cheaper than two. */
    int32_t gap = taps.are_factors ? c->piece.width : 16;
    for (int32_t x = 0; x < c->outputs.width; x++) {
        if (!flags[x])
            continue;
        int32_t first = x, last = x;
        for (; x < c->outputs.width && x <= last + gap; x++)
            if (flags[x])
                last = x;
        const double *sums = sum_directly(c, taps, samples + first, last - first + 1);
        /* NaN and infinities are right already. */
        for (int32_t at = first; at <= last; at++) {
            double old = sfu_fft_get_real(results, holds_doubles, at);
            if (flags[at] && isfinite(old))
                sfu_fft_set_real(results, holds_doubles, at,
                                 sums[at - first] + (is_first_piece ? 0 : old));
        }
        x = last;
    }
}

void sfu_fft_recompute(const sfu_fft_correlator *c, const sfu_fft_plane *plane,
                       const uint8_t *flags, const sfu_fft_transform *made_by, void *results) {
    const sfu_kernel *kernel = &c->plan->kernels[plane->kernel];
    piece_taps taps = {.are_factors = kernel->row != NULL};
    taps.values = (taps.are_factors ? sfu_fft_fold_factors : sfu_fft_fold_taps)(
        &c->plan->layout, kernel, c->piece, SFU_TAP_WEIGHT, c->taps);
    c->range->remove_non_finite(plane->samples, c->counts, c->signs,
                                (size_t)c->transform->pitch * sfu_fft_inputs(c).height);
    for (int32_t y = 0; y < c->outputs.height; y++) {
        if (y % 8 == 0 && sfu_worker_is_cancelled(c->thread))
            return;
        recompute_row(c, taps, sfu_fft_at(c->transform, plane->samples, 0, y),
                      flags + flag_index(c, 0, y), sfu_fft_at(made_by, results, 0, y),
                      made_by->is_double);
    }
}
