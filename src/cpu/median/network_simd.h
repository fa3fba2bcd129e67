/* Sorting networks over rows of keys. Kernels are indexed by a key's size in bytes. */
#ifndef SFU_CPU_MEDIAN_NETWORK_SIMD_H
#define SFU_CPU_MEDIAN_NETWORK_SIMD_H

#include "cpu/median/network_program.h"
#include "cpu/tile/layout_simd.h"
#include "cpu/tile/stencil_simd.h"

/* The medians of squares up to this radius are compiled, and not held as data. */
#define SFU_COMPILED_RADIUS 4

/* The vectors that are kept for each vector of a row. They hold 3, 5 or 11 sorted rows. */
#define SFU_KEPT_VECTORS(radius) ((2 * (radius) + 1) * ((radius) < 4 ? 2 * (radius)-1 : 11))

/* One chunk of the rows that a network held as data works on. */
typedef struct sfu_network_rows {
    void *const *inputs;
    void *const *outputs;
    size_t at, pixel_bytes;
} sfu_network_rows;

typedef struct sfu_network_kernels {
    /* At radius 1, a step makes SFU_STENCIL_ROWS rows and keeps nothing. Otherwise it makes two,
     * and keeps the rows that it has sorted, so `radius` steps must precede the first that counts.
     */
    sfu_stencil_loop *square[SFU_COMPILED_RADIUS][SFU_SAMPLE_SIZES];

    /* Two rows of 3 x 3 x 3 medians, which one step must precede. */
    sfu_stencil_loop *cube[SFU_SAMPLE_SIZES];

    /* By the size of the network's blocks, and then that of a key. */
    void (*run[SFU_LARGEST_BLOCK + 1][SFU_SAMPLE_SIZES])(const sfu_network *network, char *memory,
                                                         const sfu_network_rows *rows);

    /* For `count` windows from column `at` of the rows of states on: the number of present samples,
     * or 0 if one propagates. It may read and write a vector more. */
    void (*count_present)(uint16_t *counts, const sfu_footprint *footprint, void *const states[],
                          size_t at, size_t count);
} sfu_network_kernels;

SFU_DECLARE_KERNELS(network)

#endif
