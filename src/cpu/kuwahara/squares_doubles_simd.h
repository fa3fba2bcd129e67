/* Sums, variances and means of squares in double precision, and the choice among four. All rows are
 * scratch. Whole numbers stay exact. No sum is ever undone, so a huge or non-finite sample affects
 * only the squares that hold it. */
#ifndef SFU_CPU_KUWAHARA_SQUARES_DOUBLES_SIMD_H
#define SFU_CPU_KUWAHARA_SQUARES_DOUBLES_SIMD_H

#include <stddef.h>
#include <stdint.h>

#include "cpu/simd/isa.h"

/* The squares of this many 16-bit guides, over 256 x 256 pixels, sum to less than 2^53. */
#define SFU_GUIDES_PER_ENERGY 32

#define SFU_MAX_TERMS 8

/* What a row of planes holds. The channels come first. */
typedef struct sfu_square_planes {
    ptrdiff_t stride; /* from one plane to the next */
    int channels, colours;
    int first_guide, guides;
    int first_energy; /* the sums of squared guides, one for each SFU_GUIDES_PER_ENERGY */

    bool whole;       /* the guides are whole numbers, and variances are compared exactly */
    bool large;       /* and n^2 times a variance can take more than a double's 53 bits */
    double noise;     /* otherwise, a variance below this share of the mean square is 0, */
    double tolerance; /* and two that differ by less than this share are equal */

    bool divide; /* get means by division, which is slower than its reciprocal but rounds right */
    double bias; /* or add this to them, so that no half is rounded down */
} sfu_square_planes;

/* A row of squares. Square x holds widths[x] * height pixels. */
typedef struct sfu_double_squares {
    const double *sums;
    double *variances; /* infinite for a square that must not win */
    const double *widths;
    double height;
} sfu_double_squares;

typedef struct sfu_double_squares_kernels {
    /* Each fills in the guides of a row of pixels. */
    void (*round_colours)(const sfu_square_planes *planes, double *row, int32_t count);
    void (*value)(const sfu_square_planes *planes, double *row, int32_t count);
    void (*luma)(const sfu_square_planes *planes, double *row, int32_t count);

    /* Fills in the energies. They are not finite where any channel is not. */
    void (*energy)(const sfu_square_planes *planes, double *row, int32_t count);

    /* prefix = earlier + entering, and columns = prefix + suffix. */
    void (*descend)(const double *earlier, const double *entering, const double *suffix,
                    double *prefix, double *columns, int32_t count);

    /* The sum of 1 to SFU_MAX_TERMS rows, none of which may start before `sum` within its buffer.
     */
    void (*add)(const double *const rows[], int terms, double *sum, int32_t count);

    /* The sum of each 1 to SFU_MAX_TERMS neighbours in a row. */
    void (*add_neighbours)(const double *row, int side, double *sum, int32_t count);

    /* These run from `first` up to `end`, and maybe a vector beyond. `area` is that of every square
     * there, if they are alike and the planes are not large, and otherwise 0. */
    void (*measure)(const sfu_square_planes *planes, const sfu_double_squares *squares, double area,
                    int32_t first, int32_t end);

    /* Writes the mean of the square with the least variance, and the last of equals, to `means`.
     * Returns whether any pixel is unsettled: its variances are whole and too close to call, or are
     * all infinite. Those have all bits set in `unsettled`. */
    bool (*choose)(const sfu_square_planes *planes, const sfu_double_squares four[4], double area,
                   double *means, int64_t *unsettled, int32_t first, int32_t end);

    /* Copies `from` where `mask` is set. */
    void (*keep)(const int64_t *mask, const double *from, double *to, int32_t count);
} sfu_double_squares_kernels;

SFU_DECLARE_KERNELS(double_squares)

#endif
