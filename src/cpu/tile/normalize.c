#include "cpu/tile/normalize.h"

double sfu_whole_weight(const sfu_operation *operation, int kernel) {
    return operation->window.kind == SFU_WINDOW_SUM ? operation->window.sum.kernels[kernel].sum : 1;
}

static double weight_inside(const sfu_operation *operation, int kernel, int32_t x, int32_t y) {
    sfu_size size = operation->format.size;
    sfu_halo halo = operation->window.halo;
    if (operation->window.kind == SFU_WINDOW_MEAN)
        return (double)sfu_window_inside(x, halo.left, halo.right, size.width) *
               sfu_window_inside(y, halo.top, halo.bottom, size.height) /
               ((double)operation->window.mean.width * operation->window.mean.height);
    return sfu_kernel_inside(&operation->window.sum.kernels[kernel], size, x, y);
}

static double ratio(double gain, double weight) {
    return weight == 0 ? 0 : gain / weight;
}

/* Sets the factors of `count` pixels from (x, y) on to `gain` over the weight inside. */
static void find_factors(const sfu_planes *planes, void *factors, int kernel, double gain,
                         int32_t x, int32_t y, int32_t count) {
    const sfu_operation *operation = planes->pixels.job->operation;
    for (int64_t pixel = 0; pixel < count; pixel++) {
        double factor = ratio(gain, weight_inside(operation, kernel, x + (int32_t)pixel, y));
        for (int64_t i = pixel * planes->step; i < (pixel + 1) * planes->step; i++)
            if (planes->pixels.is_double)
                ((double *)factors)[i] = factor;
            else
                ((float *)factors)[i] = (float)factor;
    }
}

static bool axes_are_independent(const sfu_operation *operation) {
    return operation->window.kind == SFU_WINDOW_MEAN || operation->window.sum.is_gaussian;
}

/* The uncut rectangle may have rows but no columns. */
static bool is_cut_row(sfu_rect uncut, int32_t y) {
    return y < uncut.y || y >= uncut.y + uncut.height;
}

/* The weight inside for the uncut columns of a row. If there are none, it is any that is not 0 and
 * changes from row to row as those of the other columns do. */
static double middle_weight(const sfu_operation *operation, int kernel, int32_t y) {
    sfu_rect uncut = sfu_uncut_rect(operation);
    return is_cut_row(uncut, y) || (uncut.width == 0 && axes_are_independent(operation))
               ? weight_inside(operation, kernel, uncut.x, y)
               : sfu_whole_weight(operation, kernel);
}

/* For the columns left and right of the uncut ones: how much more than those they need scaling. */
void sfu_edges_set_up(sfu_planes *planes, sfu_arena *arena) {
    const sfu_operation *operation = planes->pixels.job->operation;
    sfu_rect uncut = sfu_uncut_rect(operation);
    int32_t columns = operation->format.size.width - uncut.width;
    for (int k = 0; k < sfu_operation_kernel_count(operation); k++) {
        void *edges = planes->edges[k] = sfu_arena_take(
            arena, (size_t)columns * (size_t)planes->step * planes->pixels.real_size);
        if (!edges)
            continue;
        double gain = middle_weight(operation, k, uncut.y);
        find_factors(planes, edges, k, gain, 0, uncut.y, uncut.x);
        find_factors(planes, sfu_planes_at(planes, edges, uncut.x), k, gain, uncut.x + uncut.width,
                     uncut.y, columns - uncut.x);
    }
}

static void scale_run(const sfu_planes *planes, void *row, int32_t first, int32_t end,
                      double factor) {
    char *start = sfu_planes_at(planes, row, first);
    if (factor != 1 && first < end)
        planes->pixels.kernels->scale(start, start, factor, 0,
                                      (size_t)(end - first) * (size_t)planes->step);
}

/* Scales pixels [first, end) of the span, whose windows a side edge cuts. The stored factors hold
 * for every row that is not cut itself, and for all rows if the axes weigh independently. */
static void scale_edge(const sfu_planes *planes, sfu_span span, int32_t first, int32_t end,
                       int kernel, double gain, double factor, void *row) {
    if (first == end)
        return;
    const sfu_operation *operation = planes->pixels.job->operation;
    sfu_rect uncut = sfu_uncut_rect(operation);
    int32_t x = span.x + first;
    void *factors = planes->spare[SFU_SPARE_FACTORS];
    if (axes_are_independent(operation) || !is_cut_row(uncut, span.y)) {
        factors = sfu_planes_at(planes, planes->edges[kernel], x < uncut.x ? x : x - uncut.width);
        scale_run(planes, row, first, end, factor);
    } else {
        find_factors(planes, factors, kernel, gain, x, span.y, end - first);
    }
    planes->pixels.kernels->weigh(sfu_planes_at(planes, row, first), factors,
                                  (size_t)(end - first) * (size_t)planes->step);
}

void sfu_normalize(const sfu_planes *planes, sfu_span span, int kernel, double gain, void *row) {
    const sfu_operation *operation = planes->pixels.job->operation;
    bool renormalizes = sfu_renormalizes(operation);
    double weight = renormalizes ? middle_weight(operation, kernel, span.y)
                                 : sfu_whole_weight(operation, kernel);
    double factor = gain == weight ? 1 : ratio(gain, weight);
    int32_t first = 0, end = span.width;
    if (renormalizes) {
        sfu_rect uncut = sfu_uncut_rect(operation);
        first = SFU_CLAMP(uncut.x - span.x, 0, span.width);
        end = SFU_CLAMP(uncut.x + uncut.width - span.x, first, span.width);
        scale_edge(planes, span, 0, first, kernel, gain, factor, row);
        scale_edge(planes, span, end, span.width, kernel, gain, factor, row);
    }
    scale_run(planes, row, first, end, factor);
}
