/* From a depth map as it was measured to each pixel's share of the blur, in host memory. */
#ifndef SFU_PREPARE_DEPTH_H
#define SFU_PREPARE_DEPTH_H

#include "base/error.h"
#include "base/pool.h"
#include "base/view.h"

/* One float for each cell. */
typedef struct sfu_depth_map {
    float *values;
    int32_t width, height;
    ptrdiff_t stride; /* floats from one row to the next */
} sfu_depth_map;

static inline float *sfu_depth_row(const sfu_depth_map *map, int32_t y) {
    return map->values + y * map->stride;
}

/* Fills `prepared`, which has the image's size and overlaps nothing. The parameters are resolved
 * and the images checked. */
sfu_status sfu_depth_shares(const sfu_defocus_params *params, double radius, const sfu_image *image,
                            const sfu_image *depth, const sfu_depth_map *prepared, sfu_pool *pool,
                            sfu_error *error);

/* ---- Its steps ---- */

/* A colour for telling surfaces apart: up to three colours times alpha, and alpha, from 0 to 255.
 */
enum { SFU_TINT_PARTS = 4 };
typedef struct sfu_tint {
    uint8_t part[SFU_TINT_PARTS];
} sfu_tint;

/* The picture whose edges a map follows. */
typedef struct sfu_depth_guide {
    sfu_view view;
    int colours;
    ptrdiff_t offsets[SFU_TINT_PARTS]; /* of each part's sample within a pixel */
    double middle;                     /* the magnitude of a typical float sample */
    sfu_size cells;
    sfu_tint *tints; /* the mean under each cell of the map; the caller's to free */
} sfu_depth_guide;

sfu_status sfu_depth_guide_create(const sfu_image *image, sfu_size cells, sfu_pool *pool,
                                  sfu_depth_guide *guide, sfu_error *error);
sfu_tint sfu_depth_guide_tint(const sfu_depth_guide *guide, int32_t x, int32_t y);

/* Gives each NaN the value of a known cell nearby, or 0 if there is none. */
sfu_status sfu_depth_fill_holes(const sfu_depth_map *map, const sfu_depth_guide *guide,
                                sfu_error *error);

/* `map`, from 0 to 1, is nowhere larger than `enlarged`, which has the guide's size. */
void sfu_depth_enlarge(const sfu_depth_map *map, const sfu_depth_guide *guide,
                       const sfu_depth_map *enlarged, sfu_pool *pool);

/* Moves shares that hang between the two sides of an outline to one of them. */
void sfu_depth_settle_strays(const sfu_depth_map *map);

/* For shares from a map that had only so many `cells`. */
void sfu_depth_cover_fringes(const sfu_depth_map *map, sfu_size cells, double radius,
                             sfu_pool *pool);

/* Calls `work` for each of `rows` rows, on the pool's threads. */
static inline void sfu_depth_each_row(sfu_pool *pool, int32_t rows,
                                      void (*work)(void *, int64_t, sfu_worker *), void *user) {
    sfu_pool_run(pool, &(sfu_batch){rows, sfu_pool_threads(pool), work, NULL, user});
}

#endif
