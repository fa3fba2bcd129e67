/* The inner loops of squares_bytes.c. All rows are scratch, and a pixel is a word
 * (squares_words.h). Prefix sums are taken modulo 2^32, and differences of them are exact.
 *
 * The energy of four channels of 256 x 256 pixels would overflow 32 bits. So these loops keep the
 * complement sum, C = sum of b (255 - b) over all bytes b, which does not. If the n bytes of a
 * channel sum to S, the score is the sum over the channels of S (255 n - S), less n C. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_BYTES_SIMD_H
#define SFU_CPU_KUWAHARA_SQUARES_BYTES_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* Up to this area scores fit 31 bits, and sums fit 15, so that a pair of them shares a lane. */
#define SFU_PAIRED_AREA 128

/* Up to this area, multiplying by its reciprocal as a float gives exact means. */
#define SFU_RECIPROCAL_AREA 10922

/* The sums of one kind of word. There is a plane for each channel, or if they are paired, one for
 * bytes 0 and 2 and one for bytes 1 and 3. The complement sum has the plane after those. */
typedef struct sfu_byte_sums {
    int channels;
    bool paired;
    bool has_scores, has_means; /* whether the scores, and the means, come from these sums */
    int32_t side;               /* the width of a square */
    uint32_t *columns;          /* sums down the rows of a square */
    uint32_t *prefixes;         /* sums of the columns so far; each plane has a 0 before it */
    int32_t stride;             /* from one plane to the next, in both */
} sfu_byte_sums;

/* A row of squares. Square x holds widths[x] * height pixels, and its score, n^2 times the
 * variance, is high[x] * 2^32 + low[x]. */
typedef struct sfu_byte_squares {
    int32_t *low, *high; /* no `high` if the sums are paired */
    uint32_t *means;     /* as words */
    const float *widths;
    int32_t height;
} sfu_byte_squares;

typedef struct sfu_byte_squares_kernels {
    /* Moves the columns down by one row, and sums along them. */
    void (*slide)(const sfu_byte_sums *sums, const uint32_t *entering, const uint32_t *leaving,
                  int32_t count, const sfu_prefetch *prefetch);

    /* The same for sums of each colour times the byte `alpha`. They are unpaired, and have no
     * scores. */
    void (*slide_weighted)(const sfu_byte_sums *sums, int alpha, const uint32_t *entering,
                           const uint32_t *leaving, int32_t count);

    /* Fills in squares from `first` up to `end`, and maybe a vector beyond. `area` is that of every
     * square there, or 0 if their areas differ. */
    void (*measure)(const sfu_byte_sums *sums, const sfu_byte_squares *squares, int32_t area,
                    int32_t first, int32_t end);

    /* Means weighted by alpha, whose own sums are among `plain`. */
    void (*mean_weighted)(const sfu_byte_sums *weighted, const sfu_byte_sums *plain, int alpha,
                          const sfu_byte_squares *squares, int32_t count);

    /* Picks the mean of the square with the least variance, and of the last among equals. Empty
     * squares never win. It is quicker if all four are known to have one, `uniform`, area. */
    void (*choose)(const sfu_byte_squares four[4], bool uniform, uint32_t *words, int32_t first,
                   int32_t end);
} sfu_byte_squares_kernels;

SFU_DECLARE_KERNELS(byte_squares)

#endif
