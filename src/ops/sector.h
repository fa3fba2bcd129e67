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

/* The taps of a wide window are the leaves of a quadtree, chosen much as by Barnes and Hut (1986).
 *
 * Level n of a pyramid cuts the image, from its top left corner, into blocks of side s = 2^n. A
 * block has the mean and the variance of its valid pixels. As a tap it lies at its centre, and
 * counts in proportion to their number. Outputs are cut likewise into cells, and those of one cell
 * share their taps. Starting from the top level, a block at the distance d from the cell's centre
 * gives way to its four quarters if
 *
 *     (d * radius)^2 <= SFU_SPLIT_FACTOR * s^4 * contrast
 *
 * Its contrast is the largest variance of a channel, on a scale of 0 to 1, but at most
 * SFU_MAX_CONTRAST, which bounds the number of taps. A block has that most if only some of its
 * pixels are valid, or if one is not finite. The constants are chosen so that the two sides are
 * then never equal, which would leave the choice to rounding. */
#define SFU_SECTOR_CELL 8
#define SFU_SPLIT_FACTOR 3e5
#define SFU_MAX_CONTRAST 0.0063
#define SFU_MAX_BLOCK_LEVEL 5

_Static_assert(3 << SFU_MAX_BLOCK_LEVEL > SFU_MAX_SECTOR_RADIUS, "no radius needs more levels");

/* About as many leaves as a window holds in noise, for estimates of its cost. */
#define SFU_BUSY_WINDOW_TAPS 600

/* The output's own pixel has this much more weight in every sector, where a pixel's weights sum to
 * nearly 1. A sector that points out of the image may hold no block's centre. */
#define SFU_OWN_WEIGHT 0.01

/* Up to this radius, taking every pixel of a detailed picture is about as quick. Circles all have
 * the same weights, which makes their pixels cheaper. */
static inline int32_t sfu_max_exact_radius(bool anisotropic) {
    return anisotropic ? 12 : 16;
}

/* The largest blocks are at most two thirds of the radius wide. Level 0 is the pixels. */
static inline int sfu_top_block_level(const sfu_sector *sector) {
    int level = 0;
    while (sector->by_blocks && 3 << level <= sector->radius)
        level++;
    return level;
}

/* Takes a variance, on the samples' scale, to a contrast. In linear light it counts for more, since
 * the sRGB curve will magnify the errors in the shadows. */
static inline double sfu_contrast_scale(const sfu_format *format) {
    return (format->linear ? 6 : 1) / (format->white * format->white);
}

/* A block is split where d^2 is at most this times its contrast. */
static inline double sfu_split_factor(const sfu_sector *sector, int level) {
    return SFU_SPLIT_FACTOR * (1 << 4 * level) / (sector->radius * sector->radius);
}

/* In whole pixels. */
static inline int32_t sfu_longest_half_axis(const sfu_sector *sector) {
    return (int32_t)(sector->radius * (1 + sector->eccentricity));
}

/* No pixel that is further away than this, on either axis, bears on a window's taps. */
static inline int32_t sfu_sector_reach(const sfu_sector *sector) {
    return sfu_longest_half_axis(sector) + (1 << sfu_top_block_level(sector)) - 1;
}

#endif
