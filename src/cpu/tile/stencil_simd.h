/* What the inner loop of a stencil (stencil.h) is given, and the check of its floats. */
#ifndef SFU_CPU_TILE_STENCIL_SIMD_H
#define SFU_CPU_TILE_STENCIL_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

enum { SFU_STENCIL_ROWS = 4, SFU_STENCIL_SLICES = 3, SFU_STENCIL_KEPT_VECTORS = 18 };

typedef struct sfu_upcoming_rows {
    const char *first;
    ptrdiff_t pitch;
} sfu_upcoming_rows;

typedef struct sfu_stencil_step {
    void *const
        *inputs; /* from the first window's corner on; row by row, and within that by slice */
    void *outputs[SFU_STENCIL_ROWS];
    size_t bytes;       /* of an output row: at least one vector */
    size_t pixel_bytes; /* from a sample to its neighbour */
    void *kept;         /* whatever the loop keeps for later steps */
    int32_t number;     /* counts up from 0 */

    /* The next step's new rows in the destination, and then in each slice. */
    sfu_upcoming_rows upcoming[1 + SFU_STENCIL_SLICES];
} sfu_stencil_step;

typedef void sfu_stencil_loop(const sfu_stencil_step *step);

/* Prefetches the cache line at `at` in each of those rows. */
static inline __attribute__((always_inline)) void
sfu_stencil_prefetch(const sfu_stencil_step *step, int rows, int depth, size_t at) {
    for (int i = 0; i <= depth; i++)
        for (int y = 0; y < rows; y++)
            __builtin_prefetch(step->upcoming[i].first + y * step->upcoming[i].pitch + at);
}

typedef struct sfu_stencil_kernels {
    /* Whether floats are all finite and have no sign. There is at least a vector of them. */
    bool (*order_as_integers)(const char *floats, size_t bytes);
} sfu_stencil_kernels;

SFU_DECLARE_KERNELS(stencil)

#endif
