/* Sorting networks over rows of keys. Kernels are indexed by a key's size in bytes. */
#ifndef SFU_CPU_MEDIAN_NETWORK_SIMD_H
#define SFU_CPU_MEDIAN_NETWORK_SIMD_H

#include "cpu/median/network_program.h"
#include "cpu/tile/layout_simd.h"
#include "cpu/tile/prefetch.h"

/* The medians of squares up to this radius are compiled, and not held as data. */
#define SFU_COMPILED_RADIUS 3

#define SFU_CUBE_UPCOMING_ROWS 8

/* Two rows of such medians. A step keeps the rows that it has sorted for the steps that follow, so
 * `radius` steps must precede the first whose results count; but at radius 1 nothing is kept. */
typedef struct sfu_square_step {
    void *const *inputs; /* 2 * radius + 2 rows of each slice */
    void *outputs[2];
    size_t bytes;       /* of an output row: at least one vector */
    size_t pixel_bytes; /* from a key to its neighbour */
    void *kept;
    int32_t number; /* counts up from 0 */
    sfu_prefetch prefetch;

    /* What a cube prefetches instead: the next two rows of each slice, and of the destination. */
    const char *upcoming[SFU_CUBE_UPCOMING_ROWS];
} sfu_square_step;

/* The vectors that are kept for each vector of a row. */
#define SFU_KEPT_VECTORS(radius) ((2 * (radius) + 1) * (2 * (radius)-1))

#define SFU_CUBE_KEPT_VECTORS 18

typedef struct sfu_network_kernels {
    void (*square[SFU_COMPILED_RADIUS][SFU_SAMPLE_SIZES])(const sfu_square_step *step);

    /* The same for 3 x 3 x 3, which one step must precede. */
    void (*cube[SFU_SAMPLE_SIZES])(const sfu_square_step *step);

    /* Runs a network on its memory, which holds the input rows. */
    void (*run[SFU_SAMPLE_SIZES])(const sfu_network *network, char *memory);

    /* For `count` windows from column `at` of the rows of states on: the number of present samples,
     * or 0 if one propagates. It may read and write a vector more. */
    void (*count_present)(uint16_t *counts, const sfu_footprint *footprint, void *const states[],
                          size_t at, size_t count);
} sfu_network_kernels;

SFU_DECLARE_KERNELS(network)

#endif
