/* The weights of taps, for a vector of pixels. A tap's weight in sector i is its share k_i there,
 * times its factor, which is the radial weight over the sum of all eight shares. */
#ifndef SFU_CPU_KUWAHARA_SECTORS_WEIGHTS_H
#define SFU_CPU_KUWAHARA_SECTORS_WEIGHTS_H

#include "cpu/kuwahara/sectors_ellipses.h"

/* The coefficients of a polynomial for (exp(pi r) - 1) / (pi r) on 0..1, within 2e-4 or 4e-11. */
#if REAL_BITS == 32
static const real radial_terms[] = {0.99986962f, 1.5825651f,   1.4841008f,
                                    2.0466295f,  -0.67604331f, 1.6093625f};
#else
static const real radial_terms[] = {0.999999999971693,  1.57079633602653,     1.64493357623885,
                                    1.29193824289149,   0.811637674793197,    0.425662697077672,
                                    0.188342810605959,  0.08082983817592,     0.0166166385925791,
                                    0.0180801769485008, -0.00383142810569604, 0.00259478853280752};
#endif

/* A reciprocal that is about as precise as the polynomial. */
INLINE vreal inverse_of(vreal value) {
#if REAL_BITS == 32
    return rough_inverse_f32(value);
#else
    return 1 / value;
#endif
}

/* Sector i + AXES lies opposite sector i. */
enum { AXES = SFU_SECTORS / 2 };

/* Factors are finished this many at a time, which may overshoot. */
enum { AT_ONCE = 4 };

/* An offset (dx, dy) lies at dx * per_x[i] + dy * per_y[i] along the middle of sector i. The disc
 * has a radius of eta here, so that a share is the square of peak + along - aside^2. */
typedef struct sector_axes {
    vreal per_x[AXES], per_y[AXES];
    real peak;
    real rim_slope, rim_offset; /* take a height to 1 - rho^2 */
} sector_axes;

INLINE void spread_axes(vreal u, vreal v, vreal axes[AXES]) {
    axes[0] = u, axes[1] = (v + u) * (real)M_SQRT1_2;
    axes[2] = v, axes[3] = (v - u) * (real)M_SQRT1_2;
}

/* The rim is moved in a little, so that rounding gives no weight to an offset right on it. */
INLINE void set_axes(sector_axes *sectors, const ellipse *window, sfu_sector_shape shape) {
    real eta = (real)shape.eta;
    disc_map map = onto_disc(window);
    spread_axes(map.u_per_x * eta, map.v_per_x * eta, sectors->per_x);
    spread_axes(map.u_per_y * eta, map.v_per_y * eta, sectors->per_y);
    sectors->peak = (real)(shape.eta * shape.zeta);
    sectors->rim_slope = (real)(1 / (shape.eta * shape.eta));
    sectors->rim_offset = (real)(1 - 0x1p-40 - 2 * shape.zeta / shape.eta);
}

/* Sector i's share is the square of heights[i] + along[i], where that is positive. Returns the
 * tap's own height, 2 eta zeta - (eta rho)^2. */
INLINE vreal find_heights(const vreal along[AXES], vreal peak, vreal heights[AXES]) {
    UNROLLED(i, AXES) {
        vreal aside = along[(i + 2) % AXES];
        heights[i] = fnma_real(aside, aside, peak);
        KEEP_IN_REGISTER(heights[i]);
    }
    return heights[0] + heights[2];
}

/* Weights here are exp(pi) / pi times those of the definition, which changes no mean. */
#define WEIGHT_SCALE 7.365911

/* Turns sums of shares into factors. The radial weight is exp(-pi rho^2) - exp(-pi). Its long chain
 * of operations would stall the loop that finds the shares. */
INLINE void finish_factors(vreal *factors, const vreal *heights, ptrdiff_t count,
                           const sector_axes *sectors) {
    enum { LAST = SFU_COUNT(radial_terms) - 1 };
    const vreal slope = splat_real(sectors->rim_slope), rim = splat_real(sectors->rim_offset);
    for (ptrdiff_t first = 0; first < count; first += AT_ONCE) {
        vreal inside[AT_ONCE], sums[AT_ONCE], ratios[AT_ONCE];
        UNROLLED(k, AT_ONCE) {
            inside[k] = max_real(fma_real(heights[first + k], slope, rim), splat_real(0));
            /* Only far outside the disc does no sector have a share. */
            ratios[k] = inside[k] * inverse_of(factors[first + k] + (real)1e-30);
            KEEP_IN_REGISTER(ratios[k]);
            sums[k] = splat_real(radial_terms[LAST]);
        }
        UNROLLED(i, LAST) {
            UNROLLED(k, AT_ONCE) {
                sums[k] = fma_real(sums[k], inside[k], splat_real(radial_terms[LAST - 1 - i]));
                KEEP_IN_REGISTER(sums[k]);
            }
        }
        UNROLLED(k, AT_ONCE) {
            factors[first + k] = sums[k] * ratios[k];
        }
    }
}

#endif
