/* The pixels that a vector's exact windows hold. For sectors_simd.c only. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_OUTLINE_H
#define SFU_CPU_KUWAHARA_SECTORS_OUTLINE_H

#include "cpu/kuwahara/sectors_ellipses.h"

INLINE const real *pixels_at(const sfu_sector_strip *strip, int plane, int32_t x) {
    return (const real *)strip->pixels.planes + place_of(strip, plane, x);
}

INLINE bool is_complete_at(const sfu_sector_strip *strip, int32_t x) {
    return x >= strip->first_complete && x + COLUMNS <= strip->end_complete;
}

/* The offsets that any lane's ellipse holds, in the lower half and without the middle: in row dy,
 * those from left[dy] to right[dy]. */
typedef struct outline {
    int32_t rows;
    int32_t left[SFU_LONGEST_SECTOR_REACH + BLOCK_LANES],
        right[SFU_LONGEST_SECTOR_REACH + BLOCK_LANES];
} outline;

/* The largest lane of each of the vectors, truncated to a whole number. */
INLINE void largest_lanes(vreal rows[BLOCK_LANES], int32_t largest[BLOCK_LANES]) {
    transpose_blocks_real(rows);
    UNROLLED(i, BLOCK_LANES - 1) {
        rows[0] = max_real(rows[0], rows[i + 1]);
    }
    UNROLLED(i, LANES) {
        int32_t lane = (int32_t)rows[0][i];
        largest[i % BLOCK_LANES] = i < BLOCK_LANES ? lane : SFU_MAX(largest[i % BLOCK_LANES], lane);
    }
}

static void find_outline(sfu_point reach, const ellipse *window, outline *covered) {
    /* Row dy is centred on lean * dy, and the square of its half-width is width^2 - narrowing *
     * dy^2. That simple form holds since the ellipse has the area of its circle. */
    vreal width_squared = 1 / window->xx, lean = -window->xy * width_squared;
    vreal narrowing = width_squared * (window->across * window->along);
    narrowing *= narrowing;

    /* `beyond` is added to each end to make it positive, so that truncating rounds inward. */

    int32_t beyond = reach.x + 1, rows = 0;
    while (rows <= reach.y && any_set((vi32)(width_squared > narrowing * (real)(rows * rows)))) {
        vreal lefts[BLOCK_LANES], rights[BLOCK_LANES];
        UNROLLED(i, BLOCK_LANES) {
            real dy = (real)(rows + i);
            vreal half_squared = width_squared - narrowing * (dy * dy);
            vreal half = sqrt_real(max_real(half_squared, splat_real(0))) + (real)beyond;
            lefts[i] = keep_real(half_squared > 0, half - lean * dy);
            rights[i] = keep_real(half_squared > 0, half + lean * dy);
        }
        int32_t left[BLOCK_LANES], right[BLOCK_LANES];
        largest_lanes(lefts, left);
        largest_lanes(rights, right);
        UNROLLED(i, BLOCK_LANES) {
            covered->left[rows + i] = SFU_MAX(beyond - left[i], -reach.x);
            covered->right[rows + i] = SFU_MIN(right[i] - beyond, reach.x);
        }
        rows += BLOCK_LANES;
    }
    covered->left[0] = 1;
    rows = SFU_MIN(rows, reach.y + 1);
    while (rows > 0 && covered->left[rows - 1] > covered->right[rows - 1])
        rows--;
    covered->rows = rows;
}

#endif
