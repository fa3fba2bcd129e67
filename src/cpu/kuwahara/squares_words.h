/* Rows of integer pixels entering and leaving a tile as 32-bit words. A pixel of up to four bytes
 * or two shorts is one word, and one of up to eight bytes or four shorts is two, in separate rows.
 * Only a pixel of up to four bytes can have alpha. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_WORDS_H
#define SFU_CPU_KUWAHARA_SQUARES_WORDS_H

#include "cpu/kuwahara/squares_words_simd.h"
#include "cpu/tile/rows.h"

typedef struct sfu_word_rows {
    const sfu_cpu_job *job;
    const sfu_format *format;
    const sfu_words_kernels *kernels;
    bool shorts, interleaved;
    ptrdiff_t word_stride; /* from a pixel's first word to its second */
    int alpha;             /* its byte in a word, if there is one */
    sfu_guide guide;       /* the simplest guide that gives the same result as the one asked for */
    int guide_colours;     /* how many colours the guide is made from */
    uint32_t guide_bytes;  /* the mask of those for value, or their weights for luma */
    void *stored[SFU_GROUP];
} sfu_word_rows;

/* Whether each pixel is two to four bytes side by side, in the source as in the destination. The
 * pixels may lie any distance apart, as in a transposed image. */
bool sfu_has_byte_pixels(const sfu_job *job);

void sfu_word_rows_set_up(sfu_word_rows *rows, const sfu_cpu_job *job, int32_t width,
                          sfu_arena *arena);

void sfu_read_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words);

/* May overwrite the words. Samples past the last channel are ignored. */
void sfu_write_words(const sfu_word_rows *rows, sfu_span span, uint32_t *words);

/* Finds the value or the luma of each pixel. It is the fourth sample after the pixel's own three if
 * `as_fourth`, which shorts require, and otherwise stands alone. */
void sfu_guide_words(const sfu_word_rows *rows, const uint32_t *words, bool as_fourth,
                     uint32_t *guides, int32_t count);

#endif
