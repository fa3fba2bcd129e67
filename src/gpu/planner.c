#include "gpu/planner.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu/fft/fft.h"

/* Among methods of equal cost, the first wins. */
/* clang-format off */
#define EACH_METHOD(X) \
    X(pointwise) \
    X(sliding_window) \
    X(box_floats) \
    X(van_herk) \
    X(blocks) \
    X(resample) \
    X(direct) \
    X(separable) \
    X(fft) \
    X(direct_bytes) \
    X(direct_floats) \
    X(separable_bytes) \
    X(separable_floats) \
    X(sliding_squares) \
    X(squares) \
    X(sectors) \
    X(rank_network) \
    X(rank_histogram) \
    X(rank_bisection) \
    X(extreme_rectangle) \
    X(extreme_chords) \
    X(guided) \
    X(bilateral) \
    X(layers)
/* clang-format on */
#define DECLARE(name) extern const sfu_gpu_method sfu_gpu_method_##name;
#define ADDRESS(name) &sfu_gpu_method_##name,

EACH_METHOD(DECLARE)
const sfu_gpu_method *const sfu_gpu_methods[] = {EACH_METHOD(ADDRESS) NULL};

/* Resampling is the cheapest wherever it applies, so asking for it leaves the choice free. A
 * Gaussian's direct method is its two passes, which also replace an FFT that it is too wide for. */
static sfu_method forced_method(const sfu_window *window) {
    const sfu_sum *sum = &window->sum;
    if (window->kind != SFU_WINDOW_SUM || sum->method == SFU_METHOD_RESAMPLE)
        return SFU_METHOD_AUTO;
    if ((sum->method == SFU_METHOD_DIRECT && sum->is_gaussian) ||
        (sum->method == SFU_METHOD_FFT && !sfu_gpu_fft_takes(sum->kernels)))
        return SFU_METHOD_SEPARABLE;
    return sum->method;
}

/* Whether a test has asked for another method of the same kind. */
static bool is_ruled_out(const sfu_gpu *gpu, const sfu_gpu_method *method) {
    for (size_t i = 0; gpu->only_method && sfu_gpu_methods[i]; i++)
        if (strcmp(sfu_gpu_methods[i]->name, gpu->only_method) == 0)
            return sfu_gpu_methods[i] != method && sfu_gpu_methods[i]->kind == method->kind;
    return false;
}

static bool is_candidate(const sfu_gpu_plan *plan) {
    const sfu_gpu_method *method = plan->method;
    sfu_method forced = forced_method(&plan->operation->window);
    return method->kind == plan->operation->window.kind &&
           (forced == SFU_METHOD_AUTO || method->forced_by == forced) &&
           !is_ruled_out(plan->gpu, method);
}

static const char *why_unsupported(const sfu_gpu_plan *plan) {
    const sfu_gpu_method *method = plan->method;
    const sfu_format *format = &plan->operation->format;
    if ((SFU_TYPE_BIT(format->type) | SFU_TYPE_BIT(format->out_type)) & ~method->types)
        return "it does not take this type of sample";
    if (sfu_operation_features(plan->operation) & ~method->features)
        return "it does not support these options";
    return method->why_unsupported ? method->why_unsupported(plan) : NULL;
}

static sfu_status choose(sfu_gpu_plan *plan, sfu_error *error) {
    const char *reason = "it has no such method";
    const sfu_gpu_method *best = NULL;
    double least = INFINITY;
    for (size_t i = 0; sfu_gpu_methods[i]; i++) {
        const sfu_gpu_method *method = plan->method = sfu_gpu_methods[i];
        if (!is_candidate(plan))
            continue;
        const char *why = why_unsupported(plan);
        if (why) {
            reason = why;
            continue;
        }
        double cost = method->cost ? method->cost(plan) : INFINITY;
        if (!best || cost < least) {
            best = method;
            least = cost;
        }
    }
    plan->method = best;
    if (!best)
        return SFU_INVALID(error, "%s cannot run this filter: %s", plan->gpu->device.name, reason);
    return SFU_OK;
}

sfu_status sfu_gpu_prepare(sfu_device *device, const sfu_operation *operation,
                           sfu_prepared *prepared, sfu_error *error) {
    static const char *const precisions[] = {
        [SFU_SINGLE] = ", f32", [SFU_DOUBLE] = ", f64", [SFU_INTEGER] = ", integers"};
    sfu_gpu *gpu = (sfu_gpu *)device;
    sfu_gpu_plan defaults = {
        gpu, operation,
        .precision = sfu_precision_for(operation->format.type, operation->format.out_type),
        .halo = operation->window.halo, .grain = {4, 1}};
    SFU_TRY(sfu_gpu_check_process(gpu->api, error));
    SFU_TRY(sfu_gpu_check_precision(gpu, defaults.precision, error));
    SFU_TRY(choose(&defaults, error));
    sfu_gpu_plan *plan = calloc(1, sizeof *plan + defaults.method->state_size);
    if (!plan)
        return SFU_NO_MEMORY(error);
    *plan = defaults;
    plan->state = plan + 1;
    plan->method->prepare(plan);

    sfu_status status =
        sfu_gpu_check_precision(gpu, plan->needs_double ? SFU_DOUBLE : plan->precision, error);
    if (status == SFU_OK)
        status = sfu_table_upload(plan, error);
    free(plan->table.values);
    if (status != SFU_OK) {
        free(plan);
        return status;
    }
    *prepared = (sfu_prepared){.state = plan, .halo = plan->halo, .grain = plan->grain};
    snprintf(prepared->method, sizeof prepared->method, "%s%s%s", plan->method->name, plan->details,
             precisions[plan->precision]);
    return SFU_OK;
}

void sfu_gpu_release_plan(sfu_device *device, const sfu_operation *operation,
                          sfu_prepared *prepared) {
    (void)operation;
    sfu_gpu_plan *plan = prepared->state;
    sfu_gpu_free(device, plan->table.address);
    free(plan);
}
