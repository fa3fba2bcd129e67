/* A whole step of the sweep in one loop, for rows of words (see words.h) whose squares are small
 * and unclipped. A row is cut into one strip for each lane, so that a pixel's neighbour is the next
 * vector, and a running sum along the row takes two instructions. */
#ifndef SFU_CPU_KERNELS_BYTE_STRIPS_H
#define SFU_CPU_KERNELS_BYTE_STRIPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cpu/isa.h"

/* The bytes of a row in strips, with their halos, if it has one word for each pixel. */
#define SFU_STRIP_BYTES(count) (((size_t)(count) + 384) * sizeof(uint32_t))

/* A power of two above the widest gap. */
#define SFU_RECENT_SQUARES 16

/* Squares have 2 to SFU_PAIRED_AREA pixels. All memory is scratch. */
typedef struct sfu_byte_strips {
    int32_t side, gap; /* on both axes; the gap is from one square to the next of a pixel's */
    bool one_channel;
    bool guide_on_top; /* the variance is that of byte 3 alone */

    /* Rows in strips. The first two are zeroed before a sweep. */
    void *columns; /* of three words for each pixel */
    void *leaving; /* of one: the pixels of `side` rows ago, which those of this row replace */
    void *upper;   /* of two: the better square of each pair of `gap` rows ago, likewise */
    void *recent;  /* two vectors for each of the SFU_RECENT_SQUARES along the strips */

    /* Rows to fetch into the cache meanwhile, and the bytes from one of their pixels to the next.
     */
    const char *ahead[2];
    ptrdiff_t ahead_step[2];
} sfu_byte_strips;

typedef struct sfu_byte_strips_kernels {
    /* Takes a row with its halo, and gives the `count` pixels whose lower squares it completes. */
    void (*step)(const sfu_byte_strips *strips, const uint32_t *entering, uint32_t *chosen,
                 int32_t count);
} sfu_byte_strips_kernels;

SFU_DECLARE_KERNELS(byte_strips)

#endif
