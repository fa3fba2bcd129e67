#include "cpu/fft/taps.h"

#include <string.h>

static sfu_fold fold_axis(sfu_border border, int32_t weights, int32_t anchor, int32_t length) {
    int32_t period = sfu_border_period(border, length);
    if (period)
        return (sfu_fold){border, -anchor, SFU_MIN(weights, period)};
    int32_t before = SFU_MIN(anchor, length - 1), after = SFU_MIN(weights - 1 - anchor, length - 1);
    return (sfu_fold){border, -before, before + 1 + after};
}

sfu_folds sfu_fold_kernel(const sfu_operation *operation) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    sfu_border border = operation->format.border;
    sfu_size size = operation->format.size;
    /* The zeros outside count as valid samples, so their weights go to the nearest tap there. */
    if (border == SFU_BORDER_ZERO && operation->format.skip_nan) {
        border = SFU_BORDER_NEAREST;
        size = (sfu_size){size.width + 1, size.height + 1};
    }
    return (sfu_folds){fold_axis(border, kernel->width, kernel->anchor.x, size.width),
                       fold_axis(border, kernel->height, kernel->anchor.y, size.height)};
}

/* The tap for the weight at `offset` from the anchor. That of a dropped weight is out of range. */
static int32_t tap_of(const sfu_fold *fold, int32_t offset) {
    int32_t tap = offset - fold->first;
    if (tap >= 0 && tap < fold->count)
        return tap;
    if (fold->border == SFU_BORDER_ZERO || fold->border == SFU_BORDER_RENORMALIZE)
        return -1;
    return fold->border == SFU_BORDER_NEAREST ? SFU_CLAMP(tap, 0, fold->count - 1)
                                              : tap % fold->count;
}

static double share(double weight, sfu_tap_role role) {
    return role == SFU_TAP_WEIGHT    ? weight
           : role == SFU_TAP_SUPPORT ? weight != 0
                                     : (weight > 0) - (weight < 0);
}

/* A row or a column of weights. */
typedef struct line {
    const double *weights;
    int32_t count, anchor;
} line;

static void fold_line(line from, const sfu_fold *fold, int32_t first, int32_t count,
                      sfu_tap_role role, double *taps) {
    memset(taps, 0, count * sizeof *taps);
    for (int32_t j = 0; j < from.count; j++) {
        int32_t tap = tap_of(fold, j - from.anchor) - first;
        if (tap >= 0 && tap < count)
            taps[tap] += share(from.weights[j], role);
    }
}

void sfu_fold_factors(const sfu_kernel *kernel, const sfu_folds *folds, sfu_rect piece,
                      sfu_tap_role role, double *factors) {
    fold_line((line){kernel->row, kernel->width, kernel->anchor.x}, &folds->x, piece.x, piece.width,
              role, factors);
    fold_line((line){kernel->column, kernel->height, kernel->anchor.y}, &folds->y, piece.y,
              piece.height, role, factors + piece.width);
}

void sfu_fold_taps(const sfu_kernel *kernel, const sfu_folds *folds, sfu_rect piece,
                   sfu_tap_role role, double *factors, double *taps) {
    size_t width = piece.width;
    if (!kernel->weights) {
        sfu_fold_factors(kernel, folds, piece, role, factors);
        for (int32_t i = 0; i < piece.height; i++)
            for (size_t j = 0; j < width; j++)
                taps[i * width + j] = factors[j] * factors[width + i];
        return;
    }
    memset(taps, 0, width * piece.height * sizeof *taps);
    for (int32_t i = 0; i < kernel->height; i++) {
        int32_t row = tap_of(&folds->y, i - kernel->anchor.y) - piece.y;
        if (row < 0 || row >= piece.height)
            continue;
        /* Summing each row apart keeps the rounding of millions of folded weights small. */
        line from = {kernel->weights + (size_t)i * kernel->width, kernel->width, kernel->anchor.x};
        fold_line(from, &folds->x, piece.x, piece.width, role, factors);
        for (size_t j = 0; j < width; j++)
            taps[row * width + j] += factors[j];
    }
}
