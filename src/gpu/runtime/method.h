/* A GPU's ways of doing an operation, and the plans that they make. */
#ifndef SFU_GPU_RUNTIME_METHOD_H
#define SFU_GPU_RUNTIME_METHOD_H

#include "gpu/runtime/table.h"
#include "gpu/runtime/task.h"

/* What the kernels' loads and stores of single pixels support (common/pixels.h). */
#define SFU_GPU_TYPES (~0u)
#define SFU_GPU_PIXEL_FEATURES                                                                     \
    (SFU_FEATURE_STRAIGHT_ALPHA | SFU_FEATURE_PREMULTIPLIED_ALPHA | SFU_FEATURE_LINEAR_LIGHT |     \
     SFU_FEATURE_SKIP_NAN | SFU_FEATURE_OTHER_TYPE | SFU_FEATURE_OTHER_WHITE |                     \
     SFU_FEATURE_NODATA | SFU_FEATURE_PRESERVE_NAN)

typedef struct sfu_gpu_method {
    const char *name; /* stable, so that tests can force it */
    sfu_window_kind kind;
    sfu_method forced_by; /* the value of the parameter `method` that selects it */

    /* What it supports: the types of source and result, as SFU_TYPE_BITs, and the SFU_FEATUREs. */
    unsigned types, features;

    /* Both are optional, and as on the CPU (cpu/method.h). The cost is in instructions. */
    const char *(*why_unsupported)(const sfu_gpu_plan *plan);
    double (*cost)(const sfu_gpu_plan *plan);

    /* Fills in the plan's state and table, and changes any defaults that do not suit it. */
    size_t state_size;
    void (*prepare)(sfu_gpu_plan *plan);

    /* Queues the kernels that fill in what `prepare` reserved in the table, if it reserved any.
     * The task has no pixels and no scratch memory. */
    void (*precompute)(sfu_gpu_task *task);

    /* Queues the kernels for one piece. */
    void (*enqueue)(sfu_gpu_task *task);
} sfu_gpu_method;

struct sfu_gpu_plan {
    sfu_gpu *gpu;
    const sfu_operation *operation;
    const sfu_gpu_method *method;
    sfu_precision precision; /* of the table and the planes; by default, what the types need */
    bool needs_double;       /* for some kernel, even if that is not its precision */
    double cost;             /* roughly, instructions for each pixel */
    sfu_halo halo;           /* how far it reads; by default, the window's */

    /* Cutting the destination on this grid, from its corner, changes no bit of the result. With
     * `runs_by_grain` that holds only if every cut is made, so each cell is a piece. */
    sfu_size grain;
    bool runs_by_grain;

    char details[48]; /* for the description, after the method's name: ", 256x256 tiles" */
    sfu_gpu_table table;
    void *state; /* the method's, zeroed at first */
};

static inline sfu_precision sfu_precision_for(int32_t first_type, int32_t second_type) {
    return first_type == SFU_F64 || second_type == SFU_F64 ? SFU_DOUBLE : SFU_SINGLE;
}

/* The device address of one real in the plan's table. */
static inline const void *sfu_gpu_table_at(const sfu_gpu_plan *plan, size_t index) {
    return (const char *)plan->table.address + index * sfu_real_size(plan->precision);
}

/* The same for an index that sfu_table_reserve gave. */
static inline const void *sfu_gpu_computed_at(const sfu_gpu_plan *plan, size_t index) {
    return sfu_gpu_table_at(plan, plan->table.count + index);
}

#endif
