/* The quickest sweep, for the inside of an 8-bit image with small squares. */
#ifndef SFU_CPU_KUWAHARA_STRIPS_H
#define SFU_CPU_KUWAHARA_STRIPS_H

#include "cpu/kuwahara/squares.h"
#include "cpu/kuwahara/word_rows.h"

typedef struct sfu_strips {
    const sfu_word_rows *rows;
    sfu_rect reach; /* the pixels of the image that it can do; often none */
    sfu_ring leaving, upper;
    void *columns, *recent;
    uint32_t *entering, *chosen;
} sfu_strips;

void sfu_strips_set_up(sfu_strips *strips, const sfu_word_rows *rows, int32_t width,
                       sfu_arena *arena);

/* Fills the part of the tile that is worth doing this way, and returns it. It may be empty. */
sfu_rect sfu_strips_sweep(const sfu_strips *strips, const sfu_tile *tile);

#endif
