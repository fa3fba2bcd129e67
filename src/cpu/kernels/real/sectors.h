/* The blend of eight sectors, for a row of pixels. All rows are scratch. */
#ifndef SFU_CPU_KERNELS_REAL_SECTORS_H
#define SFU_CPU_KERNELS_REAL_SECTORS_H

#include "cpu/isa.h"
#include "filters/sector.h"

/* Offsets are weighed, and then summed, this many at a time. */
#define SFU_TAP_BATCH 96

/* The bytes that the kernel works in: for each sector, the weights and offsets of a batch, and the
 * moments of each pixel in a row. */
#define SFU_TAP_BYTES (SFU_TAP_BATCH * (SFU_SECTORS + 2) * (SFU_MAX_VECTOR_BYTES + sizeof(int32_t)))
#define SFU_MOMENT_BYTES(planes, count)                                                            \
    ((size_t)SFU_SECTORS * (1 + 2 * (planes)) * (count) * sizeof(double))

/* A row of planes, with the rows around it as far as `reach`. All samples are finite. */
typedef struct sfu_sector_row {
    const sfu_sector *sector;
    double full_scale;
    sfu_point reach;

    const void *planes;
    ptrdiff_t stride, row_stride; /* in samples */
    int channels;
    bool has_spoilt; /* a plane after the channels is 1 at pixels whose windows give NaN */

    /* One more plane is 1 where there is a pixel, and else 0. The windows of the pixels from
     * `first_whole` up to `end_whole` lack none. */
    const void *present;
    int32_t first_whole, end_whole;

    const void *tensor; /* NULL for upright circles */
    void *taps, *moments;
} sfu_sector_row;

typedef struct sfu_sectors_kernels {
    /* `count` is a multiple of 8. The result's planes lie as far apart as the row's. */
    void (*blend)(const sfu_sector_row *row, void *result, int32_t count);
} sfu_sectors_kernels;

SFU_DECLARE_REAL_KERNELS(sectors)

#endif
