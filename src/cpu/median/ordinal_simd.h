/* Finding ranks among the sorted samples of a tile. A sample's ordinal is its place in that order,
 * and each SFU_SEGMENT ordinals in a row are a segment. */
#ifndef SFU_CPU_MEDIAN_ORDINAL_SIMD_H
#define SFU_CPU_MEDIAN_ORDINAL_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

#define SFU_SEGMENT 64

/* Columns are counted in groups of this many. */
#define SFU_COLUMN_GROUP 32

/* A sample's place in its tile. */
typedef struct sfu_position {
    _Alignas(4) int16_t x;
    int16_t y;
} sfu_position;

/* What fills the last segment: it lies in no window, and its squared distance fits 31 bits. */
#define SFU_NOWHERE ((sfu_position){20000, 20000})

typedef enum sfu_shape { SFU_SHAPE_RECTANGLE, SFU_SHAPE_DISC, SFU_SHAPE_OTHER } sfu_shape;

typedef struct sfu_ordinal_window {
    sfu_shape shape;
    int32_t width, height;
    const uint8_t *mask; /* row by row, 1 for each pixel of the footprint */
} sfu_ordinal_window;

/* A row of windows. That of column x starts at the position (x, y). */
typedef struct sfu_ordinal_row {
    sfu_ordinal_window window;
    const sfu_position *positions; /* by ordinal */
    int32_t y;

    /* For each column: the wanted rank, a segment, and the window's samples in earlier segments.
     * The search leaves each pivot beside its result. */
    const int32_t *ranks;
    int16_t *pivots;
    int32_t *below;

    sfu_position *results;
} sfu_ordinal_row;

typedef struct sfu_ordinal_kernels {
    /* For each column x, adds `sign` to its count for each offset at which segments[x + offset] is
     * below its pivot. It works on whole groups of columns. */
    void (*count_below)(int32_t *counts, const int16_t *pivots, const int16_t *segments,
                        const int32_t *offsets, size_t offset_count, int sign, size_t columns);

    /* Sets the results of the columns from `first` to `end - 1`, but for those with a rank of -1.
     */
    void (*search)(const sfu_ordinal_row *row, int32_t first, int32_t end);
} sfu_ordinal_kernels;

SFU_DECLARE_KERNELS(ordinal)

#endif
