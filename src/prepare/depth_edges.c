/* An outline in a photo is a few pixels wide, and an enlarged map puts the outer ones with the
 * background. Where that is sharp and the foreground blurred, they would stay behind as a thin
 * line. So the foreground grows over them. */
#include <math.h>

#include "prepare/depth.h"

/* The foreground grows by so many cells, or this share of its own radius if that is less, over what
 * is this much sharper. */
#define CELLS_OF_FRINGE 1.5f
#define MOST_OF_RADIUS 0.4f
#define LEAST_STEP 0.08f

/* Lines that one task walks side by side. */
enum { LINES = 16 };

typedef struct walk {
    float *first;
    int32_t lines, length;
    ptrdiff_t line_stride, step;
    float width, radius;
} walk;

static void grow_along(const walk *w, float *start, int32_t lines, ptrdiff_t step) {
    float carried[LINES] = {0};
    int32_t seen_at[LINES] = {0};
    for (int32_t at = 0; at < w->length; at++)
        for (int32_t line = 0; line < lines; line++) {
            float *share = start + at * step + line * w->line_stride;
            if (carried[line] > fabsf(*share) + LEAST_STEP &&
                (float)(at - seen_at[line]) <=
                    SFU_MIN(CELLS_OF_FRINGE * w->width,
                            MOST_OF_RADIUS * w->radius * carried[line])) {
                *share = carried[line];
            } else {
                carried[line] = *share;
                seen_at[line] = at;
            }
        }
}

static void grow_both_ways(void *user, int64_t task, sfu_worker *worker) {
    (void)worker;
    const walk *w = user;
    float *start = w->first + task * LINES * w->line_stride;
    int32_t lines = (int32_t)SFU_MIN(LINES, w->lines - task * LINES);
    grow_along(w, start, lines, w->step);
    grow_along(w, start + (w->length - 1) * w->step, lines, -w->step);
}

void sfu_depth_cover_fringes(const sfu_depth_map *map, sfu_size cells, double radius,
                             sfu_pool *pool) {
    walk walks[] = {
        {map->values, map->height, map->width, map->stride, 1,
         (float)map->width / (float)cells.width, (float)radius},
        {map->values, map->width, map->height, 1, map->stride,
         (float)map->height / (float)cells.height, (float)radius},
    };
    for (size_t i = 0; i < SFU_COUNT(walks); i++)
        if (walks[i].width > 1)
            sfu_depth_each_row(pool, (int32_t)sfu_ceil_div(walks[i].lines, LINES), grow_both_ways,
                               &walks[i]);
}
