/* Regions: the rectangles and ellipses to which a filter is limited.
 *
 * A pixel's coverage is 1 if its centre lies in a region. At the distance d from the nearest one it
 * is smoothstep(0, 1, 1 - d / feather). */
#ifndef SFU_PREPARE_REGIONS_H
#define SFU_PREPARE_REGIONS_H

#include "base/view.h"

typedef struct sfu_region {
    sfu_rect rect;
    bool is_ellipse;
} sfu_region;

/* Start it zeroed, but for `image` and `feather`. */
typedef struct sfu_regions {
    sfu_rect image;
    double feather;
    sfu_region *items;
    size_t count;

    /* Rectangles in the image that do not overlap, and outside which the coverage is 0. */
    sfu_rect *bounds;
    size_t bound_count;
} sfu_regions;

/* Refuses a region that lies outside the image. */
sfu_status sfu_regions_add(sfu_regions *regions, sfu_rects rects, bool are_ellipses,
                           sfu_error *error);

/* Whether one region alone gives all of `rect` a coverage of 1. */
bool sfu_regions_cover(const sfu_regions *regions, sfu_rect rect);

/* Fills a packed f32 plane in host memory with the coverage. */
void sfu_regions_rasterize(const sfu_regions *regions, const sfu_view *coverage);

void sfu_regions_free(sfu_regions *regions);

#endif
