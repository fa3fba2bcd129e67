/* The weights and other constants of a plan: reals that are gathered here, then uploaded once. */
#ifndef SFU_GPU_RUNTIME_TABLE_H
#define SFU_GPU_RUNTIME_TABLE_H

#include "gpu/runtime/task.h"

typedef struct sfu_gpu_table {
    double *values; /* on the host, until they are uploaded */
    size_t count, capacity;
    size_t computed; /* further reals, which the method's `precompute` fills in on the device */
    bool has_failed; /* memory ran out, so nothing more is stored and uploading fails */
    void *address;   /* on the device; NULL if the table is empty */
} sfu_gpu_table;

/* Appends zeros, and returns the index of the first, which is a multiple of 4. */
size_t sfu_table_append(sfu_gpu_table *table, size_t count);
void sfu_table_set(sfu_gpu_table *table, size_t index, double value);

/* Makes room for reals that the device computes, and returns the index of the first among those. */
size_t sfu_table_reserve(sfu_gpu_table *table, size_t count);

/* Puts the plan's table on the device, and has its method precompute the rest. For single
 * precision, the values are converted in place first. */
sfu_status sfu_table_upload(sfu_gpu_plan *plan, sfu_error *error);

#endif
