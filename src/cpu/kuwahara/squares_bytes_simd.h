/* Sums, scores and means of squares of words (see words.h), and the choice among four. All rows are
 * scratch. Sums are taken modulo 2^32, and differences of them are exact.
 *
 * For n pixels whose bytes b sum to S in a channel, n^2 times the variance is
 * S * (255 n - S) - n * sum of b * (255 - b). Unlike the sum of squares, that last sum, the
 * "shortfall", stays under 2^32 for four channels and 256 x 256 pixels. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_BYTES_SIMD_H
#define SFU_CPU_KUWAHARA_SQUARES_BYTES_SIMD_H

#include <stdint.h>

#include "cpu/simd/isa.h"
#include "cpu/tile/prefetch.h"

/* Up to this area sums fit in 15 bits, so two share a lane, and scores fit in 31. */
#define SFU_PAIRED_AREA 128

/* Up to this area, a float's reciprocal gives exact means. */
#define SFU_ALIKE_AREA 10922

/* The sums of one kind of word. There is a plane for each channel, or if they are paired, one for
 * bytes 0 and 2 and one for bytes 1 and 3. The shortfall has the plane after those. */
typedef struct sfu_byte_sums {
    int channels;
    bool paired;
    bool has_shortfall, has_means; /* whether the scores, and the means, come from these sums */
    int32_t side;                  /* the width of a square */
    uint32_t *columns;             /* sums down the rows of a square */
    uint32_t *prefixes;            /* sums of the columns so far; each plane has a 0 before it */
    int32_t stride;                /* from one plane to the next, in both */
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

    /* The same for each byte but `alpha` times that one, without pairs or shortfall. */
    void (*slide_weighted)(const sfu_byte_sums *sums, int alpha, const uint32_t *entering,
                           const uint32_t *leaving, int32_t count);

    /* Fills in squares from `first` up to `end`, and maybe a vector beyond. The second is for
     * squares that all hold `area` pixels, from 2 to SFU_ALIKE_AREA. */
    void (*measure)(const sfu_byte_sums *sums, const sfu_byte_squares *squares, int32_t first,
                    int32_t end);
    void (*measure_alike)(const sfu_byte_sums *sums, const sfu_byte_squares *squares, int32_t area,
                          int32_t first, int32_t end);

    /* Means weighted by alpha, whose own sums are among `plain`. */
    void (*mean_weighted)(const sfu_byte_sums *weighted, const sfu_byte_sums *plain, int alpha,
                          const sfu_byte_squares *squares, int32_t count);

    /* Picks the mean of the least variance, and the last of equals. The first is for squares of
     * one area; the second for any, and passes over empty ones. */
    void (*choose_alike)(const sfu_byte_squares four[4], uint32_t *words, int32_t first,
                         int32_t end);
    void (*choose)(const sfu_byte_squares four[4], uint32_t *words, int32_t first, int32_t end);
} sfu_byte_squares_kernels;

SFU_DECLARE_KERNELS(byte_squares)

#endif
