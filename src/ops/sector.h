/* The constants of the sector blend, which every back end shares. */
#ifndef SFU_OPS_SECTOR_H
#define SFU_OPS_SECTOR_H

#include <math.h>

#include "ops/operation.h"

#define SFU_SECTORS 8

#define SFU_MAX_SECTOR_RADIUS 64
#define SFU_MAX_ECCENTRICITY 2
#define SFU_LONGEST_SECTOR_REACH (SFU_MAX_SECTOR_RADIUS * (1 + SFU_MAX_ECCENTRICITY))

/* A gradient is the difference across a pixel, smoothed sideways by [SIDE, MIDDLE, SIDE]. */
#define SFU_GRADIENT_SIDE 0.182
#define SFU_GRADIENT_MIDDLE 0.636

/* On a scale of 0 to 1: what is added to the structure tensor's trace before dividing by it, and
 * the least that a sector's deviation counts for. */
#define SFU_TRACE_FLOOR 1e-8
#define SFU_DEVIATION_FLOOR 0.02

/* Below this anisotropy an edge's direction would be rounding noise, and is taken as level. */
#define SFU_LEAST_ANISOTROPY 1e-3

/* A sector's share of a point (u, v) of the unit disc goes by max(0, u + zeta - eta * v^2)^2. */
typedef struct sfu_sector_shape {
    double zeta, eta;
} sfu_sector_shape;

static inline sfu_sector_shape sfu_sector_shape_of(const sfu_sector *sector) {
    double gamma = 3 * M_PI / 16, zeta = fmin(1, 2.0 / sector->radius);
    return (sfu_sector_shape){zeta, (zeta + cos(gamma)) / (sin(gamma) * sin(gamma))};
}

/* No offset larger than this, on either axis, has any weight. */
static inline int32_t sfu_sector_reach(const sfu_sector *sector) {
    return (int32_t)(sector->radius * (1 + sector->eccentricity));
}

#endif
