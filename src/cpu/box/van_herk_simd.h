/* Plain sums of rows, for window means of real numbers. */
#ifndef SFU_CPU_BOX_VAN_HERK_SIMD_H
#define SFU_CPU_BOX_VAN_HERK_SIMD_H

#include "cpu/tile/tiles.h"

/* Rows are added up to this many at once, in whole chunks of this many samples. */
#define SFU_MOST_TERMS 8
#define SFU_ADD_CHUNK SFU_TILE_GRAIN

/* Sums of this many rows, evenly spaced, make the next level of sums along a row. */
#define SFU_LEVEL_RADIX 4

/* With vectors of fewer bytes, memory is not the limit, and non-temporal stores gain nothing. */
#define SFU_LEAST_STREAMING_VECTOR 64

typedef struct sfu_level_sums {
    void *to;
    const void *from;
    size_t spacing, count; /* in samples */
} sfu_level_sums;

/* Work for the same pass: prefix += sum, and then result = (prefix + suffix) * factor. */
typedef struct sfu_window_rows {
    void *prefix, *result;
    const void *suffix;
    double factor;
    bool streams; /* the result may be written with non-temporal stores */

    /* Optional: the rest of a level that the terms read. Each chunk of it is made just before
     * that chunk of the sum, so it must start far enough ahead of them. */
    sfu_level_sums level;
} sfu_window_rows;

typedef struct sfu_row_sums_kernels {
    /* to = the sum of `terms` rows, of which only the first may be `to` itself. `window` may be
     * NULL. */
    void (*add)(void *to, const void *const rows[], int terms, size_t count,
                const sfu_window_rows *window, const sfu_prefetch *prefetch);

    /* Turns a block's rows, from byte `at` on, into their suffix sums. Sets the window's result to
     * the first of those times the factor, and its prefix to 0. */
    void (*end_block)(void *const rows[], int32_t height, size_t at, size_t count,
                      const sfu_window_rows *window);

    void (*fence_streams)(void);
} sfu_row_sums_kernels;

SFU_DECLARE_REAL_KERNELS(row_sums)

#endif
