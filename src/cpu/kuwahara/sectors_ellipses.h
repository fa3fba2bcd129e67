/* The windows of a vector of pixels, one in each lane. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_ELLIPSES_H
#define SFU_CPU_KUWAHARA_SECTORS_ELLIPSES_H

#include "cpu/kuwahara/sectors_simd.h"
#include "cpu/simd/real.h"

/* A vector holds this many columns of a strip. Up to GROUP planes are summed at once. */
enum { COLUMNS = LANES / BLOCK_LANES, GROUP = 4 };

INLINE ptrdiff_t place_of(const sfu_sector_strip *strip, int plane, int32_t x) {
    return plane * strip->stride + (ptrdiff_t)x * BLOCK_LANES;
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

/* The windows of the vector at this place in the tensor. */
INLINE ellipse ellipse_at(const sfu_sector_strip *strip, ptrdiff_t place, real inverse_radius) {
    if (!strip->tensor)
        return ellipse_of(splat_real(1), splat_real(0), splat_real(1), inverse_radius);
    const real *tensor = (const real *)strip->tensor + place;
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

#endif
