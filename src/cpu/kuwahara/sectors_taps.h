/* Turns the rows of a tile into taps: strips of pixels for exact windows, and a pyramid of blocks
 * for wide ones. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_TAPS_H
#define SFU_CPU_KUWAHARA_SECTORS_TAPS_H

#include "cpu/kuwahara/sectors_blocks_simd.h"
#include "cpu/tile/rows.h"

/* Tiles are padded to whole vectors across. Floats have the most lanes. */
enum { SFU_SECTOR_LANES = SFU_MAX_VECTOR_BYTES / sizeof(float) };

/* A tile's pixels, in rows that have the planes of sectors_rows_simd.h. */
typedef struct sfu_sector_tile {
    const sfu_cpu_job *job;
    const sfu_sector_rows_kernels *kernels;
    sfu_rect rect, input; /* the tile, padded; and that with its halo */
    char *rows;
    ptrdiff_t stride, row_stride; /* in samples */
    ptrdiff_t real_size;
    size_t strip_bytes; /* of one plane */
    int32_t strip_height;
    bool has_gaps; /* some pixels may not be valid */
} sfu_sector_tile;

static inline char *sfu_sector_row(const sfu_sector_tile *tile, int32_t y, int plane) {
    return tile->rows +
           ((y - tile->input.y) * tile->row_stride + plane * tile->stride) * tile->real_size;
}

/* Makes one plane of the strip whose first row is `span`. */
void sfu_make_strip(const sfu_sector_tile *tile, sfu_span span, int plane, void *strip);

typedef struct sfu_strip_maker {
    const sfu_sector_tile *tile;
    sfu_point reach;
    int plane_count;
    char *strips; /* one starts in every row */

    /* For the current tile. */
    int32_t top, next_row, next_strip;
} sfu_strip_maker;

/* For both set-ups, `tile` has the largest size, and the largest reals, that it will ever have. */
void sfu_strip_maker_set_up(sfu_strip_maker *maker, const sfu_sector_tile *tile, sfu_arena *arena);

/* Call when a new tile has been read. */
void sfu_strip_maker_start(sfu_strip_maker *maker);

/* Gives the taps for the strip of outputs that starts in row y. Call for each in turn, from the
 * top. */
sfu_tap_strips sfu_make_tap_strips(sfu_strip_maker *maker, const sfu_sector_strip *strip,
                                   int32_t y);

void sfu_pyramid_set_up(sfu_pyramid *pyramid, const sfu_sector_tile *tile, sfu_arena *arena);

/* The tile's input is made of whole blocks. */
void sfu_pyramid_build(sfu_pyramid *pyramid, const sfu_sector_tile *tile,
                       const sfu_sector_strip *strip);

#endif
