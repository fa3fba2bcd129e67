/* Autofocus: finding the subject in a depth map, and the depths that it spans.
 *
 * The map is sampled on a coarse grid. An object is what hides something: along its rows, it begins
 * or ends at a step in depth. A floor or a wall slopes without one, and so is background however
 * near it comes. The subject is the object that fills most of the middle ninth of the picture. If
 * that shows only background, it is the largest near object. */
#include <math.h>
#include <stdlib.h>

#include "prepare/depth_steps.h"

enum { GRID_SIDE = 128, GRID_CELLS = GRID_SIDE * GRID_SIDE };

/* Between neighbouring cells, this much depth is a step. */
#define LEAST_STEP 0.05f

/* A step within an object is at most this share of its distance from what lies behind it. */
#define INNER_STEP_SHARE 0.25f

/* A subject reaches from its median depth by at most the first of these shares of that distance,
 * and beyond the depths that it has in the middle by at most the second. Whatever lies further off
 * is something that it touches, such as a seat. */
#define MOST_SPAN_SHARE 0.5f
#define MOST_OVERHANG_SHARE 0.12f

/* The least share of the middle, or of the picture, that a subject fills. */
#define LEAST_MIDDLE_SHARE 0.03
#define LEAST_PICTURE_SHARE 0.005

/* An object in the middle at less than this depth is background, if another is clearly nearer. */
#define FAR_DEPTH 0.25f
#define CLEARLY_NEARER 0.15f

/* Without a range, the focus is this quantile of the depths in the middle. */
#define FRONT_QUANTILE 0.9

/* This share of a subject's cells at each end may be errors of the map. The span of the rest is
 * widened by a share of itself, for what lies between the cells. */
#define TRIMMED_SHARE 0.02
#define SPAN_MARGIN 0.08f

typedef struct object {
    int cells, middle_cells;
    float depth_sum, middle_depth_sum, behind_sum;
} object;

typedef struct grid {
    int width, height;
    sfu_rect middle;
    float depth[GRID_CELLS];
    float behind[GRID_CELLS]; /* the depth of what the cell hides; infinite for background */
    int label[GRID_CELLS];    /* the number of the cell's object, from 1; or 0 */
    object objects[GRID_CELLS + 1];
    int object_count;
    int pending[GRID_CELLS];
    float sorted[GRID_CELLS];
} grid;

static float sample(const sfu_depth_map *map, const grid *g, int x, int y) {
    return sfu_depth_row(
        map,
        sfu_sample_under(y, g->height, map->height))[sfu_sample_under(x, g->width, map->width)];
}

static bool is_in_middle(const grid *g, int cell) {
    return sfu_rect_contains(g->middle, (sfu_rect){cell % g->width, cell / g->width, 1, 1});
}

/* Walks along a row from `cell`. After a step up, cells hide what came before it, until the depth
 * is back at that level. */
static void find_hidden(grid *g, int cell, int direction) {
    float level = INFINITY;
    for (int i = 1; i < g->width; i++) {
        float before = g->depth[cell], depth = g->depth[cell += direction];
        if (depth - before > LEAST_STEP)
            level = fminf(level, before);
        else if (depth < level + LEAST_STEP)
            level = INFINITY;
        g->behind[cell] = fminf(g->behind[cell], level);
    }
}

static bool are_joined(const grid *g, int a, int b) {
    float distance = fminf(g->depth[a] - g->behind[a], g->depth[b] - g->behind[b]);
    return isfinite(distance) &&
           fabsf(g->depth[a] - g->depth[b]) <= fmaxf(LEAST_STEP, INNER_STEP_SHARE * distance);
}

/* Flood fill from one cell. */
static void label_object(grid *g, int first) {
    int label = g->label[first] = ++g->object_count, count = 0;
    object *found = &g->objects[label];
    g->pending[count++] = first;
    while (count > 0) {
        int cell = g->pending[--count], x = cell % g->width, y = cell / g->width;
        bool in_middle = is_in_middle(g, cell);
        found->cells++;
        found->middle_cells += in_middle;
        found->depth_sum += g->depth[cell];
        found->middle_depth_sum += in_middle ? g->depth[cell] : 0;
        found->behind_sum += g->behind[cell];
        int neighbours[] = {cell - (x > 0), cell + (x < g->width - 1),
                            y > 0 ? cell - g->width : cell,
                            y < g->height - 1 ? cell + g->width : cell};
        for (size_t i = 0; i < SFU_COUNT(neighbours); i++)
            if (!g->label[neighbours[i]] && are_joined(g, cell, neighbours[i])) {
                g->label[neighbours[i]] = label;
                g->pending[count++] = neighbours[i];
            }
    }
}

static void label_objects(grid *g) {
    int cells = g->width * g->height;
    for (int cell = 0; cell < cells; cell++)
        g->behind[cell] = INFINITY;
    for (int row = 0; row < cells; row += g->width) {
        find_hidden(g, row, 1);
        find_hidden(g, row + g->width - 1, -1);
    }
    for (int cell = 0; cell < cells; cell++)
        if (!g->label[cell] && isfinite(g->behind[cell]))
            label_object(g, cell);
}

/* Makes the cells that lie wholly within the matte the only object, with the mean of all others
 * behind it. False if there are none. */
