#include "ops/kernel.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sum.h"

sfu_status sfu_kernel_create(sfu_kernel *kernel, int32_t width, int32_t height, sfu_error *error) {
    *kernel = (sfu_kernel){.width = width, .height = height, .anchor = {width / 2, height / 2}};
    kernel->weights = calloc((size_t)width * (size_t)height, sizeof(double));
    return kernel->weights ? SFU_OK : SFU_NO_MEMORY(error);
}

static void drop_factors(sfu_kernel *kernel) {
    free(kernel->row);
    free(kernel->column);
    kernel->row = kernel->column = NULL;
}

void sfu_kernel_free(sfu_kernel *kernel) {
    drop_factors(kernel);
    free(kernel->weights);
    free(kernel->outward);
    *kernel = (sfu_kernel){0};
}

void sfu_kernel_flip(sfu_kernel *kernel) {
    double *first = kernel->weights, *last = first + (size_t)kernel->width * kernel->height - 1;
    for (; first < last; first++, last--) {
        double swapped = *first;
        *first = *last;
        *last = swapped;
    }
    kernel->anchor.x = kernel->width - 1 - kernel->anchor.x;
    kernel->anchor.y = kernel->height - 1 - kernel->anchor.y;
}

sfu_status sfu_kernel_fold(sfu_kernel *kernel, sfu_border border, sfu_size size, sfu_error *error) {
    sfu_size sides = {SFU_MIN(kernel->width, 2 * size.width + 1),
                      SFU_MIN(kernel->height, 2 * size.height + 1)};
    if (sides.width == kernel->width && sides.height == kernel->height)
        return SFU_OK;
    sfu_kernel folded;
    SFU_TRY(sfu_kernel_create(&folded, sides.width, sides.height, error));
    const double *weight = kernel->weights;
    for (int32_t i = 0; i < kernel->height; i++) {
        size_t row = folded.anchor.y + sfu_fold_offset(border, i - kernel->anchor.y, size.height);
        double *middle = folded.weights + row * sides.width + folded.anchor.x;
        for (int32_t j = 0; j < kernel->width; j++)
            middle[sfu_fold_offset(border, j - kernel->anchor.x, size.width)] += *weight++;
    }
    sfu_kernel_free(kernel);
    *kernel = folded;
    return SFU_OK;
}

/* The tolerance is relative to each weight, so zeros and signs must match exactly, and NaN and
 * infinity reach the same outputs through the factors. */
static sfu_status find_factors(sfu_kernel *kernel, sfu_error *error) {
    size_t width = (size_t)kernel->width, count = width * (size_t)kernel->height, pivot = 0;
    const double *weights = kernel->weights;
    for (size_t k = 0; k < count; k++)
        if (fabs(weights[k]) > fabs(weights[pivot]))
            pivot = k;

    kernel->row = calloc(width, sizeof(double));
    kernel->column = calloc((size_t)kernel->height, sizeof(double));
    if (!kernel->row || !kernel->column)
        return SFU_NO_MEMORY(error);
    if (weights[pivot] == 0)
        return SFU_OK;
    for (size_t j = 0; j < width; j++)
        kernel->row[j] = weights[pivot / width * width + j] / weights[pivot];

    double tolerance = kernel->factor_tolerance + 64 * DBL_EPSILON;
    for (int32_t i = 0; i < kernel->height; i++, weights += width) {
        kernel->column[i] = weights[pivot % width];
        for (size_t j = 0; j < width; j++)
            if (fabs(kernel->row[j] * kernel->column[i] - weights[j]) >
                tolerance * fabs(weights[j])) {
                drop_factors(kernel);
                return SFU_OK;
            }
    }
    return SFU_OK;
}

static void measure(sfu_kernel *into, const double *weights, size_t count) {
    sfu_compensated_sum sum = {0}, absolute_sum = {0};
    into->smallest = INFINITY;
    into->largest = 0;
    into->taps = 0;
    into->has_negative = false;
    for (size_t k = 0; k < count; k++) {
        double magnitude = fabs(weights[k]);
        if (magnitude == 0)
            continue;
        sfu_sum_add(&sum, weights[k]);
        sfu_sum_add(&absolute_sum, magnitude);
        into->smallest = SFU_MIN(into->smallest, magnitude);
        into->largest = SFU_MAX(into->largest, magnitude);
        into->taps++;
        into->has_negative |= weights[k] < 0;
    }
    into->sum = sfu_sum_total(sum);
    into->absolute_sum = sfu_sum_total(absolute_sum);
}

static void measure_factors(sfu_kernel *kernel) {
    sfu_kernel row;
    measure(&row, kernel->row, (size_t)kernel->width);
    measure(kernel, kernel->column, (size_t)kernel->height);
    kernel->sum *= row.sum;
    kernel->absolute_sum *= row.absolute_sum;
    kernel->smallest *= row.smallest;
    kernel->largest *= row.largest;
    kernel->taps *= row.taps;
    kernel->has_negative |= row.has_negative;
}

