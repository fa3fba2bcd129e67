/* The inner loops of squares_doubles.c. All rows are scratch. */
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

    bool finite; /* no sample can be NaN or infinite */
    bool whole;  /* the guides are whole numbers or missing, so variances are compared exactly */
    bool large;  /* they are whole, and a score can take more than a double's 53 bits */

    /* If they are not whole, a variance counts as 0 below the share `noise` of the mean square, and
     * two count as equal if they differ by less than the share `tolerance`. */
    double noise, tolerance;

    bool divide; /* find means by division, which is slower than a reciprocal but rounds right */
    double bias; /* otherwise it is added to each mean, so that no half is rounded down */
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
    void (*sum_down)(const double *earlier, const double *entering, const double *suffix,
                     double *prefix, double *columns, int32_t count);

    /* The sum of 1 to SFU_MAX_TERMS rows. They may overlap `sum`, but not start before it. */
    void (*add)(const double *const rows[], int terms, double *sum, int32_t count);

    /* The sum of every run of `side` samples in a row, for a side from 1 to SFU_MAX_TERMS. */
    void (*add_neighbours)(const double *row, int side, double *sum, int32_t count);

    /* These run from `first` up to `end`, and maybe a vector beyond. `area` is that of every square
     * there. It must be 0 if their areas differ, or if the planes are `large`. */
    void (*measure)(const sfu_square_planes *planes, const sfu_double_squares *squares, double area,
                    int32_t first, int32_t end);

    /* Writes the mean of the square with the least variance, and of the last among equals. A pixel
     * is undecided if all its variances are infinite, or if they are of whole numbers and too close
     * to compare. Sets `undecided` to all ones for those, and returns whether there are any. */
    bool (*choose)(const sfu_square_planes *planes, const sfu_double_squares four[4], double area,
                   double *means, int64_t *undecided, int32_t first, int32_t end);

    void (*copy_where)(const int64_t *mask, const double *from, double *to, int32_t count);
} sfu_double_squares_kernels;

SFU_DECLARE_KERNELS(double_squares)

#endif
