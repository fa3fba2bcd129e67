/* 8-bit pixels entering and leaving a tile, each as one word (see kernels/words.h). */
#ifndef SFU_CPU_KUWAHARA_WORD_ROWS_H
#define SFU_CPU_KUWAHARA_WORD_ROWS_H

#include "cpu/kernels/words.h"
#include "cpu/rows.h"

typedef struct sfu_word_rows {
    const sfu_cpu_job *job;
    const sfu_words_kernels *kernels;
    sfu_channels channels;
    int alpha;            /* its byte, if there is one */
    sfu_guide guide;      /* the simplest that comes to the same */
    uint32_t guide_bytes; /* the mask of the colours for value, or the weights for luma */
    void *stored[SFU_GROUP];
} sfu_word_rows;

void sfu_word_rows_set_up(sfu_word_rows *rows, const sfu_cpu_job *job, int32_t width,
                          sfu_arena *arena);

void sfu_read_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words);

/* Spoils the words. Bytes past the last channel are ignored. */
void sfu_write_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words);

/* The value or the luma of each word: alone, or else `on_top` of its first three bytes. */
void sfu_guide_words(const sfu_word_rows *rows, const uint32_t *words, bool on_top,
                     uint32_t *guides, int32_t count);

#endif
