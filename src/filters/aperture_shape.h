/* Apertures that are drawn from geometry. */
#ifndef SFU_FILTERS_APERTURE_SHAPE_H
#define SFU_FILTERS_APERTURE_SHAPE_H

#include "ops/kernel.h"

/* A clockwise rotation. Quarter turns have an exact cosine and sine. */
typedef struct sfu_turn {
    double cosine, sine;
} sfu_turn;

sfu_turn sfu_turn_by(double degrees);

typedef enum sfu_shape_kind {
    SFU_SHAPE_DISC = 1,
    SFU_SHAPE_SQUARE,
    SFU_SHAPE_HEART,
    SFU_SHAPE_STAR,
    SFU_SHAPE_RING,
    SFU_SHAPE_LINE,
    SFU_SHAPE_BLADES
} sfu_shape_kind;

typedef struct sfu_shape {
    sfu_shape_kind kind;
    int blades;
    sfu_turn turn;
} sfu_shape;

/* Creates the smallest centred, odd kernel that covers these distances from its middle. */
sfu_status sfu_aperture_grid(double reach_x, double reach_y, sfu_kernel *kernel, sfu_error *error);

/* Creates a kernel with weights from 0 to 1, not all of them 0. */
sfu_status sfu_shape_draw(const sfu_shape *shape, double radius, sfu_kernel *kernel,
                          sfu_error *error);

#endif
