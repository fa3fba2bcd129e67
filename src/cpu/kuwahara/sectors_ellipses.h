/* The windows of a vector of pixels, one in each lane, and the offsets that they hold. For
 * sectors_simd.c only. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_ELLIPSES_H
#define SFU_CPU_KUWAHARA_SECTORS_ELLIPSES_H

#include "cpu/kuwahara/sectors_simd.h"
#include "cpu/simd/real.h"

/* A vector holds this many columns of a strip. Up to GROUP planes are summed at once. */
enum { COLUMNS = LANES / BLOCK_LANES, GROUP = 4 };

INLINE ptrdiff_t place_of(const sfu_sector_strip *strip, int plane, int32_t x) {
    return plane * strip->stride + (ptrdiff_t)x * BLOCK_LANES;
}

INLINE const real *taps_at(const sfu_sector_strip *strip, const sfu_tap_strips *taps, int plane,
                           int32_t x) {
    return (const real *)taps->planes + place_of(strip, plane, x);
}

/* The outputs' own pixels, or the smallest blocks around them. */
INLINE vreal middle_at(const sfu_sector_strip *strip, int plane, int32_t x) {
    return load_real(taps_at(strip, &strip->grids[0], plane, x));
}

/* Samples from one tap to the next in a row. */
INLINE ptrdiff_t tap_stride(const sfu_tap_strips *taps) {
    return (ptrdiff_t)taps->grid.step * BLOCK_LANES;
}

INLINE bool is_complete_at(const sfu_sector_strip *strip, int32_t x) {
    return x >= strip->first_complete && x + COLUMNS <= strip->end_complete;
}

/* A circle, squeezed along one direction and stretched by as much across that. It
 * holds the offsets with xx dx^2 + 2 xy dx dy + yy dy^2 < 1. */
typedef struct ellipse {
    vreal double_cosine, double_sine; /* of twice the direction's angle */
    vreal across, along;              /* the inverse half-axes */
    vreal xx, xy, yy;
} ellipse;

INLINE ellipse ellipse_of(vreal double_cosine, vreal double_sine, vreal stretch,
                          real inverse_radius) {
    vreal across = inverse_radius * stretch, along = inverse_radius / stretch;
    vreal mean = (across * across + along * along) / 2,
          half = (across * across - along * along) / 2;
    return (ellipse){double_cosine,
                     double_sine,
                     across,
                     along,
                     fma_real(half, double_cosine, mean),
                     half * double_sine,
                     fnma_real(half, double_cosine, mean)};
}

/* The same window, for offsets that count a grid's steps. */
INLINE ellipse in_steps(const ellipse *window, int32_t step) {
    real length = (real)step, area = length * length;
    return (ellipse){window->double_cosine,  window->double_sine, window->across * length,
                     window->along * length, window->xx * area,   window->xy * area,
                     window->yy * area};
}

INLINE ellipse circle_of(real inverse_radius) {
    return ellipse_of(splat_real(1), splat_real(0), splat_real(1), inverse_radius);
}

INLINE ellipse ellipse_at(const sfu_sector_strip *strip, int32_t x, real inverse_radius) {
    const real *tensor = (const real *)strip->tensor + place_of(strip, 0, x);
    vreal d = load_real(tensor), f = load_real(tensor + strip->stride);
    real floor = (real)(SFU_TRACE_FLOOR * strip->white * strip->white);
    vreal trace = load_real(tensor + 2 * strip->stride) + floor;

    /* E - G and 2F are scaled, so that their squares can neither overflow nor vanish. */
    vreal size = max_real(abs_real(d), abs_real(f));
    d = select_real(size > 0, d / size, splat_real(1));
    f = keep_real(size > 0, f / size);
    vreal length = sqrt_real(d * d + f * f), inverse = 1 / length;
    vreal anisotropy = min_real(size / trace * length, splat_real(1));
    vmask is_level = anisotropy < (real)SFU_LEAST_ANISOTROPY;
    return ellipse_of(select_real(is_level, splat_real(-1), d * inverse),
                      keep_real(~is_level, f * inverse),
                      1 + (real)strip->sector->eccentricity * anisotropy, inverse_radius);
}

/* An offset (dx, dy) lies at (u, v) in the unit disc, with u = dx * u_per_x + dy * u_per_y, and v
 * likewise. */
typedef struct disc_map {
    vreal u_per_x, u_per_y, v_per_x, v_per_y;
} disc_map;

INLINE vreal with_sign_of(vreal magnitude, vreal sign) {
    return select_real(sign < 0, -magnitude, magnitude);
}

INLINE disc_map onto_disc(const ellipse *window) {
    /* The half-angle formula, in whichever form does not cancel. */
    vreal d = window->double_cosine, f = window->double_sine;
    vreal cosine = select_real(d < 0, f, 1 + d), sine = select_real(d < 0, 1 - d, f);
    vreal norm = 1 / sqrt_real(cosine * cosine + sine * sine);
    cosine *= norm, sine *= norm;

    /* Rotating the disc by 45 degrees only renumbers the sectors. It is rotated as near to upright
     * as that allows, so that an offset falls in nearly the same sectors in every lane. */
    const vreal half_root = splat_real((real)M_SQRT1_2), one = splat_real(1);
    vmask is_level = d > half_root, is_upright = d < -half_root;
    vreal c = with_sign_of(select_real(is_level, one, keep_real(~is_upright, half_root)), cosine);
    vreal s = with_sign_of(select_real(is_upright, one, keep_real(~is_level, half_root)), sine);

    vreal across = window->across, along = window->along;
    return (disc_map){
        c * cosine * across + s * sine * along, c * sine * across - s * cosine * along,
        s * cosine * across - c * sine * along, s * sine * across + c * cosine * along};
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
