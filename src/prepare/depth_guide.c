/* The guide image: a picture's colours in 8 bits, which is enough to find its edges. */
#include <math.h>
#include <stdlib.h>

#include "prepare/depth_steps.h"

enum { ALPHA = SFU_GUIDE_CHANNELS - 1, POINTS_ACROSS_CELL = 3, POINTS_ACROSS_IMAGE = 32 };

/* From 0 to 1. Signed samples have no white, so they are compressed around their typical size. */
static inline double unit_value(const sfu_depth_guide *guide, const char *sample) {
    int32_t type = guide->view.image.type;
    double value = sfu_sample_get(sample, type);
    if (sfu_is_unsigned(type))
        return value * guide->level;
    return isfinite(value) ? 0.5 + 0.5 * value / (fabs(value) + guide->typical) : 0;
}

sfu_guide_colour sfu_depth_guide_colour(const sfu_depth_guide *guide, int32_t x, int32_t y) {
    const sfu_image *image = &guide->view.image;
    const char *pixel = sfu_view_pixel(&guide->view, x, y);
    sfu_guide_colour colour = {{0}};
    double scale = 255;
    if (image->alpha != SFU_ALPHA_NONE) {
        double alpha = sfu_sample_get(pixel + guide->offsets[ALPHA], image->type) /
                       sfu_types[image->type].white;
        alpha = SFU_CLAMP(alpha, 0, 1);
        colour.channel[ALPHA] = (uint8_t)(255 * alpha);
        scale *= image->alpha == SFU_ALPHA_STRAIGHT ? alpha : 1;
    }
    for (int i = 0; i < guide->colours; i++)
        colour.channel[i] = (uint8_t)lrint(scale * unit_value(guide, pixel + guide->offsets[i]));
    return colour;
}

/* Where point `index` of `points`, spread evenly over `length` pixels, lies. */
static int32_t spread(int64_t index, int64_t points, int32_t length) {
    return (int32_t)(((double)index + 0.5) * length / (double)points);
}

/* The geometric mean, which a few very bright pixels hardly change. */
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

static void average_row(void *user, int64_t y, sfu_worker *worker) {
    (void)worker;
    const sfu_depth_guide *guide = user;
    const sfu_image *image = &guide->view.image;
    sfu_size cells = guide->cells;
    int across = SFU_CLAMP(image->width / cells.width, 1, POINTS_ACROSS_CELL);
    int down = SFU_CLAMP(image->height / cells.height, 1, POINTS_ACROSS_CELL);
    for (int32_t x = 0; x < cells.width; x++) {
        int sums[SFU_GUIDE_CHANNELS] = {0};
        for (int i = 0; i < down; i++)
            for (int j = 0; j < across; j++) {
                sfu_guide_colour colour = sfu_depth_guide_colour(
                    guide, spread(x * across + j, cells.width * across, image->width),
                    spread(y * down + i, cells.height * down, image->height));
                for (int channel = 0; channel < SFU_GUIDE_CHANNELS; channel++)
                    sums[channel] += colour.channel[channel];
            }
        for (int channel = 0; channel < SFU_GUIDE_CHANNELS; channel++)
            guide->cell_colours[y * cells.width + x].channel[channel] =
                (uint8_t)(sums[channel] / (across * down));
    }
}

sfu_depth_guide sfu_depth_guide_of(const sfu_image *image) {
    int colours = image->channels - (image->alpha != SFU_ALPHA_NONE);
    sfu_depth_guide guide = {.view = {.image = *image}, .colours = SFU_MIN(colours, ALPHA)};
    for (int i = 0; i < guide.colours; i++)
        guide.offsets[i] = sfu_channel_slot(image, i) * image->channel_stride;
    guide.offsets[ALPHA] = sfu_channel_slot(image, image->channels - 1) * image->channel_stride;
    guide.typical = typical_magnitude(&guide.view);
    guide.level = 1 / sfu_types[image->type].white;
    return guide;
}

sfu_status sfu_depth_guide_create(const sfu_image *image, sfu_size cells, sfu_pool *pool,
                                  sfu_depth_guide *guide, sfu_error *error) {
    *guide = sfu_depth_guide_of(image);
    guide->cells = cells;
    guide->cell_colours = malloc((size_t)cells.width * cells.height * sizeof *guide->cell_colours);
    if (!guide->cell_colours)
        return SFU_NO_MEMORY(error);
    sfu_depth_each_row(pool, cells.height, average_row, guide);
    return SFU_OK;
}
