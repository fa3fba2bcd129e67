#include "cpu/normalize.h"

double sfu_whole_weight(const sfu_operation *operation, int kernel) {
    return operation->kind == SFU_OP_MEAN ? 1 : operation->sum.kernels[kernel].sum;
}

static double weight_inside(const sfu_operation *operation, int kernel, int32_t x, int32_t y) {
    sfu_size size = operation->size;
    sfu_halo halo = operation->halo;
    if (operation->kind == SFU_OP_MEAN)
        return (double)sfu_window_inside(x, halo.left, halo.right, size.width) *
               sfu_window_inside(y, halo.top, halo.bottom, size.height) /
               ((double)operation->mean.width * operation->mean.height);
    return sfu_kernel_inside(&operation->sum.kernels[kernel], size, x, y);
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
            if (planes->pixels.wide)
                ((double *)factors)[i] = factor;
            else
                ((float *)factors)[i] = (float)factor;
    }
}

/* For the columns left and right of the uncut ones: how much more than those they need scaling. */
void sfu_edges_set_up(sfu_planes *planes, sfu_arena *arena) {
    const sfu_operation *operation = planes->pixels.job->operation;
    sfu_rect uncut = sfu_uncut_rect(operation);
    int32_t columns = operation->size.width - uncut.width;
    for (int k = 0; k < SFU_MAX(operation->sum.kernel_count, 1); k++) {
        void *edges = planes->edges[k] = sfu_arena_take(
            arena, (size_t)columns * (size_t)planes->step * planes->pixels.real_size);
        if (!edges)
            continue;
        double gain = weight_inside(operation, k, uncut.x, uncut.y);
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
    if (operation->kind == SFU_OP_MEAN || operation->sum.is_gaussian ||
        sfu_rect_contains(uncut, (sfu_rect){uncut.x, span.y, 1, 1})) {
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
    double whole = sfu_whole_weight(operation, kernel);
    double factor = gain == whole ? 1 : ratio(gain, whole);
    int32_t first = 0, end = span.width;
    if (operation->border == SFU_BORDER_RENORMALIZE) {
        sfu_rect uncut = sfu_uncut_rect(operation);
        first = SFU_CLAMP(uncut.x - span.x, 0, span.width);
        end = SFU_CLAMP(uncut.x + uncut.width - span.x, first, span.width);
        if (!sfu_rect_contains(uncut, (sfu_rect){uncut.x, span.y, 1, 1}))
            factor = ratio(gain, weight_inside(operation, kernel, uncut.x, span.y));
        scale_edge(planes, span, 0, first, kernel, gain, factor, row);
        scale_edge(planes, span, end, span.width, kernel, gain, factor, row);
    }
    scale_run(planes, row, first, end, factor);
}
