/* Reads a depth map of any type, kind and size as depths from 0 to 1 at the picture's size. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "prepare/depth_steps.h"

/* Stray values are found by Tukey's fences, on a sample of the map. The quantiles leave out
 * STRAY_SHARE at each end, and the fences lie FENCE_DISTANCE times their span beyond them. */
enum { SAMPLE_SIDE = 96 };
#define STRAY_SHARE 0.0025
#define FENCE_DISTANCE 0.5

typedef struct range {
    double low, high;
    bool has_holes;
} range;

typedef struct reader {
    sfu_view depth;
    sfu_depth_kind kind;
    range fences, *row_ranges, whole;
    sfu_depth_map map;
} reader;

/* Larger means nearer, and a non-finite value means unknown. Values are halved, so that no
 * difference of two overflows. */
static inline double nearness(sfu_depth_kind kind, double value) {
    if (kind == SFU_DEPTH_DISTANCE)
        return value > 0 ? 0.5 / value : NAN;
    return value * (kind == SFU_DEPTH_INVERTED ? -0.5 : 0.5);
}

static double nearness_at(const reader *r, int32_t x, int32_t y) {
    return nearness(r->kind, sfu_view_get(&r->depth, x, y, 0));
}

/* Rows are read in runs of this many samples, with the choice of type outside the loop. */
enum { RUN = 256 };

static void read_run(const reader *r, int32_t left, int32_t y, int32_t count, double values[RUN]) {
    const char *first = sfu_view_sample(&r->depth, left, y, 0);
    ptrdiff_t stride = r->depth.image.pixel_stride;
    sfu_depth_kind kind = r->kind;
#define READ_IF(which, name, c_type, read, ...)                                                    \
    for (int32_t i = 0; r->depth.image.type == (which) && i < count; i++)                          \
        values[i] = nearness(kind, read(*(const c_type *)(first + i * stride)));
    SFU_EACH_TYPE(READ_IF)
}

static int compare_doubles(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static sfu_status place_fences(reader *r, sfu_error *error) {
    const sfu_image *depth = &r->depth.image;
    int32_t across = SFU_MIN(depth->width, SAMPLE_SIDE), down = SFU_MIN(depth->height, SAMPLE_SIDE);
    double *values = malloc((size_t)across * down * sizeof *values);
    if (!values)
        return SFU_NO_MEMORY(error);
    size_t count = 0;
    for (int32_t y = 0; y < down; y++)
        for (int32_t x = 0; x < across; x++) {
            values[count] = nearness_at(r, sfu_sample_under(x, across, depth->width),
                                        sfu_sample_under(y, down, depth->height));
            count += isfinite(values[count]) != 0;
        }
    qsort(values, count, sizeof *values, compare_doubles);
    r->fences = (range){-DBL_MAX, DBL_MAX, false};
    size_t strays = (size_t)(STRAY_SHARE * (double)count);
    double low = strays ? values[strays] : 0, high = strays ? values[count - 1 - strays] : 0;
    /* On a flat background, even the smallest thing is the subject. */
    if (high > low)
        r->fences = (range){low - FENCE_DISTANCE * (high - low),
                            high + FENCE_DISTANCE * (high - low), false};
    free(values);
    return SFU_OK;
}

static void measure_row(void *user, int64_t y, sfu_worker *worker) {
    (void)worker;
    const reader r = *(const reader *)user;
    range found = {INFINITY, -INFINITY, false};
    double values[RUN] = {0};
    for (int32_t left = 0; left < r.depth.image.width; left += RUN) {
        int32_t count = SFU_MIN(RUN, r.depth.image.width - left);
        read_run(&r, left, (int32_t)y, count, values);
        for (int32_t i = 0; i < count; i++) {
            double value = values[i];
            if (value >= found.low && value <= found.high)
                continue;
            if (!isfinite(value))
                found.has_holes = true;
            else if (value >= r.fences.low && value <= r.fences.high)
                found =
                    (range){SFU_MIN(value, found.low), SFU_MAX(value, found.high), found.has_holes};
        }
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
static void read_row(void *user, int64_t y, sfu_worker *worker) {
    (void)worker;
    const reader r = *(const reader *)user;
    const sfu_image *depth = &r.depth.image;
    int32_t row = sfu_sample_under(y, r.map.height, depth->height);
    double extent = r.whole.high > r.whole.low ? r.whole.high - r.whole.low : 1;
    double values[RUN] = {0};
    for (int32_t left = 0; left < r.map.width; left += RUN) {
        float *to = sfu_depth_row(&r.map, (int32_t)y) + left;
        int32_t count = SFU_MIN(RUN, r.map.width - left);
        if (r.map.width == depth->width)
            read_run(&r, left, row, count, values);
        else
            for (int32_t i = 0; i < count; i++)
                values[i] =
                    nearness_at(&r, sfu_sample_under(left + i, r.map.width, depth->width), row);
        for (int32_t i = 0; i < count; i++)
            to[i] = (float)((values[i] - r.whole.low) / extent);
        for (int32_t i = 0; i < count; i++)
            to[i] = SFU_MIN(SFU_MAX(to[i], 0.0f), 1.0f);
        for (int32_t i = 0; r.whole.has_holes && i < count; i++)
            if (!isfinite(values[i]))
                to[i] = NAN;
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

sfu_status sfu_depth_read(const sfu_image *depth, sfu_depth_kind kind, const sfu_image *image,
                          const sfu_depth_map *map, sfu_depth_scale *scale, sfu_pool *pool,
                          sfu_error *error) {
    reader r = {.depth = {.image = *depth}, .kind = kind};
    SFU_TRY(place_fences(&r, error));
    SFU_TRY(measure(&r, pool, error));
    *scale = (sfu_depth_scale){r.whole.low, r.whole.high};
    return read_depths(&r, image, map, pool, error);
}
