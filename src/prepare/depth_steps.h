/* The steps that prepare a depth map, in the order in which depth.c takes them. */
#ifndef SFU_PREPARE_DEPTH_STEPS_H
#define SFU_PREPARE_DEPTH_STEPS_H

#include "base/error.h"
#include "base/pool.h"
#include "base/view.h"

/* One float for each cell. A map may have fewer cells than the picture has pixels. */
typedef struct sfu_depth_map {
    float *values;
    int32_t width, height;
    ptrdiff_t stride; /* floats from one row to the next */
} sfu_depth_map;

static inline float *sfu_depth_row(const sfu_depth_map *map, int32_t y) {
    return map->values + y * map->stride;
}

/* Tells surfaces apart: up to three colours times alpha, then alpha, each from 0 to 255. */
enum { SFU_GUIDE_CHANNELS = 4 };
typedef struct sfu_guide_colour {
    uint8_t channel[SFU_GUIDE_CHANNELS];
} sfu_guide_colour;

/* The picture whose edges a map follows. */
typedef struct sfu_depth_guide {
    sfu_view view;
    int colours;
    ptrdiff_t offsets[SFU_GUIDE_CHANNELS]; /* of each channel's sample within a pixel */
    double typical;                        /* the magnitude of a typical float sample */
    double level;                          /* one step of an integer sample, where white is 1 */
    sfu_size cells;
    sfu_guide_colour *cell_colours; /* the mean under each cell of the map; the caller frees it */
} sfu_depth_guide;

sfu_status sfu_depth_guide_create(const sfu_image *image, sfu_size cells, sfu_pool *pool,
                                  sfu_depth_guide *guide, sfu_error *error);
sfu_guide_colour sfu_depth_guide_colour(const sfu_depth_guide *guide, int32_t x, int32_t y);

/* Gives each NaN the value of a known cell nearby, or 0 if there is none. */
sfu_status sfu_depth_fill_holes(const sfu_depth_map *map, const sfu_depth_guide *guide,
                                sfu_error *error);

/* `map` holds depths from 0 to 1. `upsampled` has the guide's size, and neither side is smaller. */
void sfu_depth_upsample(const sfu_depth_map *map, const sfu_depth_guide *guide,
                        const sfu_depth_map *upsampled, sfu_pool *pool);

/* These two take shares of the radius. `cells` is the size of the map before it was upsampled. */
void sfu_depth_snap_flying_pixels(const sfu_depth_map *map);
void sfu_depth_dilate_foreground(const sfu_depth_map *map, sfu_size cells, double radius,
                                 sfu_pool *pool);

/* Calls `work` for each of `rows` rows, on the pool's threads. */
static inline void sfu_depth_each_row(sfu_pool *pool, int32_t rows,
                                      void (*work)(void *, int64_t, sfu_worker *), void *user) {
    sfu_pool_run(pool, &(sfu_batch){rows, sfu_pool_threads(pool), work, NULL, user});
}

#endif
