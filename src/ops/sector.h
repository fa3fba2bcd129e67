/* The constants of the sector blend, which every back end shares. */
#ifndef SFU_OPS_SECTOR_H
#define SFU_OPS_SECTOR_H

#include <math.h>

#include "ops/operation.h"

#define SFU_SECTORS 8

#define SFU_MAX_SECTOR_RADIUS 64
#define SFU_MAX_EXACT_RADIUS 12
#define SFU_LONGEST_SECTOR_STEP 6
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

/* Blocks blur the sides of a sector, which is drawn a little narrower to make up for that. */
static inline sfu_sector_shape sfu_sector_shape_of(const sfu_sector *sector) {
    double gamma = M_PI * (sector->by_blocks ? 0.18 : 3.0 / 16),
           zeta = fmin(1, 2.0 / sector->radius);
    return (sfu_sector_shape){zeta, (zeta + cos(gamma)) / (sin(gamma) * sin(gamma))};
}

/* Taps on a grid that is centred on the output pixel. Each stands for the step x step block around
 * it: it has the mean and the variance of the block's valid pixels, and counts in proportion to
 * their area. With an even step, a block's outline runs through pixels, which count half. */
typedef struct sfu_tap_grid {
    int32_t step;
    int32_t reach; /* no tap lies more steps away on either axis */
    int32_t hole;  /* taps that lie fewer steps away on both axes are left out */
    bool is_cut;   /* a tap counts half for each axis on which it is `reach` steps away */
} sfu_tap_grid;

#define SFU_MAX_TAP_GRIDS 2

typedef struct sfu_sector_grids {
    int count;
    sfu_tap_grid each[SFU_MAX_TAP_GRIDS]; /* from the middle outward */
} sfu_sector_grids;

/* An exact window has one grid, of pixels. A window by blocks has a coarse grid, with a hole in the
 * middle, where the sectors meet and their weights change fastest. A fine grid fills that hole. In
 * all they have 230 to 460 taps, and the PSNR against the exact window is 44 dB or more on photos.
 */
static inline sfu_sector_grids sfu_sector_grids_of(const sfu_sector *sector) {
    static const struct {
        int32_t largest_radius, fine, coarse, hole;
    } sizes[] = {{17, 1, 2, 3}, {21, 1, 2, 2}, {30, 1, 3, 2},
                 {38, 2, 4, 3}, {46, 2, 4, 2}, {SFU_MAX_SECTOR_RADIUS, 2, 6, 2}};
    int32_t longest = (int32_t)(sector->radius * (1 + sector->eccentricity));
    if (!sector->by_blocks)
        return (sfu_sector_grids){1, {{.step = 1, .reach = longest}}};
    int i = 0;
    while (sector->radius > sizes[i].largest_radius)
        i++;
    int32_t across_hole = (2 * sizes[i].hole - 1) * sizes[i].coarse / sizes[i].fine;
    return (sfu_sector_grids){
        2,
        {{sizes[i].fine, across_hole / 2, .is_cut = across_hole % 2 == 0},
         {sizes[i].coarse, longest / sizes[i].coarse, .hole = sizes[i].hole}}};
}

static inline sfu_tap_grid sfu_outer_tap_grid(const sfu_sector *sector) {
    sfu_sector_grids grids = sfu_sector_grids_of(sector);
    return grids.each[grids.count - 1];
}

/* No pixel that is further away than this, on either axis, has any weight. */
static inline int32_t sfu_sector_reach(const sfu_sector *sector) {
    sfu_tap_grid outer = sfu_outer_tap_grid(sector);
    return outer.reach * outer.step + outer.step / 2;
}

#endif
