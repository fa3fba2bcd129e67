/* Pixels of up to eight bytes or four shorts entering and leaving a tile, as one or two words (see
 * kernels/words.h). Only pixels of up to four bytes can have alpha, or a guide that is not on top.
 */
#ifndef SFU_CPU_KUWAHARA_SQUARES_WORDS_H
#define SFU_CPU_KUWAHARA_SQUARES_WORDS_H

#include "cpu/kuwahara/squares_words_simd.h"
#include "cpu/tile/rows.h"

typedef struct sfu_word_rows {
    const sfu_cpu_job *job;
    const sfu_words_kernels *kernels;
    bool shorts, interleaved;
    ptrdiff_t word_stride; /* from a pixel's first word to its second */
    int colours;           /* that the value is the largest of */
    int alpha;             /* its byte, if there is one */
    sfu_guide guide;       /* the simplest that comes to the same */
    uint32_t guide_bytes;  /* the mask of the colours for value, or the weights for luma */
    void *stored[SFU_GROUP];
} sfu_word_rows;

/* The byte of a word that holds a channel. */
int sfu_word_byte(const sfu_cpu_job *job, int channel);

void sfu_word_rows_set_up(sfu_word_rows *rows, const sfu_cpu_job *job, int32_t width,
                          sfu_arena *arena);

void sfu_read_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words);

/* Spoils the words. Bytes past the last channel are ignored. */
void sfu_write_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words);

/* The value or the luma of each word: alone, or else `on_top` of its first three samples. */
void sfu_guide_words(const sfu_word_rows *rows, const uint32_t *words, bool on_top,
                     uint32_t *guides, int32_t count);

#endif
