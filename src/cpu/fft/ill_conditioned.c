#include "cpu/fft/ill_conditioned.h"

#include <math.h>
#include <string.h>

/* The bounds apply to colour times alpha, so dividing by alpha alone could never break them. This
 * is how far past them the colour itself may go. */
#define ALPHA_ALLOWANCE 64

/* For each sample of a tile: past this many products, double precision is quicker than settling. */
#define MOST_SETTLING_WORK 8

/* The least share of the kernel that may be divided by. */
static double least_share(const sfu_fft_worker *worker) {
    return fmin(1 / worker->stage->precision.headroom[worker->is_double], 1);
}

/* The sum of the weights that the transform is given. */
static double folded_sum(const sfu_operation *operation, const sfu_kernel *kernel) {
    if (operation->format.border != SFU_BORDER_RENORMALIZE)
        return kernel->absolute_sum;
    sfu_size size = operation->format.size;
    return sfu_kernel_inside(kernel, (sfu_size){2 * size.width - 1, 2 * size.height - 1},
                             size.width - 1, size.height - 1);
}

static double least_divisor(const sfu_fft_worker *worker, int plane) {
    const sfu_operation *operation = worker->stage->operation;
    /* Noise in the dividend and in the divisor add up. */
    double share = 2 * least_share(worker);
    if (!operation->format.skip_nan && operation->window.sum.kernel_count == 1)
        share /= ALPHA_ALLOWANCE;
    return share * worker->peaks[plane] * folded_sum(operation, sfu_fft_kernel_of(worker, plane));
}

static uint8_t *doubts_at(const sfu_fft_worker *worker, int32_t x, int32_t y) {
    return worker->doubts + (size_t)y * worker->stage->layout.step.width + x;
}

/* Finds outputs in `rect` with some weight inside the image, but less than `least`. It stops at the
 * first unless it is to mark them. */
