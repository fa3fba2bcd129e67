/* The set of pixels that the median and morphology look at. */
#ifndef SFU_OPS_FOOTPRINT_H
#define SFU_OPS_FOOTPRINT_H

#include "base/view.h"

/* A run of pixels in one row: the offsets (x, y) to (x + length - 1, y) from the output pixel. */
typedef struct sfu_chord {
    int32_t x, y, length;
} sfu_chord;

/* It is never empty, but need not hold the output pixel itself. */
typedef struct sfu_footprint {
    sfu_rect bounds; /* the smallest rectangle round its offsets */
    int32_t area;    /* its pixels */
    int32_t chord_count;
    sfu_chord *chords; /* owned; from the top down, and from the left. No two touch */
} sfu_footprint;

/* Each puts the pixel (width / 2, height / 2) of its shape on the output pixel, as box does. */
sfu_status sfu_footprint_rectangle(sfu_footprint *footprint, sfu_size size, sfu_error *error);

/* With sides of 2R + 1 it is the disc x² + y² <= R². An even side doubles the middle line. */
sfu_status sfu_footprint_ellipse(sfu_footprint *footprint, sfu_size size, sfu_error *error);

/* The samples of a host image's first channel that are not 0. There must be one. */
sfu_status sfu_footprint_of_image(sfu_footprint *footprint, const sfu_image *image,
                                  sfu_error *error);

/* Rotates it 180° about the output pixel. */
void sfu_footprint_flip(sfu_footprint *footprint);

void sfu_footprint_free(sfu_footprint *footprint);

bool sfu_footprint_contains(const sfu_footprint *footprint, int32_t x, int32_t y);

static inline bool sfu_footprint_is_rectangle(const sfu_footprint *footprint) {
    return footprint->area == footprint->bounds.width * footprint->bounds.height;
}

/* How far it reaches from the output pixel. No side is below 0. */
static inline sfu_halo sfu_footprint_halo(const sfu_footprint *footprint) {
    sfu_rect rect = sfu_rect_union(footprint->bounds, (sfu_rect){0, 0, 1, 1});
    return (sfu_halo){-rect.x, -rect.y, rect.x + rect.width - 1, rect.y + rect.height - 1};
}

#endif
