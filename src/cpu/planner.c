#include "cpu/planner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Among methods of equal cost, the first wins. */
/* clang-format off */
#define EACH_METHOD(X) \
    X(pointwise) \
    X(box3x3) \
    X(running_sums) \
    X(running_sums_rgba) \
    X(masked_sums) \
    X(squares_fused) \
    X(squares_bytes) \
    X(squares_doubles) \
    X(sectors) \
    X(guided) \
    X(bilateral) \
    X(network) \
    X(histogram) \
    X(ordinal) \
    X(van_herk) \
    X(blocks) \
    X(extreme_rectangle) \
    X(extreme_nested) \
    X(extreme_chords) \
    X(layers) \
    X(direct) \
    X(separable) \
    X(fixed) \
    X(halved) \
    X(symmetric) \
    X(paired) \
    X(resample) \
    X(gauss_transform) \
    X(fft) \
    X(factored_fft)
/* clang-format on */
#define DECLARE(name) extern const sfu_cpu_method sfu_method_##name;
#define ADDRESS(name) &sfu_method_##name,

EACH_METHOD(DECLARE)
static const sfu_cpu_method *const methods[] = {EACH_METHOD(ADDRESS)};

typedef struct choice {
    const sfu_cpu_method *method;
    void *state;
} choice;

const sfu_cpu_method *sfu_cpu_method_at(size_t index) {
    return index < SFU_COUNT(methods) ? methods[index] : NULL;
}

/* Whether a test has asked for another method of the same kind. */
static bool is_ruled_out(const sfu_cpu *cpu, const sfu_cpu_method *method) {
    for (size_t i = 0; cpu->only_method && i < SFU_COUNT(methods); i++)
        if (strcmp(methods[i]->name, cpu->only_method) == 0)
            return methods[i] != method && methods[i]->kind == method->kind;
    return false;
}

static bool is_candidate(const sfu_cpu *cpu, const sfu_cpu_method *method,
                         const sfu_window *window) {
    sfu_method forced = window->kind == SFU_WINDOW_SUM ? window->sum.method : SFU_METHOD_AUTO;
    return method->kind == window->kind &&
           (forced == SFU_METHOD_AUTO || method->forced_by == forced) && !is_ruled_out(cpu, method);
}

static const char *why_unsupported(const sfu_cpu_method *method, const sfu_operation *operation) {
    if (!(method->types & SFU_TYPE_BIT(operation->format.type)))
        return "it does not take this type of sample";
    if (sfu_operation_features(operation) & ~method->features)
        return "it does not support these options";
    return method->why_unsupported ? method->why_unsupported(operation) : NULL;
}

static sfu_status choose(const sfu_cpu *cpu, const sfu_operation *operation,
                         const sfu_cpu_method *excluded, const sfu_cpu_method **best,
                         sfu_error *error) {
    const char *reason = "the CPU has no such method";
    double least = INFINITY;
    *best = NULL;
    for (size_t i = 0; i < SFU_COUNT(methods); i++) {
        const sfu_cpu_method *method = methods[i];
        if ((excluded && method == excluded) || !is_candidate(cpu, method, &operation->window))
            continue;
        const char *why = why_unsupported(method, operation);
        if (why) {
            reason = why;
            continue;
        }
        double cost = method->cost ? method->cost(operation, cpu->isa) : INFINITY;
        if (!*best || cost < least) {
            *best = method;
            least = cost;
        }
    }
    return *best ? SFU_OK : SFU_INVALID(error, "that method cannot be used: %s", reason);
}

sfu_status sfu_cpu_prepare_without(const sfu_cpu *cpu, const sfu_operation *operation,
                                   const sfu_cpu_method *excluded, sfu_prepared *prepared,
                                   sfu_error *error) {
    const sfu_cpu_method *method;
    SFU_TRY(choose(cpu, operation, excluded, &method, error));
    choice *chosen = malloc(sizeof *chosen);
    if (!chosen)
        return SFU_NO_MEMORY(error);
    sfu_status status = method->prepare(cpu, operation, prepared, error);
    if (status != SFU_OK) {
        free(chosen);
        return status;
    }
    *chosen = (choice){method, prepared->state};
    prepared->state = chosen;
    prepared->halo = sfu_halo_union(prepared->halo, operation->window.halo);
    return SFU_OK;
}

sfu_status sfu_cpu_prepare(sfu_device *device, const sfu_operation *operation,
                           sfu_prepared *prepared, sfu_error *error) {
    return sfu_cpu_prepare_without((const sfu_cpu *)device, operation, NULL, prepared, error);
}

void sfu_cpu_release(sfu_device *device, const sfu_operation *operation, sfu_prepared *prepared) {
    (void)device, (void)operation;
    choice *chosen = prepared->state;
    (chosen->method->release ? chosen->method->release : free)(chosen->state);
    free(chosen);
}

sfu_status sfu_cpu_run(sfu_device *device, const sfu_operation *operation,
                       const sfu_prepared *prepared, const sfu_job *job, sfu_error *error) {
    const choice *chosen = prepared->state;
    return chosen->method->run(
        &(sfu_cpu_job){(const sfu_cpu *)device, operation, chosen->state, job}, error);
}
