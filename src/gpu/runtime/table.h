/* The weights and other constants of a plan: reals that are gathered here, then uploaded once. */
#ifndef SFU_GPU_RUNTIME_TABLE_H
#define SFU_GPU_RUNTIME_TABLE_H

#include "gpu/runtime/device.h"

typedef struct sfu_gpu_table {
    sfu_precision precision;
    void *reals;
    size_t count, capacity;
    bool has_failed; /* to grow; from then on nothing is stored, and uploading fails */
} sfu_gpu_table;

/* Appends zeros, on a multiple of 4 reals, and gives the index of the first. */
size_t sfu_table_append(sfu_gpu_table *table, size_t count);
void sfu_table_set(sfu_gpu_table *table, size_t index, double value);

/* `address` stays NULL if the table is empty. */
sfu_status sfu_table_upload(const sfu_gpu_table *table, sfu_gpu *gpu, void **address,
                            sfu_error *error);

#endif
