/* Turns the rows of a tile into the strips that one grid of taps reads. For a step above 1, it
 * first merges the pixels into blocks. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_TAPS_H
#define SFU_CPU_KUWAHARA_SECTORS_TAPS_H

#include "cpu/kuwahara/sectors_simd.h"
#include "cpu/tile/tiles.h"

/* Tiles are padded to whole vectors across. Floats have the most lanes. */
enum { SFU_SECTOR_LANES = SFU_MAX_VECTOR_BYTES / sizeof(float) };

/* A tile's pixels, in rows that have the planes of sectors_rows_simd.h, without variances. */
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

typedef struct sfu_tap_maker {
    const sfu_sector_tile *tile;
    sfu_tap_grid grid;
    sfu_point reach;
    int plane_count;
    char *strips;
    void *half_merged;               /* a row of blocks that are only one pixel wide so far */
    void *merged[SFU_TALLEST_STRIP]; /* the last few rows of blocks */

    /* For the current tile. */
    int32_t top, next_row, next_strip;
    int32_t spacing; /* rows from one strip to the next */
} sfu_tap_maker;

/* `tile` has the largest size, and the largest reals, that it will ever have. */
void sfu_tap_maker_set_up(sfu_tap_maker *maker, const sfu_sector_tile *tile, sfu_tap_grid grid,
                          sfu_arena *arena);

/* Call when a new tile has been read. */
void sfu_tap_maker_start(sfu_tap_maker *maker);

/* Gives the taps for the strip of outputs that starts in row y. Call for each in turn, from the
 * top. */
sfu_tap_strips sfu_make_taps(sfu_tap_maker *maker, const sfu_sector_strip *strip, int32_t y);

#endif
