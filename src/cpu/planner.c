/* Choosing the method for an operation, and passing calls on to it. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "cpu/cpu.h"
#include "cpu/method.h"

/* Among methods of equal cost, the first wins. */
/* clang-format off */
#define EACH_METHOD(X) \
    X(nine) \
    X(integer_mean) \
    X(alpha_mean) \
    X(quadrant) \
    X(sector) \
    X(real_mean) \
    X(layers) \
    X(direct) \
    X(separable) \
    X(fixed) \
    X(halved) \
    X(symmetric) \
    X(paired) \
    X(resample) \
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

static sfu_status choose(const sfu_operation *operation, sfu_isa isa, const sfu_cpu_method **best,
                         sfu_error *error) {
    sfu_method forced = operation->kind == SFU_OP_SUM ? operation->sum.method : SFU_METHOD_AUTO;
    const char *reason = "the CPU has no such method";
    double least = INFINITY;
    *best = NULL;
    for (size_t i = 0; i < SFU_COUNT(methods); i++) {
        const sfu_cpu_method *method = methods[i];
        if (method->kind != operation->kind ||
            (forced != SFU_METHOD_AUTO && method->answers_to != forced))
            continue;
        const char *objection = method->objection ? method->objection(operation) : NULL;
        if (objection) {
            reason = objection;
            continue;
        }
        double cost = method->cost ? method->cost(operation, isa) : INFINITY;
        if (!*best || cost < least) {
            *best = method;
            least = cost;
        }
    }
    return *best ? SFU_OK : SFU_INVALID(error, "that method cannot be used: %s", reason);
}

sfu_status sfu_cpu_prepare(sfu_device *device, sfu_operation *operation, sfu_prepared *prepared,
                           sfu_error *error) {
    const sfu_cpu *cpu = (const sfu_cpu *)device;
    const sfu_cpu_method *method;
    SFU_TRY(choose(operation, cpu->isa, &method, error));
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
    return SFU_OK;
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
    sfu_cpu_job own = {(const sfu_cpu *)device, operation, chosen->state, job};
    return chosen->method->run(&own, error);
}
