/* A narrow Gaussian of bytes, or another small symmetric mean of rank one, as a separable
 * convolution in 16-bit fixed point:
 *
 *     out = across * (down * in)
 *
 * Both kernels are symmetric, so one product serves two taps. The result is within a third of a
 * level before rounding. */
#include "cpu/convolve/fixed_separable.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cpu/convolve/fixed.h"
#include "cpu/method.h"

/* Outer weights that add up to less move no result by a tenth of a level, and are left out. */
#define NEGLIGIBLE_WEIGHT 3e-4

/* Beyond this, sharpening would show the fixed point's noise, which grows with the radius. */
#define MOST_AMOUNT 4
#define MOST_AMOUNT_TIMES_RADIUS 24

/* For a kernel that is not a Gaussian. The error grows with the radius. */
#define MOST_OTHER_RADIUS 7

/* ---- Weights ---- */

static double sum_of(const double *weights, int32_t radius) {
    double sum = weights[radius];
    for (int32_t k = 0; k < radius; k++)
        sum += 2 * weights[k];
    return sum;
}

/* Rounds the cumulative sum, which keeps the whole exactly 1. */
sfu_fixed_weights sfu_quantize_symmetric(const double *weights, int32_t radius) {
    double whole = sum_of(weights, radius), left = whole;
    for (; radius > 0 && (left - 2 * weights[0]) / whole > 1 - NEGLIGIBLE_WEIGHT; radius--)
        left -= 2 * *weights++;
    sfu_fixed_weights fixed = {.taps = 2 * radius + 1};
    double total = 0;
    long given = 0;
    for (int32_t k = 0; k <= radius; k++) {
        total += weights[k] / left;
        long due = k < radius ? lround(total * 65536) : 32768;
        fixed.weights[k] = (uint16_t)(due - given);
        given = due;
    }
    return fixed;
}

/* The worst error of one pass, in its own units, from the weights and from truncated products. */
static double worst_error(const double *weights, int32_t radius) {
    sfu_fixed_weights fixed = sfu_quantize_symmetric(weights, radius);
    int32_t terms = fixed.taps / 2 + 1, dropped = radius + 1 - terms;
    double whole = sum_of(weights, radius), error = 0;
    for (int32_t k = 0; k <= radius; k++)
        error += fabs(weights[k] / whole / (k < radius ? 1 : 2) -
                      (k < dropped ? 0 : fixed.weights[k - dropped] / 65536.0));
    return error * (255 << SFU_FRACTION_BITS) + ceil(terms / 2.0);
}

/* Where exact halves are frequent, sums are lifted by their worst error, so that those round up. */
static uint16_t lift_of(const sfu_operation *operation) {
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    if (operation->pointwise.rounding_bias == 0)
        return 0;
    return (uint16_t)ceil(worst_error(kernel->row, kernel->anchor.x) +
                          worst_error(kernel->column, kernel->anchor.y));
}

/* ---- Planning ---- */

/* Renormalizing an image smaller than the radius would magnify the error more than four times.
 * Sharpening magnifies it again, so it needs an image twice as large. */
const char *sfu_why_not_fixed_gaussian(const sfu_operation *operation) {
    sfu_halo halo = operation->window.halo;
    sfu_size size = operation->format.size;
    int32_t radius = SFU_MAX(halo.left, halo.top), radii = 1 + operation->pointwise.unsharp;
    double amount = operation->pointwise.amount;
    if (!operation->window.sum.is_gaussian || radius > SFU_MAX_FIXED_RADIUS)
        return "the kernel is not a narrow Gaussian";
    bool is_accurate = amount <= MOST_AMOUNT && amount * radius <= MOST_AMOUNT_TIMES_RADIUS &&
                       size.width > radii * halo.left && size.height > radii * halo.top;
    return is_accurate ? NULL : "fixed point is not accurate enough";
}

static bool is_symmetric(const double *weights, int32_t length, int32_t radius) {
    bool is_mirrored = length == 2 * radius + 1 && radius <= MOST_OTHER_RADIUS;
    for (int32_t k = 0; is_mirrored && k < radius; k++)
        is_mirrored = weights[k] == weights[length - 1 - k];
    return is_mirrored;
}

static const char *why_unsupported(const sfu_operation *operation) {
    const sfu_sum *sum = &operation->window.sum;
    const sfu_kernel *kernel = &sum->kernels[0];
    sfu_size size = operation->format.size;
    if (sum->is_gaussian)
        return sfu_why_not_fixed_gaussian(operation);
    if (!kernel->row || kernel->has_negative || fabs(kernel->sum - 1) > 1e-6 ||
        !is_symmetric(kernel->row, kernel->width, kernel->anchor.x) ||
        !is_symmetric(kernel->column, kernel->height, kernel->anchor.y))
        return "the kernel is not a small, symmetric mean of rank one";

    /* In a smaller image, a window may have less weight inside than that of a corner has. A lifted
     * sum must stay below the next multiple of 1 / denominator, and far from the next level. */
    int lift = lift_of(operation);
    bool is_accurate = size.width >= kernel->width && size.height >= kernel->height &&
                       !operation->pointwise.unsharp &&
                       2 * lift * SFU_MAX(sum->denominator, 8) < 1 << SFU_FRACTION_BITS;
    return is_accurate ? NULL : "fixed point is not accurate enough";
}

static double cost(const sfu_operation *operation, sfu_isa isa) {
    return (1.7 * (operation->window.halo.left + operation->window.halo.top) + 5) * 2 /
           sfu_unaligned_bytes(isa);
}

static sfu_status prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error) {
    (void)cpu;
    const sfu_kernel *kernel = &operation->window.sum.kernels[0];
    sfu_fixed_plan *state = calloc(1, sizeof *state);
    if (!state)
        return SFU_NO_MEMORY(error);
    state->across = sfu_quantize_symmetric(kernel->row, kernel->anchor.x);
    state->across.lift = lift_of(operation);
    state->down = sfu_quantize_symmetric(kernel->column, kernel->anchor.y);
    *prepared = (sfu_prepared){.state = state, .grain = {1, SFU_FIXED_ROWS}};
    snprintf(prepared->method, sizeof prepared->method, "%sseparable, %dx%d weights, 16 bits",
             operation->window.sum.is_gaussian ? "direct, " : "", state->across.taps,
             state->down.taps);
    return SFU_OK;
}

const sfu_cpu_method sfu_method_fixed = {
    .name = "fixed",
    .kind = SFU_WINDOW_SUM,
    .forced_by = SFU_METHOD_SEPARABLE,
    .types = SFU_TYPE_BIT(SFU_U8),
    .features = SFU_FEATURE_UNSHARP,
    .why_unsupported = why_unsupported,
    .cost = cost,
    .prepare = prepare,
    .run = sfu_fixed_run,
};
