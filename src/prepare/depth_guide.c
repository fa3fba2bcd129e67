/* The colours of a picture, as far as a depth map needs them to follow its edges. */
#include <math.h>
#include <stdlib.h>

#include "prepare/depth.h"

enum { ALPHA = SFU_TINT_PARTS - 1, POINTS_ACROSS_CELL = 3, POINTS_ACROSS_IMAGE = 32 };

/* From 0 to 1. Floats have no white, so they are compressed around their typical size. */
static inline double level(const sfu_depth_guide *guide, const char *sample) {
    int32_t type = guide->view.image.type;
    double value = sfu_sample_get(sample, type);
    if (!sfu_types[type].is_float)
        return value * (type == SFU_U8 ? 1.0 / 255 : 1.0 / 65535);
    return isfinite(value) ? 0.5 + 0.5 * value / (fabs(value) + guide->middle) : 0;
}

sfu_tint sfu_depth_guide_tint(const sfu_depth_guide *guide, int32_t x, int32_t y) {
    const sfu_image *image = &guide->view.image;
    const char *pixel = sfu_view_pixel(&guide->view, x, y);
    sfu_tint tint = {{0}};
    double scale = 255;
    if (image->alpha != SFU_ALPHA_NONE) {
        double alpha = sfu_sample_get(pixel + guide->offsets[ALPHA], image->type) /
                       sfu_types[image->type].white;
        alpha = SFU_CLAMP(alpha, 0, 1);
        tint.part[ALPHA] = (uint8_t)(255 * alpha);
        scale *= image->alpha == SFU_ALPHA_STRAIGHT ? alpha : 1;
    }
    for (int i = 0; i < guide->colours; i++)
        tint.part[i] = (uint8_t)lrint(scale * level(guide, pixel + guide->offsets[i]));
    return tint;
}

/* Where point `index` of `points`, spread evenly over `length` pixels, lies. */
static int32_t spread(int64_t index, int64_t points, int32_t length) {
    return (int32_t)(((double)index + 0.5) * length / (double)points);
}

/* The geometric mean, which a few lamps do not move. */
static double typical_magnitude(const sfu_view *view) {
    double log_sum = 0;
    int count = 0;
    for (int i = 0; i < POINTS_ACROSS_IMAGE; i++)
        for (int j = 0; j < POINTS_ACROSS_IMAGE; j++) {
            double value = sfu_view_get(view, spread(j, POINTS_ACROSS_IMAGE, view->image.width),
                                        spread(i, POINTS_ACROSS_IMAGE, view->image.height), 0);
            if (isnormal(value)) {
                log_sum += log(fabs(value));
                count++;
            }
        }
    return count ? exp(log_sum / count) : 1;
}

static void tint_row(void *user, int64_t y, sfu_worker *worker) {
    (void)worker;
    const sfu_depth_guide *guide = user;
    const sfu_image *image = &guide->view.image;
    sfu_size cells = guide->cells;
    int across = SFU_CLAMP(image->width / cells.width, 1, POINTS_ACROSS_CELL);
    int down = SFU_CLAMP(image->height / cells.height, 1, POINTS_ACROSS_CELL);
    for (int32_t x = 0; x < cells.width; x++) {
        int sums[SFU_TINT_PARTS] = {0};
        for (int i = 0; i < down; i++)
            for (int j = 0; j < across; j++) {
                sfu_tint tint = sfu_depth_guide_tint(
                    guide, spread(x * across + j, cells.width * across, image->width),
                    spread(y * down + i, cells.height * down, image->height));
                for (int part = 0; part < SFU_TINT_PARTS; part++)
                    sums[part] += tint.part[part];
            }
        for (int part = 0; part < SFU_TINT_PARTS; part++)
            guide->tints[y * cells.width + x].part[part] = (uint8_t)(sums[part] / (across * down));
    }
}

sfu_status sfu_depth_guide_create(const sfu_image *image, sfu_size cells, sfu_pool *pool,
                                  sfu_depth_guide *guide, sfu_error *error) {
    int colours = image->channels - (image->alpha != SFU_ALPHA_NONE);
    *guide = (sfu_depth_guide){.view = {.image = *image}, .colours = SFU_MIN(colours, ALPHA)};
    for (int i = 0; i < guide->colours; i++)
        guide->offsets[i] = sfu_channel_slot(image, i) * image->channel_stride;
    guide->offsets[ALPHA] = sfu_channel_slot(image, image->channels - 1) * image->channel_stride;
    guide->middle = typical_magnitude(&guide->view);
    guide->cells = cells;
    guide->tints = malloc((size_t)cells.width * cells.height * sizeof *guide->tints);
    if (!guide->tints)
        return SFU_NO_MEMORY(error);
    sfu_depth_each_row(pool, cells.height, tint_row, guide);
    return SFU_OK;
}
