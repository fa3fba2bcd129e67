/* The inner loops of sectors.c, which blend eight sectors of an exact window for each pixel of
 * a strip. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_SIMD_H
#define SFU_CPU_KUWAHARA_SECTORS_SIMD_H

#include "cpu/kuwahara/sectors_rows_simd.h"
#include "ops/sector.h"

/* Pairs of opposite offsets are weighed, and then summed, this many at a time. */
#define SFU_TAP_BATCH 128

/* The scratch of `blend`: the weights and offsets of a batch (see tap_batch, which checks the
 * size), and the moments of each sector for `count` columns. */
#define SFU_TAP_BYTES ((size_t)SFU_TAP_BATCH * 13 * SFU_MAX_VECTOR_BYTES)
#define SFU_MOMENT_BYTES(planes, count)                                                            \
    ((size_t)SFU_SECTORS * (1 + 2 * (planes)) * (count)*SFU_STRIP_COLUMN_BYTES)

/* The shortcut in sectors_flat.h takes up to this many channels. */
#define SFU_MAX_FLAT_CHANNELS 4

/* One strip of each plane, at the outputs' own pixels. The strips that start in the rows above and
 * below lie `row_stride` samples apart. Non-finite samples have been cleared. */
typedef struct sfu_tap_strips {
    sfu_point reach; /* the window's, but no further than the image's size */
    const void *planes;
    ptrdiff_t row_stride;
} sfu_tap_strips;

/* A strip of outputs. */
typedef struct sfu_sector_strip {
    const sfu_sector *sector;
    double white;

    sfu_tap_strips pixels; /* a wide window reads only the planes, at its own pixel */
    ptrdiff_t stride;      /* samples from one plane to the next */
    int channels;

    /* The extra plane is in use if one of these is set. */
    bool has_non_finite; /* it is above 0 where a sample was not finite, so that windows give NaN */
    bool has_energy;     /* the pixels have it from find_energy, for the flat windows */

    /* The plane of valid pixels is not read for the columns from `first_complete` up to
     * `end_complete`, whose windows have only valid pixels. */
    int32_t first_complete, end_complete;

    const void *tensor; /* NULL for upright circles */
    void *taps, *moments;
} sfu_sector_strip;

typedef struct sfu_sectors_kernels {
    /* `count` is a whole number of vectors. The result's planes lie as far apart as the strip's. */
    void (*blend)(const sfu_sector_strip *strip, void *result, int32_t count);

    /* Sets the extra plane of a row to the sum of the channels' squared distances from 128. */
    void (*find_energy)(void *row, ptrdiff_t stride, int channels, int32_t count);
} sfu_sectors_kernels;

SFU_DECLARE_REAL_KERNELS(sectors)

#endif