static bool find_thin_border(const sfu_fft_worker *worker, const sfu_kernel *kernel, double least,
                             sfu_rect rect, bool mark) {
    /* The weights that fall inside for every output of the rectangle. */
    sfu_size size = worker->stage->operation->format.size;
    sfu_size shrunk = {size.width - rect.width + 1, size.height - rect.height + 1};
    double inside = sfu_kernel_inside(kernel, shrunk, rect.x, rect.y);
    if (inside >= least)
        return false;
    if (rect.width == 1 && rect.height == 1) {
        if (mark && inside > 0)
            *doubts_at(worker, rect.x - worker->tile->rect.x, rect.y - worker->tile->rect.y) = 1;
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
    bool found = find_thin_border(worker, kernel, least, first, mark);
    return (found && !mark) || find_thin_border(worker, kernel, least, second, mark) || found;
}

static bool has_thin_border(const sfu_fft_worker *worker, bool mark) {
    const sfu_operation *operation = worker->stage->operation;
    bool found = false;
    if (operation->format.border == SFU_BORDER_RENORMALIZE) {
        for (int k = 0; k < operation->window.sum.kernel_count; k++) {
            const sfu_kernel *kernel = &operation->window.sum.kernels[k];
            double least = least_share(worker) * folded_sum(operation, kernel);
            found |= find_thin_border(worker, kernel, least, worker->tile->rect, mark);
        }
    }
    return found;
}

bool sfu_fft_trusts_border(const sfu_fft_worker *worker) {
    return !has_thin_border(worker, false);
}

/* Counts them, up to one more than `most`. In double precision, a divisor of 0 is exact. */
static int64_t find_small_divisors(const sfu_fft_worker *worker, int plane, int64_t most,
                                   bool mark) {
    double least = least_divisor(worker, plane);
    if (sfu_fft_least_result(worker, worker->samples[plane]) >= least)
        return 0;
    int64_t count = 0;
    for (int32_t y = 0; y < worker->tile->rect.height && count <= most; y++) {
        const void *divisors = sfu_fft_at(worker, worker->samples[plane], 0, y);
        if (worker->sieve
                ->survey(divisors, 0, (sfu_size){worker->tile->rect.width, 1}, (sfu_size){1, 1},
                         worker->rows[0])
                .floor >= least)
            continue;
        for (int32_t x = 0; x < worker->tile->rect.width; x++) {
            double divisor = sfu_fft_get_real(divisors, worker->is_double, x);
            bool is_small = fabs(divisor) < least && (divisor != 0 || !worker->is_double);
            count += is_small;
            if (is_small && mark)
                *doubts_at(worker, x, y) = 1;
        }
    }
    return count;
}

bool sfu_fft_trusts_divisor(const sfu_fft_worker *worker, int plane) {
    const sfu_fft_layout *layout = &worker->stage->layout;
    int64_t most = (int64_t)MOST_SETTLING_WORK * layout->tile.width * layout->tile.height /
                   ((int64_t)layout->piece.width * layout->piece.height);
    if (sfu_fft_piece_count(layout) > 1)
        most = 0;
    return find_small_divisors(worker, plane, most, false) <= most;
}

/* Sums the piece in hand over a stretch of outputs. The analyser holds its factors or its taps. */
static const double *sum_directly(const sfu_fft_worker *worker, int plane, sfu_rect piece,
                                  sfu_span span) {
    const double *samples = sfu_fft_at(worker, worker->samples[plane], span.x, span.y);
    ptrdiff_t pitch = worker->transform->pitch;
    double *sums = worker->rows[0], *columns = worker->rows[1];
    memset(sums, 0, span.width * sizeof *sums);
    if (sfu_fft_kernel_of(worker, plane)->row) {
        const double *factors = worker->analyser.factors;
        int32_t width = span.width + piece.width - 1;
        memset(columns, 0, width * sizeof *columns);
        worker->sieve->weigh(columns, samples, pitch, factors + piece.width, piece.height, width);
        worker->sieve->weigh(sums, columns, 1, factors, piece.width, span.width);
    } else {
        for (ptrdiff_t i = 0; i < piece.height; i++)
            worker->sieve->weigh(sums, samples + i * pitch, 1,
                                 worker->analyser.taps + i * piece.width, piece.width, span.width);
    }
    return sums;
}

/* Where the doubtful rows start among the results, and the precision that those were made in. */
typedef struct doubtful {
    int32_t top;
    bool is_double;
} doubtful;

static void settle_row(const sfu_fft_worker *worker, doubtful rows, int plane, sfu_rect piece,
                       int32_t y) {
    const uint8_t *doubts = doubts_at(worker, 0, rows.top + y);
    void *sums = (char *)worker->sums[plane] + (rows.top + y) *
                                                   worker->stage->transforms[rows.is_double].pitch *
                                                   sfu_fft_real_size(rows.is_double);
    int32_t width = worker->tile->rect.width;
    /* A gap is not worth stopping at if it is shorter than the cost of starting again. */
    int32_t gap = sfu_fft_kernel_of(worker, plane)->row ? piece.width : 16;
    for (int32_t x = 0; x < width; x++) {
        if (!doubts[x])
            continue;
        int32_t first = x, last = x;
        for (; x < width && x <= last + gap; x++)
            if (doubts[x])
                last = x;
        const double *direct =
            sum_directly(worker, plane, piece, (sfu_span){first, y, last - first + 1});
        /* NaN and infinities are right already. */
        for (int32_t at = first; at <= last; at++) {
            double sum = sfu_fft_get_real(sums, rows.is_double, at);
            if (doubts[at] && isfinite(sum))
                sfu_fft_set_real(sums, rows.is_double, at,
                                 direct[at - first] + (worker->piece ? sum : 0));
        }
        x = last;
    }
}

static void settle_plane(const sfu_fft_worker *worker, doubtful rows, int plane) {
    const sfu_fft_layout *layout = &worker->stage->layout;
    const sfu_kernel *kernel = sfu_fft_kernel_of(worker, plane);
    sfu_rect piece = sfu_fft_piece(layout, worker->piece);
    if (kernel->row)
        sfu_fold_factors(kernel, &layout->folds, piece, SFU_TAP_WEIGHT, worker->analyser.factors);
    else
        sfu_fold_taps(kernel, &layout->folds, piece, SFU_TAP_WEIGHT, worker->analyser.factors,
                      worker->analyser.taps);
    worker->sieve->sift(worker->samples[plane], worker->marks, worker->signs,
                        (size_t)worker->transform->pitch * sfu_fft_input(worker).height);
    for (int32_t y = 0; y < worker->tile->rect.height; y++) {
        if (y % 8 == 0 && sfu_worker_is_cancelled(worker->tile->thread))
            return;
        settle_row(worker, rows, plane, piece, y);
    }
}

static bool has_doubts(const sfu_fft_worker *worker, int32_t y) {
    return memchr(doubts_at(worker, 0, y), 1, (size_t)worker->tile->rect.width);
}

void sfu_fft_settle_doubts(sfu_fft_worker *worker) {
    const sfu_tile *whole = worker->tile;
    memset(worker->doubts, 0, (size_t)worker->stage->layout.step.width * whole->rect.height);
    bool found = has_thin_border(worker, true);
    for (int plane = 0; plane < worker->planes->count; plane++)
        if (sfu_fft_is_divisor(worker, plane))
            found |= find_small_divisors(worker, plane, INT64_MAX, true) > 0;
    if (!found)
        return;

    doubtful rows = {0, worker->is_double};
    int32_t bottom = whole->rect.height;
    while (!has_doubts(worker, rows.top))
        rows.top++;
    while (!has_doubts(worker, bottom - 1))
        bottom--;
    sfu_tile part = *whole;
    part.rect.y += rows.top;
    part.rect.height = bottom - rows.top;
    worker->tile = &part;
    sfu_fft_swap_tiles(worker);
    sfu_fft_use_precision(worker, true);
    for (worker->piece = 0; sfu_fft_has_piece(worker); worker->piece++) {
        sfu_fft_read(worker, sfu_fft_input(worker).height);
        for (int plane = 0; plane < worker->planes->count; plane++)
            settle_plane(worker, rows, plane);
    }
    sfu_fft_use_precision(worker, rows.is_double);
    sfu_fft_swap_tiles(worker);
    worker->tile = whole;
}
