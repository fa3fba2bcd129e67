/* The blend of eight sectors, for a band of pixels (see bands.h). All bands are scratch. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_SIMD_H
#define SFU_CPU_KUWAHARA_SECTORS_SIMD_H

#include "cpu/kuwahara/sectors_strips_simd.h"
#include "ops/sector.h"

/* Pairs of opposite offsets are weighed, and then summed, this many at a time. */
#define SFU_TAP_BATCH 128

/* The bytes that the kernel works in: the weights and offsets of a batch, and each sector's moments
 * for `count` columns. */
#define SFU_TAP_BYTES ((size_t)SFU_TAP_BATCH * 13 * SFU_MAX_VECTOR_BYTES)
#define SFU_MOMENT_BYTES(planes, count)                                                            \
    ((size_t)SFU_SECTORS * (1 + 2 * (planes)) * (count)*SFU_BAND_COLUMN_BYTES)

/* A band can have squares of up to this many. */
#define SFU_MOST_SQUARED_CHANNELS 4

/* A band of planes, with those that start in the rows around it as far as `reach`. All samples are
 * finite. */
typedef struct sfu_sector_band {
    const sfu_sector *sector;
    double full_scale;
    sfu_point reach;

    const void *planes;
    ptrdiff_t stride, row_stride; /* in samples */
    int channels;

    /* What may follow the channels. Only one of these can hold. */
    bool has_spoilt;  /* a plane that is 1 at pixels whose windows give NaN */
    bool has_squares; /* their squares (see bands.h). For floats, and results in 8 bits only */

    /* One more plane is 1 where there is a pixel, and else 0. The windows of the columns from
     * `first_whole` up to `end_whole` lack none. */
    const void *present;
    int32_t first_whole, end_whole;

    const void *tensor; /* NULL for upright circles */
    void *taps, *moments;
} sfu_sector_band;

typedef struct sfu_sectors_kernels {
    /* For an even `count` of columns. The result's planes lie as far apart as the band's. */
    void (*blend)(const sfu_sector_band *band, void *result, int32_t count);
} sfu_sectors_kernels;

SFU_DECLARE_REAL_KERNELS(sectors)

#endif
