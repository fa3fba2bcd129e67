/* The course of a preparation: read the depths, choose the focus, turn depths into shares of the
 * radius, and repair the outlines. */
#include "prepare/depth.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "prepare/depth_steps.h"
#include "prepare/mask.h"

/* Depths that the library drew itself run from 0 to 1. */
static const sfu_depth_scale unit_scale = {0, 0.5};

static sfu_depth_map map_of(const sfu_image *plane) {
    if (!plane)
        return (sfu_depth_map){0};
    return (sfu_depth_map){plane->data, plane->width, plane->height,
                           plane->row_stride / (ptrdiff_t)sizeof(float)};
}

static void draw_ramp(sfu_ramp ramp, const sfu_depth_map *map) {
    float middle_x = 0.5f * (float)(map->width - 1), middle_y = 0.5f * (float)(map->height - 1);
    float corner = fmaxf(hypotf(middle_x, middle_y), 1), bottom = fmaxf(2 * middle_y, 1);
    for (int32_t y = 0; y < map->height; y++)
        for (int32_t x = 0; x < map->width; x++) {
            float across = (float)x - middle_x, down = (float)y - middle_y;
            sfu_depth_row(map, y)[x] =
                ramp == SFU_RAMP_TILT
                    ? (float)y / bottom
                    : SFU_MAX(1 - sqrtf(across * across + down * down) / corner, 0);
        }
}

/* ---- The lens ---- */

/* Depths within `range` of `focus` are sharp, and those `widest` further off get the whole radius.
 */
typedef struct lens {
    float focus, range, widest;
} lens;

static sfu_status find_subject(const sfu_depth_task *task, const sfu_depth_map *map,
                               const sfu_depth_map *matte, sfu_subject *subject, sfu_error *error) {
    static const sfu_subject of_ramps[] = {
        [SFU_RAMP_TILT] = {0.5f, 0.4f, 0.6f}, [SFU_RAMP_RADIAL] = {1, 0.7f, 1}};
    sfu_pair at = task->params->focus_at;
    if (task->depth || at.is_set)
        return sfu_depth_find_subject(map, matte, at, subject, error);
    *subject = task->ramp ? of_ramps[task->ramp] : (sfu_subject){1, 1, 1};
    return SFU_OK;
}

/* The lens in this map's depths from 0 to 1: that of the lock if it is set, or else the map's own,
 * which then sets the lock. */
static sfu_status choose_lens(const sfu_depth_task *task, const sfu_depth_map *map,
                              const sfu_depth_map *matte, sfu_depth_scale scale, lens *chosen,
                              sfu_error *error) {
    const sfu_defocus_params *params = task->params;
    sfu_focus_lock *lock = params->lock;
    bool is_flat = scale.high <= scale.low;
    double half_extent = is_flat ? 1 : scale.high - scale.low;
    if (lock && lock->is_set) {
        *chosen = (lens){(float)((lock->focus / 2 - scale.low) / half_extent),
                         (float)(lock->sharp / 2 / half_extent),
                         (float)(lock->full_blur / 2 / half_extent)};
        return SFU_OK;
    }
    lens own = {.focus = (float)params->focus.value,
                .range = params->focus_range.is_set ? (float)params->focus_range.value : 0};
    if (!params->focus.is_set) {
        sfu_subject subject;
        SFU_TRY(find_subject(task, map, matte, &subject, error));
        own.focus = subject.focus;
        if (!params->focus_range.is_set) {
            own.focus = (subject.far + subject.near) / 2;
            own.range = fmaxf(subject.near - own.focus, own.focus - subject.far);
        }
    }
    own.widest = fmaxf(own.focus, 1 - own.focus) - own.range;
    if (lock && !is_flat)
        *lock = (sfu_focus_lock){2 * (scale.low + own.focus * half_extent),
                                 2 * (own.range * half_extent), 2 * (own.widest * half_extent), 1};
    *chosen = own;
    return SFU_OK;
}

static inline float share_at(lens l, float depth) {
    float offset = depth - l.focus, divisor = l.widest > 0 ? l.widest : INFINITY;
    float share = (offset - SFU_MIN(SFU_MAX(offset, -l.range), l.range)) / divisor;
    return SFU_MIN(SFU_MAX(share, -1.0f), 1.0f);
}

typedef struct sharing {
    lens lens;
    sfu_depth_map shares, outline;
} sharing;

static void share_row(void *user, int64_t y, sfu_worker *worker) {
    (void)worker;
    const sharing job = *(const sharing *)user;
    float *row = sfu_depth_row(&job.shares, (int32_t)y);
    for (int32_t x = 0; x < job.shares.width; x++)
        row[x] = share_at(job.lens, row[x]);
    if (job.outline.values)
        memset(sfu_depth_row(&job.outline, (int32_t)y), 0, job.outline.width * sizeof(float));
}

