#include "prepare/regions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

/* A pixel that lies exactly where the feather ends must not be covered through rounding. */
#define DISTANCE_ERROR 1e-6

/* The part of `clip` that a region and its feathered edge may cover. */
static sfu_rect reach_of(const sfu_regions *regions, sfu_rect rect, sfu_rect clip) {
    int32_t margin = (int32_t)ceil(regions->feather);
    rect = sfu_rect_intersect(rect, regions->image);
    return sfu_rect_intersect((sfu_rect){rect.x - margin, rect.y - margin, rect.width + 2 * margin,
                                         rect.height + 2 * margin},
                              clip);
}

/* Joins the new bound with all that it overlaps, which may make it overlap others. */
static void add_bound(sfu_regions *regions, sfu_rect bound) {
    for (size_t i = 0; i < regions->bound_count;) {
        if (sfu_rect_is_empty(sfu_rect_intersect(bound, regions->bounds[i]))) {
            i++;
            continue;
        }
        bound = sfu_rect_union(bound, regions->bounds[i]);
        regions->bounds[i] = regions->bounds[--regions->bound_count];
        i = 0;
    }
    regions->bounds[regions->bound_count++] = bound;
}

sfu_status sfu_regions_add(sfu_regions *regions, sfu_rects rects, bool are_ellipses,
                           sfu_error *error) {
    if (rects.count == 0)
        return SFU_OK;
    size_t count = regions->count + rects.count;
    sfu_region *items = realloc(regions->items, count * sizeof *items);
    if (!items)
        return SFU_NO_MEMORY(error);
    regions->items = items;
    sfu_rect *bounds = realloc(regions->bounds, count * sizeof *bounds);
    if (!bounds)
        return SFU_NO_MEMORY(error);
    regions->bounds = bounds;

    sfu_rect image = regions->image;
    for (size_t i = 0; i < rects.count; i++) {
        sfu_rect rect = rects.items[i];
        if (sfu_rect_is_empty(sfu_rect_intersect(rect, image)))
            return SFU_INVALID(error, "%s %d,%d,%d,%d lies outside the %dx%d image",
                               are_ellipses ? "ellipse" : "region", rect.x, rect.y, rect.width,
                               rect.height, image.width, image.height);
        items[regions->count++] = (sfu_region){rect, are_ellipses};
        add_bound(regions, reach_of(regions, rect, image));
    }
    return SFU_OK;
}

bool sfu_regions_cover(const sfu_regions *regions, sfu_rect rect) {
    for (size_t i = 0; i < regions->count; i++)
        if (!regions->items[i].is_ellipse && sfu_rect_contains(regions->items[i].rect, rect))
            return true;
    return false;
}

/* ---- Coverage ------------------------------------------------------------------------------ */

/* In these two, a and b are the region's half sides, and (x, y) is measured from its centre, with
 * neither negative. The distance is 0 inside. */
static double distance_to_rectangle(double a, double b, double x, double y) {
    x = SFU_MAX(x - a, 0);
    y = SFU_MAX(y - b, 0);
    return sqrt(x * x + y * y);
}

/* The nearest point is (a u, b v), with u = a x / (t + a^2) and v = b y / (t + b^2), for the t at
 * which u^2 + v^2 = 1. Newton's method rises to that t without overshooting. A distance above
 * `far` may come out as infinity. */
static double distance_to_ellipse(double a, double b, double x, double y, double far) {
    enum { MOST_STEPS = 64 };
    double scaled = (b * x) * (b * x) + (a * y) * (a * y), outer = a * b + far * SFU_MAX(a, b);
    if (scaled <= (a * b) * (a * b))
        return 0;
    if (scaled >= outer * outer)
        return INFINITY;
    double t = SFU_MAX(SFU_MAX(a * (x - a), b * (y - b)), 0), across, down;
    for (int step = 0; step < MOST_STEPS; step++) {
        across = 1 / (t + a * a);
        down = 1 / (t + b * b);
        double u = a * x * across, v = b * y * down, squared = u * u + v * v;
        if (squared < 1 + 1e-14)
            break;
        /* The step for 1 / sqrt(u^2 + v^2), which is nearly linear in t. */
        t += (sqrt(squared) - 1) * squared / (u * u * across + v * v * down);
    }
    return t * sqrt(x * across * x * across + y * down * y * down);
}

static void rasterize_row(const sfu_region *region, double feather, sfu_rect row, float *coverage) {
    double a = region->rect.width / 2.0, b = region->rect.height / 2.0;
    double left = row.x + 0.5 - (region->rect.x + a), y = fabs(row.y + 0.5 - (region->rect.y + b));
    for (int32_t i = 0; i < row.width; i++) {
        double x = fabs(left + i);
        double distance = region->is_ellipse ? distance_to_ellipse(a, b, x, y, feather)
                                             : distance_to_rectangle(a, b, x, y);
        if (distance == 0) {
            coverage[i] = 1;
        } else if (distance < feather - DISTANCE_ERROR) {
            double t = 1 - distance / feather;
            coverage[i] = SFU_MAX(coverage[i], (float)(t * t * (3 - 2 * t)));
        }
    }
}

void sfu_regions_rasterize(const sfu_regions *regions, const sfu_view *coverage) {
    memset(coverage->image.data, 0, (size_t)(coverage->image.row_stride * coverage->image.height));
    for (size_t i = 0; i < regions->count; i++) {
        const sfu_region *region = &regions->items[i];
        sfu_rect reach = reach_of(regions, region->rect, sfu_view_rect(coverage));
        for (int32_t y = reach.y; reach.width > 0 && y < reach.y + reach.height; y++)
            rasterize_row(region, regions->feather, (sfu_rect){reach.x, y, reach.width, 1},
                          (float *)sfu_view_pixel(coverage, reach.x, y));
    }
}

void sfu_regions_free(sfu_regions *regions) {
    free(regions->items);
    free(regions->bounds);
}
