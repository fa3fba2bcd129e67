/* The inner loops of squares_words.c. Byte i of a word is its bits from 8 * i, and unused bytes
 * are 0. Rows of words are scratch; rows of bytes need no slack. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_WORDS_SIMD_H
#define SFU_CPU_KUWAHARA_SQUARES_WORDS_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"
#include "sfumato.h"

typedef struct sfu_words_kernels {
    /* From and to pixels of `channels` bytes side by side, which start `stride` bytes apart. */
    void (*from_packed)(const uint8_t *bytes, int channels, ptrdiff_t stride, uint32_t *words,
                        int32_t count);
    void (*to_packed)(const uint32_t *words, int channels, ptrdiff_t stride, uint8_t *bytes,
                      int32_t count);

    /* From and to one row for each channel: up to four of bytes, or up to two of `shorts`. In a
     * word, a short has 32768 subtracted, which makes it signed. */
    void (*from_planar)(const void *const rows[], sfu_type type, int channels, uint32_t *words,
                        int32_t count);
    void (*to_planar)(const uint32_t *words, sfu_type type, int channels, void *const rows[],
                      int32_t count);

    /* Multiplies the other bytes by the byte `alpha`, over 255, to the nearest. */
    void (*premultiply)(const uint32_t *words, int alpha, uint32_t *result, int32_t count);

    /* Clears the words whose byte `alpha` is 0. */
    void (*clear_invisible)(uint32_t *words, int alpha, int32_t count);

    /* The largest of the bytes that `mask` keeps: alone, or `as_fourth` byte after the other three.
     */
    void (*largest)(const uint32_t *words, uint32_t mask, bool as_fourth, uint32_t *result,
                    int32_t count);

    /* Likewise the rounded mean of the bytes, under four bytes of weights that sum to 256. */
    void (*weigh)(const uint32_t *words, uint32_t weights, bool as_fourth, uint32_t *result,
                  int32_t count);

    /* Sets the fourth short to the largest of up to three before it, or to the luma of three. */
    void (*guide_shorts)(const uint32_t *first, uint32_t *second, int colours, bool is_luma,
                         int32_t count);
} sfu_words_kernels;

SFU_DECLARE_KERNELS(words)

#endif
