/* Fills the holes of a depth map by a geodesic distance transform, in raster scans. A hole takes
 * the value of the known cell with the cheapest path to it, where crossing an edge of the picture
 * costs much. Paths from nearer cells cost more, since most holes are background that one of two
 * cameras could not see. */
#include <math.h>
#include <stdlib.h>

#include "prepare/depth_steps.h"

/* Costs, in steps of one cell. */
#define COST_OF_LEVEL 0.5f
#define COST_OF_NEARNESS 50.0f

enum { SCANS = 4 };

typedef struct geodesics {
    const sfu_depth_map *map;
    const sfu_guide_colour *cell_colours;
    float *costs; /* of reaching each hole; negative in known cells */
} geodesics;

static void relax(const geodesics *paths, int32_t x, int32_t y, int32_t dx, int32_t dy) {
    const sfu_depth_map *map = paths->map;
    if (x + dx < 0 || x + dx >= map->width || y + dy < 0 || y + dy >= map->height)
        return;
    ptrdiff_t here = (ptrdiff_t)y * map->width + x, there = here + dy * map->width + dx;
    float depth = sfu_depth_row(map, y + dy)[x + dx];
    int levels = 0;
    for (int channel = 0; channel < SFU_GUIDE_CHANNELS; channel++)
        levels += abs(paths->cell_colours[here].channel[channel] -
                      paths->cell_colours[there].channel[channel]);
    float cost = (paths->costs[there] < 0 ? COST_OF_NEARNESS * depth : paths->costs[there]) +
                 (dx && dy ? (float)M_SQRT2 : 1) + COST_OF_LEVEL * (float)levels;
    if (cost < paths->costs[here]) {
        paths->costs[here] = cost;
        sfu_depth_row(map, y)[x] = depth;
    }
}

/* With `back` = -1 this extends the paths in reading order, and with 1 in the reverse order. */
static void raster_scan(const geodesics *paths, int32_t back) {
    const sfu_depth_map *map = paths->map;
    for (int32_t i = 0; i < map->height; i++)
        for (int32_t j = 0; j < map->width; j++) {
            int32_t x = back < 0 ? j : map->width - 1 - j, y = back < 0 ? i : map->height - 1 - i;
            if (paths->costs[(size_t)y * map->width + x] < 0)
                continue;
            relax(paths, x, y, back, 0);
            for (int32_t dx = -1; dx <= 1; dx++)
                relax(paths, x, y, dx, back);
        }
}

sfu_status sfu_depth_fill_holes(const sfu_depth_map *map, const sfu_depth_guide *guide,
                                sfu_error *error) {
    geodesics paths = {map, guide->cell_colours,
                       malloc((size_t)map->width * map->height * sizeof(float))};
    if (!paths.costs)
        return SFU_NO_MEMORY(error);
    for (int32_t y = 0; y < map->height; y++)
        for (int32_t x = 0; x < map->width; x++) {
            float *depth = sfu_depth_row(map, y) + x;
            paths.costs[(size_t)y * map->width + x] = isnan(*depth) ? INFINITY : -1;
            *depth = isnan(*depth) ? 0 : *depth;
        }
    for (int i = 0; i < SCANS; i++)
        raster_scan(&paths, i % 2 ? 1 : -1);
    free(paths.costs);
    return SFU_OK;
}
