/* The windows of a vector of pixels, one in each lane, and the offsets that they hold. For
 * sectors.c only. */
#ifndef SFU_CPU_KERNELS_REAL_ELLIPSES_H
#define SFU_CPU_KERNELS_REAL_ELLIPSES_H

#include "cpu/kernels/real/sector_band.h"

/* An offset (dx, dy) lies at (u, v) in the unit disc, with u = dx * u_per_x + dy * u_per_y, and v
 * likewise. */
typedef struct ellipse {
    vreal u_per_x, u_per_y, v_per_x, v_per_y;
} ellipse;

INLINE vreal with_sign_of(vreal magnitude, vreal sign) {
    return select_real(sign < 0, -magnitude, magnitude);
}

/* Stretches by `stretch` at right angles to the direction (cosine, sine). */
INLINE ellipse ellipse_of(vreal cosine, vreal sine, vreal stretch, real scale) {
    /* Turning the disc by an eighth only renumbers the sectors. Turning it as near to upright as
     * that allows gives a direction nearly the same sector in every lane. */
    const vreal half_root = splat_real((real)M_SQRT1_2), one = splat_real(1);
    vmask is_level = abs_real(cosine) > (real)0.92388, is_upright = abs_real(sine) > (real)0.92388;
    vreal c = with_sign_of(select_real(is_level, one, keep_real(~is_upright, half_root)), cosine);
    vreal s = with_sign_of(select_real(is_upright, one, keep_real(~is_level, half_root)), sine);

    vreal across = scale * stretch, along = scale / stretch;
    return (ellipse){c * cosine * across + s * sine * along, c * sine * across - s * cosine * along,
                     s * cosine * across - c * sine * along,
                     s * sine * across + c * cosine * along};
}

INLINE ellipse ellipse_at(const sfu_sector_band *band, int32_t x, real scale) {
    const real *tensor = (const real *)band->tensor + place_of(band, 0, x);
    vreal d = load_real(tensor), f = load_real(tensor + band->stride);
    vreal trace = load_real(tensor + 2 * band->stride);

    /* Scaled, so that their squares can neither overflow nor vanish. */
    vreal size = max_real(abs_real(d), abs_real(f));
    d = select_real(size > 0, d / size, splat_real(1));
    f = keep_real(size > 0, f / size);
    vreal length = sqrt_real(d * d + f * f);
    real floor = (real)(SFU_TRACE_FLOOR * band->full_scale * band->full_scale);
    vreal anisotropy = min_real(length * size / (trace + floor), splat_real(1));

    /* Half the angle of (d, f), in whichever form does not cancel. */
    vreal cosine = select_real(d < 0, f, length + d), sine = select_real(d < 0, length - d, f);
    vreal norm = 1 / sqrt_real(cosine * cosine + sine * sine);
    return ellipse_of(cosine * norm, sine * norm, 1 + (real)band->sector->eccentricity * anisotropy,
                      scale);
}

/* The offsets that any lane's ellipse holds, in the lower half and without the middle: in row dy,
 * those from left[dy] to right[dy]. */
typedef struct outline {
    int32_t rows;
    int32_t left[SFU_LONGEST_SECTOR_REACH + BLOCK_LANES],
        right[SFU_LONGEST_SECTOR_REACH + BLOCK_LANES];
} outline;

/* The largest lane of each of a few vectors, cut to a whole number. */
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

static void find_outline(const sfu_sector_band *band, const ellipse *window, outline *covered) {
    /* An ellipse is a dx^2 + 2 b dx dy + c dy^2 < 1, and has the area of the circle. */
    vreal a = window->u_per_x * window->u_per_x + window->v_per_x * window->v_per_x;
    vreal b = window->u_per_x * window->u_per_y + window->v_per_x * window->v_per_y;
    vreal width_squared = 1 / a, lean = -b * width_squared;
    int32_t radius = band->sector->radius;
    vreal narrowing = width_squared * (1 / (real)(radius * radius));
    narrowing *= narrowing;

    /* Ends are counted from beyond the far side of the reach, so that truncating rounds inward. */
    sfu_point reach = band->reach;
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
