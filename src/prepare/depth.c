/* Reading a depth map, finding its focus, and turning depths into shares of the radius. */
#include "prepare/depth.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "prepare/depth_steps.h"

/* The default focus is this quantile of the depths in the middle of the picture. */
#define SUBJECT_QUANTILE 0.9

typedef struct range {
    double low, high;
    bool has_holes;
} range;

typedef struct reader {
    sfu_view depth;
    sfu_depth_kind kind;
    range *row_ranges, whole;
    sfu_depth_map map;
} reader;

/* Larger means nearer, and a non-finite value means unknown. Values are halved, so that no
 * difference of two overflows. */
static inline double nearness(const reader *r, const char *sample) {
    double value = sfu_sample_get(sample, r->depth.image.type);
    if (r->kind == SFU_DEPTH_DISTANCE)
        return value > 0 ? 0.5 / value : NAN;
    return value * (r->kind == SFU_DEPTH_INVERTED ? -0.5 : 0.5);
}

static void measure_row(void *user, int64_t y, sfu_worker *worker) {
    (void)worker;
    const reader r = *(const reader *)user;
    const char *row = sfu_view_sample(&r.depth, 0, (int32_t)y, 0);
    range found = {INFINITY, -INFINITY, false};
    for (int32_t x = 0; x < r.depth.image.width; x++) {
        double value = nearness(&r, row + x * r.depth.image.pixel_stride);
        if (value >= found.low && value <= found.high)
            continue;
        if (isfinite(value))
            found = (range){SFU_MIN(value, found.low), SFU_MAX(value, found.high), found.has_holes};
        else
            found.has_holes = true;
    }
    r.row_ranges[y] = found;
}

static sfu_status measure(reader *r, sfu_pool *pool, sfu_error *error) {
    r->row_ranges = malloc(r->depth.image.height * sizeof(range));
    if (!r->row_ranges)
        return SFU_NO_MEMORY(error);
    sfu_depth_each_row(pool, r->depth.image.height, measure_row, r);
    r->whole = (range){INFINITY, -INFINITY, false};
    for (int32_t y = 0; y < r->depth.image.height; y++) {
        range row = r->row_ranges[y];
        r->whole = (range){fmin(r->whole.low, row.low), fmax(r->whole.high, row.high),
                           r->whole.has_holes || row.has_holes};
    }
    free(r->row_ranges);
    if (r->whole.low > r->whole.high)
        return SFU_INVALID(error, "the depth map holds no %s",
                           r->kind == SFU_DEPTH_DISTANCE ? "positive distance" : "finite value");
    return SFU_OK;
}

/* A map larger than the image is point-sampled. Averaging across an edge would give a depth that
 * belongs to neither side. */
static int32_t sample_under(int64_t cell, int32_t cells, int32_t samples) {
    return (int32_t)(cells == samples ? cell : (2 * cell + 1) * samples / (2 * (int64_t)cells));
}

static void read_row(void *user, int64_t y, sfu_worker *worker) {
    (void)worker;
    const reader r = *(const reader *)user;
    const sfu_image *depth = &r.depth.image;
    const char *from =
        sfu_view_sample(&r.depth, 0, sample_under(y, r.map.height, depth->height), 0);
    float *to = sfu_depth_row(&r.map, (int32_t)y);
    double extent = r.whole.high > r.whole.low ? r.whole.high - r.whole.low : 1;
    for (int32_t x = 0; x < r.map.width; x++) {
        double value =
            nearness(&r, from + sample_under(x, r.map.width, depth->width) * depth->pixel_stride);
        to[x] = isfinite(value) ? (float)((value - r.whole.low) / extent) : NAN;
    }
}

/* Fills `prepared` with depths from 0 to 1. Only a map smaller than the image needs a buffer. */
static sfu_status read_depths(reader *r, const sfu_image *image, const sfu_depth_map *prepared,
                              sfu_pool *pool, sfu_error *error) {
    sfu_size cells = {SFU_MIN(r->depth.image.width, image->width),
                      SFU_MIN(r->depth.image.height, image->height)};
    bool is_smaller = cells.width < image->width || cells.height < image->height;
    float *small = is_smaller ? malloc((size_t)cells.width * cells.height * sizeof *small) : NULL;
    if (is_smaller && !small)
        return SFU_NO_MEMORY(error);
    r->map =
        is_smaller ? (sfu_depth_map){small, cells.width, cells.height, cells.width} : *prepared;
    sfu_depth_each_row(pool, cells.height, read_row, r);

    sfu_depth_guide guide = {0};
    sfu_status status = SFU_OK;
    if (is_smaller || r->whole.has_holes)
        status = sfu_depth_guide_create(image, cells, pool, &guide, error);
    if (status == SFU_OK && r->whole.has_holes)
        status = sfu_depth_fill_holes(&r->map, &guide, error);
    if (status == SFU_OK && is_smaller)
        sfu_depth_upsample(&r->map, &guide, prepared, pool);
    free(guide.cell_colours);
    free(small);
    return status;
}

/* Radix selection of the depth of some rank within `area`. It is exact, so that a flat subject is
 * wholly in focus. Floats that are not negative sort as their bits do. */
