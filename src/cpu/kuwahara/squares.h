/* The Kuwahara filter (Kuwahara et al. 1976): what its three methods share.
 *
 * Each pixel takes the mean of the one of its four squares whose guides g have the least variance,
 * and of the last among equals. Squares are clipped to the image. For a square of n pixels,
 *
 *     energy = sum of g^2 over the pixels and the guides
 *     score  = n^2 variance = n energy - sum over the guides of (sum of g)^2
 *
 * All these sums are one box filter, read at four offsets. In a sweep down a tile, each row enters
 * the column sums, completes a row of squares, and lets a row of pixels choose among the squares
 * that a ring has kept. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_H
#define SFU_CPU_KUWAHARA_SQUARES_H

#include "cpu/method.h"
#include "cpu/tile/ring.h"
#include "cpu/tile/sweep.h"

/* The squares along one axis. A side longer than the image is cut to its length, at the far end
 * from the pixel, which leaves the clipped squares as they were. */
typedef struct sfu_square_axis {
    int32_t length;        /* of the image */
    int32_t side;          /* of a square */
    int32_t first, second; /* where the squares start, from the pixel */
    int32_t gap;           /* second - first */
} sfu_square_axis;

/* The state of each job that sfu_squares_run passes on. */
typedef struct sfu_squares {
    sfu_square_axis x, y;
    bool transposed; /* the axes have been swapped, which changes the order of the four */
} sfu_squares;

/* How much of a square that starts at `start` lies inside the image. */
static inline int32_t sfu_square_extent(const sfu_square_axis *axis, int32_t start) {
    return SFU_MAX(SFU_MIN(start + axis->side, axis->length) - SFU_MAX(start, 0), 0);
}

/* How many squares, and how many input pixels, lie along `pixels` of output. */
static inline int32_t sfu_square_count(const sfu_square_axis *axis, int32_t pixels) {
    return pixels + axis->gap;
}

static inline int32_t sfu_square_inputs(const sfu_square_axis *axis, int32_t pixels) {
    return pixels + axis->gap + axis->side - 1;
}

typedef struct sfu_range {
    int32_t first, end;
} sfu_range;

/* The squares along a tile's row that the sides of the image do not clip. */
static inline sfu_range sfu_unclipped_squares(const sfu_square_axis *axis, sfu_rect tile) {
    int32_t left = tile.x + axis->first, count = sfu_square_count(axis, tile.width);
    int32_t first = SFU_CLAMP(-left, 0, count);
    return (sfu_range){first, SFU_CLAMP(axis->length - axis->side + 1 - left, first, count)};
}

/* The pixels along a tile's row that have only such squares. */
static inline sfu_range sfu_unclipped_pixels(const sfu_square_axis *axis, sfu_rect tile) {
    sfu_range squares = sfu_unclipped_squares(axis, tile);
    int32_t first = SFU_MIN(squares.first, tile.width);
    return (sfu_range){first, SFU_MAX(squares.end - axis->gap, first)};
}

/* The offset from a pixel to the start of each of its squares, in the order that breaks ties. */
static inline sfu_point sfu_square_corner(const sfu_squares *squares, int which) {
    bool right = which & (squares->transposed ? 2 : 1), low = which & (squares->transposed ? 1 : 2);
    return (sfu_point){right ? squares->x.second : squares->x.first,
                       low ? squares->y.second : squares->y.first};
}

sfu_sweep sfu_squares_sweep(const sfu_cpu_job *job, const sfu_tile *tile);

/* A method's workers, and how wide its tiles should be: `width` pixels or `sides` squares,
 * whichever is more. */
typedef struct sfu_squares_tiling {
    sfu_tiling workers;
    int32_t width, sides;
} sfu_squares_tiling;

/* The fused method leaves the edges of the image to one of the other two. */
extern const sfu_squares_tiling sfu_squares_bytes, sfu_squares_doubles;

sfu_status sfu_squares_prepare(const sfu_cpu *cpu, const sfu_operation *operation,
                               sfu_prepared *prepared, sfu_error *error);
sfu_status sfu_squares_run(const sfu_cpu_job *job, const sfu_squares_tiling *tiling,
                           sfu_error *error);

#endif
