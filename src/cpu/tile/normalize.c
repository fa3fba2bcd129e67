#include "cpu/tile/normalize.h"

/* Depth layers divide by the weight inside the image themselves. */
static bool renormalizes(const sfu_operation *operation) {
    return operation->format.border == SFU_BORDER_RENORMALIZE &&
           operation->window.kind != SFU_WINDOW_LAYERS;
}

double sfu_whole_weight(const sfu_operation *operation, int kernel) {
    const sfu_window *window = &operation->window;
    return window->kind == SFU_WINDOW_SUM ? window->sum.kernels[kernel].sum : 1;
}

bool sfu_has_hole_at_anchor(const sfu_operation *operation, int kernel) {
    if (operation->window.kind != SFU_WINDOW_SUM)
        return false;
    const sfu_kernel *weights = &operation->window.sum.kernels[kernel];
    return sfu_kernel_weight(weights, weights->anchor.x, weights->anchor.y) == 0;
}

bool sfu_may_miss_image(const sfu_operation *operation, int kernel) {
    return renormalizes(operation) && sfu_has_hole_at_anchor(operation, kernel);
}

static double weight_inside(const sfu_operation *operation, int kernel, int32_t x, int32_t y) {
    const sfu_window *window = &operation->window;
    sfu_size size = operation->format.size;
    if (window->kind == SFU_WINDOW_SUM)
        return sfu_kernel_inside(&window->sum.kernels[kernel], size, x, y);
    return (double)sfu_window_inside(x, window->halo.left, window->halo.right, size.width) *
           sfu_window_inside(y, window->halo.top, window->halo.bottom, size.height) /
           ((double)window->mean.width * window->mean.height);
}

/* Whether the weight inside the image is a function of x times a function of y. */
static bool is_separable(const sfu_operation *operation) {
    return operation->window.kind == SFU_WINDOW_MEAN || operation->window.sum.is_gaussian;
}

static bool is_interior_row(sfu_rect interior, int32_t y) {
    return y >= interior.y && y < interior.y + interior.height;
}

/* The weight inside the image for the interior columns of a row. In an image too narrow to have
 * any, one column serves as the yardstick for the others. */
static double interior_weight(const sfu_operation *operation, int kernel, int32_t y) {
    sfu_rect interior = sfu_interior(operation);
    return !is_interior_row(interior, y) || (interior.width == 0 && is_separable(operation))
               ? weight_inside(operation, kernel, interior.x, y)
               : sfu_whole_weight(operation, kernel);
}

static double ratio(double wanted, double weight) {
    return weight == 0 ? 0 : wanted / weight;
}

static char *pixel_at(const sfu_normalizer *normalizer, void *row, int64_t pixel) {
    return (char *)row + (size_t)(pixel * normalizer->step) * normalizer->pixels->real_size;
}

/* Sets the factors along a span to `wanted` over the weight inside the image. */
static void find_factors(const sfu_normalizer *normalizer, int kernel, double wanted, sfu_span span,
                         void *factors) {
    const sfu_operation *operation = normalizer->pixels->job->operation;
    for (int64_t pixel = 0; pixel < span.width; pixel++) {
        double factor =
            ratio(wanted, weight_inside(operation, kernel, span.x + (int32_t)pixel, span.y));
        for (int64_t i = pixel * normalizer->step; i < (pixel + 1) * normalizer->step; i++)
            if (normalizer->pixels->is_double)
                ((double *)factors)[i] = factor;
            else
                ((float *)factors)[i] = (float)factor;
    }
}

