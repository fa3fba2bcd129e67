/* Cumulative histograms of bytes, in two levels. Coarse bin i counts the samples whose upper four
 * bits are below i. For each value of those bits there are 16 fine bins, and bin i counts the
 * samples whose lower four bits are at most i. */
#ifndef SFU_CPU_MEDIAN_HISTOGRAM_SIMD_H
#define SFU_CPU_MEDIAN_HISTOGRAM_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

#define SFU_BINS 16

/* The room that one level takes: its counts have 16 bits. */
#define SFU_BINS_BYTES (2 * SFU_BINS)

/* A histogram for each column of a tile, over the rows of the window. */
typedef struct sfu_columns {
    char *coarse;
    char *fine; /* all columns' bins for one coarse bin, and `pitch` bytes later for the next */
    size_t pitch;
    uint16_t *present; /* the samples in each column */
} sfu_columns;

typedef struct sfu_histogram_kernels {
    /* Adds one row and removes another. */
    void (*replace)(sfu_columns columns, const uint8_t *entering, const uint8_t *leaving,
                    size_t count);

    /* Adds the present samples of a row, or removes them. `states` is NULL if all are present. */
    void (*update)(sfu_columns columns, const uint8_t *keys, const uint8_t *states, bool removes,
                   size_t count);

    /* Finds the sample of the given rank in each of `count` windows, the first of which starts at
     * column 0. It reads one column and one rank more. An empty window gives any value. */
    void (*select)(uint8_t *results, sfu_columns columns, size_t window_width,
                   const uint16_t *ranks, size_t count);
} sfu_histogram_kernels;

SFU_DECLARE_KERNELS(histogram)

#endif
