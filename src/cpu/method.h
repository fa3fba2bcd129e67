/* The CPU's ways of doing an operation. The planner takes the cheapest that applies. */
#ifndef SFU_CPU_METHOD_H
#define SFU_CPU_METHOD_H

#include "cpu/tile/tiles.h"

typedef struct sfu_cpu_method {
    sfu_operation_kind kind;
    sfu_method answers_to; /* the value of `method` that forces it, among weighted sums */

    /* Why it cannot do this operation, or NULL if it can. Leave out if it always can. */
    const char *(*objection)(const sfu_operation *operation);

    /* Cycles for each output sample of one plane, by a model that depends on nothing but the
     * arguments. A vector fma counts as one. Leave out where an earlier method is always better. */
    double (*cost)(const sfu_operation *operation, sfu_isa isa);

    /* A failure leaves nothing to release. Leave `release` out if `free` will do for the state. */
    sfu_status (*prepare)(const sfu_cpu *cpu, sfu_operation *operation, sfu_prepared *prepared,
                          sfu_error *error);
    void (*release)(void *state);
    sfu_status (*run)(const sfu_cpu_job *job, sfu_error *error);
} sfu_cpu_method;

#endif