void sfu_normalizer_set_up(sfu_normalizer *normalizer, const sfu_pixels *pixels, int step,
                           void *spare, sfu_arena *arena) {
    const sfu_operation *operation = pixels->job->operation;
    sfu_rect interior = sfu_interior(operation);
    *normalizer =
        (sfu_normalizer){pixels, step, spare, renormalizes(operation), .interior = interior};
    int32_t columns = operation->format.size.width - interior.width;
    sfu_span left = {0, interior.y, interior.x};
    sfu_span right = {interior.x + interior.width, interior.y, columns - interior.x};
    for (int k = 0; renormalizes(operation) && k < sfu_operation_kernel_count(operation); k++) {
        void *edges = normalizer->edges[k] =
            sfu_arena_take(arena, (size_t)columns * (size_t)step * pixels->real_size);
        if (!edges)
            continue;
        double weight = interior_weight(operation, k, interior.y);
        find_factors(normalizer, k, weight, left, edges);
        find_factors(normalizer, k, weight, right, pixel_at(normalizer, edges, left.width));
    }
}

static void scale(const sfu_normalizer *normalizer, void *row, int32_t width, double factor) {
    if (factor != 1 && width > 0)
        normalizer->pixels->kernels->scale(row, row, factor, 0,
                                           (size_t)width * (size_t)normalizer->step);
}

/* Scales a span to the left or right of the interior, whose own factor is `interior_factor`. The
 * stored factors serve everywhere but in the corners of a kernel that is not separable. */
static void scale_edge(const sfu_normalizer *normalizer, sfu_span span, int kernel, double wanted,
                       double interior_factor, void *row) {
    if (span.width == 0)
        return;
    const sfu_operation *operation = normalizer->pixels->job->operation;
    sfu_rect interior = sfu_interior(operation);
    void *factors = normalizer->factors;
    if (is_separable(operation) || is_interior_row(interior, span.y)) {
        int32_t column = span.x < interior.x ? span.x : span.x - interior.width;
        factors = pixel_at(normalizer, normalizer->edges[kernel], column);
        scale(normalizer, row, span.width, interior_factor);
    } else {
        find_factors(normalizer, kernel, wanted, span, factors);
    }
    normalizer->pixels->kernels->weigh(row, factors, (size_t)span.width * (size_t)normalizer->step);
}

static void multiply(const sfu_normalizer *normalizer, void *restrict row,
                     const void *restrict factors, int32_t width) {
    int32_t count = width * normalizer->step;
    if (normalizer->pixels->is_double)
        for (int32_t i = 0; i < count; i++)
            ((double *)row)[i] *= ((const double *)factors)[i];
    else
        for (int32_t i = 0; i < count; i++)
            ((float *)row)[i] *= ((const float *)factors)[i];
}

void sfu_normalize_ends(const sfu_normalizer *normalizer, sfu_span span, void *row) {
    if (!normalizer->renormalizes)
        return;
    sfu_rect interior = normalizer->interior;
    int32_t first = SFU_CLAMP(interior.x - span.x, 0, span.width);
    int32_t end = SFU_CLAMP(interior.x + interior.width - span.x, first, span.width);
    if (first > 0)
        multiply(normalizer, row, pixel_at(normalizer, normalizer->edges[0], span.x), first);
    if (end < span.width)
        multiply(normalizer, pixel_at(normalizer, row, end),
                 pixel_at(normalizer, normalizer->edges[0], span.x + end - interior.width),
                 span.width - end);
}

void sfu_normalize(const sfu_normalizer *normalizer, sfu_span span, int kernel, double wanted_sum,
                   void *row) {
    const sfu_operation *operation = normalizer->pixels->job->operation;
    double weight = renormalizes(operation) ? interior_weight(operation, kernel, span.y)
                                            : sfu_whole_weight(operation, kernel);
    double factor = wanted_sum == weight ? 1 : ratio(wanted_sum, weight);
    int32_t first = 0, end = span.width;
    if (renormalizes(operation)) {
        sfu_rect interior = sfu_interior(operation);
        first = SFU_CLAMP(interior.x - span.x, 0, span.width);
        end = SFU_CLAMP(interior.x + interior.width - span.x, first, span.width);
        scale_edge(normalizer, (sfu_span){span.x, span.y, first}, kernel, wanted_sum, factor, row);
        scale_edge(normalizer, (sfu_span){span.x + end, span.y, span.width - end}, kernel,
                   wanted_sum, factor, pixel_at(normalizer, row, end));
    }
    scale(normalizer, pixel_at(normalizer, row, first), end - first, factor);
}
