/* The inner loop of squares_fused.c: one step of the sweep, for a row of words (squares_words.h).
 * The row is cut into one segment for each lane of a vector. A pixel's neighbour is then the same
 * lane of the next vector, so a running sum along the row takes just an add and a subtract. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_FUSED_SIMD_H
#define SFU_CPU_KUWAHARA_SQUARES_FUSED_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* The longest sides: the first for pixels of up to four bytes, whose sums must fit 16 bits, and the
 * second for larger ones. The scores of eight bytes must fit 31 bits, and the sums of shorts 23. */
#define SFU_FUSED_LONG_SIDE 16
#define SFU_FUSED_SHORT_SIDE 11

/* The bytes that the loop may touch past the end of the rows that it takes and gives. */
#define SFU_FUSED_OVERRUN (4 * SFU_MAX_VECTOR_BYTES)

/* The bytes of a row in segments, for one word of each pixel. A lane adds up to 4 pixels of
 * padding, 2 sides of halo, and 1 side of empty columns. */
#define SFU_FUSED_ROW_BYTES(count)                                                                 \
    ((count) * sizeof(uint32_t) + (size_t)4 * SFU_FUSED_LONG_SIDE * SFU_MAX_VECTOR_BYTES)

/* The most words in a pixel's sums, and in a square's mean and score. */
#define SFU_FUSED_SUMS 6
#define SFU_FUSED_PARTS 4

/* How many squares along the segments are kept: a power of two above the widest gap. */
#define SFU_FUSED_RECENT 32
#define SFU_FUSED_RECENT_BYTES ((size_t)SFU_FUSED_RECENT * SFU_FUSED_PARTS * SFU_MAX_VECTOR_BYTES)

/* Squares have a side of at least 2. All memory is scratch. */
typedef struct sfu_fused_row {
    int32_t side, gap; /* on both axes, as in sfu_square_axis */
    int channels;
    bool guide_is_fourth; /* the variance is that of the fourth sample alone */
    bool shorts;
    ptrdiff_t word_stride;   /* to the second word of a pixel of more than four bytes */
    bool has_straight_alpha; /* the fourth byte is straight alpha */

    /* Rows in segments. The first two are zeroed before a sweep. */
    void *columns; /* the sums down each column */
    void *leaving; /* the pixels of `side` rows ago, which those of this row replace */
    void *upper;   /* the better of each pair of squares from `gap` rows ago, likewise */
    void *recent;  /* SFU_FUSED_RECENT_BYTES for the latest squares */

    sfu_prefetch prefetch; /* counted in pixels */
} sfu_fused_row;

typedef struct sfu_fused_squares_kernels {
    /* Takes a row with its halo, and gives the `count` pixels whose lower squares it completes. */
    void (*step)(const sfu_fused_row *row, const uint32_t *entering, uint32_t *chosen,
                 int32_t count);
} sfu_fused_squares_kernels;

SFU_DECLARE_KERNELS(fused_squares)

#endif
