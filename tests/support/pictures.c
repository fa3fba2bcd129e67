#include "support/pictures.h"

#include <string.h>

/* A value from 0 to 1 that depends only on the block that a pixel lies in. */
static double block_value(uint64_t seed, int x, int y, int side) {
    rng r = {.state = seed + (uint64_t)(x / side) * 7919 + (uint64_t)(y / side) * 104729 * 7919};
    return random_real(&r, 0, 1);
}

static double shade(pattern kind, uint64_t seed, int x, int y, int side, rng *r) {
    double noise = random_real(r, 0, 1), block = block_value(seed, x, y, side);
    switch (kind) {
    case PATTERN_PHOTO:
        return 0.45 * block + 0.5 * fabs((x + 2 * y + (int)(seed % 97)) % 194 / 97.0 - 1) +
               0.05 * noise;
    case PATTERN_PATCHES:
        return floor(block * 4) / 3;
    case PATTERN_EXTREMES:
        return noise < 0.5;
    case PATTERN_SPARKS:
        return noise < 0.03 ? 1 - 4 * noise : 0;
    case PATTERN_BRIGHT:
        return 1 - 0.008 * noise;
    case PATTERN_FLAT:
        return fmin(1, 1.2 * block_value(seed, 0, 0, 1));
    default:
        return noise;
    }
}

void picture_paint(ref_picture *picture, pattern colours, rng *r) {
    static const pattern alphas[] = {PATTERN_NOISE,    PATTERN_PATCHES, PATTERN_PATCHES,
                                     PATTERN_EXTREMES, PATTERN_SPARKS,  PATTERN_FLAT};
    double full = ref_full_scale(picture->type);
    int side = random_size(r, 2, 24);
    pattern alpha = colours == PATTERN_FLAT ? PATTERN_FLAT : RANDOM_PICK(r, alphas);
    for (int c = picture->channels - 1; c >= 0; c--) {
        bool is_colour = c < ref_colours(picture);
        uint64_t seed = random_bits(r);
        for (int y = 0; y < picture->height; y++)
            for (int x = 0; x < picture->width; x++) {
                double *pixel = ref_pixel(picture, x, y);
                double white = is_colour && picture->alpha == SFU_ALPHA_PREMULTIPLIED
                                   ? pixel[picture->channels - 1]
                                   : full;
                double value = shade(is_colour ? colours : alpha, seed, x, y, side, r);
                pixel[c] = ref_round(picture->type, white * value);
            }
    }
}

ref_picture picture_painted(sfu_type type, int width, int height, int channels, pattern colours,
                            uint64_t seed) {
    ref_picture picture = ref_picture_create(type, width, height, channels, SFU_ALPHA_NONE);
    picture_paint(&picture, colours, &(rng){.state = seed});
    return picture;
}

void picture_fill(ref_picture *picture, double value) {
    for (size_t i = 0; i < ref_sample_count(picture); i++)
        picture->samples[i] = value;
}

void picture_sprinkle(ref_picture *picture, double value, size_t count, rng *r) {
    for (size_t i = 0; i < count; i++) {
        int x = random_int(r, 0, picture->width - 1), y = random_int(r, 0, picture->height - 1);
        double *pixel = ref_pixel(picture, x, y);
        int channel = random_int(r, 0, ref_colours(picture) - 1);
        /* A hidden premultiplied pixel has no colour. */
        if (picture->alpha != SFU_ALPHA_PREMULTIPLIED || pixel[picture->channels - 1] != 0)
            pixel[channel] = ref_round(picture->type, value);
    }
}

static int wrap(int index, int length) {
    return (index % length + length) % length;
}

ref_picture picture_cut(const ref_picture *picture, sfu_rect rect) {
    ref_picture part = ref_picture_create(picture->type, rect.width, rect.height, picture->channels,
                                          picture->alpha);
    for (int y = 0; y < rect.height; y++)
        for (int x = 0; x < rect.width; x++)
            memcpy(ref_pixel(&part, x, y),
                   ref_pixel(picture, wrap(rect.x + x, picture->width),
                             wrap(rect.y + y, picture->height)),
                   sizeof(double) * picture->channels);
    return part;
}

sfu_image picture_like(const ref_picture *picture) {
    return (sfu_image){.type = picture->type,
                       .width = picture->width,
                       .height = picture->height,
                       .channels = picture->channels,
                       .alpha = picture->alpha};
}
