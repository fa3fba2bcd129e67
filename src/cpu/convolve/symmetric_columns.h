/* A kernel that is mirrored on both axes, as a list of columns to sum.
 *
 * A pair is the sum of two rows that are mirror images. A column has a core, which is the pairs
 * nearest the middle that have the kernel's largest weight, and a rim of weighted pairs beyond it.
 * In a convex aperture each column's core holds that of the column outside it. So a running sum of
 * pairs, from the middle row outward, gives every core, and each row is read once. */
#ifndef SFU_CPU_CONVOLVE_SYMMETRIC_COLUMNS_H
#define SFU_CPU_CONVOLVE_SYMMETRIC_COLUMNS_H

#include "ops/window.h"

#define SFU_MAX_COLUMN_RADIUS 24
#define SFU_MAX_COLUMNS (SFU_MAX_COLUMN_RADIUS + 1)
#define SFU_MAX_COLUMN_PAIRS (SFU_MAX_COLUMNS * SFU_MAX_COLUMNS)

/* In fixed point, the whole sum has this many bits after the point. */
#define SFU_COLUMN_FRACTION_BITS 7

/* To advance is to add the current pair to the running sum, and to read the next one. A column
 * advances to the first pair of its rim, and then once for each further pair. */
typedef struct sfu_column {
    int32_t advances, rim;
    int32_t offset; /* from the middle column */
    bool restarts;  /* the running sum and the current pair start as 0 */
} sfu_column;

/* A float, or a 16-bit fraction. */
typedef union sfu_column_weight {
    float real;
    uint16_t fixed;
} sfu_column_weight;

/* In floats, a core's pairs are weighed by `full`. In fixed point they are added as they are, the
 * rims' weights are relative to that, and `full` weighs the finished columns instead. */
typedef struct sfu_columns {
    int32_t reach, count, pair_count, weight_count;
    sfu_column_weight full;

    double gain;    /* the samples must first be multiplied by this */
    uint16_t start; /* in fixed point: makes up for what truncated products lose on average */
    double error;   /* in fixed point: at worst, in levels */

    sfu_column each[SFU_MAX_COLUMNS];
    uint8_t pairs[SFU_MAX_COLUMN_PAIRS];             /* each one's distance from the middle row */
    sfu_column_weight weights[SFU_MAX_COLUMN_PAIRS]; /* of the rims */
} sfu_columns;

/* Whether a kernel is mirrored, small enough, and has no negative weights. */
bool sfu_suits_columns(const sfu_kernel *kernel);

void sfu_list_fixed_columns(const sfu_kernel *kernel, sfu_columns *columns);
void sfu_list_float_columns(const sfu_kernel *kernel, double gain, sfu_columns *columns);

#endif