static bool label_matte(grid *g, const sfu_depth_map *matte) {
    object *found = &g->objects[1];
    float outside_sum = 0;
    int outside = 0;
    for (int cell = 0; cell < g->width * g->height; cell++) {
        int x = cell % g->width, y = cell / g->width;
        bool inside = true;
        for (int i = 0; i < 9; i++)
            inside &= sample(matte, g, SFU_CLAMP(x + i % 3 - 1, 0, g->width - 1),
                             SFU_CLAMP(y + i / 3 - 1, 0, g->height - 1)) == 1;
        g->label[cell] = inside;
        found->cells += inside;
        found->depth_sum += inside ? g->depth[cell] : 0;
        if (sample(matte, g, x, y) == 0) {
            outside_sum += g->depth[cell];
            outside++;
        }
    }
    found->behind_sum = outside ? outside_sum / (float)outside * (float)found->cells : 0;
    return found->cells > 0;
}

static int compare_floats(const void *first, const void *second) {
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* Sorts the depths of an object's cells, or with the label 0 of any cells, and counts them. */
static int sort_depths(grid *g, int label, bool only_middle) {
    int count = 0;
    for (int cell = 0; cell < g->width * g->height; cell++)
        if ((!label || g->label[cell] == label) && (!only_middle || is_in_middle(g, cell)))
            g->sorted[count++] = g->depth[cell];
    qsort(g->sorted, (size_t)count, sizeof *g->sorted, compare_floats);
    return count;
}

static float quantile(const grid *g, int count, double share) {
    return g->sorted[lround(share * (count - 1))];
}

static sfu_subject measure(grid *g, int label, bool only_middle) {
    int count = sort_depths(g, label, only_middle);
    float far = quantile(g, count, TRIMMED_SHARE), near = quantile(g, count, 1 - TRIMMED_SHARE);
    float margin = SPAN_MARGIN * (near - far);
    return (sfu_subject){quantile(g, count, 0.5), fmaxf(far - margin, 0), fminf(near + margin, 1)};
}

static sfu_subject cut_to(sfu_subject subject, float far, float near) {
    subject.far = fminf(fmaxf(subject.far, far), near);
    subject.near = fminf(fmaxf(subject.near, far), near);
    subject.focus = SFU_CLAMP(subject.focus, subject.far, subject.near);
    return subject;
}

static sfu_subject measure_object(grid *g, int label, bool is_central) {
    const object *found = &g->objects[label];
    float distance = fabsf(found->depth_sum - found->behind_sum) / (float)found->cells;
    sfu_subject whole = measure(g, label, false);
    if (is_central) {
        sfu_subject middle = measure(g, label, true);
        float overhang = MOST_OVERHANG_SHARE * distance;
        whole = cut_to(whole, middle.far - overhang, middle.near + overhang);
        whole.focus = SFU_CLAMP(middle.focus, whole.far, whole.near);
    }
    float span = MOST_SPAN_SHARE * distance;
    return cut_to(whole, whole.focus - span, whole.focus + span);
}

static sfu_subject choose_subject(grid *g) {
    int central = 0, largest = 0;
    for (int i = 1; i <= g->object_count; i++) {
        const object *o = &g->objects[i];
        if (o->middle_cells >= LEAST_MIDDLE_SHARE * g->middle.width * g->middle.height &&
            o->middle_depth_sum > g->objects[central].middle_depth_sum)
            central = i;
        if (o->cells >= LEAST_PICTURE_SHARE * g->width * g->height &&
            o->depth_sum >= FAR_DEPTH * (float)o->cells &&
            o->depth_sum > g->objects[largest].depth_sum)
            largest = i;
    }
    float front = quantile(g, sort_depths(g, 0, true), FRONT_QUANTILE);
    sfu_subject subject = {front, front, front};
    if (central) {
        subject = measure_object(g, central, true);
        if (front >= subject.far && front <= subject.near)
            subject.focus = front;
    }
    if (!largest || (central && subject.focus >= FAR_DEPTH))
        return subject;
    sfu_subject other = measure_object(g, largest, false);
    return other.focus > subject.focus + CLEARLY_NEARER ? other : subject;
}

/* The subject is the object at the pixel, if there is one at that depth. */
static sfu_subject subject_at(grid *g, const sfu_depth_map *map, sfu_point at) {
    float depth = sfu_depth_row(map, at.y)[at.x];
    int cell = sfu_sample_under(at.y, map->height, g->height) * g->width +
               sfu_sample_under(at.x, map->width, g->width);
    if (!g->label[cell] || fabsf(g->depth[cell] - depth) > LEAST_STEP)
        return (sfu_subject){depth, depth, depth};
    sfu_subject subject = measure_object(g, g->label[cell], false);
    return (sfu_subject){depth, fminf(subject.far, depth), fmaxf(subject.near, depth)};
}

sfu_status sfu_depth_find_subject(const sfu_depth_map *map, const sfu_depth_map *matte, sfu_pair at,
                                  sfu_subject *subject, sfu_error *error) {
    grid *g = calloc(1, sizeof *g);
    if (!g)
        return SFU_NO_MEMORY(error);
    g->width = SFU_MIN(map->width, GRID_SIDE);
    g->height = SFU_MIN(map->height, GRID_SIDE);
    int left = g->width / 3, top = g->height / 3;
    g->middle = (sfu_rect){left, top, g->width - 2 * left, g->height - 2 * top};
    for (int cell = 0; cell < g->width * g->height; cell++)
        g->depth[cell] = sample(map, g, cell % g->width, cell / g->width);
    if (matte && !at.is_set && label_matte(g, matte)) {
        *subject = measure_object(g, 1, false);
    } else {
        label_objects(g);
        *subject = at.is_set ? subject_at(g, map, (sfu_point){(int32_t)at.x, (int32_t)at.y})
                             : choose_subject(g);
    }
    free(g);
    return SFU_OK;
}
