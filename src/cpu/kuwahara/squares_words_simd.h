/* Pixels of up to four bytes, each in a 32-bit word, whose unused bytes are 0. Byte i of a word is
 * its bits from 8 * i. Rows of words are scratch; rows of bytes need no slack. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_WORDS_SIMD_H
#define SFU_CPU_KUWAHARA_SQUARES_WORDS_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"

typedef struct sfu_words_kernels {
    /* From and to pixels of `channels` bytes side by side. */
    void (*from_packed)(const uint8_t *bytes, int channels, uint32_t *words, int32_t count);
    void (*to_packed)(const uint32_t *words, int channels, uint8_t *bytes, int32_t count);

    /* From and to one row for each channel. */
    void (*from_planar)(const void *const rows[], int channels, uint32_t *words, int32_t count);
    void (*to_planar)(const uint32_t *words, int channels, void *const rows[], int32_t count);

    /* Multiplies the other bytes by the byte `alpha`, over 255, to the nearest. */
    void (*premultiply)(const uint32_t *words, int alpha, uint32_t *result, int32_t count);

    /* Clears the words whose byte `alpha` is 0. */
    void (*clear_invisible)(uint32_t *words, int alpha, int32_t count);

    /* The largest of the bytes that `mask` keeps: alone, or `on_top` of the word, in its unused
     * byte 3. */
    void (*largest)(const uint32_t *words, uint32_t mask, bool on_top, uint32_t *result,
                    int32_t count);

    /* Likewise the mean of the bytes, to the nearest, under four bytes of weights that sum to 256.
     */
    void (*weigh)(const uint32_t *words, uint32_t weights, bool on_top, uint32_t *result,
                  int32_t count);

    /* Shorts travel two to a word, less 32768. The second row may be NULL, and is 0 then. */
    void (*from_shorts)(const uint16_t *low, const uint16_t *high, uint32_t *words, int32_t count);
    void (*to_shorts)(const uint32_t *words, uint16_t *low, uint16_t *high, int32_t count);

    /* The largest of up to three shorts, or the luma of three. It goes on top of the second word.
     */
    void (*guide_shorts)(const uint32_t *first, uint32_t *second, int colours, bool is_luma,
                         int32_t count);
} sfu_words_kernels;

SFU_DECLARE_KERNELS(words)

#endif
