/* A whole step of the sweep in one loop, for rows of words (see words.h) whose squares are small
 * and unclipped. A row is cut into one strip for each lane, so that a pixel's neighbour is the next
 * vector, and a running sum along the row takes two instructions. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_FUSED_SIMD_H
#define SFU_CPU_KUWAHARA_SQUARES_FUSED_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* The longest sides. Sums of bytes must fit 16 bits, and the score of up to four 32. The score of
 * up to eight must fit 31, and sums of shorts 22 and a sign. */
#define SFU_STRIP_LONG_SIDE 16
#define SFU_STRIP_SHORT_SIDE 11

/* The bytes of a row in strips, with their halos, for each word that a pixel takes. */
#define SFU_STRIP_BYTES(count) (((size_t)(count) + 512) * sizeof(uint32_t))

/* A power of two above the widest gap. */
#define SFU_RECENT_SQUARES 32

/* The most words in a pixel's sums, and in a square's mean and score. */
#define SFU_STRIP_SUMS 6
#define SFU_STRIP_PARTS 4

/* Squares have a side of at least 2. All memory is scratch. */
typedef struct sfu_strip_row {
    int32_t side, gap; /* on both axes; the gap is from one square to the next of a pixel's */
    int channels;
    bool guide_on_top; /* the variance is that of the fourth sample alone */
    bool shorts;
    ptrdiff_t word_stride; /* to the second word of a pixel of more than four bytes */
    bool is_straight;      /* the fourth byte is straight alpha */

    /* Rows in strips. The first two are zeroed before a sweep. */
    void *columns; /* the sums down each column */
    void *leaving; /* the pixels of `side` rows ago, which those of this row replace */
    void *upper;   /* the better square of each pair of `gap` rows ago, likewise */
    void *recent;  /* SFU_STRIP_PARTS vectors for each of the SFU_RECENT_SQUARES along the strips */

    sfu_prefetch prefetch; /* counted in pixels */
} sfu_strip_row;

typedef struct sfu_strips_kernels {
    /* Takes a row with its halo, and gives the `count` pixels whose lower squares it completes. */
    void (*step)(const sfu_strip_row *strips, const uint32_t *entering, uint32_t *chosen,
                 int32_t count);
} sfu_strips_kernels;

SFU_DECLARE_KERNELS(strips)

#endif
