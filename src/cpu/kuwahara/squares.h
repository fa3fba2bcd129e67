/* The four squares of every pixel are one box filter, read at four offsets. A tile is swept from
 * the top: each row enters the column sums, completes a row of squares, and lets a row of pixels
 * choose among the squares that a ring has kept. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_H
#define SFU_CPU_KUWAHARA_SQUARES_H

#include "cpu/tile/rows.h"

/* The squares along one axis. A side longer than the image is cut to its length, at the far end
 * from the pixel, which leaves the clipped squares as they were. */
typedef struct sfu_square_axis {
    int32_t length;        /* of the image */
    int32_t side;          /* of a square */
    int32_t first, second; /* where the squares start, from the pixel */
    int32_t gap;           /* second - first */
} sfu_square_axis;

typedef struct sfu_squares {
    sfu_square_axis x, y;
    bool transposed; /* the axes have been swapped, which changes the order of the four */
} sfu_squares;

/* How much of a square that starts at `start` lies inside the image. */
static inline int32_t sfu_square_extent(const sfu_square_axis *axis, int32_t start) {
    return SFU_MAX(SFU_MIN(start + axis->side, axis->length) - SFU_MAX(start, 0), 0);
}

/* The squares, and the input pixels, along `pixels` of output. */
static inline int32_t sfu_square_count(const sfu_square_axis *axis, int32_t pixels) {
    return pixels + axis->gap;
}

static inline int32_t sfu_square_inputs(const sfu_square_axis *axis, int32_t pixels) {
    return pixels + axis->gap + axis->side - 1;
}

typedef struct sfu_range {
    int32_t first, end;
} sfu_range;

/* Of a tile's squares along a row, those that the sides of the image do not clip. */
static inline sfu_range sfu_unclipped_squares(const sfu_square_axis *axis, sfu_rect tile) {
    int32_t left = tile.x + axis->first, count = sfu_square_count(axis, tile.width);
    int32_t first = SFU_CLAMP(-left, 0, count);
    return (sfu_range){first, SFU_CLAMP(axis->length - axis->side + 1 - left, first, count)};
}

/* Of its pixels, those that have only such squares. */
static inline sfu_range sfu_unclipped_pixels(const sfu_square_axis *axis, sfu_rect tile) {
    sfu_range squares = sfu_unclipped_squares(axis, tile);
    int32_t first = SFU_MIN(squares.first, tile.width);
    return (sfu_range){first, SFU_MAX(squares.end - axis->gap, first)};
}

/* The offset from a pixel to the start of each of its squares. The last of equals wins. */
static inline sfu_point sfu_square_corner(const sfu_squares *squares, int which) {
    bool right = which & (squares->transposed ? 2 : 1), low = which & (squares->transposed ? 1 : 2);
    return (sfu_point){right ? squares->x.second : squares->x.first,
                       low ? squares->y.second : squares->y.first};
}

/* The steps of a sweep, each for a row of the image. */
typedef struct sfu_sweep {
    void (*enter)(void *worker, int32_t y);
    void (*measure)(void *worker, int32_t y); /* the squares that start there */
    void (*choose)(void *worker, int32_t y);
} sfu_sweep;

void sfu_squares_sweep(const sfu_squares *squares, const sfu_tile *tile, const sfu_sweep *sweep,
                       void *worker);

/* What to fetch while row y enters: the source's next row, and the destination's row that is chosen
 * with this one. Both are counted in pixels. */
sfu_prefetch sfu_squares_ahead(const sfu_cpu_job *job, sfu_rect tile, int32_t y);

/* Rows with room for a vector past their end, of which row y takes the place of row y - count. */
typedef struct sfu_ring {
    char *base;
    size_t stride;
    int32_t count;
    uint64_t reciprocal; /* 2^32 / count, rounded up */
} sfu_ring;

sfu_ring sfu_ring_take(sfu_arena *arena, int32_t count, size_t row_bytes);

/* Sweeps start less than 1024 rows above the image. The quotient is exact, since `row` times the
 * count stays under 2^32. */
static inline int32_t sfu_ring_slot(const sfu_ring *ring, int32_t y) {
    int32_t row = y + 1024 * ring->count;
    return row - (int32_t)(row * ring->reciprocal >> 32) * ring->count;
}

static inline void *sfu_ring_row(const sfu_ring *ring, int32_t y) {
    return ring->base + sfu_ring_slot(ring, y) * ring->stride;
}

/* The two ways of sweeping. Each finds an sfu_squares in its job's state. The first is for up to
 * four channels of bytes in stored light, and the second for everything. */
bool sfu_squares_fit_bytes(const sfu_operation *operation, int32_t out_type);
sfu_status sfu_squares_run_bytes(const sfu_cpu_job *job, sfu_error *error);
sfu_status sfu_squares_run_doubles(const sfu_cpu_job *job, sfu_error *error);

/* Tiles about `width` wide, or as wide as `sides` squares. No result depends on the grid. */
sfu_size sfu_squares_tile(const sfu_cpu_job *job, int32_t width, int32_t sides);

#endif
