/* The CPU's ways of doing an operation. The planner takes the cheapest that applies. */
#ifndef SFU_CPU_METHOD_H
#define SFU_CPU_METHOD_H

#include "base/error.h"
#include "cpu/tile/tiles.h"

#define SFU_ANY_TYPE (~0u)

typedef struct sfu_cpu_method {
    const char *name; /* stable, so that tests can force it */
    sfu_window_kind kind;
    sfu_method forced_by; /* the value of the parameter `method` that selects it */

    /* What it supports: the source's types, as SFU_TYPE_BITs, and the SFU_FEATUREs. */
    unsigned types, features;

    /* Optional: why it cannot do an operation whose type and features it supports, such as for the
     * window's size; or NULL if it can. */
    const char *(*why_unsupported)(const sfu_operation *operation);

    /* Cycles for each output sample of one plane, by a model that depends on nothing but the
     * arguments. A vector fma counts as one. Leave out where an earlier method is always better. */
    double (*cost)(const sfu_operation *operation, sfu_isa isa);

    /* Sets the state, the grain, the description, and the halo if it is wider than the window's. A
     * failure leaves nothing to release. Leave `release` out if `free` will do for the state. */
    sfu_status (*prepare)(const sfu_cpu *cpu, const sfu_operation *operation,
                          sfu_prepared *prepared, sfu_error *error);
    void (*release)(void *state);
    sfu_status (*run)(const sfu_cpu_job *job, sfu_error *error);
} sfu_cpu_method;

#endif
