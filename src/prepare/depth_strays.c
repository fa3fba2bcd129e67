/* Along an outline, a sensor or a resize leaves cells with a mean of the two sides' depths. No
 * surface lies there, and with the focus between the sides they would be a row of sharp specks. */
#include <math.h>

#include "prepare/depth.h"

/* Of the window around a stray, most cells lie near its least or its greatest depth. On an even
 * slope, two fifths at most do. */
enum { REACH = 2, LEAST_ON_SIDES = 15 };
#define SIDE_SHARE 0.15f
#define LEAST_STEP 0.04f

static float settled(const sfu_depth_map *map, const float *cell) {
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
    /* Its colour is a mixture too, which shows least on the more blurred side. */
    float sharper = -low < high ? low : high, softer = -low < high ? high : low;
    return 3 * fabsf(*cell - sharper) < high - low ? sharper : softer;
}

void sfu_depth_settle_strays(const sfu_depth_map *map) {
    for (int32_t y = REACH; y < map->height - REACH; y++) {
        float *row = sfu_depth_row(map, y);
        for (float *cell = row + REACH; cell < row + map->width - REACH; cell++)
            if (fabsf(cell[-1] - cell[1]) + fabsf(cell[-map->stride] - cell[map->stride]) >
                LEAST_STEP)
                *cell = settled(map, cell);
    }
}
