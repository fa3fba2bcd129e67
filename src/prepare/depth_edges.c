/* Two repairs along the edges in a map of shares of the blur radius. */
#include <math.h>

#include "prepare/depth_steps.h"

/* ---- Flying pixels ----
 *
 * Along an edge, a sensor or a resize leaves pixels with a mean of the two sides' depths. With the
 * focus between the sides, they would be a row of sharp specks. So each is moved to one side. */

/* Around a flying pixel, at least LEAST_ON_SIDES of the window's pixels lie within SIDE_SHARE of
 * its least or its greatest depth. On an even slope, at most two fifths do. */
enum { REACH = 2, LEAST_ON_SIDES = 15 };
#define SIDE_SHARE 0.15f
#define LEAST_EDGE_STEP 0.04f

static float snapped(const sfu_depth_map *map, const float *cell) {
    float low = *cell, high = *cell;
    for (int dy = -REACH; dy <= REACH; dy++)
        for (int dx = -REACH; dx <= REACH; dx++) {
            low = SFU_MIN(low, cell[dy * map->stride + dx]);
            high = SFU_MAX(high, cell[dy * map->stride + dx]);
        }
    float far_end = low + SIDE_SHARE * (high - low), near_end = high - SIDE_SHARE * (high - low);
    if (*cell <= far_end || *cell >= near_end)
        return *cell;
    int on_sides = 0;
    for (int dy = -REACH; dy <= REACH; dy++)
        for (int dx = -REACH; dx <= REACH; dx++) {
            float depth = cell[dy * map->stride + dx];
            on_sides += depth <= far_end || depth >= near_end;
        }
    if (on_sides < LEAST_ON_SIDES)
        return *cell;
    /* The pixel's colour is a mixture too. Blur hides that, so the blurred side is preferred. */
    float sharper = -low < high ? low : high, softer = -low < high ? high : low;
    return 3 * fabsf(*cell - sharper) < high - low ? sharper : softer;
}

void sfu_depth_snap_flying_pixels(const sfu_depth_map *map) {
    for (int32_t y = REACH; y < map->height - REACH; y++) {
        float *row = sfu_depth_row(map, y);
        for (float *cell = row + REACH; cell < row + map->width - REACH; cell++)
            if (fabsf(cell[-1] - cell[1]) + fabsf(cell[-map->stride] - cell[map->stride]) >
                LEAST_EDGE_STEP)
                *cell = snapped(map, cell);
    }
}

/* ---- Fringes ----
 *
 * An edge in a photo is a few pixels wide, and an upsampled map puts the outer ones with the
 * background. Where that is sharp and the foreground is blurred, they would remain as a thin line.
 * So the foreground is dilated by CELLS_OF_FRINGE, but by no more than MOST_OF_RADIUS of its blur
 * radius, over whatever is sharper by LEAST_STEP. */
#define CELLS_OF_FRINGE 1.5f
#define MOST_OF_RADIUS 0.4f
#define LEAST_STEP 0.08f

/* Lines that one task dilates side by side. */
enum { LINES = 16 };

typedef struct map_axis {
    float *first;
    int32_t lines, length;
    ptrdiff_t line_stride, step;
    float cell_width, radius; /* in pixels */
} map_axis;

static void dilate_along(const map_axis *axis, float *start, int32_t lines, ptrdiff_t step) {
    float carried[LINES] = {0};
    int32_t seen_at[LINES] = {0};
    for (int32_t at = 0; at < axis->length; at++)
        for (int32_t line = 0; line < lines; line++) {
            float *share = start + at * step + line * axis->line_stride;
            if (carried[line] > fabsf(*share) + LEAST_STEP &&
                (float)(at - seen_at[line]) <=
                    SFU_MIN(CELLS_OF_FRINGE * axis->cell_width,
                            MOST_OF_RADIUS * axis->radius * carried[line])) {
                *share = carried[line];
            } else {
                carried[line] = *share;
                seen_at[line] = at;
            }
        }
}

static void dilate_both_ways(void *user, int64_t task, sfu_worker *worker) {
    (void)worker;
    const map_axis *axis = user;
    float *start = axis->first + task * LINES * axis->line_stride;
    int32_t lines = (int32_t)SFU_MIN(LINES, axis->lines - task * LINES);
    dilate_along(axis, start, lines, axis->step);
    dilate_along(axis, start + (axis->length - 1) * axis->step, lines, -axis->step);
}

void sfu_depth_dilate_foreground(const sfu_depth_map *map, sfu_size cells, double radius,
                                 sfu_pool *pool) {
    map_axis axes[] = {
        {map->values, map->height, map->width, map->stride, 1,
         (float)map->width / (float)cells.width, (float)radius},
        {map->values, map->width, map->height, 1, map->stride,
         (float)map->height / (float)cells.height, (float)radius},
    };
    for (size_t i = 0; i < SFU_COUNT(axes); i++)
        if (axes[i].cell_width > 1)
            sfu_depth_each_row(pool, (int32_t)sfu_ceil_div(axes[i].lines, LINES), dilate_both_ways,
                               &axes[i]);
}
