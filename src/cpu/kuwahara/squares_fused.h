/* The quickest sweep, for the inside of an image of integers with small squares. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_FUSED_H
#define SFU_CPU_KUWAHARA_SQUARES_FUSED_H

#include "cpu/kuwahara/squares.h"
#include "cpu/kuwahara/squares_words.h"

typedef struct sfu_strips {
    sfu_rect reach; /* the pixels of the image that it can do; often none */
    sfu_word_rows rows;
    sfu_ring leaving, upper;
    void *columns, *recent;
    size_t columns_bytes;
    uint32_t *entering, *chosen;
} sfu_strips;

void sfu_strips_set_up(sfu_strips *strips, const sfu_cpu_job *job, int32_t width, sfu_arena *arena);

/* Fills the part of the tile that is worth doing this way, and has `rest` fill the others. */
void sfu_strips_run(const sfu_strips *strips, const sfu_tile *tile,
                    void (*rest)(void *worker, const sfu_tile *tile), void *worker);

#endif
