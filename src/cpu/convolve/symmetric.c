/* Direct convolution of bytes with a small kernel that is symmetric about both axes, such as a
 * disc, in 16-bit fixed point. For a kernel k of radius r, with j = 0 at its left:
 *
 *     column_j(x) = sum over i of k(j, i) in(x, y + i)
 *     out(x)      = sum over j < r of (column_j(x - r + j) + column_j(x + r - j)) + column_r(x)
 *
 * A column may start from the sums of its neighbour, so that a disc costs only its rim, as in
 * program.c. It applies only if the kernel's worst error is below half a level before rounding. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/convolve/fixed.h"
#include "cpu/method.h"

enum { MAX_RADIUS = 12, MAX_ROWS = 2 * MAX_RADIUS + 1, ROW_SAMPLES = 4096, ONE = 1 << 16 };

/* Row j of this ring holds the sums of column j. */
enum { COLUMNS_RING = SFU_SOURCE_RING + 1 };

/* Stands in place of a row of the kernel for the sums of the column to the left. */
enum { NEIGHBOUR = -1 };

/* Each term weighs one row of the kernel's upper half together with its mirror image. The last
 * term has no mirror image: it is the middle row, or NEIGHBOUR. */
typedef struct column {
    sfu_fixed_weights terms;
    int32_t rows[MAX_RADIUS + 2];
} column;

typedef struct quantized {
    sfu_fixed_method method;
    column columns[MAX_RADIUS + 1];
    sfu_fixed_weights across; /* undoes the gain that makes the columns use all 16 bits */
    int32_t terms;
    double error; /* at worst, in levels, before renormalizing */
} quantized;

static void add_term(column *to, int32_t row, long weight) {
    to->terms.taps += 2;
    to->terms.weights[to->terms.taps / 2] = (uint16_t)weight;
    to->rows[to->terms.taps / 2] = row;
}

/* `weights` and `before` are the upper halves of a column and of its left neighbour. Returns
 * whether the column starts from that neighbour's sums. */
static bool list_terms(column *to, const long *weights, const long *before, int32_t radius) {
    int32_t shared = 0;
    for (int32_t i = 0; i <= radius && shared >= 0; i++)
        shared = weights[i] < before[i] ? -1 : shared + (weights[i] > 0 && weights[i] == before[i]);
    bool extends = shared > 1;
    to->terms.taps = -1;
    for (int32_t i = 0; i <= radius; i++) {
        long weight = weights[i] - (extends ? before[i] : 0);
        if (weight > 0 || (i == radius && !extends))
            add_term(to, i, weight);
    }
    if (extends)
        add_term(to, NEIGHBOUR, ONE / 2);
    return extends;
}

static double largest_column_sum(const sfu_kernel *kernel) {
    double largest = 0;
    for (int32_t j = 0; j <= kernel->anchor.x; j++) {
        double sum = 0;
        for (int32_t i = 0; i < kernel->height; i++)
            sum += sfu_kernel_weight(kernel, j, i);
        largest = fmax(largest, sum);
    }
    return largest;
}

static quantized quantize(const sfu_kernel *kernel) {
    sfu_point radius = kernel->anchor;
    long share = SFU_CLAMP(2 * lround(largest_column_sum(kernel) * ONE / 2 + 1), 2, ONE - 2);
    double gain = (double)ONE * ONE / (double)share, unit = 1.0 / (1 << SFU_FRACTION_BITS);
    quantized result = {.across.taps = kernel->width, .terms = radius.x + 1};
    long before[MAX_RADIUS + 1] = {0}, weights[MAX_RADIUS + 1];
    double truncation = 0; /* the worst error of a column's truncated products */
    for (int32_t j = 0; j <= radius.x; j++) {
        double sides = j < radius.x ? 2 : 1;
        for (int32_t i = 0; i <= radius.y; i++) {
            double weight = sfu_kernel_weight(kernel, j, i) / (i < radius.y ? 1 : 2);
            weights[i] = lround(weight * gain);
            result.error += 2 * sides * 255 * fabs((double)weights[i] / gain - weight);
        }
        bool extends = list_terms(&result.columns[j], weights, before, radius.y);
        memcpy(before, weights, (radius.y + 1) * sizeof *before);
        int32_t terms = result.columns[j].terms.taps / 2 + 1;
        truncation = (extends ? truncation : 0) + (terms + 1 - extends) / 2.0 * unit;
        result.error += sides * truncation * (double)share / ONE + unit / 2;
        result.terms += terms;
        result.across.weights[j] = (uint16_t)(j < radius.x ? share : share / 2);
    }
    return result;
}

