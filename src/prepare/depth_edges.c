/* Finds the edges in a map of shares of the blur radius, and makes two repairs along them. */
#include <math.h>
#include <stdlib.h>

#include "prepare/depth_steps.h"

/* ---- Steps ---- */

/* Neighbours whose shares differ by this much, or their radii by half a pixel, are a step. */
#define LEAST_SEARCHED_STEP 0.01f

typedef struct step_search {
    const sfu_depth_map *map;
    float least;
    int32_t across;
    bool *has_step;
} step_search;

static void search_block_row(void *user, int64_t block_row, sfu_worker *worker) {
    (void)worker;
    const step_search job = *(const step_search *)user;
    int32_t top = (int32_t)block_row * SFU_STEP_BLOCK, width = job.map->width;
    for (int32_t y = top; y < SFU_MIN(top + SFU_STEP_BLOCK, job.map->height); y++) {
        const float *row = sfu_depth_row(job.map, y);
        const float *above = sfu_depth_row(job.map, SFU_MAX(y - 1, 0));
        for (int32_t block = 0; block < job.across; block++) {
            int32_t end = SFU_MIN((block + 1) * SFU_STEP_BLOCK, width - 1);
            int found = 0;
            for (int32_t x = block * SFU_STEP_BLOCK; x < end; x++)
                found |= (fabsf(row[x] - row[x + 1]) > job.least) |
                         (fabsf(row[x] - above[x]) > job.least);
            job.has_step[block_row * job.across + block] |= found;
        }
    }
}

sfu_status sfu_depth_find_steps(const sfu_outlines *outlines, sfu_step_blocks *steps,
                                sfu_error *error) {
    const sfu_depth_map *map = &outlines->shares;
    int32_t across = (int32_t)sfu_ceil_div(map->width, SFU_STEP_BLOCK);
    int32_t down = (int32_t)sfu_ceil_div(map->height, SFU_STEP_BLOCK);
    size_t count = (size_t)across * down;
    bool *flags = calloc(2 * count, sizeof *flags);
    if (!flags)
        return SFU_NO_MEMORY(error);
    step_search job = {map, fminf(LEAST_SEARCHED_STEP, 0.5f / outlines->radius), across,
                       flags + count};
    sfu_depth_each_row(outlines->pool, down, search_block_row, &job);
    for (int32_t y = 0; y < down; y++)
        for (int32_t x = 0; x < across; x++)
            for (int i = 0; job.has_step[(size_t)y * across + x] && i < 9; i++)
                flags[(size_t)SFU_CLAMP(y + i / 3 - 1, 0, down - 1) * across +
                      SFU_CLAMP(x + i % 3 - 1, 0, across - 1)] = true;
    *steps = (sfu_step_blocks){flags, across, down};
    return SFU_OK;
}

bool sfu_any_step_near(const sfu_step_blocks *steps, sfu_rect pixels) {
    for (int32_t y = pixels.y / SFU_STEP_BLOCK; y * SFU_STEP_BLOCK < pixels.y + pixels.height; y++)
        for (int32_t x = pixels.x / SFU_STEP_BLOCK; x * SFU_STEP_BLOCK < pixels.x + pixels.width;
             x++)
            if (steps->is_near_step[(size_t)y * steps->across + x])
                return true;
    return false;
}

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

void sfu_depth_snap_flying_pixels(const sfu_depth_map *map, const sfu_step_blocks *steps) {
    for (int32_t y = REACH; y < map->height - REACH; y++)
        for (int32_t left = 0; left < map->width; left += SFU_STEP_BLOCK) {
            if (!sfu_any_step_near(steps, (sfu_rect){left, y, 1, 1}))
                continue;
            float *row = sfu_depth_row(map, y);
            float *end = row + SFU_MIN(left + SFU_STEP_BLOCK, map->width - REACH);
            for (float *cell = row + SFU_MAX(left, REACH); cell < end; cell++)
                if (fabsf(cell[-1] - cell[1]) + fabsf(cell[-map->stride] - cell[map->stride]) >
                    LEAST_EDGE_STEP)
                    *cell = snapped(map, cell);
        }
}

/* ---- Fringes ----
 *
 * An edge in a photo is a few pixels wide, and a map puts the outer ones with the
 * background. Where that is sharp and the foreground is blurred, they would remain as a thin line.
 * So the foreground is dilated by CELLS_OF_FRINGE or LEAST_FRINGE pixels, but by no more than
 * MOST_OF_RADIUS of its blur radius, over whatever is sharper by LEAST_STEP. */
#define CELLS_OF_FRINGE 1.5f
#define LEAST_FRINGE 2.0f
#define MOST_OF_RADIUS 0.4f
#define LEAST_STEP 0.08f

/* Lines that one task dilates side by side. */
enum { LINES = SFU_STEP_BLOCK };

typedef struct map_axis {
    float *first;
    int32_t lines, length;
    ptrdiff_t line_stride, step;
    float fringe, radius; /* in pixels */
    const bool *is_near_step;
    ptrdiff_t block_line_stride, block_step;
} map_axis;

/* `direction` is 1 or -1. */
static void dilate_along(const map_axis *axis, int64_t task, int32_t direction) {
    float *start = axis->first + task * LINES * axis->line_stride, carried[LINES] = {0};
    const bool *is_near_step = axis->is_near_step + task * axis->block_line_stride;
    int32_t lines = (int32_t)SFU_MIN(LINES, axis->lines - task * LINES), seen_at[LINES] = {0};
    for (int32_t i = 0; i < axis->length; i++) {
        int32_t at = direction > 0 ? i : axis->length - 1 - i;
        if (!is_near_step[at / SFU_STEP_BLOCK * axis->block_step])
            continue;
        for (int32_t line = 0; line < lines; line++) {
            float *share = start + at * axis->step + line * axis->line_stride;
            if (carried[line] > fabsf(*share) + LEAST_STEP &&
                (float)(i - seen_at[line]) <=
                    SFU_MIN(axis->fringe, MOST_OF_RADIUS * axis->radius * carried[line])) {
                *share = carried[line];
            } else {
                carried[line] = *share;
                seen_at[line] = i;
            }
        }
    }
}

static void dilate_both_ways(void *user, int64_t task, sfu_worker *worker) {
    (void)worker;
    dilate_along(user, task, 1);
    dilate_along(user, task, -1);
}

static float fringe_for(float cell) {
    return SFU_CLAMP(CELLS_OF_FRINGE * cell, LEAST_FRINGE, SFU_STEP_BLOCK);
}

void sfu_depth_dilate_foreground(const sfu_outlines *outlines, const sfu_step_blocks *steps) {
    const sfu_depth_map *map = &outlines->shares;
    map_axis axes[] = {
        {map->values, map->height, map->width, map->stride, 1, fringe_for(outlines->cell[0]),
         outlines->radius, steps->is_near_step, steps->across, 1},
        {map->values, map->width, map->height, 1, map->stride, fringe_for(outlines->cell[1]),
         outlines->radius, steps->is_near_step, 1, steps->across},
    };
    for (size_t i = 0; i < SFU_COUNT(axes); i++)
        sfu_depth_each_row(outlines->pool, (int32_t)sfu_ceil_div(axes[i].lines, LINES),
                           dilate_both_ways, &axes[i]);
}
