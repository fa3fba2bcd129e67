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

/* The sample under the centre of a cell, where `cells` and `samples` span the same length. */
static inline int32_t sfu_sample_under(int64_t cell, int32_t cells, int32_t samples) {
    return (int32_t)(cells == samples ? cell : (2 * cell + 1) * samples / (2 * (int64_t)cells));
}

/* ---- Depths from 0 (far) to 1 (near) ---- */

/* What 0 and 1 stand for: halves of the map's values, negated or inverted so that larger is nearer.
 */
typedef struct sfu_depth_scale {
    double low, high;
} sfu_depth_scale;

/* Fills `map`, which has the image's size. */
sfu_status sfu_depth_read(const sfu_image *depth, sfu_depth_kind kind, const sfu_image *image,
                          const sfu_depth_map *map, sfu_depth_scale *scale, sfu_pool *pool,
                          sfu_error *error);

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

/* A guide without cells, which needs no freeing. */
sfu_depth_guide sfu_depth_guide_of(const sfu_image *image);
sfu_status sfu_depth_guide_create(const sfu_image *image, sfu_size cells, sfu_pool *pool,
                                  sfu_depth_guide *guide, sfu_error *error);
sfu_guide_colour sfu_depth_guide_colour(const sfu_depth_guide *guide, int32_t x, int32_t y);

/* Gives each NaN the value of a known cell nearby, or 0 if there is none. */
sfu_status sfu_depth_fill_holes(const sfu_depth_map *map, const sfu_depth_guide *guide,
                                sfu_error *error);

/* `map` holds depths from 0 to 1. `upsampled` has the guide's size, and neither side is smaller. */
void sfu_depth_upsample(const sfu_depth_map *map, const sfu_depth_guide *guide,
                        const sfu_depth_map *upsampled, sfu_pool *pool);

/* The depth to focus on if nothing else is to be sharp, and the span of the subject's depths. */
typedef struct sfu_subject {
    float focus, far, near;
} sfu_subject;

/* The subject is at the pixel `at`, if that is set; or else within the matte, if there is one. */
sfu_status sfu_depth_find_subject(const sfu_depth_map *map, const sfu_depth_map *matte, sfu_pair at,
                                  sfu_subject *subject, sfu_error *error);

/* ---- Outlines, in shares of the radius ---- */

/* A subject whose blur has at most this radius gets a soft outline. Any more is soft by itself. */
#define SFU_SHARP_RADIUS 1.25f

typedef struct sfu_outlines {
    sfu_depth_map shares, matte; /* as ops/layers.h takes them; the matte may have no values */
    float radius;
    float cell[2]; /* the width and height in pixels of the given map's cells, at least 1 */
    sfu_pool *pool;
} sfu_outlines;

/* The square blocks of pixels that hold a step in depth, or touch one that does. The repairs pass
 * over all others. */
enum { SFU_STEP_BLOCK = 16 };
typedef struct sfu_step_blocks {
    bool *is_near_step; /* row by row; the caller frees it */
    int32_t across, down;
} sfu_step_blocks;

sfu_status sfu_depth_find_steps(const sfu_outlines *outlines, sfu_step_blocks *steps,
                                sfu_error *error);
bool sfu_any_step_near(const sfu_step_blocks *steps, sfu_rect pixels);

void sfu_depth_snap_flying_pixels(const sfu_depth_map *map, const sfu_step_blocks *steps);
void sfu_depth_dilate_foreground(const sfu_outlines *outlines, const sfu_step_blocks *steps);

/* Softens the outlines of what is sharp, by the picture's colours. The matte starts as 0. */
sfu_status sfu_matte_estimate(const sfu_outlines *outlines, const sfu_step_blocks *steps,
                              const sfu_image *image, sfu_error *error);

/* Makes the outlines follow a given matte, which has their size. */
sfu_status sfu_matte_refine(const sfu_outlines *outlines, const sfu_depth_map *given,
                            sfu_error *error);

/* Puts a given matte's subject at the share `front`, before a background at `back`. If that is NaN,
 * the background keeps the blur that it has. */
void sfu_matte_lay_over(const sfu_outlines *outlines, const sfu_depth_map *given, float front,
                        float back);

/* Calls `work` for each of `rows` rows, on the pool's threads. */
static inline void sfu_depth_each_row(sfu_pool *pool, int32_t rows,
                                      void (*work)(void *, int64_t, sfu_worker *), void *user) {
    sfu_pool_run(pool, &(sfu_batch){rows, sfu_pool_threads(pool), work, NULL, user});
}

#endif