/* Each of the `count` entries is `lanes` numbers side by side. */
static void accumulate_outward(double *entries, int32_t count, int32_t anchor, ptrdiff_t lanes) {
    for (ptrdiff_t k = anchor * lanes - 1; k >= 0; k--)
        entries[k] += entries[k + lanes];
    for (ptrdiff_t k = (anchor + 2) * lanes; k < count * lanes; k++)
        entries[k] += entries[k - lanes];
}

static sfu_status sum_outward(sfu_kernel *kernel, sfu_error *error) {
    int32_t width = kernel->width, height = kernel->height;
    size_t count = kernel->row ? (size_t)width + height : (size_t)width * height;
    double *sums = kernel->outward = calloc(count, sizeof(double));
    if (!sums)
        return SFU_NO_MEMORY(error);
    if (kernel->row) {
        for (int32_t k = 0; k < width + height; k++)
            sums[k] = fabs(k < width ? kernel->row[k] : kernel->column[k - width]);
        accumulate_outward(sums, width, kernel->anchor.x, 1);
        accumulate_outward(sums + width, height, kernel->anchor.y, 1);
        return SFU_OK;
    }
    for (size_t k = 0; k < count; k++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no factors means weights. */
        sums[k] = kernel->weights[k];
    for (int32_t i = 0; i < height; i++)
        accumulate_outward(sums + (size_t)i * width, width, kernel->anchor.x, 1);
    accumulate_outward(sums, height, kernel->anchor.y, width);
    return SFU_OK;
}

sfu_status sfu_kernel_finish(sfu_kernel *kernel, sfu_border border, sfu_error *error) {
    if (kernel->weights) {
        measure(kernel, kernel->weights, (size_t)kernel->width * kernel->height);
        SFU_TRY(find_factors(kernel, error));
    } else {
        measure_factors(kernel);
    }
    return border == SFU_BORDER_RENORMALIZE ? sum_outward(kernel, error) : SFU_OK;
}

/* The weights of one axis that fall inside, when its anchor is at `position` of `length`. */
typedef struct reach {
    int32_t first, last;
    bool past_anchor;
} reach;

static reach reach_inside(int32_t side, int32_t anchor, int32_t position, int32_t length) {
    int32_t last = SFU_MIN(side - 1, anchor + (length - 1 - position));
    return (reach){SFU_MAX(0, anchor - position), last, last > anchor};
}

static double both_ways(const double *sums, reach along) {
    return sums[along.first] + (along.past_anchor ? sums[along.last] : 0);
}

double sfu_kernel_inside(const sfu_kernel *kernel, sfu_size size, int32_t x, int32_t y) {
    reach across = reach_inside(kernel->width, kernel->anchor.x, x, size.width);
    reach down = reach_inside(kernel->height, kernel->anchor.y, y, size.height);
    const double *sums = kernel->outward;
    size_t width = (size_t)kernel->width;
    if (kernel->row)
        return both_ways(sums, across) * both_ways(sums + width, down);
    return both_ways(sums + down.first * width, across) +
           (down.past_anchor ? both_ways(sums + down.last * width, across) : 0);
}

int32_t sfu_gaussian_radius(double sigma) {
    return (int32_t)(SFU_USUAL_TRUNCATE * sigma + 0.5);
}

static void sample_gaussian(double sigma, int32_t radius, double *weights) {
    double sum = weights[radius] = 1;
    for (int32_t i = 1; i <= radius; i++) {
        weights[radius - i] = weights[radius + i] = exp(-0.5 * i * i / (sigma * sigma));
        sum += 2 * weights[radius + i];
    }
    for (int32_t i = 0; i <= 2 * radius; i++)
        weights[i] /= sum;
}

void sfu_gaussian_weights(double sigma, double *weights) {
    sample_gaussian(sigma, sfu_gaussian_radius(sigma), weights);
}

/* The ratio of a derivative's weight to the Gaussian's, at an offset in a correlation. It is
 * He(offset / sigma) / sigma^order, where He is the probabilists' Hermite polynomial. */
static double derivative_factor(sfu_gaussian_axis axis, int32_t offset) {
    double before = 0, factor = 1;
    for (int n = 0; n < axis.order; n++) {
        double next = (offset * factor - n * before) / (axis.sigma * axis.sigma);
        before = factor;
        factor = next;
    }
    return factor;
}

sfu_status sfu_gaussian_axis_weights(sfu_gaussian_axis axis, sfu_border border, int32_t length,
                                     double **weights, int32_t *radius, sfu_error *error) {
    int32_t last = (int32_t)(axis.truncate * axis.sigma + 0.5);
    *weights = calloc(2 * (size_t)last + 1, sizeof(double));
    if (!*weights)
        return SFU_NO_MEMORY(error);
    sample_gaussian(axis.sigma, last, *weights);
    double *middle = *weights + last;
    for (int32_t offset = -last; axis.sigma > 1e-15 && offset <= last; offset++)
        middle[offset] *= derivative_factor(axis, offset);
    for (int32_t offset = length + 1; offset <= last; offset++) {
        int32_t folded = sfu_fold_offset(border, offset, length);
        middle[folded] += middle[offset];
        middle[-folded] += middle[-offset];
    }
    *radius = SFU_MIN(last, length);
    memmove(*weights, middle - *radius, (2 * (size_t)*radius + 1) * sizeof(double));
    return SFU_OK;
}