static float depth_at_rank(const sfu_depth_map *map, sfu_rect area, int64_t rank) {
    enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, BITS_OF_ONE = 30 };
    uint32_t found = 0;
    for (int shift = BITS_OF_ONE - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        int64_t counts[DIGITS] = {0};
        for (int32_t y = area.y; y < area.y + area.height; y++)
            for (int32_t x = area.x; x < area.x + area.width; x++) {
                uint32_t bits;
                memcpy(&bits, sfu_depth_row(map, y) + x, sizeof bits);
                bits = (bits % (1u << BITS_OF_ONE)) >> shift;
                if (bits / DIGITS == found)
                    counts[bits % DIGITS]++;
            }
        uint32_t digit = 0;
        while (rank >= counts[digit])
            rank -= counts[digit++];
        found = found * DIGITS + digit;
    }
    float depth;
    memcpy(&depth, &found, sizeof depth);
    return depth;
}

static float find_focus(const sfu_defocus_params *params, const sfu_depth_map *map) {
    if (params->focus.is_set)
        return (float)params->focus.value;
    if (params->focus_at.is_set)
        return sfu_depth_row(map, (int32_t)params->focus_at.y)[(int32_t)params->focus_at.x];
    int32_t left = map->width / 3, top = map->height / 3;
    sfu_rect middle = {left, top, map->width - 2 * left, map->height - 2 * top};
    double last = (double)middle.width * middle.height - 1;
    return depth_at_rank(map, middle, llround(SUBJECT_QUANTILE * last));
}

typedef struct lens {
    sfu_depth_map map;
    float focus, range, widest;
} lens;

/* The lens in this map's depths from 0 to 1: that of the lock if it is set, or else the map's own,
 * which then sets the lock. */
static lens choose_lens(const sfu_defocus_params *params, const sfu_depth_map *map, range depths) {
    sfu_focus_lock *lock = params->lock;
    bool is_flat = depths.high <= depths.low;
    double half_extent = is_flat ? 1 : depths.high - depths.low; /* as nearness() is halved */
    if (lock && lock->is_set)
        return (lens){*map, (float)((lock->focus / 2 - depths.low) / half_extent),
                      (float)(lock->sharp / 2 / half_extent),
                      (float)(lock->full_blur / 2 / half_extent)};
    lens own = {
        .map = *map, .focus = find_focus(params, map), .range = (float)params->focus_range.value};
    own.widest = fmaxf(own.focus, 1 - own.focus) - own.range;
    if (lock && !is_flat)
        *lock = (sfu_focus_lock){2 * (depths.low + own.focus * half_extent),
                                 2 * (own.range * half_extent), 2 * (own.widest * half_extent), 1};
    return own;
}

static void share_row(void *user, int64_t y, sfu_worker *worker) {
    (void)worker;
    const lens l = *(const lens *)user;
    float *row = sfu_depth_row(&l.map, (int32_t)y);
    float divisor = l.widest > 0 ? l.widest : INFINITY;
    for (int32_t x = 0; x < l.map.width; x++) {
        float offset = row[x] - l.focus;
        float share = (offset - SFU_CLAMP(offset, -l.range, l.range)) / divisor;
        row[x] = SFU_CLAMP(share, -1, 1);
    }
}

static void draw_ramp(sfu_ramp ramp, const sfu_depth_map *map) {
    float middle_x = 0.5f * (float)(map->width - 1), middle_y = 0.5f * (float)(map->height - 1);
    float corner = fmaxf(hypotf(middle_x, middle_y), 1), bottom = fmaxf(2 * middle_y, 1);
    for (int32_t y = 0; y < map->height; y++)
        for (int32_t x = 0; x < map->width; x++)
            sfu_depth_row(map, y)[x] =
                ramp == SFU_RAMP_TILT
                    ? (float)y / bottom
                    : 1 - hypotf((float)x - middle_x, (float)y - middle_y) / corner;
}

sfu_status sfu_depth_shares(const sfu_depth_task *task, sfu_error *error) {
    const sfu_image *image = task->image, *shares = task->shares, *depth = task->depth;
    sfu_pair at = task->params->focus_at;
    if (at.is_set && (at.x >= image->width || at.y >= image->height))
        return SFU_INVALID(error, "focus-at x=%g, y=%g lies outside the %dx%d image", at.x, at.y,
                           image->width, image->height);
    sfu_depth_map map = {shares->data, shares->width, shares->height,
                         shares->row_stride / (ptrdiff_t)sizeof(float)};
    reader r = {.kind = task->params->depth_kind, .whole = {0, 0.5, false}};
    if (depth) {
        r.depth.image = *depth;
        SFU_TRY(measure(&r, task->pool, error));
        SFU_TRY(read_depths(&r, image, &map, task->pool, error));
    } else {
        draw_ramp(task->ramp, &map);
    }
    for (int32_t y = 0; task->used && y < map.height; y++)
        memcpy((char *)task->used->data + y * task->used->row_stride, sfu_depth_row(&map, y),
               (size_t)map.width * sizeof(float));
    lens l = choose_lens(task->params, &map, r.whole);
    snprintf(task->summary->text, sizeof task->summary->text, "focus %.3f, focus-range %.3f",
             l.focus, l.range);
    sfu_depth_each_row(task->pool, map.height, share_row, &l);
    if (depth) {
        sfu_depth_snap_flying_pixels(&map);
        sfu_depth_dilate_foreground(&map, (sfu_size){depth->width, depth->height}, task->radius,
                                    task->pool);
    }
    return SFU_OK;
}