static void make_sums(const void *memory, int plane, sfu_span part, bool bytes, void *to) {
    const sfu_fixed_worker *worker = memory;
    const quantized *state = worker->job->state;
    sfu_halo halo = state->method.halo;
    size_t step = (size_t)worker->planes.step, at = (part.x - worker->sweep.output.x) * step;
    size_t count = sfu_row_samples(part, worker->planes.colours);
    void *const *source =
        sfu_ring_window(&worker->rings[SFU_SOURCE_RING], plane, part.y - halo.top);
    void *const *sums = sfu_ring_window(&worker->rings[COLUMNS_RING], 0, 0);
    void *across[MAX_ROWS], *down[MAX_ROWS + 2];
    for (int32_t j = 0; j <= halo.left; j++) {
        const column *from = &state->columns[j];
        for (int32_t k = 0, last = from->terms.taps / 2; k <= last; k++) {
            int32_t row = from->rows[k];
            down[k] = row == NEIGHBOUR ? sums[j - 1] : (uint16_t *)source[row] + at;
            if (k < last)
                down[2 * last - k] = (uint16_t *)source[2 * halo.top - row] + at;
        }
        worker->kernels->sum_symmetric[SFU_AS_FIXED](sums[j], down, &from->terms,
                                                     count + 2 * halo.left * step, NULL);
        across[j] = (uint16_t *)sums[j] + j * step;
        across[2 * halo.left - j] = (uint16_t *)sums[j] + (2 * halo.left - j) * step;
    }
    sfu_prefetch prefetch = sfu_sweep_prefetch(&worker->sweep, worker->planes.colours, plane, 1, 1);
    worker->kernels->sum_symmetric[bytes ? SFU_AS_BYTES : SFU_AS_FLOATS](to, across, &state->across,
                                                                         count, &prefetch);
}

static void step(const sfu_fixed_worker *worker) {
    if (worker->sweep.is_primed)
        sfu_write_bytes(&worker->planes, worker->sweep.output, worker->results, make_sums, worker);
}

static bool is_symmetric(const sfu_kernel *kernel) {
    if (kernel->width != 2 * kernel->anchor.x + 1 || kernel->height != 2 * kernel->anchor.y + 1 ||
        SFU_MAX(kernel->anchor.x, kernel->anchor.y) > MAX_RADIUS)
        return false;
    for (int32_t i = 0; i < kernel->height; i++)
        for (int32_t j = 0; j < kernel->width; j++) {
            double weight = sfu_kernel_weight(kernel, j, i);
            if (weight != sfu_kernel_weight(kernel, kernel->width - 1 - j, i) ||
                weight != sfu_kernel_weight(kernel, j, kernel->height - 1 - i))
                return false;
        }
    return true;
}

/* The error must stay under half a level. Otherwise a constant image could change, and white could
 * overflow a byte if the weights sum to a little over 1. */
static bool is_accurate(const sfu_format *format, const sfu_kernel *kernel) {
    double share = 1; /* the least part of the kernel's weight that lies inside the image */
    if (format->border == SFU_BORDER_RENORMALIZE) {
        /* In a smaller image, a window may have less weight inside than that of a corner has. */
        if (format->size.width < kernel->width - 1 || format->size.height < kernel->height - 1)
            return false;
        share = sfu_kernel_inside(kernel, format->size, 0, 0) / kernel->sum;
    }
    return quantize(kernel).error + 255 * fmax(kernel->sum - 1, 0) < 0.5 * share;
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    if (operation->window.sum.is_gaussian || kernel->has_negative || kernel->sum > 1.001 ||
        !is_symmetric(kernel))
        return "the kernel is not a small, symmetric mean";
    if (operation->pointwise.rounding_bias != 0)
        return "many results are exact halves, which fixed point would round either way";
    return is_accurate(&operation->format, kernel) ? NULL : "fixed point is not accurate enough";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    int32_t steps = operation->window.halo.left + 2;
    return (quantize(&operation->window.sum.kernels[0]).terms + steps) * 6.5 /
           sfu_isa_vector_bytes(isa);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    quantized *state = malloc(sizeof *state);
    if (!state)
        return SFU_NO_MEMORY(error);
    *state = quantize(kernel);
    state->method = (sfu_fixed_method){
        operation->window.halo, {kernel->height, kernel->anchor.x + 1}, ROW_SAMPLES, .step = step};
    *prepared = (sfu_prepared){.state = state, .grain = {1, 1}};
    snprintf(prepared->method, sizeof prepared->method, "direct, symmetric, %dx%d weights, 16 bits",
             kernel->width, kernel->height);
    return SFU_OK;
}

const sfu_cpu_method sfu_method_symmetric = {
    .name = "symmetric",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_DIRECT,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_OFFSET,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = sfu_fixed_run,
};
