/* The set of pixels that the median and morphology look at. On a volume it may span slices. */
#ifndef SFU_OPS_FOOTPRINT_H
#define SFU_OPS_FOOTPRINT_H

#include "base/view.h"

/* A run of pixels in one row: the offsets (x, y) to (x + length - 1, y) from the output pixel. */
typedef struct sfu_chord {
    int32_t x, y, length;
    int32_t slice; /* of the footprint, from 0 */
} sfu_chord;

/* It is never empty, but need not hold the output pixel itself. */
typedef struct sfu_footprint {
    sfu_rect bounds;          /* the smallest rectangle round its offsets */
    int32_t depth, own_slice; /* the slices that it spans, and which of them is the output's */
    bool may_lack_slices;     /* those beyond the volume are left out, as by renormalize */
    int32_t area;             /* its pixels */
    int32_t chord_count;
    sfu_chord *chords; /* owned; in the order of sfu_chord_row, and from the left. No two touch */
} sfu_footprint;

typedef struct sfu_sides {
    int32_t width, height, depth;
} sfu_sides;

/* Each puts the pixel (width / 2, height / 2, depth / 2) of its shape on the output pixel, as box
 * does. The product of the sides must be below 2^28. */
sfu_status sfu_footprint_rectangle(sfu_footprint *footprint, sfu_sides sides, sfu_error *error);

/* With sides of 2R + 1 it is the disc x² + y² <= R², or the ball. An even side doubles the middle
 * line. */
sfu_status sfu_footprint_ellipse(sfu_footprint *footprint, sfu_sides sides, sfu_error *error);

/* The samples of a host volume's first channel that are not 0. There must be one. */
sfu_status sfu_footprint_of_samples(sfu_footprint *footprint, const sfu_volume *samples,
                                    sfu_error *error);

/* Reflects it through the output pixel, which in a plane rotates it 180°. */
void sfu_footprint_flip(sfu_footprint *footprint);

void sfu_footprint_free(sfu_footprint *footprint);

bool sfu_footprint_contains(const sfu_footprint *footprint, int32_t x, int32_t y, int32_t slice);

/* Whether it fills its bounds, in every slice. */
static inline bool sfu_footprint_is_rectangle(const sfu_footprint *footprint) {
    return footprint->area == sfu_rect_area(footprint->bounds) * footprint->depth;
}

/* Methods interleave the rows of the slices: the top row of each slice comes first, then the second
 * row of each, and so on. A window then moves down by `depth` of these rows. */
static inline int32_t sfu_chord_row(const sfu_footprint *footprint, sfu_chord chord) {
    return (chord.y - footprint->bounds.y) * footprint->depth + chord.slice;
}

/* Whether a window may have no pixel at all inside an image with this border. */
static inline bool sfu_footprint_may_lie_outside(const sfu_footprint *footprint,
                                                 sfu_border border) {
    return (border == SFU_BORDER_RENORMALIZE || footprint->may_lack_slices) &&
           !sfu_footprint_contains(footprint, 0, 0, footprint->own_slice);
}

/* How far it reaches from the output pixel. No side is below 0. */
static inline sfu_halo sfu_footprint_halo(const sfu_footprint *footprint) {
    sfu_rect rect = sfu_rect_union(footprint->bounds, (sfu_rect){0, 0, 1, 1});
    return (sfu_halo){-rect.x, -rect.y, rect.x + rect.width - 1, rect.y + rect.height - 1};
}

#endif
