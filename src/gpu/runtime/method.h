/* An operation made ready for a GPU, and the methods that make it so. */
#ifndef SFU_GPU_RUNTIME_METHOD_H
#define SFU_GPU_RUNTIME_METHOD_H

#include "gpu/runtime/table.h"
#include "gpu/runtime/task.h"

/* One way to correlate planes with up to four kernels of one size. */
typedef struct sfu_correlator {
    sfu_method method; /* direct, separable or fft */
    size_t records;    /* where its kernels' records start in the table */
    gpu_window window;
    double cost; /* instructions for each sample */
    bool has_negative;

    int32_t row_weights; /* separable: in each record. The window's weights are the column's */

    int bits_x, bits_y;  /* fft: the tiles */
    sfu_size part, step; /* fft: how much of a kernel a tile takes, and the outputs that it gives */
    int32_t twiddles;    /* fft: counted from the records */
} sfu_correlator;

struct sfu_gpu_plan {
    void (*enqueue)(sfu_gpu_task *task);
    sfu_precision precision;
    double cost;        /* roughly, instructions for each pixel */
    sfu_size grain;     /* cuts on this grid, from the destination's corner, change no bit */
    bool runs_by_grain; /* and they change none only if all are made */
    bool blends;        /* it reads the mask and the destination */
    sfu_halo halo;      /* how far it reads */
    void *table;

    sfu_correlator *correlators; /* one, or one for each blur of a defocus */
    struct {
        int32_t factor, reach, shrinking, enlarging;
    } resample;
    size_t probes; /* where a defocus has them in the table */
};

/* What a method fills in. Its plan starts with the precision that the types call for. */
typedef struct sfu_gpu_draft {
    const sfu_gpu *gpu;
    const sfu_operation *operation;
    sfu_gpu_plan *plan;
    sfu_gpu_table table;
    char method[80]; /* in words */
} sfu_gpu_draft;

sfu_status sfu_gpu_plan_mean(sfu_gpu_draft *draft, sfu_error *error);
sfu_status sfu_gpu_plan_sum(sfu_gpu_draft *draft, sfu_error *error);
sfu_status sfu_gpu_plan_quadrant(sfu_gpu_draft *draft, sfu_error *error);
sfu_status sfu_gpu_plan_sector(sfu_gpu_draft *draft, sfu_error *error);
sfu_status sfu_gpu_plan_layers(sfu_gpu_draft *draft, sfu_error *error);

static inline sfu_precision sfu_precision_for(int32_t first_type, int32_t second_type) {
    return first_type == SFU_F64 || second_type == SFU_F64 ? SFU_DOUBLE : SFU_SINGLE;
}

/* The address of one real in the plan's table. */
static inline const void *sfu_gpu_table_at(const sfu_gpu_plan *plan, size_t index) {
    return (const char *)plan->table + index * sfu_real_size(plan->precision);
}

#endif
