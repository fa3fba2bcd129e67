/* Filling the holes of a depth map. Each takes the value of the known cell that is cheapest to walk
 * to, where crossing an edge of the picture is dear. Nearer cells start with a handicap, since most
 * holes are background that one of two cameras could not see. */
#include <math.h>
#include <stdlib.h>

#include "prepare/depth.h"

/* Costs, in steps of one cell. */
#define COST_OF_LEVEL 0.5f
#define COST_OF_NEARNESS 50.0f

enum { SWEEPS = 4 };

typedef struct walk {
    const sfu_depth_map *map;
    const sfu_tint *tints;
    float *costs; /* of reaching each hole; negative in known cells */
} walk;

static void step_from(const walk *w, int32_t x, int32_t y, int32_t dx, int32_t dy) {
    const sfu_depth_map *map = w->map;
    if (x + dx < 0 || x + dx >= map->width || y + dy < 0 || y + dy >= map->height)
        return;
    ptrdiff_t here = (ptrdiff_t)y * map->width + x, there = here + dy * map->width + dx;
    float depth = sfu_depth_row(map, y + dy)[x + dx];
    int levels = 0;
    for (int part = 0; part < SFU_TINT_PARTS; part++)
        levels += abs(w->tints[here].part[part] - w->tints[there].part[part]);
    float cost = (w->costs[there] < 0 ? COST_OF_NEARNESS * depth : w->costs[there]) +
                 (dx && dy ? (float)M_SQRT2 : 1) + COST_OF_LEVEL * (float)levels;
    if (cost < w->costs[here]) {
        w->costs[here] = cost;
        sfu_depth_row(map, y)[x] = depth;
    }
}

/* Walks on from the cells that come earlier in reading order, or with `back` = 1 in its reverse. */
static void sweep(const walk *w, int32_t back) {
    const sfu_depth_map *map = w->map;
    for (int32_t i = 0; i < map->height; i++)
        for (int32_t j = 0; j < map->width; j++) {
            int32_t x = back < 0 ? j : map->width - 1 - j, y = back < 0 ? i : map->height - 1 - i;
            if (w->costs[(size_t)y * map->width + x] < 0)
                continue;
            step_from(w, x, y, back, 0);
            for (int32_t dx = -1; dx <= 1; dx++)
                step_from(w, x, y, dx, back);
        }
}

sfu_status sfu_depth_fill_holes(const sfu_depth_map *map, const sfu_depth_guide *guide,
                                sfu_error *error) {
    walk w = {map, guide->tints, malloc((size_t)map->width * map->height * sizeof(float))};
    if (!w.costs)
        return SFU_NO_MEMORY(error);
    for (int32_t y = 0; y < map->height; y++)
        for (int32_t x = 0; x < map->width; x++) {
            float *depth = sfu_depth_row(map, y) + x;
            w.costs[(size_t)y * map->width + x] = isnan(*depth) ? INFINITY : -1;
            *depth = isnan(*depth) ? 0 : *depth;
        }
    for (int i = 0; i < SWEEPS; i++)
        sweep(&w, i % 2 ? 1 : -1);
    free(w.costs);
    return SFU_OK;
}
