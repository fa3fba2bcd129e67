/* Making pictures for tests. */
#ifndef TESTS_SUPPORT_PICTURES_H
#define TESTS_SUPPORT_PICTURES_H

#include "reference/reference.h"
#include "support/random.h"

typedef enum pattern {
    PATTERN_NOISE,
    PATTERN_PHOTO,    /* slopes and edges with a little grain */
    PATTERN_PATCHES,  /* flat blocks of a few values, full of ties */
    PATTERN_EXTREMES, /* black or white */
    PATTERN_SPARKS,   /* a few lights in the dark */
    PATTERN_BRIGHT,   /* faint noise just under white */
    PATTERN_FLAT,
    PATTERN_COUNT
} pattern;

/* Fills a picture from 0 to full scale. Alpha gets a pattern of its own, with hidden areas. */
void picture_paint(ref_picture *picture, pattern colours, rng *r);

/* A painted picture without alpha. */
ref_picture picture_painted(sfu_type type, int width, int height, int channels, pattern colours,
                            uint64_t seed);

void picture_fill(ref_picture *picture, double value);

/* Puts `value` into `count` colour samples, picked at random. */
void picture_sprinkle(ref_picture *picture, double value, size_t count, rng *r);

/* A copy of part of a picture. Past an edge come the pixels of the opposite side. */
ref_picture picture_cut(const ref_picture *picture, sfu_rect rect);

/* The shape alone, as sfu_plan_create takes it. */
sfu_image picture_like(const ref_picture *picture);

#endif