/* ---- The whole ---- */

static sfu_status repair_edges(const sfu_outlines *outlines, const sfu_image *image,
                               sfu_error *error) {
    sfu_step_blocks steps;
    SFU_TRY(sfu_depth_find_steps(outlines, &steps, error));
    sfu_depth_snap_flying_pixels(&outlines->shares, &steps);
    sfu_depth_dilate_foreground(outlines, &steps);
    sfu_status status =
        outlines->matte.values ? sfu_matte_estimate(outlines, &steps, image, error) : SFU_OK;
    free(steps.is_near_step);
    return status;
}

static sfu_status prepare(const sfu_depth_task *task, const sfu_depth_map *matte,
                          sfu_error *error) {
    sfu_depth_map map = map_of(task->shares), used = map_of(task->used);
    sfu_depth_scale scale = unit_scale;
    bool is_matte_alone = !task->depth && !task->ramp;
    if (task->depth)
        SFU_TRY(sfu_depth_read(task->depth, task->params->depth_kind, task->image, &map, &scale,
                               task->pool, error));
    else if (task->ramp)
        draw_ramp(task->ramp, &map);
    for (int32_t y = 0; y < map.height; y++) {
        if (is_matte_alone)
            memcpy(sfu_depth_row(&map, y), sfu_depth_row(matte, y), map.width * sizeof(float));
        if (used.values)
            memcpy(sfu_depth_row(&used, y), sfu_depth_row(&map, y), map.width * sizeof(float));
    }

    sharing job = {.shares = map, .outline = map_of(task->outline)};
    SFU_TRY(choose_lens(task, &map, matte, scale, &job.lens, error));
    snprintf(task->summary->text, sizeof task->summary->text, "focus %.3f, focus-range %.3f",
             job.lens.focus, job.lens.range);
    sfu_depth_each_row(task->pool, map.height, share_row, &job);

    sfu_outlines outlines = {map, job.outline, (float)task->radius, {1, 1}, task->pool};
    if (task->depth) {
        outlines.cell[0] = fmaxf((float)map.width / (float)task->depth->width, 1);
        outlines.cell[1] = fmaxf((float)map.height / (float)task->depth->height, 1);
        SFU_TRY(repair_edges(&outlines, task->image, error));
        return matte ? sfu_matte_refine(&outlines, matte, error) : SFU_OK;
    }
    /* A ramp is the depth of the background alone: the matte's subject stays in focus on it. */
    if (matte)
        sfu_matte_lay_over(&outlines, matte, is_matte_alone ? share_at(job.lens, 1) : 0,
                           is_matte_alone ? share_at(job.lens, 0) : NAN);
    return SFU_OK;
}

/* Stretches the given matte over the picture. Values all but at an end are moved to it, since a
 * compressed or a computed matte is seldom exact there. */
static sfu_status read_matte(const sfu_image *given, const sfu_depth_map *matte, sfu_error *error) {
    const float margin = 0.02f;
    sfu_image plane = sfu_image_packed(matte->values, SFU_F32, matte->width, matte->height, 1);
    SFU_TRY(sfu_mask_stretch(given, (sfu_size){plane.width, plane.height}, (sfu_point){0, 0},
                             &plane, error));
    float *values = matte->values;
    for (int64_t i = 0; i < (int64_t)matte->width * matte->height; i++)
        values[i] = values[i] > 1 - margin ? 1 : values[i] >= margin ? values[i] : 0;
    return SFU_OK;
}

sfu_status sfu_depth_shares(const sfu_depth_task *task, sfu_error *error) {
    const sfu_image *image = task->image;
    sfu_pair at = task->params->focus_at;
    if (at.is_set && (at.x >= image->width || at.y >= image->height))
        return SFU_INVALID(error, "focus-at x=%g, y=%g lies outside the %dx%d image", at.x, at.y,
                           image->width, image->height);
    if (!task->matte)
        return prepare(task, NULL, error);
    if (!task->outline)
        return SFU_INVALID(error, "the matte needs a place for its prepared image");
    sfu_depth_map matte = {malloc((size_t)image->width * image->height * sizeof(float)),
                           image->width, image->height, image->width};
    if (!matte.values)
        return SFU_NO_MEMORY(error);
    sfu_status status = read_matte(task->matte, &matte, error);
    if (status == SFU_OK)
        status = prepare(task, &matte, error);
    free(matte.values);
    return status;
}
